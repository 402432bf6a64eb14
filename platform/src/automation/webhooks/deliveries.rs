//! Messages on their way to a webhook. One is queued in the commit that causes it and sent until it is taken, so it
//! arrives at least once, and always under the same id.

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use self::deliveries::{Column, Entity, Model};
use super::{Topic, WebhookFormat, webhooks};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::audit::Event;
use crate::model::columns::{table, words};
use crate::model::ids::{RunId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::text;
use crate::model::time::Time;
use crate::people::teams;
use crate::{Access, Error, Result};

pub(super) const AUDIT_EVENT: &str = "audit.entries";
pub(crate) const BUDGET_EVENT: &str = "budget.warning";
const SLACK_CHARS: usize = 3000;

table!(deliveries "deliveries" { id: Uuid } {
    pub team_id: TeamId,
    pub webhook_id: Uuid,
    pub run_id: Option<RunId>,
    pub event: String,
    pub body: String,
    pub attempts: i64,
    pub next_attempt_at: Option<Time>,
    pub error: Option<String>,
    pub created_at: Time,
});

words! {
    pub enum DeliveryStatus as "lowercase" { Pending, Delivered, Failed }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Delivery {
    /// Its `webhook-id` header.
    pub id: Uuid,
    pub event: String,
    pub status: DeliveryStatus,
    pub attempts: i64,
    pub next_attempt_at: Option<Time>,
    /// That of the latest attempt.
    pub error: Option<String>,
    pub created_at: Time,
}

impl From<Model> for Delivery {
    fn from(
        Model {
            id,
            event,
            attempts,
            next_attempt_at,
            error,
            created_at,
            ..
        }: Model,
    ) -> Self {
        let status = match (next_attempt_at, &error) {
            (Some(_), _) => DeliveryStatus::Pending,
            (None, None) => DeliveryStatus::Delivered,
            (None, Some(_)) => DeliveryStatus::Failed,
        };
        Self {
            id,
            event,
            status,
            attempts,
            next_attempt_at,
            error,
            created_at,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeliveryFilter {
    #[param(inline)]
    pub status: Option<DeliveryStatus>,
}

/// Those of the last seven days.
pub async fn list(
    access: &Access,
    webhook: &str,
    filter: &DeliveryFilter,
    paging: &Paging,
) -> Result<Page<Delivery>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let webhook = super::find(grant.db(), grant.team(), webhook).await?;
    let status = filter.status.map(|status| match status {
        DeliveryStatus::Pending => Column::NextAttemptAt.is_not_null(),
        DeliveryStatus::Delivered => Column::NextAttemptAt.is_null().and(Column::Error.is_null()),
        DeliveryStatus::Failed => Column::NextAttemptAt
            .is_null()
            .and(Column::Error.is_not_null()),
    });
    let rows = Entity::find().filter(
        Condition::all()
            .add(Column::WebhookId.eq(webhook.id))
            .add_option(status),
    );
    Ok(paging
        .fetch(grant.db(), rows, Column::Id, |row| row.id)
        .await?
        .map(Delivery::from))
}

/// Sends a message that has not arrived again now, under the same id and with a full round of attempts.
pub async fn resend(access: &Access, webhook: &str, id: Uuid) -> Result<Delivery> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let webhook = super::find(&commit, grant.team(), webhook).await?;
    let row = Entity::find_by_id(id)
        .filter(Column::WebhookId.eq(webhook.id))
        .lock_exclusive()
        .one(&commit)
        .await?;
    let row = row.ok_or_else(|| Error::not_found("delivery", id))?;
    if row.body.is_empty() {
        return Err(Error::conflict(
            "not_kept",
            "The text of that message is no longer kept, so it can't be sent again.",
        ));
    }
    let row = Model {
        attempts: 0,
        next_attempt_at: Some(commit.now),
        ..row
    };
    commit.save(row.clone()).await?;
    commit
        .finish(
            &grant,
            Event::WebhookResent {
                name: &webhook.name,
                delivery_id: id,
            },
        )
        .await?;
    Ok(row.into())
}

/// Queues a message that says nothing, to see whether it arrives.
pub async fn test(access: &Access, webhook: &str) -> Result<Delivery> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let webhook = super::find(&commit, grant.team(), webhook).await?;
    commit.record(
        &grant,
        Event::WebhookTested {
            name: &webhook.name,
        },
    );
    let data = json!({"team": access.team_name});
    let row = queue(
        &commit,
        &webhook,
        "webhook.test",
        &data,
        "A test message from Delegant.",
    )
    .await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

#[derive(Clone)]
pub(crate) struct Announcement {
    pub team: TeamId,
    pub event: Topic,
    pub headline: String,
    pub text: String,
    /// Where the console shows it, under the team's path.
    pub page: String,
    pub data: Value,
}

impl PendingWrite for Announcement {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let Self {
            team,
            event,
            headline,
            text,
            page,
            mut data,
        } = self;
        let mut listeners = super::of_team(team).all(commit).await?;
        listeners.retain(|webhook| webhook.events.0.contains(&event));
        if listeners.is_empty() {
            return Ok(());
        }
        let name = teams::row(commit, team).await?.name;
        let url = commit
            .platform
            .public_url
            .as_ref()
            .map(|site| format!("{site}t/{name}/{page}"));
        let inert = text::escaped_for_slack;
        let words = [
            format!("*{}*", inert(&headline)),
            inert(text::clip(&text, SLACK_CHARS)),
            url.clone().unwrap_or_default(),
        ];
        (data["team"], data["url"]) = (json!(name), json!(url));
        let kind = match event {
            Topic::Result => "run.result",
            Topic::Failure => "run.failed",
            Topic::Approval => "approval.requested",
            Topic::Budget => BUDGET_EVENT,
            Topic::Audit => AUDIT_EVENT,
        };
        for webhook in &listeners {
            queue(commit, webhook, kind, &data, words.join("\n").trim()).await?;
        }
        Ok(())
    }
}

pub(super) async fn queue(
    commit: &Commit,
    webhook: &webhooks::Model,
    event: &str,
    data: &Value,
    words: &str,
) -> Result<Model> {
    let body = match webhook.format {
        WebhookFormat::Standard => json!({"type": event, "timestamp": commit.now, "data": data}),
        WebhookFormat::Slack => json!({"text": words}),
    };
    let row = Model {
        id: Uuid::now_v7(),
        team_id: webhook.team_id,
        webhook_id: webhook.id,
        run_id: data["run_id"].as_str().and_then(|id| id.parse().ok()),
        event: event.to_owned(),
        body: body.to_string(),
        attempts: 0,
        next_attempt_at: Some(commit.now),
        error: None,
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    Ok(row)
}
