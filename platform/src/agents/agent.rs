//! Finding agents and subagents. Each has its own files, memory, identity token and audit chain, and a kind that never changes.

use std::collections::HashMap;

use sea_orm::sea_query::ExprTrait;
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, Select,
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::kernel::access::{Action, Grant, agent_row};
use crate::kernel::store::search::{each_word, occurs_in};
use crate::model::agents::{Agent, Kind, State};
use crate::model::ids::{AgentId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::tables::agents::{self, Column};
use crate::model::text::Name;
use crate::{Access, Result};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AgentFilter {
    #[param(inline)]
    pub kind: Option<Kind>,
    #[param(inline)]
    pub state: Option<State>,
    /// Text that occurs in its name or title.
    pub q: Option<String>,
}

pub async fn list(access: &Access, filter: &AgentFilter, paging: &Paging) -> Result<Page<Agent>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let is_called = |text: &str| occurs_in(Column::Name, text).or(occurs_in(Column::Title, text));
    let wanted = Condition::all()
        .add_option(filter.q.as_deref().map(|typed| each_word(typed, is_called)))
        .add_option(filter.kind.map(|kind| Column::Kind.eq(kind)))
        .add_option(filter.state.map(|state| Column::State.eq(state)));
    Ok(paging
        .fetch(
            grant.db(),
            of_team(grant.team()).filter(wanted),
            Column::Id,
            |row| row.id,
        )
        .await?
        .map(Agent::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Agent> {
    Ok(access.on_agent(Action::ViewAgent, name).await?.1)
}

/// The names of all the team's agents, for records that hold only ids.
pub async fn names(access: &Access) -> Result<HashMap<AgentId, Name>> {
    names_in(&access.on_team(Action::ViewTeam)?).await
}

pub(crate) async fn names_in(grant: &Grant) -> Result<HashMap<AgentId, Name>> {
    let pairs = of_team(grant.team())
        .select_only()
        .columns([Column::Id, Column::Name])
        .into_tuple();
    Ok(HashMap::from_iter(pairs.all(grant.db()).await?))
}

pub(crate) fn of_team(team: TeamId) -> Select<agents::Entity> {
    agents::Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<Agent> {
    Ok(agent_row(database, team, name).await?.into())
}
