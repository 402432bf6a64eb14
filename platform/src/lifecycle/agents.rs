//! Changing an agent. Pausing or archiving one stops its runs.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use crate::agents::{self, AgentChange};
use crate::kernel::access::{Action, Grant, agent_row};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, State};
use crate::model::tables::conversations;
use crate::model::tables::runs::Column;
use crate::work::runs::{Run, control, of_team};
use crate::{Access, Result};

pub async fn update(access: &Access, name: &str, change: AgentChange) -> Result<Agent> {
    let (grant, agent) = access.on_agent(Action::ConfigureAgent, name).await?;
    change.must_be_for(access, &agent)?;
    let mut commit = Commit::begin(&grant).await?;
    let changed = amend(&mut commit, &grant, name, change).await?;
    commit.finish_if_recorded().await?;
    Ok(changed)
}

pub(crate) async fn amend(
    commit: &mut Commit,
    grant: &Grant,
    name: &str,
    change: AgentChange,
) -> Result<Agent> {
    let agent = agents::amend(commit, grant, name, change).await?;
    if !agent.can_run() {
        let reason = format!("{} was {}.", agent.name, agent.state);
        control::stop_where(commit, grant.team(), Column::AgentId.eq(agent.id), &reason).await?;
    }
    Ok(agent)
}

/// Agents are never deleted, so that their audit trails stay readable.
pub async fn archive(access: &Access, name: &str) -> Result<Agent> {
    update(
        access,
        name,
        AgentChange {
            state: Some(State::Archived),
            ..AgentChange::default()
        },
    )
    .await
}

/// The caller's latest run of an agent since its bootstrap began, if it is in one.
pub async fn resume_bootstrap(access: &Access, name: &str) -> Result<Option<Run>> {
    let (grant, agent) = access.on_agent(Action::ConfigureAgent, name).await?;
    if agent.state != State::Bootstrapping {
        return Ok(None);
    }
    let began = agent_row(grant.db(), grant.team(), name)
        .await?
        .bootstrap_began_at
        .unwrap_or_default();
    let own = conversations::Entity::find()
        .filter(conversations::Column::TeamId.eq(grant.team()))
        .filter(conversations::Column::OwnerId.eq(access.caller().id()))
        .filter(conversations::Column::CreatedAt.gte(began));
    let turns = of_team(grant.team())
        .filter(Column::AgentId.eq(agent.id))
        .filter(Column::ParentRunId.is_null())
        .filter(
            Column::ConversationId.in_subquery(
                own.select_only()
                    .column(conversations::Column::Id)
                    .into_query(),
            ),
        );
    Ok(turns
        .order_by_desc(Column::Id)
        .one(grant.db())
        .await?
        .map(Run::from))
}
