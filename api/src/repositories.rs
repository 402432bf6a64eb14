//! A team's git repositories, and the sandbox in which its agents work on them.

use actix_web::web::Data;
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::people::teams;
use delegant_platform::resources::repositories::{self, Repository, RepositoryTerms};
use delegant_runtime::Runtime;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

pub async fn list(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<Repository>> {
    Ok(List(repositories::list(&access, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Repository(name): path::Repository,
) -> Answer<One<Repository>> {
    Ok(One(repositories::get(&access, &name).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    path::Repository(name): path::Repository,
    Body(terms): Body<RepositoryTerms>,
) -> Answer<One<Repository>> {
    Ok(One(repositories::put(&access, &name, terms).await?))
}

pub async fn delete(
    InTeam(access): InTeam,
    path::Repository(name): path::Repository,
) -> Answer<Done> {
    lifecycle::repositories::delete(&access, &name).await?;
    Ok(Done)
}

#[derive(Serialize, ToSchema)]
pub struct Sandbox {
    available: bool,
    problem: Option<String>,
}

pub async fn sandbox(InTeam(access): InTeam, runtime: Data<Runtime>) -> Answer<One<Sandbox>> {
    teams::get(&access).await?;
    let problem = runtime.sandbox_problem().map(str::to_owned);
    Ok(One(Sandbox {
        available: problem.is_none(),
        problem,
    }))
}
