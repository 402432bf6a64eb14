//! Agents and subagents. Each has its own files, memory, identity token and audit chain, and a kind that never changes.

pub mod bootstrap;
mod change;
mod create;
mod limits;
mod profile;
pub mod snapshot;
pub mod templates;
pub mod tokens;
mod tuning;

use std::collections::HashMap;

pub(crate) use change::amend;
pub use change::{AgentChange, archive, update};
pub use create::{Created, FirstLink, NewAgent, create, duplicate};
pub(crate) use create::{RESERVED_NAMES, establish};
use delegant_policies::AgentFacts;
pub use limits::{Limits, LimitsChange};
pub use profile::Profile;
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use serde::{Deserialize, Serialize};
pub use tuning::{Effort, Tuning};
use utoipa::{IntoParams, ToSchema};

use crate::access::Action;
use crate::connections::Grants;
use crate::ids::{AgentId, TeamId, UserId};
use crate::page::{Page, Paging};
use crate::store::tables::agents::{self, Column};
use crate::store::words;
use crate::text::Name;
use crate::time::Time;
use crate::tools::Tool;
use crate::{Access, Error, Result};

words! {
    /// Only an `agent` has links, and only a `subagent` is linked to.
    pub enum Kind as "lowercase" { Agent, Subagent }
}

words! {
    pub enum State as "lowercase" { Bootstrapping, Active, Paused, Archived }
}

words! {
    /// With `personal`, memories, the Memory Summary and the User Profile are kept for each person apart.
    #[derive(Default)]
    pub enum MemoryScope as "lowercase" { #[default] Team, Personal }
}

words! {
    /// With `simple`, a parent is offered `Task` alone and without options, which small models use better.
    #[derive(Default)]
    pub enum Delegation as "lowercase" { #[default] Full, Simple }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Agent {
    pub id: AgentId,
    pub team_id: TeamId,
    pub name: Name,
    pub kind: Kind,
    pub title: String,
    pub state: State,
    /// `null` means the team's default.
    pub provider: Option<Name>,
    /// `null` means the provider's default.
    pub model: Option<String>,
    /// The other models of its provider that a parent may choose for one task.
    pub task_models: Vec<String>,
    #[serde(flatten)]
    pub tuning: Tuning,
    pub delegation: Delegation,
    pub profile: Profile,
    /// Narrows the profile's tools. `null` means all of them.
    pub tools: Option<Vec<String>>,
    pub limits: Limits,
    pub memory_scope: MemoryScope,
    /// The tools that it is granted, by connection.
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub connections: Grants,
    /// What its runs' directories start from, unless a run names another.
    pub repository: Option<Name>,
    /// Whether its shell reaches the network.
    pub network: bool,
    /// The capability line with which a subagent ended its bootstrap.
    pub proposed_capability: Option<String>,
    pub has_token: bool,
    pub created_at: Time,
}

impl From<agents::Model> for Agent {
    fn from(row: agents::Model) -> Self {
        Self {
            id: row.id,
            team_id: row.team_id,
            name: row.name,
            kind: row.kind,
            title: row.title,
            state: row.state,
            provider: row.provider,
            model: row.model,
            task_models: row.task_models.0,
            tuning: row.tuning.0,
            delegation: row.delegation,
            profile: row.profile,
            tools: row.tools.map(|tools| tools.0),
            limits: row.limits.0,
            memory_scope: row.memory_scope,
            connections: row.connections.0,
            repository: row.repository,
            network: row.network,
            proposed_capability: row.proposed_capability,
            has_token: row.token_id.is_some(),
            created_at: row.created_at,
        }
    }
}

impl Agent {
    /// The profile's tools, narrowed by the agent's own list.
    pub fn tools(&self) -> Vec<Tool> {
        let listed =
            |tool: &Tool| self.tools.as_ref().is_none_or(|names| names.iter().any(|name| name == tool.as_str()));
        self.profile.tools().filter(listed).collect()
    }

    /// Whether a parent may name this model for one task.
    pub fn allows_model(&self, model: &str) -> bool {
        self.task_models.iter().chain(&self.model).any(|allowed| allowed == model)
    }

    pub fn can_run(&self) -> bool {
        matches!(self.state, State::Active | State::Bootstrapping)
    }

    /// Whose files and memory it uses for a person: theirs, or with `None` the shared ones.
    pub(crate) fn keeps_for(&self, person: Option<UserId>) -> Option<UserId> {
        person.filter(|_| self.memory_scope == MemoryScope::Personal)
    }

    pub(crate) fn facts(&self) -> AgentFacts {
        AgentFacts { id: self.id.0, team: self.team_id.0, subagent: self.kind == Kind::Subagent }
    }

    pub(crate) fn must_be_able_to_run(&self) -> Result<()> {
        self.must_not_be_archived()?;
        if self.can_run() {
            return Ok(());
        }
        Err(Error::conflict("agent_paused", format!("{} is paused. Resume it first.", self.name)))
    }

    pub(crate) fn must_not_be_archived(&self) -> Result<()> {
        if self.state != State::Archived {
            return Ok(());
        }
        Err(Error::conflict("agent_archived", format!("{} is archived. Restore it first.", self.name)))
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AgentFilter {
    #[param(inline)]
    pub kind: Option<Kind>,
    #[param(inline)]
    pub state: Option<State>,
}

pub async fn list(access: &Access, filter: &AgentFilter, paging: &Paging) -> Result<Page<Agent>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let wanted = Condition::all()
        .add_option(filter.kind.map(|kind| Column::Kind.eq(kind)))
        .add_option(filter.state.map(|state| Column::State.eq(state)));
    Ok(paging.fetch(grant.db(), of_team(grant.team()).filter(wanted), Column::Id, |row| row.id).await?.map(Agent::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Agent> {
    Ok(access.on_agent(Action::ViewAgent, name).await?.1)
}

pub async fn must_allow(access: &Access, action: Action, name: &str) -> Result<()> {
    access.on_snapshot(action, name).await.map(drop)
}

/// The names of all the team's agents, for records that hold only ids.
pub async fn names(access: &Access) -> Result<HashMap<AgentId, Name>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let pairs = of_team(grant.team()).select_only().columns([Column::Id, Column::Name]).into_tuple();
    Ok(HashMap::from_iter(pairs.all(grant.db()).await?))
}

pub(crate) fn of_team(team: TeamId) -> Select<agents::Entity> {
    agents::Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(database: &impl ConnectionTrait, team: TeamId, name: &str) -> Result<Agent> {
    Ok(row(database, team, name).await?.into())
}

async fn row(database: &impl ConnectionTrait, team: TeamId, name: &str) -> Result<agents::Model> {
    let found = of_team(team).filter(Column::Name.eq(Name::of("agent", name)?)).one(database).await?;
    found.ok_or_else(|| Error::not_found("agent", name))
}
