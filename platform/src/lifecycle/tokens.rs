//! Replacing or revoking an agent's token, which stops all that was started with it.

use sea_orm::ColumnTrait;
use uuid::Uuid;

use crate::automation::schedules;
use crate::kernel::access::agent_tokens::sign;
use crate::kernel::access::{Action, agent_row};
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::tables::{agents, runs};
use crate::work::runs::control;
use crate::{Access, Result};

/// Makes a new token. The old one, and the runs and schedules that were started with it, stop.
pub async fn rotate(access: &Access, name: &str) -> Result<String> {
    let id = Uuid::now_v7();
    let (commit, row) = replace(access, name, Some(id)).await?;
    let token = sign(&commit.platform, &row, id)?;
    commit.finish_if_recorded().await?;
    Ok(token)
}

/// Leaves the agent without a token.
pub async fn revoke(access: &Access, name: &str) -> Result<()> {
    replace(access, name, None)
        .await?
        .0
        .finish_if_recorded()
        .await
}

async fn replace(
    access: &Access,
    name: &str,
    token_id: Option<Uuid>,
) -> Result<(Commit, agents::Model)> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, name).await?;
    let mut commit = Commit::begin(&grant).await?;
    let row = agents::Model {
        token_id,
        ..agent_row(&commit, grant.team(), name).await?
    };
    Agent::from(row.clone()).must_not_be_archived()?;
    commit.save(row.clone()).await?;
    let started_with_it = runs::Column::OwnerId.eq(row.id);
    control::stop_where(
        &mut commit,
        grant.team(),
        started_with_it,
        "The token that started it was revoked.",
    )
    .await?;
    schedules::pause_all_of(
        &mut commit,
        &grant,
        row.id.0,
        "The token that made it was revoked.",
    )
    .await?;
    let event = match token_id {
        Some(token_id) => Event::TokenRotated { token_id },
        None => Event::TokenRevoked { token_id },
    };
    commit.record(&grant, event);
    Ok((commit, row))
}
