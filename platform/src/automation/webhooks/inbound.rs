//! An agent's inbound webhooks, by which another system's alert starts a run with the authority of the admin who set it.

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::inbound_hooks::{Column, Entity, Model};
use super::signature;
use crate::automation::schedules::{MAX_INSTRUCTION_BYTES, allow_delegation};
use crate::automation::slack;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{AgentId, HookId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::people::Role;
use crate::model::tables::members;
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::{Access, Error, Result, people};

/// The webhook that is meant where none is named.
pub const DEFAULT: &str = "default";
const MAX_HOOKS: usize = 20;
pub(super) const OWNERLESS: &str =
    "The admin who set up this webhook is one no longer. Save it again.";

table!(inbound_hooks "inbound_hooks" { id: HookId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub owner_id: Uuid,
    pub instruction: String,
    pub may_delegate: bool,
    pub sealed_secret: String,
    pub created_at: Time,
    pub name: Name,
    pub key_field: Option<String>,
    pub shared: bool,
    pub slack_channel: Option<String>,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct InboundWebhook {
    pub name: Name,
    pub key_field: Option<String>,
    pub shared: bool,
    pub slack_channel: Option<String>,
    /// Alerts are posted here.
    pub path: String,
    pub instruction: String,
    pub may_delegate: bool,
    /// The admin with whose authority its runs start.
    pub owner_id: Uuid,
    /// Why it starts no runs.
    pub paused_because: Option<&'static str>,
    /// Present only in the answer that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

impl From<Model> for InboundWebhook {
    fn from(
        Model {
            id,
            instruction,
            may_delegate,
            owner_id,
            name,
            key_field,
            shared,
            slack_channel,
            ..
        }: Model,
    ) -> Self {
        Self {
            name,
            key_field,
            shared,
            slack_channel,
            path: format!("/api/v1/hooks/{id}"),
            instruction,
            may_delegate,
            owner_id,
            paused_because: None,
            secret: None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InboundTerms {
    /// What the agent is to do with each alert.
    pub instruction: String,
    #[serde(default)]
    pub may_delegate: bool,
    /// Alerts with the same value in this field continue one conversation. `groupKey` unless given.
    pub key_field: Option<String>,
    /// Every member can read the conversations that it begins from now on.
    #[serde(default)]
    pub shared: bool,
    /// One of the team's, where its results are posted.
    pub slack_channel: Option<String>,
    /// Replaces the secret.
    #[serde(default)]
    pub new_secret: bool,
}

async fn all(access: &Access, agent: &str) -> Result<Vec<InboundWebhook>> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    let members = people::members::all(grant.db(), grant.team()).await?;
    let is_admin = |id| {
        members
            .values()
            .any(|member| member.user_id.0 == id && member.role == Role::Admin)
    };
    let shown = |row: Model| InboundWebhook {
        paused_because: (!is_admin(row.owner_id)).then_some(OWNERLESS),
        ..row.into()
    };
    Ok(of_agent(grant.db(), &grant)
        .await?
        .into_iter()
        .map(shown)
        .collect())
}

pub async fn list(access: &Access, agent: &str, paging: &Paging) -> Result<Page<InboundWebhook>> {
    paging.slice(all(access, agent).await?)
}

pub async fn get(access: &Access, agent: &str, name: &str) -> Result<InboundWebhook> {
    let found = all(access, agent)
        .await?
        .into_iter()
        .find(|hook| *hook.name == *name.trim());
    found.ok_or_else(|| absent(agent, name))
}

fn absent(agent: &str, name: &str) -> Error {
    match name {
        DEFAULT => Error::not_found("inbound webhook of", agent),
        _ => Error::not_found("inbound webhook", name),
    }
}

/// The agents whose webhooks start no runs, because the admins who set them up are admins no longer.
pub async fn paused(access: &Access) -> Result<Vec<Name>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let admins = people::members::of_team(&grant)
        .filter(members::Column::Role.eq(Role::Admin))
        .select_only()
        .column(members::Column::UserId);
    let rows = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::OwnerId.not_in_subquery(admins.into_query()));
    Ok(rows
        .select_only()
        .column(Column::Agent)
        .distinct()
        .into_tuple()
        .all(grant.db())
        .await?)
}

/// Records that the webhooks of somebody who ceases to be an admin start no more runs.
pub(crate) async fn record_pauses(commit: &mut Commit, grant: &Grant, owner: Uuid) -> Result<()> {
    let theirs = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::OwnerId.eq(owner));
    for row in theirs.all(commit).await? {
        commit.record(
            &grant.about(row.agent_id),
            Event::InboundWebhookPaused { hook_id: row.id },
        );
    }
    Ok(())
}

pub async fn put(
    access: &Access,
    agent: &str,
    name: &str,
    terms: InboundTerms,
) -> Result<InboundWebhook> {
    let (grant, agent) = access.on_agent(Action::ConfigureAgent, agent).await?;
    agent.must_not_be_archived()?;
    text::message("instruction", &terms.instruction, MAX_INSTRUCTION_BYTES)?;
    if terms.may_delegate {
        allow_delegation(access, &agent)?;
    }
    let commit = Commit::begin(&grant).await?;
    let name = Name::new(name)?;
    let all = of_agent(&commit, &grant).await?;
    let old = all.iter().find(|row| row.name == name).cloned();
    if old.is_none() && all.len() >= MAX_HOOKS {
        return Err(Error::conflict(
            "too_many",
            format!("An agent has at most {MAX_HOOKS} inbound webhooks."),
        ));
    }
    let id = old.as_ref().map_or_else(HookId::generate, |old| old.id);
    let kept = old.filter(|_| !terms.new_secret);
    let secret = signature::new_secret()?;
    let sealed = || access.platform().keys.encrypt(&secret, &id.to_string());
    let row = Model {
        id,
        team_id: grant.team(),
        agent_id: agent.id,
        agent: agent.name,
        owner_id: access.caller().id(),
        name,
        key_field: terms
            .key_field
            .map(|field| text::phrase("key_field", &field, 200))
            .transpose()?,
        shared: terms.shared,
        slack_channel: slack::channels::checked(&commit, grant.team(), terms.slack_channel).await?,
        instruction: terms.instruction,
        may_delegate: terms.may_delegate,
        sealed_secret: kept
            .as_ref()
            .map_or_else(sealed, |old| Ok(old.sealed_secret.clone()))?,
        created_at: commit.now,
    };
    let event = Event::InboundWebhookUpdated {
        hook_id: id,
        name: &row.name,
        shared: row.shared,
        slack_channel: row.slack_channel.as_deref(),
        may_delegate: row.may_delegate,
        secret_changed: kept.is_none(),
        instruction_digest: grant.digest(&row.instruction),
    };
    commit.save(row.clone()).await?;
    commit.finish(&grant, event).await?;
    Ok(InboundWebhook {
        secret: kept.is_none().then(|| secret.expose_secret().to_owned()),
        ..row.into()
    })
}

pub async fn delete(access: &Access, agent: &str, name: &str) -> Result<()> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, agent).await?;
    let commit = Commit::begin(&grant).await?;
    let found = of_agent(&commit, &grant)
        .await?
        .into_iter()
        .find(|row| *row.name == *name.trim());
    let row = found.ok_or_else(|| absent(agent, name))?;
    Entity::delete_by_id(row.id).exec(&commit).await?;
    commit
        .finish(&grant, Event::InboundWebhookDeleted { hook_id: row.id })
        .await
}

async fn of_agent(database: &impl ConnectionTrait, grant: &Grant) -> Result<Vec<Model>> {
    let own = Entity::find().filter(Column::AgentId.eq(grant.agent()?));
    Ok(own.order_by_asc(Column::Id).all(database).await?)
}
