//! Which agent answers in which channel.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::slack_channels::{Column, Entity, Model};
use super::app::{self, App};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::agents::{Kind, State};
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::tables;
use crate::model::text::Name;
use crate::{Access, Error, ErrorKind, Result, agents};

/// Stands for everybody's direct messages.
pub const DIRECT: &str = "direct";
const MAX_CHANNELS: u64 = 500;

table!(slack_channels "slack_channels" { team_id: TeamId, id: String } {
    pub agent: Name,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SlackChannel {
    /// Slack's id for it, or `direct`.
    pub id: String,
    pub agent: Name,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelTerms {
    pub agent: String,
}

impl From<Model> for SlackChannel {
    fn from(Model { id, agent, .. }: Model) -> Self {
        Self { id, agent }
    }
}

/// Of a channel's link, the id is kept.
fn id_in(typed: &str) -> Result<String> {
    let id = typed
        .trim()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let is_id = (2..=30).contains(&id.len())
        && id
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if is_id || id == DIRECT {
        return Ok(id.to_owned());
    }
    Err(Error::invalid(
        "id",
        "Give the channel's id, such as C0123ABCD, and not its name. It is at the foot of its details in Slack.",
    ))
}

async fn find(database: &impl ConnectionTrait, team: TeamId, id: &str) -> Result<Option<Model>> {
    match id_in(id) {
        Ok(id) => Ok(Entity::find_by_id((team, id)).one(database).await?),
        Err(_) => Ok(None),
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<SlackChannel>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let rows = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .order_by_asc(Column::Id);
    paging.slice(
        rows.all(grant.db())
            .await?
            .into_iter()
            .map(SlackChannel::from)
            .collect(),
    )
}

pub async fn get(access: &Access, id: &str) -> Result<SlackChannel> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(find(grant.db(), grant.team(), id)
        .await?
        .ok_or_else(|| Error::not_found("channel", id))?
        .into())
}

pub async fn put(access: &Access, id: &str, terms: ChannelTerms) -> Result<SlackChannel> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    app::existing(&commit, grant.team()).await?;
    let agent = match agents::find(&commit, grant.team(), &terms.agent).await {
        Err(absent) if absent.kind == ErrorKind::NotFound => {
            return Err(Error::invalid("agent", absent));
        }
        found => found?.name,
    };
    let row = Model {
        team_id: grant.team(),
        id: id_in(id)?,
        agent,
    };
    commit.save(row.clone()).await?;
    if Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .count(&commit)
        .await?
        > MAX_CHANNELS
    {
        return Err(Error::conflict(
            "too_many",
            format!("A team has at most {MAX_CHANNELS} channels."),
        ));
    }
    commit
        .finish(
            &grant,
            Event::ChannelUpdated {
                channel: &row.id,
                name: &row.agent,
            },
        )
        .await?;
    Ok(row.into())
}

pub async fn delete(access: &Access, id: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let row = find(&commit, grant.team(), id)
        .await?
        .ok_or_else(|| Error::not_found("channel", id))?;
    Entity::delete_by_id((row.team_id, row.id.clone()))
        .exec(&commit)
        .await?;
    commit
        .finish(&grant, Event::ChannelDeleted { channel: &row.id })
        .await
}

pub(super) async fn is_listed(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: &str,
) -> Result<bool> {
    Ok(id != DIRECT && find(database, team, id).await?.is_some())
}

/// For a schedule or a webhook that is to post there.
pub(crate) async fn checked(
    database: &impl ConnectionTrait,
    team: TeamId,
    wanted: Option<String>,
) -> Result<Option<String>> {
    match wanted {
        Some(id) if is_listed(database, team, &id).await? => id_in(&id).map(Some),
        Some(_) => Err(Error::invalid(
            "slack_channel",
            "That is not one of the team's Slack channels. Add it there first.",
        )),
        None => Ok(None),
    }
}

impl App {
    /// Direct messages for which no agent is named go to the team's oldest parent.
    pub async fn agent_in(&self, channel: &str, is_direct: bool) -> Result<Option<Name>> {
        let (database, team) = (self.grant.db(), self.grant.team());
        if let Some(row) = find(database, team, channel).await? {
            return Ok(Some(row.agent));
        } else if !is_direct {
            return Ok(None);
        } else if let Some(row) = find(database, team, DIRECT).await? {
            return Ok(Some(row.agent));
        }
        let parents = agents::of_team(team)
            .filter(tables::agents::Column::Kind.eq(Kind::Agent))
            .filter(tables::agents::Column::State.eq(State::Active));
        Ok(parents
            .order_by_asc(tables::agents::Column::Id)
            .one(database)
            .await?
            .map(|row| row.name))
    }
}
