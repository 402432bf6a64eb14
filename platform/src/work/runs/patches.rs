//! What a run changed in its directory, kept as a patch for its parent or a person to review and apply.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use self::patches::{Column, Entity, Model};
use super::Journal;
use crate::kernel::access::Action;
use crate::kernel::keys;
use crate::kernel::permit::ToolPermit;
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table};
use crate::model::ids::{RunId, TeamId};
use crate::model::runs::Overlap;
use crate::model::tables::runs;
use crate::model::time::Time;
use crate::{Access, Error, Result};

pub const MAX_PATCH_BYTES: usize = 8 << 20;

table!(patches "patches" { run_id: RunId } {
    pub team_id: TeamId,
    pub files: AsJson<Vec<String>>,
    pub diff: Vec<u8>,
    pub base: Option<String>,
    pub created_at: Time,
});

/// A diff that `git apply` takes.
pub async fn read(access: &Access, id: RunId) -> Result<Vec<u8>> {
    let (grant, _) = super::authorize(access, Action::ViewRun, id).await?;
    let found = Entity::find_by_id(id).one(grant.db()).await?;
    found
        .map(|row| row.diff)
        .ok_or_else(|| Error::not_found("patch of the run", id))
}

/// Stores the run's patch, in place of any that it had, and gives the patches of parallel tasks that it overlaps.
/// `base` is the commit that its directory began from.
pub async fn keep_patch(
    journal: &Journal,
    files: Vec<String>,
    diff: Vec<u8>,
    base: Option<String>,
) -> Result<Vec<Overlap>> {
    let mut commit = journal.lease.begin(&journal.platform).await?;
    let siblings = super::of_team(journal.team())
        .filter(runs::Column::ParentRunId.is_in(journal.row.parent_run_id));
    let siblings = siblings
        .filter(runs::Column::Id.ne(journal.id()))
        .select_only()
        .column(runs::Column::Id);
    let beside = Entity::find().filter(Column::RunId.in_subquery(siblings.into_query()));
    let beside = beside
        .filter(Column::CreatedAt.gte(journal.row.created_at))
        .order_by_asc(Column::RunId);
    let beside: Vec<(RunId, AsJson<Vec<String>>)> = beside
        .select_only()
        .columns([Column::RunId, Column::Files])
        .into_tuple()
        .all(&commit)
        .await?;
    let own: std::collections::HashSet<_> = files.iter().collect();
    let overlaps = beside.into_iter().map(|(task_id, AsJson(theirs))| Overlap {
        task_id,
        files: theirs
            .into_iter()
            .filter(|file| own.contains(file))
            .take(20)
            .collect(),
    });
    let overlaps = overlaps
        .filter(|overlap| !overlap.files.is_empty())
        .collect();
    let digest = journal.platform.keys.digest(&keys::sha256(&diff));
    commit.record_all([journal.draft(Event::PatchStored {
        files: files.len(),
        bytes: diff.len(),
        digest,
    })]);
    commit
        .save(Model {
            run_id: journal.id(),
            team_id: journal.team(),
            files: AsJson(files),
            diff,
            base,
            created_at: commit.now,
        })
        .await?;
    commit.finish_if_recorded().await?;
    Ok(overlaps)
}

impl ToolPermit {
    /// The patch of a task of this run's conversation.
    pub async fn patch_of(&self, task: RunId) -> Result<Vec<u8>> {
        self.task(task).await?;
        let found = Entity::find_by_id(task).one(self.grant.db()).await?;
        found
            .map(|row| row.diff)
            .ok_or_else(|| Error::not_found("patch of the task", task))
    }

    /// The changes with which the conversation's latest turn in this repository left it.
    pub async fn earlier_patch(&self, repository: &str) -> Result<Option<Vec<u8>>> {
        let database = self.grant.db();
        let own = super::find(database, self.grant.team(), self.lease.run).await?;
        let (conversation, turn) = own.place();
        let earlier = super::turns(conversation).filter(runs::Column::Turn.lt(turn));
        let patched = Entity::find()
            .select_only()
            .column(Column::RunId)
            .filter(Column::TeamId.eq(own.team_id));
        let earlier = earlier.filter(runs::Column::Id.in_subquery(patched.into_query()));
        let latest = earlier
            .order_by_desc(runs::Column::Turn)
            .one(database)
            .await?;
        let began_alike = |run: &runs::Model| {
            let AsJson(theirs) = &run.assignment;
            theirs.repository.as_deref() == Some(repository)
                && theirs.git_ref == own.assignment.0.git_ref
        };
        let Some(run) = latest.filter(began_alike) else {
            return Ok(None);
        };
        Ok(Entity::find_by_id(run.id)
            .one(database)
            .await?
            .map(|row| row.diff)
            .filter(|diff| !diff.is_empty()))
    }
}
