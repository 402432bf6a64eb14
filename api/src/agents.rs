//! Agents, subagents and their identity tokens.

use delegant_platform::agents::guards::{self, CheckedAgent};
use delegant_platform::agents::templates::{self, Template};
use delegant_platform::agents::{self, AgentChange, AgentFilter, Created, NewAgent};
use delegant_platform::lifecycle;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::page::Paging;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::http::path::AgentName;
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query};

pub async fn templates(Query(paging): Query<Paging>) -> Answer<List<Template>> {
    Ok(List(paging.slice(templates::ALL.to_vec())?))
}

pub async fn list(
    InTeam(access): InTeam,
    Query(filter): Query<AgentFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Agent>> {
    Ok(List(agents::list(&access, &filter, &paging).await?))
}

pub async fn create(InTeam(access): InTeam, Body(new): Body<NewAgent>) -> Answer<Made<Created>> {
    Ok(Made(agents::create(&access, new).await?))
}

pub async fn get(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<One<CheckedAgent>> {
    Ok(One(guards::check_agent(
        &access,
        agents::get(&access, &agent).await?,
    )
    .await?))
}

pub async fn update(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(change): Body<AgentChange>,
) -> Answer<One<CheckedAgent>> {
    let changed = lifecycle::agents::update(&access, &agent, change).await?;
    Ok(One(guards::check_agent(&access, changed).await?))
}

pub async fn archive(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<One<Agent>> {
    Ok(One(lifecycle::agents::archive(&access, &agent).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Duplicate {
    name: String,
}

pub async fn duplicate(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(copy): Body<Duplicate>,
) -> Answer<Made<Created>> {
    Ok(Made(agents::duplicate(&access, &agent, &copy.name).await?))
}

#[derive(Serialize, ToSchema)]
pub struct AgentToken {
    /// Shown this once.
    token: String,
}

pub async fn rotate_token(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
) -> Answer<One<AgentToken>> {
    Ok(One(AgentToken {
        token: lifecycle::tokens::rotate(&access, &agent).await?,
    }))
}

pub async fn revoke_token(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<Done> {
    lifecycle::tokens::revoke(&access, &agent).await?;
    Ok(Done)
}
