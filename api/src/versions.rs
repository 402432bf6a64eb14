//! An agent's versions, and its draft.

use delegant_platform::agents::drafts::{self, AgentDraft, DraftContent};
use delegant_platform::agents::parts::PartChange;
use delegant_platform::agents::versions::{self, AgentVersion};
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::work::version_outcomes::{self, VersionOutcomes};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::http::path::{AgentName, Version};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query};

pub async fn list(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<AgentVersion>> {
    Ok(List(versions::list(&access, &agent, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Version(version): Version,
) -> Answer<One<AgentVersion>> {
    Ok(One(versions::get(&access, &agent, Some(version)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Against {
    /// The version to compare it with. Without it, the one before.
    against: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct VersionChanges {
    changes: Vec<PartChange>,
}

pub async fn compare(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Version(version): Version,
    Query(query): Query<Against>,
) -> Answer<One<VersionChanges>> {
    let (_, changes) = versions::compare(&access, &agent, version, query.against).await?;
    Ok(One(VersionChanges { changes }))
}

pub async fn restore(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Version(version): Version,
) -> Answer<One<AgentVersion>> {
    Ok(One(
        lifecycle::versions::restore(&access, &agent, version).await?
    ))
}

pub async fn outcomes(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<VersionOutcomes>> {
    Ok(List(
        version_outcomes::list(&access, &agent, &paging).await?,
    ))
}

pub async fn draft(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<One<AgentDraft>> {
    Ok(One(drafts::get(&access, &agent)
        .await?
        .ok_or_else(|| drafts::absent(&agent))?))
}

pub async fn put_draft(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(content): Body<DraftContent>,
) -> Answer<One<AgentDraft>> {
    Ok(One(drafts::put(&access, &agent, content).await?))
}

pub async fn discard_draft(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<Done> {
    drafts::discard(&access, &agent).await?;
    Ok(Done)
}

pub async fn publish(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
) -> Answer<One<AgentVersion>> {
    Ok(One(lifecycle::versions::publish(&access, &agent).await?))
}
