//! Links from parents to subagents, and what comes of them.

use delegant_platform::agents::links::{self, Link, LinkTerms};
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::work::link_outcomes::{self, LinkOutcomes, OutcomeQuery};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::path::{AgentName, AgentOrTeam, SubagentName};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query};

pub async fn list(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<Link>> {
    Ok(List(links::list(&access, &parent, &paging).await?))
}

pub async fn list_all(
    InTeam(access): InTeam,
    to: AgentOrTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<Link>> {
    Ok(List(links::list_all(&access, to.agent(), &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    SubagentName(subagent): SubagentName,
) -> Answer<One<Link>> {
    Ok(One(links::get(&access, &parent, &subagent).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    SubagentName(subagent): SubagentName,
    Body(terms): Body<LinkTerms>,
) -> Answer<One<Link>> {
    Ok(One(links::put(&access, &parent, &subagent, terms).await?))
}

pub async fn remove(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    SubagentName(subagent): SubagentName,
) -> Answer<Done> {
    lifecycle::links::remove(&access, &parent, &subagent).await?;
    Ok(Done)
}

#[derive(Serialize, ToSchema)]
pub struct Roster {
    /// Empty if the parent has no active subagent.
    text: String,
}

pub async fn roster(InTeam(access): InTeam, AgentName(parent): AgentName) -> Answer<One<Roster>> {
    Ok(One(Roster {
        text: delegant_runtime::roster(&access, &parent).await?,
    }))
}

pub async fn outcomes(
    InTeam(access): InTeam,
    Query(query): Query<OutcomeQuery>,
    Query(paging): Query<Paging>,
) -> Answer<List<LinkOutcomes>> {
    Ok(List(
        paging.slice(link_outcomes::outcomes(&access, &query).await?)?,
    ))
}
