//! A team's MCP servers and HTTP APIs.

use actix_web::web::Data;
use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::connections::{self, Connection, ConnectionTerms, ToolReview};
use delegant_runtime::Runtime;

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
