//! Agents' identity tokens. The agent's row names the one token that is valid, so revoking takes effect at once.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::kernel::keys::signing::{self, Claims};
use crate::model::agents::{Agent, Kind};
use crate::model::ids::{AgentId, TeamId};
use crate::model::tables::agents;
use crate::model::text::Name;
use crate::{Error, Platform, Result};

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

pub(crate) fn sign(platform: &Platform, agent: &agents::Model, jti: Uuid) -> Result<String> {
    let iat = platform.clock.now().utc().timestamp();
    let name = agent.name.clone();
    let claims = AgentClaims {
        sub: agent.id,
        jti,
        iat,
        team_id: agent.team_id,
        name,
        kind: agent.kind,
    };
    platform.keys.token.sign(&claims)
}

pub(crate) async fn holder(platform: &Platform, token: &str) -> Result<Agent> {
    let claims: AgentClaims = signing::verify(token, &platform.keys.public)
        .map_err(|why| Error::unauthenticated(format!("The token is not valid: {why}.")))?;
    let row = agents::Entity::find_by_id(claims.sub)
        .filter(agents::Column::TeamId.eq(claims.team_id))
        .one(platform.db())
        .await?;
    let current = row.filter(|row| row.token_id == Some(claims.jti));
    current
        .map(Agent::from)
        .ok_or_else(|| Error::unauthenticated("The token was revoked."))
}
