//! Replays, saved checks and their runs.

use delegant_platform::model::page::Paging;
use delegant_platform::resources::judge::{self, Judge};
use delegant_platform::work::checks::{self, Check, CheckTerms};
use delegant_platform::work::trials::check_runs::{self, CheckRun, CheckRunRequest};
use delegant_platform::work::trials::replays::{
    self, EstimateQuery, Replay, ReplayEstimate, ReplayRequest,
};
use delegant_platform::work::trials::{self, Trial, TrialKind};

use crate::http::path::{self, AgentName};
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query};

pub async fn replays(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<Trial>> {
    Ok(List(
        trials::list(&access, &agent, TrialKind::Replay, &paging).await?,
    ))
}

pub async fn estimate(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(query): Query<EstimateQuery>,
) -> Answer<One<ReplayEstimate>> {
    Ok(One(replays::estimate(&access, &agent, &query).await?))
}

pub async fn start_replay(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(request): Body<ReplayRequest>,
) -> Answer<Made<Replay>> {
    Ok(Made(replays::start(&access, &agent, request).await?))
}

pub async fn replay(InTeam(access): InTeam, path::Replay(id): path::Replay) -> Answer<One<Replay>> {
    Ok(One(replays::get(&access, id).await?))
}

pub async fn cancel_replay(
    InTeam(access): InTeam,
    path::Replay(id): path::Replay,
) -> Answer<One<Replay>> {
    trials::cancel(&access, TrialKind::Replay, id).await?;
    Ok(One(replays::get(&access, id).await?))
}

pub async fn checks(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<Check>> {
    Ok(List(checks::list(&access, &agent, &paging).await?))
}

pub async fn check(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::Check(name): path::Check,
) -> Answer<One<Check>> {
    Ok(One(checks::get(&access, &agent, &name).await?))
}

pub async fn put_check(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::Check(name): path::Check,
    Body(terms): Body<CheckTerms>,
) -> Answer<One<Check>> {
    Ok(One(checks::put(&access, &agent, &name, terms).await?))
}

pub async fn delete_check(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    path::Check(name): path::Check,
) -> Answer<Done> {
    checks::delete(&access, &agent, &name).await?;
    Ok(Done)
}

pub async fn check_from_run(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
) -> Answer<Made<Check>> {
    Ok(Made(checks::from_run(&access, id).await?))
}

pub async fn check_runs(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Query(paging): Query<Paging>,
) -> Answer<List<Trial>> {
    Ok(List(
        trials::list(&access, &agent, TrialKind::Checks, &paging).await?,
    ))
}

pub async fn start_check_run(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(request): Body<CheckRunRequest>,
) -> Answer<Made<CheckRun>> {
    Ok(Made(check_runs::start(&access, &agent, request).await?))
}

pub async fn check_run(
    InTeam(access): InTeam,
    path::CheckRun(id): path::CheckRun,
) -> Answer<One<CheckRun>> {
    Ok(One(check_runs::get(&access, id).await?))
}

pub async fn cancel_check_run(
    InTeam(access): InTeam,
    path::CheckRun(id): path::CheckRun,
) -> Answer<One<CheckRun>> {
    trials::cancel(&access, TrialKind::Checks, id).await?;
    Ok(One(check_runs::get(&access, id).await?))
}

pub async fn judge(InTeam(access): InTeam) -> Answer<One<Judge>> {
    Ok(One(judge::get(&access).await?))
}

pub async fn put_judge(InTeam(access): InTeam, Body(chosen): Body<Judge>) -> Answer<One<Judge>> {
    Ok(One(judge::put(&access, chosen).await?))
}
