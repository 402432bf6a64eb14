//! Keeping a library in step with a folder of a repository. The runtime reads the repository, and this stores it.

use std::collections::HashMap;
use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::documents;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::columns::AsJson;
use crate::model::ids::TeamId;
use crate::model::text;
use crate::resources::contents::ReadFile;
use crate::resources::libraries::libraries::{Column, Entity, Model};
use crate::resources::libraries::{self, Library};
use crate::resources::repositories::{self, Remote};
use crate::{Access, Error, Platform, Result};

const EVERY: Duration = Duration::from_secs(15 * 60);
const PROBLEMS_KEPT: usize = 100;

/// The right to bring one library into step.
pub struct Syncing {
    grant: Grant,
    library: Model,
}

pub async fn begin(access: &Access, library: &str) -> Result<Syncing> {
    let grant = access.on_team(Action::ManageTeam)?;
    let library = libraries::find(grant.db(), grant.team(), library).await?;
    if library.repository.is_none() {
        return Err(Error::conflict(
            "no_repository",
            format!("{} is not kept in step with a repository.", library.name),
        ));
    }
    // Whoever asks may have mended what kept a file out, so nothing is taken as done.
    Ok(Syncing {
        grant,
        library: Model {
            synced_commit: None,
            ..library
        },
    })
}

pub async fn due(platform: &Platform) -> Result<Vec<(TeamId, Syncing)>> {
    let rows = Entity::find().filter(Column::NextSyncAt.lte(platform.clock.now()));
    let rows = rows
        .order_by_asc(Column::NextSyncAt)
        .all(platform.db())
        .await?;
    let syncing = |library: Model| {
        Ok((
            library.team_id,
            Syncing {
                grant: platform.on_own_account(library.team_id)?,
                library,
            },
        ))
    };
    rows.into_iter().map(syncing).collect()
}

impl Syncing {
    pub fn team(&self) -> TeamId {
        self.grant.team()
    }

    pub fn folder(&self) -> &str {
        &self.library.folder
    }

    pub fn is_at(&self, commit: &str) -> bool {
        self.library.synced_commit.as_deref() == Some(commit)
    }

    /// For one that is due. It is false if another node has taken it.
    pub async fn claim(&self) -> Result<bool> {
        let mut was_due = false;
        self.update(|row, commit| {
            was_due = row.next_sync_at == self.library.next_sync_at;
            row.next_sync_at = Some(commit.now + EVERY);
        })
        .await?;
        Ok(was_due)
    }

    pub async fn remote(&self) -> Result<Remote> {
        repositories::remote(
            self.grant.platform(),
            self.team(),
            self.library.repository.as_deref().unwrap_or_default(),
        )
        .await
    }

    /// Git's ids of the documents that came from the repository, by their names.
    pub async fn blobs(&self) -> Result<HashMap<String, String>> {
        let synced =
            super::of_library(self.library.id).filter(documents::Column::BlobId.is_not_null());
        let pairs = synced
            .select_only()
            .columns([documents::Column::Name, documents::Column::BlobId]);
        Ok(pairs
            .into_tuple()
            .all(self.grant.db())
            .await?
            .into_iter()
            .collect())
    }

    pub async fn put(&self, file: ReadFile, blob_id: String) -> Result<()> {
        super::store(&self.grant, &self.library.name, file, Some(blob_id))
            .await
            .map(drop)
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        super::remove(&self.grant, &self.library.name, name).await
    }

    /// For a repository that has not moved.
    pub async fn finish_unchanged(self) -> Result<Library> {
        self.update(|row, commit| row.synced_at = Some(commit.now))
            .await
    }

    /// `commit_id` is absent if the repository could not be read.
    pub async fn finish(
        self,
        commit_id: Option<String>,
        mut problems: Vec<String>,
    ) -> Result<Library> {
        let more = problems.len().saturating_sub(PROBLEMS_KEPT);
        problems.truncate(PROBLEMS_KEPT);
        problems.extend((more > 0).then(|| format!("And {more} more.")));
        self.update(|row, commit| {
            row.synced_at = Some(commit.now);
            row.synced_commit = commit_id;
            row.sync_problems = AsJson(
                problems
                    .iter()
                    .map(|problem| text::headline(problem, 500))
                    .collect(),
            );
        })
        .await
    }

    /// Changes nothing if the library has been pointed elsewhere meanwhile.
    #[expect(
        clippy::disallowed_methods,
        reason = "each document that changes has its own entry"
    )]
    async fn update(&self, change: impl FnOnce(&mut Model, &Commit)) -> Result<Library> {
        let commit = Commit::begin(&self.grant).await?;
        let mut row = libraries::find(&commit, self.team(), &self.library.name).await?;
        if (&row.repository, &row.folder) == (&self.library.repository, &self.library.folder) {
            change(&mut row, &commit);
        }
        commit.save(row.clone()).await?;
        commit.finish_bookkeeping().await?;
        Ok(row.into())
    }
}
