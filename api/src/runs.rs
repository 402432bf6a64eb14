//! Starting, reading, steering and stopping runs.

use actix_web::HttpResponse;
use actix_web::web::Data;
use delegant_platform::Error;
use delegant_platform::model::ids::ConversationId;
use delegant_platform::model::page::Paging;
use delegant_platform::model::report::Report;
use delegant_platform::work::runs::branches::{self, Branch, BranchRequest};
use delegant_platform::work::runs::control::{self, SteeringMessage};
use delegant_platform::work::runs::{self, Run, RunFilter, patches};
use delegant_runtime::{RunRequest, Runtime};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::http::answer::streamed;
use crate::http::path::{self, AgentName};
use crate::http::request::optional_header;
use crate::http::{Answer, Body, InTeam, List, Made, One, Query};

optional_header!(
    IdempotencyKey(String) = "Idempotency-Key",
    "The same key and body give the same run again."
);

pub async fn start(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(agent): AgentName,
    IdempotencyKey(key): IdempotencyKey,
    Body(request): Body<RunRequest>,
) -> Answer<Made<Run>> {
    Ok(Made(
        runtime.start_run(&access, &agent, request, key).await?,
    ))
}

pub async fn bootstrap(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(agent): AgentName,
) -> Answer<One<Run>> {
    Ok(One(runtime.bootstrap(&access, &agent).await?))
}

/// The arguments of the `Task` tool.
#[derive(Deserialize, ToSchema)]
#[schema(value_type = Object)]
pub struct TaskArguments(Value);

/// What the `Task` tool answers: the subagent's report.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
pub struct TaskResult(Value);

#[derive(Deserialize, IntoParams)]
pub struct Continuing {
    /// Continues a conversation, so that `input_from` can name its earlier tasks.
    #[param(inline)]
    conversation_id: Option<ConversationId>,
}

pub async fn delegate(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    AgentName(parent): AgentName,
    IdempotencyKey(key): IdempotencyKey,
    Query(continuing): Query<Continuing>,
    Body(arguments): Body<TaskArguments>,
) -> Answer<One<TaskResult>> {
    Ok(One(TaskResult(
        runtime
            .delegate(
                &access,
                &parent,
                arguments.0,
                continuing.conversation_id,
                key,
            )
            .await?,
    )))
}

pub async fn list(
    InTeam(access): InTeam,
    Query(filter): Query<RunFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Run>> {
    Ok(List(runs::list(&access, &filter, &paging).await?))
}

pub async fn get(InTeam(access): InTeam, path::Run(id): path::Run) -> Answer<One<Run>> {
    Ok(One(runs::get(&access, id).await?))
}

pub async fn report(InTeam(access): InTeam, path::Run(id): path::Run) -> Answer<One<Report>> {
    Ok(One(delegant_runtime::report(&access, id)
        .await?
        .ok_or_else(|| Error::not_found("delegated run", id))?))
}

/// A run's system prompt and tool list.
#[derive(Serialize, ToSchema)]
#[schema(value_type = Object)]
pub struct Instructions(Value);

pub async fn instructions(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
) -> Answer<One<Instructions>> {
    Ok(One(Instructions(runs::instructions(&access, id).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Steering {
    message: String,
}

pub async fn steer(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
    Body(steering): Body<Steering>,
) -> Answer<One<Run>> {
    Ok(One(control::steer(&access, id, steering.message).await?))
}

pub async fn steering(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
    Query(paging): Query<Paging>,
) -> Answer<List<SteeringMessage>> {
    Ok(List(paging.slice(control::steering(&access, id).await?)?))
}

pub async fn cancel(InTeam(access): InTeam, path::Run(id): path::Run) -> Answer<One<Run>> {
    Ok(One(control::cancel(&access, id).await?))
}

pub async fn push_branch(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    path::Run(id): path::Run,
    Body(request): Body<BranchRequest>,
) -> Answer<Made<Branch>> {
    Ok(Made(runtime.push_branch(&access, id, request).await?))
}

pub async fn branches(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
    Query(paging): Query<Paging>,
) -> Answer<List<Branch>> {
    Ok(List(paging.slice(branches::list(&access, id).await?)?))
}

const DIFF: &str = "text/x-diff";
streamed!(Diff as DIFF);

pub async fn patch(InTeam(access): InTeam, path::Run(id): path::Run) -> Answer<Diff> {
    Ok(Diff(
        HttpResponse::Ok()
            .content_type(DIFF)
            .body(patches::read(&access, id).await?),
    ))
}
