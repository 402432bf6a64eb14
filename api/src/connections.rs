//! A team's MCP servers and HTTP APIs.

use actix_web::HttpRequest;
use actix_web::web::Data;
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::connections::tokens::{self, SignIn};
use delegant_platform::resources::connections::{self, Connection, ConnectionTerms, ToolReview};
use delegant_runtime::Runtime;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::request::origin;
use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

pub async fn list(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<Connection>> {
    Ok(List(connections::list(&access, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Connection(name): path::Connection,
) -> Answer<One<Connection>> {
    Ok(One(connections::get(&access, &name).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    path::Connection(name): path::Connection,
    Body(terms): Body<ConnectionTerms>,
) -> Answer<One<Connection>> {
    Ok(One(runtime.put_connection(&access, &name, terms).await?))
}

pub async fn delete(
    InTeam(access): InTeam,
    path::Connection(name): path::Connection,
) -> Answer<Done> {
    lifecycle::connections::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn refresh(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    path::Connection(name): path::Connection,
) -> Answer<One<Connection>> {
    Ok(One(runtime.list_tools(&access, &name).await?))
}

pub async fn review(
    InTeam(access): InTeam,
    path::Connection(name): path::Connection,
    path::Tool(tool): path::Tool,
    Body(review): Body<ToolReview>,
) -> Answer<One<Connection>> {
    Ok(One(
        connections::review(&access, &name, &tool, review).await?
    ))
}

#[derive(Serialize, ToSchema)]
pub struct SignInLink {
    /// To be opened within half an hour, in a browser where the caller is signed in to the console.
    url: String,
}

pub async fn sign_in(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    request: HttpRequest,
    path::Connection(name): path::Connection,
) -> Answer<One<SignInLink>> {
    let url = runtime
        .begin_sign_in(&access, &name, &origin(access.platform(), &request))
        .await?;
    Ok(One(SignInLink { url: url.into() }))
}

pub async fn sign_out(
    InTeam(access): InTeam,
    path::Connection(name): path::Connection,
) -> Answer<Done> {
    tokens::open(&access, &name).await?.1.forget(None).await?;
    Ok(Done)
}

pub async fn sign_ins(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<SignIn>> {
    Ok(List(paging.slice(tokens::list(&access).await?)?))
}
