//! The files that people give to runs, and that runs hand back.
//!
//! A file is as private as its owner's conversations, and whoever may read a conversation may read its files. It is
//! erased with the last conversation that has it.

mod in_runs;

use std::collections::HashMap;
use std::time::Duration;

use delegant_policies::Resource;
pub(crate) use in_runs::{attach, before, for_message, open_all};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::files::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::attachments::{self, Reading, Shown};
use crate::model::audit::Event;
use crate::model::audit::details::FileDetail;
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::{ConversationId, FileId, RunId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::tables::{self};
use crate::model::text;
use crate::model::time::Time;
use crate::resources::contents::{self, Content, Download, ReadFile};
use crate::{Access, Error, ErrorKind, Platform, Result};

pub const MAX_IN_MESSAGE: usize = 20;
const PREVIEW_CHARS: usize = 3000;
/// How long an upload is kept that is given to no run.
const UNUSED_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Each may take 50 MiB.
pub(crate) const ERASED_AT_A_TIME: u64 = 4;

table!(files "files" { id: FileId } {
    pub team_id: TeamId,
    pub owner_id: Uuid,
    pub name: String,
    pub digest: String,
    pub bytes: i64,
    pub reading: AsJson<Reading>,
    pub shown_digest: Option<String>,
    pub expires_at: Option<Time>,
    pub created_at: Time,
});

table!(run_files "run_files" { run_id: RunId, file_id: FileId } {
    pub team_id: TeamId,
    pub conversation_id: ConversationId,
    pub turn: i64,
    pub origin: Origin,
    pub name: String,
});

words! {
    /// A file is `given` with a message, `shared` by the run, or `received` in a tool's result.
    pub enum Origin as "lowercase" { Given, Shared, Received }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct StoredFile {
    pub id: FileId,
    pub name: String,
    pub media_type: String,
    pub bytes: i64,
    /// Why a model can't be shown it, or all of it. A command can still work on it.
    pub problem: Option<String>,
    /// When it is erased, unless it is given to a run before.
    pub expires_at: Option<Time>,
    pub created_at: Time,
}

/// A file, with the means to read it.
#[derive(Clone)]
pub struct OpenFile {
    pub file: StoredFile,
    pub original: Content,
    /// Its text, or the image as providers take it.
    pub shown: Option<(Shown, Content)>,
}

impl From<Model> for StoredFile {
    fn from(row: Model) -> Self {
        let AsJson(Reading {
            media_type,
            problem,
            ..
        }) = row.reading;
        Self {
            id: row.id,
            name: row.name,
            media_type,
            bytes: row.bytes,
            problem,
            expires_at: row.expires_at,
            created_at: row.created_at,
        }
    }
}

impl Model {
    fn open(self, platform: &Platform) -> OpenFile {
        let content = |digest: &str| Content::new(platform, self.team_id, digest);
        OpenFile {
            original: content(&self.digest),
            shown: self
                .reading
                .0
                .shown
                .clone()
                .zip(self.shown_digest.as_deref().map(content)),
            file: self.into(),
        }
    }

    fn detail(&self, grant: &Grant) -> FileDetail {
        FileDetail {
            file_id: self.id,
            name_digest: grant.digest(&self.name),
            digest: grant.digest(&self.digest),
            bytes: self.bytes,
        }
    }

    /// As a conversation that only its owner has.
    fn facts(&self) -> Resource<'static> {
        Resource::Conversation {
            id: self.id.0,
            team: self.team_id.0,
            agent: Uuid::nil(),
            owner: self.owner_id,
            shared: false,
        }
    }
}

impl OpenFile {
    pub fn download(self) -> Download {
        Download {
            name: self.file.name,
            media_type: self.file.media_type,
            content: self.original,
        }
    }

    /// The image as a model is shown it: in a format that holds no script, whatever the original is.
    pub fn picture(self) -> Result<Download> {
        let Some((Shown::Image { media_type }, content)) = self.shown else {
            return Err(Error::not_found("picture", self.file.id));
        };
        Ok(Download {
            name: self.file.name,
            media_type,
            content,
        })
    }
}

/// `read` is asked only once the caller is known to have the right.
pub async fn upload(
    access: &Access,
    name: &str,
    read: impl AsyncFnOnce(TeamId, String) -> Result<ReadFile>,
) -> Result<StoredFile> {
    let grant = access.on_own_files()?;
    let file = read(grant.team(), attachments::file_name(name)?).await?;

    let commit = Commit::begin(&grant).await?;
    let row = insert(
        &commit,
        grant.team(),
        access.caller().id(),
        file,
        Some(commit.now + UNUSED_FOR),
    )
    .await?;
    commit
        .finish(&grant, Event::FileUploaded(row.detail(&grant)))
        .await?;
    Ok(row.into())
}

async fn insert(
    commit: &Commit,
    team: TeamId,
    owner: Uuid,
    file: ReadFile,
    expires_at: Option<Time>,
) -> Result<Model> {
    let row = Model {
        id: FileId::generate(),
        team_id: team,
        owner_id: owner,
        name: file.name,
        digest: contents::keep(commit, team, &file.original).await?,
        bytes: file.original.bytes() as i64,
        reading: AsJson(file.reading),
        shown_digest: match &file.shown {
            Some(shown) => Some(contents::keep(commit, team, shown).await?),
            None => None,
        },
        expires_at,
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    Ok(row)
}

/// Erases the uploads that no run was given in time, in every team.
pub(crate) async fn erase_expired(platform: &Platform) -> Result<()> {
    let expired = || Entity::find().filter(Column::ExpiresAt.lte(platform.clock.now()));
    while let Some(first) = expired().one(platform.db()).await? {
        let own = platform.on_own_account(first.team_id)?;
        let mut commit = Commit::begin(&own).await?;
        let of_team = expired().filter(Column::TeamId.eq(first.team_id));
        for row in of_team.limit(ERASED_AT_A_TIME).all(&commit).await? {
            erase(&commit, &row).await?;
            commit.record(&own, Event::FileExpired { file_id: row.id });
        }
        commit.finish_if_recorded().await?;
    }
    Ok(())
}

/// For files that came with a message. If that was refused or had been sent before, no conversation has them, and
/// so deleting one would leave them behind.
pub async fn erase_if_unused(access: &Access, ids: &[FileId]) -> Result<()> {
    for &id in ids {
        if open(access, id).await?.file.expires_at.is_some() {
            delete(access, id).await?;
        }
    }
    Ok(())
}

pub(crate) async fn erase(commit: &Commit, row: &Model) -> Result<()> {
    run_files::Entity::delete_many()
        .filter(run_files::Column::FileId.eq(row.id))
        .exec(commit)
        .await?;
    Entity::delete_by_id(row.id).exec(commit).await?;
    for digest in [&row.digest].into_iter().chain(&row.shown_digest) {
        contents::release(commit, row.team_id, digest).await?;
    }
    Ok(())
}

/// Takes some of their files from these runs, and erases those that no other run has. Says how many it took.
pub(crate) async fn erase_some_of(commit: &Commit, runs: &[RunId]) -> Result<u64> {
    let theirs =
        run_files::Entity::find().filter(run_files::Column::RunId.is_in(runs.iter().copied()));
    let links = theirs.limit(ERASED_AT_A_TIME).all(commit).await?;
    for link in &links {
        run_files::Entity::delete_by_id((link.run_id, link.file_id))
            .exec(commit)
            .await?;
        let other = run_files::Entity::find()
            .filter(run_files::Column::FileId.eq(link.file_id))
            .one(commit)
            .await?;
        if other.is_none() {
            erase(commit, &find(commit, link.team_id, link.file_id).await?).await?;
        }
    }
    Ok(links.len() as u64)
}

/// The caller's own: those that they uploaded, and those that their runs made.
pub async fn list(access: &Access, paging: &Paging) -> Result<Page<StoredFile>> {
    let (grant, _) = access.on_run_list()?;
    let own = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::OwnerId.eq(access.caller().id()));
    Ok(paging
        .fetch(grant.db(), own, Column::Id, |row| row.id)
        .await?
        .map(StoredFile::from))
}

pub async fn open(access: &Access, id: FileId) -> Result<OpenFile> {
    Ok(authorize(access, Action::ViewRun, id)
        .await?
        .1
        .open(access.platform()))
}

/// What a page shows of a file.
pub struct Preview {
    pub file: StoredFile,
    pub is_image: bool,
    /// The start of its text, if it has any.
    pub text: String,
}

/// Of those that still exist, and that the caller may see.
pub async fn previews(
    access: &Access,
    ids: impl IntoIterator<Item = FileId>,
) -> Result<HashMap<FileId, Preview>> {
    let mut all = HashMap::new();
    for id in Vec::from_iter(ids) {
        let OpenFile { file, shown, .. } = match open(access, id).await {
            Err(gone) if gone.kind == ErrorKind::NotFound => continue,
            found => found?,
        };
        let text = match &shown {
            Some((Shown::Text { .. }, content)) => text::clip(
                &String::from_utf8_lossy(&content.start(PREVIEW_CHARS).await?),
                PREVIEW_CHARS,
            )
            .to_owned(),
            _ => String::new(),
        };
        all.insert(
            id,
            Preview {
                file,
                is_image: matches!(shown, Some((Shown::Image { .. }, _))),
                text,
            },
        );
    }
    Ok(all)
}

/// Runs that were given it are told from then on that it is gone.
pub async fn delete(access: &Access, id: FileId) -> Result<()> {
    let (grant, _) = authorize(access, Action::ControlRun, id).await?;
    let commit = Commit::begin(&grant).await?;
    erase(&commit, &find(&commit, grant.team(), id).await?).await?;
    commit
        .finish(&grant, Event::FileDeleted { file_id: id })
        .await
}

async fn authorize(access: &Access, action: Action, id: FileId) -> Result<(Grant, Model)> {
    let database = access.platform().db();
    let load = async |team| {
        let row = find(database, team, id).await?;
        let own = row.facts();
        if action != Action::ViewRun || access.decide(action, &own).is_ok() {
            return Ok((row, own));
        }
        let links = run_files::Entity::find().filter(run_files::Column::FileId.eq(id));
        let ids = links
            .select_only()
            .column(run_files::Column::ConversationId)
            .into_query();
        let holders = tables::conversations::Entity::find()
            .filter(tables::conversations::Column::Id.in_subquery(ids));
        let mut facts = holders
            .all(database)
            .await?
            .into_iter()
            .map(|holder| holder.facts(holder.agent_id));
        Ok((
            row,
            facts
                .find(|facts| access.decide(action, facts).is_ok())
                .unwrap_or(own),
        ))
    };
    access
        .on_owned(action, || Error::not_found("file", id), load)
        .await
}

async fn find(database: &impl ConnectionTrait, team: TeamId, id: FileId) -> Result<Model> {
    let found = Entity::find_by_id(id)
        .filter(Column::TeamId.eq(team))
        .one(database)
        .await?;
    found.ok_or_else(|| Error::not_found("file", id))
}
