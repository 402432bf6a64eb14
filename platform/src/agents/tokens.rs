//! Agents' identity tokens. The agent's row names the one token that is valid, so revoking takes effect at once.

use sea_orm::{ColumnTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::{Agent, Kind};
use crate::access::Action;
use crate::ids::{AgentId, TeamId};
use crate::keys::signing::{self, Claims};
use crate::runs::control;
use crate::store::Commit;
use crate::store::tables::{agents, runs};
use crate::text::Name;
use crate::{Access, Error, Platform, Result};

#[derive(Serialize, Deserialize)]
struct AgentClaims {
    sub: AgentId,
    jti: Uuid,
    iat: i64,
    team_id: TeamId,
    name: Name,
    kind: Kind,
}

impl Claims for AgentClaims {
    const TYP: &str = "agent+jwt";
}

pub(super) fn sign(commit: &Commit, agent: &agents::Model, jti: Uuid) -> Result<String> {
    let (iat, name) = (commit.now.utc().timestamp(), agent.name.clone());
    let claims = AgentClaims { sub: agent.id, jti, iat, team_id: agent.team_id, name, kind: agent.kind };
    commit.platform.keys.token.sign(&claims)
}

pub(crate) async fn holder(platform: &Platform, token: &str) -> Result<Agent> {
    let claims: AgentClaims = signing::verify(token, &platform.keys.public)
        .map_err(|why| Error::unauthenticated(format!("The token is not valid: {why}.")))?;
    let row = super::of_team(claims.team_id).filter(agents::Column::Id.eq(claims.sub)).one(platform.db()).await?;
    let current = row.filter(|row| row.token_id == Some(claims.jti));
    current.map(Agent::from).ok_or_else(|| Error::unauthenticated("The token was revoked."))
}

/// Makes a new token. The old one, and the runs and schedules that were started with it, stop.
pub async fn rotate(access: &Access, name: &str) -> Result<String> {
    let id = Uuid::now_v7();
    let (commit, row) = replace(access, name, Some(id), "token.rotated").await?;
    let token = sign(&commit, &row, id)?;
    commit.finish().await?;
    Ok(token)
}

/// Leaves the agent without a token.
pub async fn revoke(access: &Access, name: &str) -> Result<()> {
    replace(access, name, None, "token.revoked").await?.0.finish().await
}

async fn replace(
    access: &Access,
    name: &str,
    token_id: Option<Uuid>,
    action: &'static str,
) -> Result<(Commit, agents::Model)> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, name).await?;
    let mut commit = Commit::begin(&grant).await?;
    let row = agents::Model { token_id, ..super::row(&*commit, grant.team(), name).await? };
    Agent::from(row.clone()).must_not_be_archived()?;
    commit.save(row.clone()).await?;
    let started_with_it = runs::Column::OwnerId.eq(row.id);
    control::stop_where(&mut commit, grant.team(), started_with_it, "The token that started it was revoked.").await?;
    crate::schedules::pause_all_of(&mut commit, &grant, row.id.0, "The token that made it was revoked.").await?;
    commit.record(&grant, action, json!({"token_id": token_id}));
    Ok((commit, row))
}
