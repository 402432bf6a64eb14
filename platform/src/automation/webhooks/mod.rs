//! Webhooks: where a team's results, failures, approvals and audit entries are sent, and how alerts come in.

mod alert_text;
pub mod alerts;
pub mod audit_stream;
pub mod deliveries;
pub mod inbound;
pub mod sending;
mod signature;

pub(crate) use deliveries::Announcement;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::webhooks::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::store;
use crate::model::addresses;
use crate::model::audit::Event;
use crate::model::audit::details::WebhookDetail;
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::{Access, Error, Result};

const MAX_WEBHOOKS: usize = 20;

words! {
    /// `result` is that of a schedule, a heartbeat or an alert, and `failure` that of any run which is no task.
    #[schema(as = Event)]
    pub enum Topic as "lowercase" { Result, Failure, Approval, Budget, Audit }
}

words! {
    #[derive(Default)]
    pub enum WebhookFormat as "lowercase" { #[default] Standard, Slack }
}

table!(webhooks "webhooks" { id: Uuid } {
    pub team_id: TeamId,
    pub name: Name,
    pub format: WebhookFormat,
    pub events: AsJson<Vec<Topic>>,
    pub origin: String,
    pub sealed_url: String,
    pub sealed_secret: String,
    pub entered_by_operator: bool,
    pub audit_position: Option<i64>,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Webhook {
    pub name: Name,
    /// The rest of its URL is not shown, because it may be a secret.
    pub origin: String,
    pub format: WebhookFormat,
    pub events: Vec<Topic>,
    /// What its messages are signed with. Present only in the answer that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    pub created_at: Time,
}

impl From<Model> for Webhook {
    fn from(
        Model {
            name,
            origin,
            format,
            events,
            created_at,
            ..
        }: Model,
    ) -> Self {
        Self {
            name,
            origin,
            format,
            events: events.0,
            secret: None,
            created_at,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookTerms {
    /// Left out, it stays as it is.
    pub url: Option<String>,
    #[serde(default)]
    pub format: WebhookFormat,
    /// All but `audit` unless given. `audit` begins with the team's oldest entry.
    pub events: Option<Vec<Topic>>,
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Webhook>> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?
        .map(Webhook::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Webhook> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(find(grant.db(), grant.team(), name).await?.into())
}

/// Makes a webhook, or changes it.
pub async fn put(access: &Access, name: &str, terms: WebhookTerms) -> Result<Webhook> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let webhook = set(&mut commit, access, &grant, name, terms).await?;
    commit.finish_if_recorded().await?;
    Ok(webhook)
}

pub(crate) async fn all(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Webhook>> {
    Ok(of_team(team)
        .all(database)
        .await?
        .into_iter()
        .map(Webhook::from)
        .collect())
}

pub(crate) async fn set(
    commit: &mut Commit,
    access: &Access,
    grant: &Grant,
    name: &str,
    terms: WebhookTerms,
) -> Result<Webhook> {
    let name = Name::new(name)?;
    let keys = &access.platform().keys;
    let mut events = terms.events.unwrap_or(vec![
        Topic::Result,
        Topic::Failure,
        Topic::Approval,
        Topic::Budget,
    ]);
    events.sort();
    events.dedup();
    if events.is_empty() || (terms.format == WebhookFormat::Slack && events.contains(&Topic::Audit))
    {
        return Err(Error::invalid(
            "events",
            "Choose at least one event. Audit entries need the standard format.",
        ));
    }
    let all = of_team(grant.team()).all(commit).await?;
    let old = all.iter().find(|row| row.name == name);
    if old.is_none() && all.len() >= MAX_WEBHOOKS {
        return Err(Error::conflict(
            "too_many",
            format!("A team has at most {MAX_WEBHOOKS} webhooks."),
        ));
    }
    let id = old.map_or_else(Uuid::now_v7, |old| old.id);
    let secret = signature::new_secret()?;
    let (origin, sealed_url, entered_by_operator) = match (terms.url, old) {
        (None, Some(old)) => (
            old.origin.clone(),
            old.sealed_url.clone(),
            old.entered_by_operator,
        ),
        (typed, _) => {
            let url = addresses::web_url(
                "url",
                &typed.unwrap_or_default(),
                "https://hooks.example.com/delegant",
            )?;
            let sealed = keys.encrypt(&url.as_str().into(), &format!("{id} url"))?;
            (
                addresses::origin_of(url.as_str()),
                sealed,
                access.vouch_for("url", &url)?,
            )
        }
    };
    let row = Model {
        id,
        team_id: grant.team(),
        name,
        format: terms.format,
        audit_position: events
            .contains(&Topic::Audit)
            .then(|| old.and_then(|old| old.audit_position).unwrap_or(0)),
        events: AsJson(events),
        origin,
        sealed_url,
        sealed_secret: old.map_or_else(
            || keys.encrypt(&secret, &format!("{id} secret")),
            |old| Ok(old.sealed_secret.clone()),
        )?,
        entered_by_operator,
        created_at: old.map_or(commit.now, |old| old.created_at),
    };
    let events = row.events.0.iter().map(|topic| topic.as_str()).collect();
    let detail = WebhookDetail {
        name: &row.name,
        origin: &row.origin,
        format: row.format.as_str(),
        events,
    };
    let event = if old.is_some() {
        Event::WebhookUpdated
    } else {
        Event::WebhookCreated
    };
    commit.save(row.clone()).await?;
    commit.record(grant, event(detail));
    Ok(Webhook {
        secret: old.is_none().then(|| secret.expose_secret().to_owned()),
        ..row.into()
    })
}

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let row = find(commit, grant.team(), name).await?;
    Entity::delete_by_id(row.id).exec(commit).await?;
    commit.record(grant, Event::WebhookDeleted { name: &row.name });
    Ok(())
}

/// The position of the last audit entry that all of the team's streams have been given.
pub(crate) async fn streamed_up_to(database: &impl ConnectionTrait, team: TeamId) -> Result<i64> {
    let all = of_team(team).all(database).await?;
    Ok(all
        .iter()
        .filter_map(|webhook| webhook.audit_position)
        .min()
        .unwrap_or(i64::MAX))
}

fn of_team(team: TeamId) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team))
}

async fn find(database: &impl ConnectionTrait, team: TeamId, name: &str) -> Result<Model> {
    store::named(database, of_team(team), "webhook", name).await
}
