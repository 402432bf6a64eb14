//! The conversation in which a new agent asks an admin what it is for, and writes its own files.
//!
//! Setting an agent's state to `bootstrapping` begins that again, and setting it to `active` skips it.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde_json::json;

use super::{AgentChange, State};
use crate::access::{Action, Grant};
use crate::runs::{self, Effect, Run, ToolPermit};
use crate::store::Commit;
use crate::store::tables::runs::Column;
use crate::store::tables::{agents, conversations};
use crate::{Access, Error, Result, links, text};

/// Puts the agent in the state `bootstrapping`, and gives the caller's latest run of it since that began, if any.
pub async fn resume(access: &Access, name: &str) -> Result<Option<Run>> {
    let (grant, agent) = access.on_agent(Action::ConfigureAgent, name).await?;
    if agent.state == State::Active {
        super::update(access, name, AgentChange { state: Some(State::Bootstrapping), ..AgentChange::default() })
            .await?;
        return Ok(None);
    }
    let began = super::row(grant.db(), grant.team(), name).await?.bootstrap_began_at.unwrap_or_default();
    let own = conversations::Entity::find()
        .filter(conversations::Column::TeamId.eq(grant.team()))
        .filter(conversations::Column::OwnerId.eq(access.caller.id()))
        .filter(conversations::Column::CreatedAt.gte(began));
    let turns = runs::of_team(grant.team())
        .filter(Column::AgentId.eq(agent.id))
        .filter(Column::ParentRunId.is_null())
        .filter(Column::ConversationId.in_subquery(own.select_only().column(conversations::Column::Id).into_query()));
    Ok(turns.order_by_desc(Column::Id).one(grant.db()).await?.map(Run::from))
}

pub fn finish_own(permit: &ToolPermit, capability: Option<&str>) -> Result<Effect> {
    let capability = capability.filter(|line| !line.trim().is_empty());
    let capability =
        capability.map(|line| text::phrase("capability", line, links::MAX_CAPABILITY_CHARS)).transpose()?;
    Ok(Effect::finish_bootstrap(Finishing { grant: permit.grant.clone(), capability }))
}

#[derive(Clone)]
pub(crate) struct Finishing {
    grant: Grant,
    capability: Option<String>,
}

impl Finishing {
    pub async fn apply(self, commit: &mut Commit) -> Result<()> {
        let id = self.grant.agent()?;
        let row = agents::Entity::find_by_id(id).one(&**commit).await?.ok_or_else(|| Error::not_found("agent", id))?;
        if row.state == State::Bootstrapping {
            commit.record(&self.grant, "bootstrap.finished", json!({"capability": self.capability}));
            commit.save(agents::Model { state: State::Active, proposed_capability: self.capability, ..row }).await?;
            commit.revise(self.grant.team())?;
        }
        Ok(())
    }
}
