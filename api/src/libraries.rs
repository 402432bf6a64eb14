//! A team's libraries and their documents, and the model that embeds its texts.

use actix_web::web::Data;
use delegant_platform::lifecycle;
use delegant_platform::model::page::{Page, Paging};
use delegant_platform::resources::documents::search::{self, Passage};
use delegant_platform::resources::documents::{self, Document};
use delegant_platform::resources::embeddings::Basis;
use delegant_platform::resources::embeddings::choice::{self, EmbeddingChoice};
use delegant_platform::resources::libraries::{self, Library, LibraryTerms};
use delegant_runtime::Runtime;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::http::transfer::{Attachment, FileBody};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

pub async fn list(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Library>> {
    Ok(List(libraries::list(&access, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Library(name): path::Library,
) -> Answer<One<Library>> {
    Ok(One(libraries::get(&access, &name).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    path::Library(name): path::Library,
    Body(terms): Body<LibraryTerms>,
) -> Answer<One<Library>> {
    Ok(One(libraries::put(&access, &name, terms).await?))
}

pub async fn delete(InTeam(access): InTeam, path::Library(name): path::Library) -> Answer<Done> {
    lifecycle::libraries::delete(&access, &name).await?;
    Ok(Done)
}

pub async fn sync(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    path::Library(name): path::Library,
) -> Answer<One<Library>> {
    Ok(One(runtime.sync_library(&access, &name).await?))
}

#[derive(Deserialize, IntoParams)]
pub struct Search {
    /// What to look for, by meaning and keywords.
    #[serde(default)]
    q: String,
}

#[derive(Serialize, ToSchema)]
pub struct Passages {
    /// Best first, and 20 unless `limit` is given.
    items: Vec<Passage>,
    next_cursor: Option<String>,
    #[serde(flatten)]
    basis: Basis,
}

pub async fn search(
    InTeam(access): InTeam,
    path::Library(name): path::Library,
    Query(asked): Query<Search>,
    Query(paging): Query<Paging>,
) -> Answer<One<Passages>> {
    let (Page { items, next_cursor }, basis) =
        search::search(&access, &name, &asked.q, &paging).await?;
    Ok(One(Passages {
        items,
        next_cursor,
        basis,
    }))
}

pub async fn documents(
    InTeam(access): InTeam,
    path::Library(name): path::Library,
    Query(paging): Query<Paging>,
) -> Answer<List<Document>> {
    Ok(List(documents::list(&access, &name, &paging).await?))
}

pub async fn document(
    InTeam(access): InTeam,
    path::Library(library): path::Library,
    path::Document(name): path::Document,
) -> Answer<One<Document>> {
    Ok(One(documents::get(&access, &library, &name).await?))
}

pub async fn put_document(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    path::Library(library): path::Library,
    path::Document(name): path::Document,
    FileBody(upload): FileBody,
) -> Answer<One<Document>> {
    Ok(One(runtime
        .put_document(&access, &library, &name, upload)
        .await?))
}

pub async fn delete_document(
    InTeam(access): InTeam,
    path::Library(library): path::Library,
    path::Document(name): path::Document,
) -> Answer<Done> {
    documents::delete(&access, &library, &name).await?;
    Ok(Done)
}

pub async fn document_content(
    InTeam(access): InTeam,
    path::Library(library): path::Library,
    path::Document(name): path::Document,
) -> Answer<Attachment> {
    Ok(documents::download(&access, &library, &name).await?.into())
}

pub async fn embeddings(InTeam(access): InTeam) -> Answer<One<EmbeddingChoice>> {
    Ok(One(choice::get(&access).await?))
}

pub async fn choose_embeddings(
    InTeam(access): InTeam,
    Body(wanted): Body<EmbeddingChoice>,
) -> Answer<One<EmbeddingChoice>> {
    Ok(One(lifecycle::embeddings::choose(&access, wanted).await?))
}
