//! What an agent remembers.

use delegant_platform::agents::memory::{self, Memory};
use delegant_platform::model::page::{Page, Paging};
use delegant_platform::resources::embeddings::Basis;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::http::path::{self, AgentName};
use crate::http::{Answer, Body, Done, ForPerson, Made, One, Query};

#[derive(Deserialize, IntoParams)]
pub struct Search {
    /// Lists the memories that match this by meaning or keywords, best first.
    q: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryContent {
    content: String,
}

#[derive(Serialize, ToSchema)]
pub struct Memories {
    items: Vec<Memory>,
    next_cursor: Option<String>,
    /// Present for a search.
    #[serde(flatten)]
    basis: Option<Basis>,
}

pub async fn list(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    Query(search): Query<Search>,
    Query(paging): Query<Paging>,
) -> Answer<One<Memories>> {
    let (Page { items, next_cursor }, basis) =
        memory::look_up(&access, &agent, search.q.as_deref(), &paging).await?;
    Ok(One(Memories {
        items,
        next_cursor,
        basis,
    }))
}

pub async fn save(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    Body(body): Body<MemoryContent>,
) -> Answer<Made<Memory>> {
    Ok(Made(memory::save(&access, &agent, body.content).await?))
}

pub async fn get(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::Memory(id): path::Memory,
) -> Answer<One<Memory>> {
    Ok(One(memory::get(&access, &agent, id).await?))
}

pub async fn correct(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::Memory(id): path::Memory,
    Body(body): Body<MemoryContent>,
) -> Answer<One<Memory>> {
    Ok(One(
        memory::correct(&access, &agent, id, body.content).await?
    ))
}

pub async fn forget(
    ForPerson(access): ForPerson,
    AgentName(agent): AgentName,
    path::Memory(id): path::Memory,
) -> Answer<Done> {
    memory::forget(&access, &agent, id).await?;
    Ok(Done)
}
