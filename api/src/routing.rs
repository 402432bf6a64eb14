//! Trying out and testing a parent's routing.

use actix_web::web::Data;
use delegant_platform::agents::links::{self, Link};
use delegant_platform::agents::routing::{self, Checkup, MatchRequest, Ranking};
use delegant_platform::lifecycle;
use delegant_platform::resources::embeddings::{self, ModelStatus};
use delegant_runtime::Runtime;
use delegant_runtime::routing::{LinkDraft, Trial, TrialRequest};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::http::path::{self, AgentName, SubagentName};
use crate::http::{Answer, Body, InTeam, One};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewExample {
    task: String,
}

pub async fn rank(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    Body(request): Body<MatchRequest>,
) -> Answer<One<Ranking>> {
    Ok(One(routing::match_task(&access, &parent, &request).await?))
}

pub async fn check(InTeam(access): InTeam, AgentName(parent): AgentName) -> Answer<One<Checkup>> {
    Ok(One(routing::check(&access, &parent).await?))
}

pub async fn ask_model(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(parent): AgentName,
    Body(request): Body<TrialRequest>,
) -> Answer<One<Trial>> {
    Ok(One(runtime.try_routing(&access, &parent, request).await?))
}

pub async fn add_example(
    InTeam(access): InTeam,
    AgentName(parent): AgentName,
    SubagentName(subagent): SubagentName,
    Body(example): Body<NewExample>,
) -> Answer<One<Link>> {
    Ok(One(links::add_example(
        &access,
        &parent,
        &subagent,
        &example.task,
    )
    .await?))
}

pub async fn draft(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(parent): AgentName,
    SubagentName(subagent): SubagentName,
) -> Answer<One<LinkDraft>> {
    Ok(One(runtime.draft_link(&access, &parent, &subagent).await?))
}

pub async fn learn_from(InTeam(access): InTeam, path::Run(task): path::Run) -> Answer<One<Link>> {
    Ok(One(lifecycle::links::learn_from(&access, task).await?))
}

pub async fn model(InTeam(access): InTeam) -> Answer<One<ModelStatus>> {
    Ok(One(embeddings::status(&access)?))
}
