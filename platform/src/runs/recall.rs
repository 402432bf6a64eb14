//! What a leased run reads back: its instructions, its inbox, its children and the turns before it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::report::Report;
use super::transcript::{self, Item, Recorded, Source};
use super::{Journal, Run, ToolPermit};
use crate::agents::snapshot::Snapshot;
use crate::ids::{RunId, TeamId};
use crate::store::AsJson;
use crate::store::tables::runs::Column;
use crate::store::tables::{inbox_messages, prompts, transcript_items};
use crate::workspace::{self, File};
use crate::{Error, Platform, Result};

impl Journal {
    /// The system prompt and tool list that the run started with, if it has.
    pub async fn instructions(&self) -> Result<Option<String>> {
        instructions(&self.platform, self.team(), self.items()).await
    }

    /// The agent's files, as it keeps them for the person that the run is for.
    pub async fn files<'a>(&self, snapshot: &'a Snapshot) -> Result<Cow<'a, [File]>> {
        let person @ Some(_) = snapshot.agent.keeps_for(self.row.person_id) else {
            return Ok((&snapshot.files).into());
        };
        let (shared, agent) = (snapshot.files.clone(), self.row.agent_id);
        Ok(workspace::personalized(self.platform.db(), shared, self.team(), agent, person).await?.into())
    }

    /// The transcripts of the conversation's earlier turns, from the last that was compacted. A task has none.
    pub async fn history(&self) -> Result<Vec<Vec<Recorded>>> {
        if self.row.turn == 1 || self.row.parent_run_id.is_some() {
            return Ok(Vec::new());
        }
        let database = self.platform.db();
        let before = || super::turns(self.row.conversation_id).filter(Column::Turn.lt(self.row.turn)).select_only();
        let compacted = before().filter(Column::Compacted.eq(true)).column(Column::Turn).order_by_desc(Column::Turn);
        let first: i64 = compacted.into_tuple().one(database).await?.unwrap_or(1);
        let earlier = || before().filter(Column::Turn.gte(first));
        let turns: Vec<(RunId, i64)> = earlier().columns([Column::Id, Column::Turn]).into_tuple().all(database).await?;
        let turns: HashMap<RunId, i64> = turns.into_iter().collect();
        let theirs = transcript_items::Column::RunId.in_subquery(earlier().column(Column::Id).into_query());
        let rows = transcript_items::Entity::find().filter(theirs).order_by_asc(transcript_items::Column::Seq);
        let mut by_turn = BTreeMap::<_, Vec<Recorded>>::new();
        for row in rows.all(database).await? {
            by_turn.entry(turns.get(&row.run_id)).or_default().push(Recorded::from_row(row)?);
        }
        Ok(by_turn.into_values().collect())
    }

    /// The reports of the conversation's tasks that have ended. A task's id means nothing outside its conversation.
    pub async fn reports(&self) -> Result<Vec<Report>> {
        if self.row.parent_run_id.is_some() || (self.row.turn == 1 && self.started_tasks().is_empty()) {
            return Ok(Vec::new());
        }
        let tasks = super::of_team(self.team()).filter(super::in_conversation(self.row.conversation_id));
        let reports = tasks.filter(Column::Report.is_not_null()).select_only().column(Column::Report);
        let reports: Vec<AsJson<Report>> = reports.into_tuple().all(self.platform.db()).await?;
        Ok(reports.into_iter().map(|report| report.0).collect())
    }

    fn started_tasks(&self) -> Vec<RunId> {
        let started = self.items().iter().filter_map(|recorded| match &recorded.item {
            Item::TaskStarted(task) => Some(task.task_id),
            _ => None,
        });
        started.collect()
    }

    /// Opens a child of this run, to resume it.
    pub async fn child(&self, id: RunId) -> Result<Self> {
        let (database, team) = (self.platform.db(), self.team());
        let row =
            super::of_team(team).filter(Column::Id.eq(id)).filter(Column::ParentRunId.eq(self.id())).one(database);
        let row = row.await?.ok_or_else(|| Error::not_found("task", id))?;
        Ok(Self::new(
            &self.platform,
            row,
            self.lease.epoch,
            self.revision,
            transcript::after(database, team, id, 0).await?,
        ))
    }

    /// The inbox's messages after the first `read`.
    pub async fn inbox(&self, read: i64) -> Result<Vec<(Source, String)>> {
        use inbox_messages::{Column, Entity};
        let unread = Entity::find().filter(Column::RunId.eq(self.id())).filter(Column::Seq.gt(read));
        let rows = unread.order_by_asc(Column::Seq).all(self.platform.db()).await?;
        Ok(rows
            .into_iter()
            .map(|row| (Source::Steering { from_parent: row.parent_call.is_some() }, row.text))
            .collect())
    }
}

impl ToolPermit {
    /// A task of this run's conversation, with its transcript. The caller decides what of it the model may see.
    pub async fn task(&self, id: RunId) -> Result<(Run, Vec<Recorded>)> {
        let (database, team) = (self.grant.db(), self.grant.team());
        let (own, task) = (super::find(database, team, self.lease.run).await?, super::find(database, team, id).await?);
        if task.parent_run_id.is_none() || task.conversation_id != own.conversation_id {
            return Err(Error::not_found("run", id));
        }
        Ok((task.into(), transcript::after(database, team, id, 0).await?))
    }
}

pub(super) async fn instructions(platform: &Platform, team: TeamId, items: &[Recorded]) -> Result<Option<String>> {
    for recorded in items {
        if let Item::Started { prompt, .. } = &recorded.item {
            let row = prompts::Entity::find_by_id((team, prompt.clone())).one(platform.db()).await?;
            let whole = row.filter(|row| platform.keys.digest(&row.content) == *prompt);
            return whole
                .map(|row| Some(row.content))
                .ok_or_else(|| Error::internal(format!("prompt {prompt} was altered")));
        }
    }
    Ok(None)
}
