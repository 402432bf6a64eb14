//! A team's own policies.

use actix_web::web::Data;
use delegant_platform::agents::guards::{self, CheckedPolicy};
use delegant_platform::agents::policy_questions::{PolicyAnswer, PolicyQuestion};
use delegant_platform::model::page::Paging;
use delegant_platform::resources::policies::{self, Policy};
use delegant_platform::work::policy_trials::{PolicyTrial, PolicyTrialRequest};
use delegant_runtime::Runtime;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicySource {
    /// Cedar, with `forbid` statements only.
    source: String,
}

pub async fn list(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<CheckedPolicy>> {
    Ok(List(
        guards::check_policies(&access, policies::list(&access, &paging).await?).await?,
    ))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Policy(name): path::Policy,
) -> Answer<One<CheckedPolicy>> {
    Ok(One(guards::check_policy(
        &access,
        policies::get(&access, &name).await?,
    )
    .await?))
}

pub async fn put(
    InTeam(access): InTeam,
    path::Policy(name): path::Policy,
    Body(terms): Body<PolicySource>,
) -> Answer<One<CheckedPolicy>> {
    let policy = policies::put(&access, &name, terms.source).await?;
    Ok(One(guards::check_policy(&access, policy).await?))
}

pub async fn delete(InTeam(access): InTeam, path::Policy(name): path::Policy) -> Answer<Done> {
    policies::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn revisions(
    InTeam(access): InTeam,
    path::Policy(name): path::Policy,
    Query(paging): Query<Paging>,
) -> Answer<List<Policy>> {
    Ok(List(policies::revisions(&access, &name, &paging).await?))
}

pub async fn ask(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    Body(question): Body<PolicyQuestion>,
) -> Answer<One<PolicyAnswer>> {
    Ok(One(runtime.ask_policies(&access, question).await?))
}

pub async fn try_on_past_calls(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    Body(request): Body<PolicyTrialRequest>,
) -> Answer<One<PolicyTrial>> {
    Ok(One(runtime.try_policy(&access, request).await?))
}
