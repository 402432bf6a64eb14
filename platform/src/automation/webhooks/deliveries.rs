//! Messages on their way to a webhook. One is queued in the commit that causes it and sent until it is taken, so it
//! arrives at least once, and always under the same id.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use self::deliveries::{Column, Entity, Model};
use super::{Topic, WebhookFormat, signature, webhooks};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::addresses::Destination;
use crate::model::audit::Event;
use crate::model::columns::{table, words};
use crate::model::ids::{RunId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::tables::ledgers;
use crate::model::text;
use crate::model::time::{DAY, MINUTE, Time};
use crate::people::teams;
use crate::work::audit;
use crate::{Access, Error, Platform, Result};

/// The waits before the second attempt and the later ones. The audit stream goes on at the last, and never gives up.
const RETRY_SECONDS: [u64; 7] = [5, 30, 300, 1800, 3600, 3600, 3600];
/// How long an attempt has before another node may make the next.
const CLAIM: Duration = MINUTE;
const KEPT: Duration = DAY.saturating_mul(7);
const AUDIT_EVENT: &str = "audit.entries";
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
        // Slack reads angle brackets as mentions and links.
        let inert = |text: &str| {
            text.replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;")
        };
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

async fn queue(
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

/// A webhook that streams a team's audit entries.
pub struct AuditStream {
    pub team: TeamId,
    webhook: Uuid,
}

/// Those that have entries to send and none on the way, which keeps their order.
fn behind() -> Select<webhooks::Entity> {
    use webhooks::Column as Hooks;
    let written = ledgers::Entity::find().filter(
        Expr::col(ledgers::Column::TeamId.as_column_ref()).equals(Hooks::TeamId.as_column_ref()),
    );
    let written = written
        .select_only()
        .column(ledgers::Column::Entries)
        .into_query();
    let on_the_way = Entity::find()
        .filter(Column::NextAttemptAt.is_not_null())
        .filter(Column::Event.eq(AUDIT_EVENT));
    webhooks::Entity::find()
        .filter(Expr::col(Hooks::AuditPosition).lt(Expr::from(written)))
        .filter(
            Hooks::Id.not_in_subquery(
                on_the_way
                    .select_only()
                    .column(Column::WebhookId)
                    .into_query(),
            ),
        )
}

pub async fn streams_behind(platform: &Platform) -> Result<Vec<AuditStream>> {
    let rows = behind().all(platform.db()).await?;
    Ok(rows
        .into_iter()
        .map(|row| AuditStream {
            team: row.team_id,
            webhook: row.id,
        })
        .collect())
}

/// Queues a stream's next entries, unless another node has.
#[expect(
    clippy::disallowed_methods,
    reason = "an entry for sending entries would never end"
)]
pub async fn queue_audit(platform: &Platform, stream: AuditStream) -> Result<()> {
    let commit = Commit::begin(&platform.on_own_account(stream.team)?).await?;
    let Some(webhook) = behind()
        .filter(webhooks::Column::Id.eq(stream.webhook))
        .one(&commit)
        .await?
    else {
        return Ok(());
    };
    let batch =
        audit::batch_after(&commit, stream.team, webhook.audit_position.unwrap_or(0)).await?;
    let Some((position, data)) = batch else {
        return Ok(());
    };
    queue(&commit, &webhook, AUDIT_EVENT, &data, "").await?;
    commit
        .save(webhooks::Model {
            audit_position: Some(position),
            ..webhook
        })
        .await?;
    commit.finish_bookkeeping().await
}

/// One attempt at a delivery, which this node has claimed.
pub struct Attempt {
    pub destination: Destination,
    pub headers: [(&'static str, String); 3],
    row: Model,
}

/// Claims up to `most` of the deliveries that are due.
#[expect(
    clippy::disallowed_methods,
    reason = "sending a message again is bookkeeping"
)]
pub async fn claim(platform: &Platform, most: u64) -> Result<Vec<Attempt>> {
    use secrecy::ExposeSecret;
    let now = platform.clock.now();
    let mut attempts = Vec::new();
    let due = Entity::find()
        .filter(Column::NextAttemptAt.lte(now))
        .order_by_asc(Column::NextAttemptAt)
        .limit(most);
    for row in due.all(platform.db()).await? {
        let transaction = platform.store.transaction().await?;
        let claimed = Entity::update_many()
            .col_expr(Column::Attempts, Expr::value(row.attempts + 1))
            .col_expr(Column::NextAttemptAt, Expr::value(now + CLAIM))
            .filter(
                Column::Id
                    .eq(row.id)
                    .and(Column::NextAttemptAt.eq(row.next_attempt_at)),
            );
        let is_ours = claimed.exec(&transaction).await?.rows_affected > 0;
        let webhook = webhooks::Entity::find_by_id(row.webhook_id)
            .one(&transaction)
            .await?;
        transaction.commit().await?;
        let Some(webhook) = webhook.filter(|_| is_ours) else {
            continue;
        };
        let url = platform
            .keys
            .decrypt(&webhook.sealed_url, &format!("{} url", webhook.id))?;
        let secret = platform
            .keys
            .decrypt(&webhook.sealed_secret, &format!("{} secret", webhook.id))?;
        let id = row.id.to_string();
        let timestamp = now.utc().timestamp();
        let signed = signature::sign(&secret, &id, timestamp, row.body.as_bytes())?;
        attempts.push(Attempt {
            destination: platform.destination(url.expose_secret(), webhook.entered_by_operator)?,
            headers: [
                ("webhook-id", id),
                ("webhook-timestamp", timestamp.to_string()),
                ("webhook-signature", signed),
            ],
            row,
        });
    }
    Ok(attempts)
}

impl Attempt {
    pub fn body(&self) -> &str {
        &self.row.body
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "sending a message again is bookkeeping"
    )]
    pub async fn settle(self, platform: &Platform, error: Option<String>) -> Result<()> {
        let now = platform.clock.now();
        let row = self.row;
        let endless = RETRY_SECONDS.last().filter(|_| row.event == AUDIT_EVENT);
        let wait = RETRY_SECONDS
            .get(row.attempts as usize)
            .or(endless)
            .filter(|_| error.is_some());
        let has_arrived = error.is_none();
        let next = wait.map(|seconds| now + Duration::from_secs(*seconds));
        let mut settled = Entity::update_many()
            .col_expr(Column::NextAttemptAt, Expr::value(next))
            .col_expr(
                Column::Error,
                Expr::value(error.map(|error| text::headline(&error, 300))),
            );
        if has_arrived {
            settled = settled.col_expr(Column::Body, Expr::value(""));
        }
        let transaction = platform.store.transaction().await?;
        settled
            .filter(Column::Id.eq(row.id))
            .filter(Column::NextAttemptAt.is_not_null())
            .exec(&transaction)
            .await?;
        // Ids sort by age, so the index finds the old ones without reading the others.
        let oldest_kept =
            uuid::Builder::from_unix_timestamp_millis(now.before(KEPT).0.unsigned_abs(), &[0; 10])
                .into_uuid();
        let old = Entity::delete_many()
            .filter(Column::WebhookId.eq(row.webhook_id))
            .filter(Column::Id.lt(oldest_kept));
        old.filter(Column::NextAttemptAt.is_null())
            .exec(&transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}
