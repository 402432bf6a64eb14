//! Conversations: the runs of one agent that share a history. They are private to whoever began them until shared.

use delegant_policies::Resource;
use sea_orm::sea_query::{Expr, ExprTrait, Query, SelectStatement};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::store::search::{each_word, occurs_in};
use crate::model::audit::Event;
use crate::model::ids::{AgentId, ConversationId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::tables::conversations::{self, Column};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::{Access, Error, Result, agents};

pub(crate) const MAX_TITLE_CHARS: usize = 100;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Conversation {
    pub id: ConversationId,
    pub agent: Name,
    /// The start of its first message, until it is renamed.
    pub title: String,
    /// Everybody in the team may read it.
    pub shared: bool,
    /// The person, or the agent by its token, who began it.
    pub owner_id: Uuid,
    pub created_at: Time,
    /// When its latest message was sent.
    pub active_at: Time,
    #[serde(skip)]
    facts: Resource<'static>,
}

impl From<conversations::Model> for Conversation {
    fn from(row: conversations::Model) -> Self {
        let facts = row.facts(row.agent_id);
        let conversations::Model {
            id,
            agent,
            title,
            shared,
            owner_id,
            created_at,
            active_at,
            ..
        } = row;
        Self {
            id,
            agent,
            title,
            shared,
            owner_id,
            created_at,
            active_at,
            facts,
        }
    }
}

impl Conversation {
    /// Whether the caller may continue, steer, stop, rename, share and delete it.
    pub fn can_be_changed_by(&self, access: &Access) -> bool {
        access.decide(Action::ControlRun, &self.facts).is_ok()
    }
}

impl conversations::Model {
    /// `agent` is the one whose run is asked for, which for a task is the subagent.
    pub(crate) fn facts(&self, agent: AgentId) -> Resource<'static> {
        let id = self.id.0;
        let team = self.team_id.0;
        let owner = self.owner_id;
        Resource::Conversation {
            id,
            team,
            agent: agent.0,
            owner,
            shared: self.shared,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConversationFilter {
    pub agent: Option<String>,
    /// Only the caller's own, or only other people's.
    pub mine: Option<bool>,
    pub shared: Option<bool>,
    /// Text that occurs in its title or its agent's name.
    pub q: Option<String>,
    /// Orders them by their latest message, and not by their first.
    #[serde(default)]
    pub by_activity: bool,
}

pub async fn list(
    access: &Access,
    filter: &ConversationFilter,
    paging: &Paging,
) -> Result<Page<Conversation>> {
    let (grant, sees_all) = access.on_run_list()?;
    let own = || Column::OwnerId.eq(access.caller().id());
    let is_called = |text: &str| occurs_in(Column::Title, text).or(occurs_in(Column::Agent, text));
    let mut wanted = Condition::all()
        .add_option(filter.q.as_deref().map(|typed| each_word(typed, is_called)))
        .add(Column::TeamId.eq(grant.team()))
        .add_option((!sees_all).then(|| open_to(access)))
        .add_option(
            filter
                .mine
                .map(|mine| if mine { own() } else { own().not() }),
        )
        .add_option(filter.shared.map(|shared| Column::Shared.eq(shared)));
    if let Some(name) = &filter.agent {
        wanted =
            wanted.add(Column::AgentId.eq(agents::find(grant.db(), grant.team(), name).await?.id));
    }
    let query = conversations::Entity::find().filter(wanted);
    let rows = match filter.by_activity {
        true => {
            paging
                .fetch(grant.db(), query, Column::LastRunId, |row| row.last_run_id)
                .await?
        }
        false => {
            paging
                .fetch(grant.db(), query, Column::Id, |row| row.id)
                .await?
        }
    };
    Ok(rows.map(Conversation::from))
}

pub async fn get(access: &Access, id: ConversationId) -> Result<Conversation> {
    Ok(authorize(access, Action::ViewRun, id).await?.1.into())
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConversationChange {
    pub title: Option<String>,
    pub shared: Option<bool>,
}

pub async fn update(
    access: &Access,
    id: ConversationId,
    change: ConversationChange,
) -> Result<Conversation> {
    let (grant, _) = authorize(access, Action::ControlRun, id).await?;
    let mut commit = Commit::begin(&grant).await?;
    let mut row = existing(&commit, grant.team(), id).await?;
    if let Some(title) = change.title {
        row.title = text::phrase("title", &title, MAX_TITLE_CHARS)?;
        commit.record(
            &grant,
            Event::ConversationRenamed {
                conversation_id: id,
                digest: grant.digest(&row.title),
            },
        );
    }
    if let Some(shared) = change.shared.filter(|shared| *shared != row.shared) {
        row.shared = shared;
        let event = match shared {
            true => Event::ConversationShared {
                conversation_id: id,
            },
            false => Event::ConversationUnshared {
                conversation_id: id,
            },
        };
        commit.record(&grant, event);
    }
    commit.save(row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
}

pub(crate) async fn authorize(
    access: &Access,
    action: Action,
    id: ConversationId,
) -> Result<(Grant, conversations::Model)> {
    let load = async |team| {
        let row = existing(access.platform().db(), team, id).await?;
        Ok((row.clone(), row.facts(row.agent_id)))
    };
    let (grant, row) = access
        .on_owned(action, || Error::not_found("conversation", id), load)
        .await?;
    Ok((grant.about(row.agent_id), row))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: ConversationId,
) -> Result<Option<conversations::Model>> {
    Ok(conversations::Entity::find_by_id(id)
        .filter(Column::TeamId.eq(team))
        .one(database)
        .await?)
}

pub(crate) async fn existing(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: ConversationId,
) -> Result<conversations::Model> {
    find(database, team, id)
        .await?
        .ok_or_else(|| Error::not_found("conversation", id))
}

/// The policies' rule for someone who may not read everybody's conversations, as a filter.
fn open_to(access: &Access) -> Expr {
    let own = Column::OwnerId.eq(access.caller().id());
    if access.role().is_some() {
        own.or(Column::Shared.eq(true))
    } else {
        own
    }
}

pub(crate) fn ids_open_to(access: &Access, team: TeamId) -> SelectStatement {
    let mut ids = Query::select();
    ids.column(Column::Id)
        .from(conversations::Entity)
        .and_where(Column::TeamId.eq(team))
        .and_where(open_to(access));
    ids
}
