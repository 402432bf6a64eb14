//! What a leased run reads back: its files, its steering messages and its children.

use std::borrow::Cow;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{Journal, Run, items};
use crate::agents::snapshot::Snapshot;
use crate::agents::workspace::{self, File};
use crate::kernel::permit::ToolPermit;
use crate::kernel::store::ROWS_PER_STATEMENT;
use crate::model::columns::AsJson;
use crate::model::ids::RunId;
use crate::model::report::Report;
use crate::model::runs::{Assignment, TaskTerms};
use crate::model::tables::inbox_messages;
use crate::model::tables::runs::Column;
use crate::model::transcript::{Recorded, Source};
use crate::{Error, Result};

/// What a parent knows of a task that has ended.
#[derive(Clone)]
pub struct EndedTask {
    pub report: Report,
    pub terms: TaskTerms,
}

/// The agent's files, as it keeps them for the person that the run is for.
pub async fn files<'a>(journal: &Journal, snapshot: &'a Snapshot) -> Result<Cow<'a, [File]>> {
    let person @ Some(_) = snapshot.agent.keeps_for(journal.row.person_id) else {
        return Ok((&snapshot.files).into());
    };
    let shared = snapshot.files.clone();
    let agent = journal.row.agent_id;
    Ok(
        workspace::personalized(journal.platform.db(), shared, journal.team(), agent, person)
            .await?
            .into(),
    )
}

/// Those of these tasks that have ended. A task's id means nothing outside its conversation.
pub async fn ended_tasks(journal: &Journal, ids: &[RunId]) -> Result<Vec<EndedTask>> {
    let mut tasks = Vec::new();
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let rows: Vec<(AsJson<Report>, AsJson<Assignment>)> = super::of_team(journal.team())
            .filter(Column::Id.is_in(ids.iter().copied()))
            .filter(Column::ConversationId.is_in(journal.row.conversations()))
            .filter(Column::Report.is_not_null())
            .select_only()
            .columns([Column::Report, Column::Assignment])
            .into_tuple()
            .all(journal.platform.db())
            .await?;
        for (AsJson(report), AsJson(assignment)) in rows {
            tasks.push(EndedTask {
                report,
                terms: assignment.task.unwrap_or_default(),
            });
        }
    }
    Ok(tasks)
}

/// Opens a child of this run, to resume it.
pub async fn child(journal: &Journal, id: RunId) -> Result<Journal> {
    let database = journal.platform.db();
    let team = journal.team();
    let row = super::of_team(team)
        .filter(Column::Id.eq(id))
        .filter(Column::ParentRunId.eq(journal.id()))
        .one(database);
    let row = row.await?.ok_or_else(|| Error::not_found("task", id))?;
    Ok(Journal::new(
        &journal.platform,
        row,
        journal.lease.epoch,
        journal.revision,
        items::after(database, team, id, 0).await?,
    ))
}

/// The steering messages after the first `read`.
pub async fn steering(journal: &Journal, read: i64) -> Result<Vec<(Source, String)>> {
    use inbox_messages::{Column, Entity};
    let unread = Entity::find()
        .filter(Column::RunId.eq(journal.id()))
        .filter(Column::Seq.gt(read));
    let rows = unread
        .order_by_asc(Column::Seq)
        .all(journal.platform.db())
        .await?;
    Ok(rows
        .into_iter()
        .map(|row| {
            (
                Source::Steering {
                    from_parent: row.parent_call.is_some(),
                },
                row.text,
            )
        })
        .collect())
}

impl ToolPermit {
    /// A task of this run's conversation, with its transcript. The caller decides what of it the model may see.
    pub async fn task(&self, id: RunId) -> Result<(Run, Vec<Recorded>)> {
        let database = self.grant.db();
        let team = self.grant.team();
        let own = super::find(database, team, self.lease.run).await?;
        let task = super::find(database, team, id).await?;
        if task.parent_run_id.is_none() || !own.conversations().contains(&task.conversation_id) {
            return Err(Error::not_found("run", id));
        }
        Ok((task.into(), items::after(database, team, id, 0).await?))
    }
}
