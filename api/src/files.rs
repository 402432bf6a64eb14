//! The files that people give to runs, and that runs hand back.

use actix_web::web::Data;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::contents::{self, Storage};
use delegant_platform::work::files::{self, StoredFile};
use delegant_runtime::Runtime;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::http::transfer::{Attachment, FileBody};
use crate::http::{Answer, Done, InTeam, List, Made, One, Query, path};

#[derive(Deserialize, IntoParams)]
pub struct Naming {
    /// With its ending, such as costs.csv.
    #[serde(default)]
    name: String,
}

pub async fn upload(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    Query(naming): Query<Naming>,
    FileBody(upload): FileBody,
) -> Answer<Made<StoredFile>> {
    Ok(Made(
        runtime.upload_file(&access, &naming.name, upload).await?,
    ))
}

pub async fn list(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<StoredFile>> {
    Ok(List(files::list(&access, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::StoredFile(id): path::StoredFile,
) -> Answer<One<StoredFile>> {
    Ok(One(files::open(&access, id).await?.file))
}

pub async fn content(
    InTeam(access): InTeam,
    path::StoredFile(id): path::StoredFile,
) -> Answer<Attachment> {
    Ok(files::open(&access, id).await?.download().into())
}

pub async fn delete(
    InTeam(access): InTeam,
    path::StoredFile(id): path::StoredFile,
) -> Answer<Done> {
    files::delete(&access, id).await?;
    Ok(Done)
}

pub async fn storage(InTeam(access): InTeam) -> Answer<One<Storage>> {
    Ok(One(contents::storage(&access).await?))
}
