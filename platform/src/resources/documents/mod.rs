//! The documents of a library. Each is kept as it came, and as passages of text that can be searched.

mod passages;
pub mod search;
pub mod sync;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::documents::{Column, Entity, Model};
use self::passages::InLibrary;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::attachments::{self, Reading, Shown};
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::time::Time;
use crate::resources::contents::{self, Content, Download, ReadFile};
use crate::resources::embeddings::off_thread;
use crate::resources::libraries;
use crate::{Access, Error, ErrorKind, Platform, Result};

/// A document's passages are stored in one commit, for which other writers wait.
const MAX_TEXT_MIB: usize = 10;
/// A library's index must fit a node's cache.
const MAX_PASSAGES: i64 = 100_000;

table!(documents "documents" { id: Uuid } {
    pub team_id: TeamId,
    pub library_id: Uuid,
    pub name: String,
    pub digest: String,
    pub bytes: i64,
    pub reading: AsJson<Reading>,
    pub text_bytes: i64,
    pub blob_id: Option<String>,
    pub updated_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = LibraryDocument)]
pub struct Document {
    pub name: String,
    pub media_type: String,
    pub bytes: i64,
    /// `null` for a format that has none.
    pub pages: Option<u32>,
    /// What is missing from its text.
    pub problem: Option<String>,
    /// It came from the library's repository.
    pub synced: bool,
    pub updated_at: Time,
}

impl From<Model> for Document {
    fn from(row: Model) -> Self {
        let AsJson(reading) = row.reading;
        Self {
            name: row.name,
            bytes: row.bytes,
            pages: reading.pages(),
            media_type: reading.media_type,
            problem: reading.problem,
            synced: row.blob_id.is_some(),
            updated_at: row.updated_at,
        }
    }
}

/// In the order of their names.
pub async fn list(access: &Access, library: &str, paging: &Paging) -> Result<Page<Document>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let library = libraries::find(grant.db(), grant.team(), library).await?;
    if paging
        .cursor
        .as_ref()
        .is_some_and(|name| name.contains('\0'))
    {
        return Err(Paging::unknown_cursor());
    }

    Ok(paging
        .fetch(grant.db(), of_library(library.id), Column::Name, |row| {
            row.name.clone()
        })
        .await?
        .map(Document::from))
}

pub async fn get(access: &Access, library: &str, name: &str) -> Result<Document> {
    Ok(readable(access, library, name).await?.1.into())
}

pub async fn download(access: &Access, library: &str, name: &str) -> Result<Download> {
    let (grant, row) = readable(access, library, name).await?;
    Ok(Download {
        name: attachments::file_name(&row.name)?,
        media_type: row.reading.0.media_type,

        content: Content::new(grant.platform(), grant.team(), &row.digest),
    })
}

async fn readable(access: &Access, library: &str, name: &str) -> Result<(Grant, Model)> {
    let grant = access.on_team(Action::ViewTeam)?;
    let library = libraries::find(grant.db(), grant.team(), library).await?;
    let row = existing(grant.db(), library.id, name).await?;
    Ok((grant, row))
}

/// Adds a document, or replaces the one of its name. `read` is asked only once the caller is known to have the right.
pub async fn put(
    access: &Access,
    library: &str,
    name: &str,
    read: impl AsyncFnOnce(TeamId, String) -> Result<ReadFile>,
) -> Result<Document> {
    let grant = access.on_team(Action::ManageTeam)?;
    libraries::find(grant.db(), grant.team(), library).await?;
    let file = read(grant.team(), attachments::inner_path("name", name.trim())?).await?;
    store(&grant, library, file, None).await
}

async fn store(
    grant: &Grant,
    library: &str,
    file: ReadFile,
    blob_id: Option<String>,
) -> Result<Document> {
    let team = grant.team();
    let text = text_of(&file)?;
    let text_bytes = text.len() as i64;
    let has_pages = file.reading.pages().is_some();
    let parts = off_thread(move || passages::split(&text, has_pages)).await?;
    let mut commit = Commit::begin(grant).await?;
    let mut library = libraries::find(&commit, team, library).await?;
    if let Some(old) = find(&commit, library.id, &file.name).await? {
        if old.digest == file.original.digest() && old.blob_id == blob_id {
            return Ok(old.into());
        }
        take_out(&commit, &mut library, &old).await?;
    }
    library.documents += 1;
    library.passages += parts.len() as i64;
    if library.passages > MAX_PASSAGES {
        let detail = format!(
            "The library would have over {MAX_PASSAGES} passages, which is about 30,000 pages. Begin another."
        );
        return Err(Error::new(ErrorKind::TooLarge, "library_full", detail));
    }
    contents::count(&commit, team, text_bytes).await?;
    let row = Model {
        id: Uuid::now_v7(),
        team_id: team,
        library_id: library.id,
        digest: contents::keep(&commit, team, &file.original).await?,
        bytes: file.original.bytes() as i64,
        name: file.name,
        reading: AsJson(file.reading),
        text_bytes,
        blob_id,
        updated_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    let collection = InLibrary {
        team,
        library: library.id,
    };
    passages::insert(&mut commit, collection, row.id, parts).await?;
    commit.save(library.clone()).await?;
    let event = Event::DocumentSaved {
        library: &library.name,
        name_digest: grant.digest(&row.name),
        digest: grant.digest(&row.digest),
        bytes: row.bytes,
    };
    commit.finish(grant, event).await?;
    crate::resources::search::embed_in_background(grant.platform(), collection);
    Ok(row.into())
}

fn text_of(file: &ReadFile) -> Result<String> {
    let unreadable = |why: &str| Error {
        code: "unreadable",
        ..Error::invalid("file", why)
    };
    match (&file.reading.shown, &file.shown) {
        (Some(Shown::Text { .. }), Some(text)) if text.bytes() > MAX_TEXT_MIB << 20 => {
            Err(Error::new(
                ErrorKind::TooLarge,
                "too_large",
                format!("Its text is over {MAX_TEXT_MIB} MiB. Split it into several documents."),
            ))
        }
        (Some(Shown::Text { .. }), Some(text)) => {
            String::from_utf8(text.read(0, text.bytes())?).map_err(Error::internal)
        }
        (Some(_), _) => Err(unreadable("It is an image, and a library holds text.")),
        (None, _) => Err(unreadable(
            file.reading.problem.as_deref().unwrap_or_default(),
        )),
    }
}

pub async fn delete(access: &Access, library: &str, name: &str) -> Result<()> {
    remove(&access.on_team(Action::ManageTeam)?, library, name).await
}

async fn remove(grant: &Grant, library: &str, name: &str) -> Result<()> {
    let commit = Commit::begin(grant).await?;
    let mut library = libraries::find(&commit, grant.team(), library).await?;
    let row = existing(&commit, library.id, name).await?;
    take_out(&commit, &mut library, &row).await?;
    commit.save(library.clone()).await?;
    commit
        .finish(
            grant,
            Event::DocumentDeleted {
                library: &library.name,
                name_digest: grant.digest(&row.name),
            },
        )
        .await
}

/// Deletes all its documents, a commit for each, because together they may be gigabytes.
pub(crate) async fn empty(grant: &Grant, library: &libraries::libraries::Model) -> Result<()> {
    while let Some(row) = of_library(library.id).one(grant.db()).await? {
        remove(grant, &library.name, &row.name).await?;
    }
    Ok(())
}

async fn take_out(
    commit: &Commit,
    library: &mut libraries::libraries::Model,
    row: &Model,
) -> Result<()> {
    library.documents -= 1;
    library.passages -= passages::delete(commit, row.id).await?;
    Entity::delete_by_id(row.id).exec(commit).await?;
    contents::count(commit, row.team_id, -row.text_bytes).await?;
    contents::release(commit, row.team_id, &row.digest).await
}

/// Gives the passages of all a team's libraries the vectors of its present model.
pub(crate) async fn embed_all(platform: &Platform, team: TeamId) -> Result<()> {
    for library in libraries::all(platform.db(), team).await? {
        crate::resources::search::embed(
            platform,
            InLibrary {
                team,
                library: library.id,
            },
        )
        .await?;
    }
    Ok(())
}

fn of_library(library: Uuid) -> Select<Entity> {
    Entity::find().filter(Column::LibraryId.eq(library))
}

async fn find(database: &impl ConnectionTrait, library: Uuid, name: &str) -> Result<Option<Model>> {
    let Ok(name) = attachments::inner_path("name", name) else {
        return Ok(None);
    };
    Ok(of_library(library)
        .filter(Column::Name.eq(name))
        .one(database)
        .await?)
}

async fn existing(database: &impl ConnectionTrait, library: Uuid, name: &str) -> Result<Model> {
    find(database, library, name)
        .await?
        .ok_or_else(|| Error::not_found("document", name))
}
