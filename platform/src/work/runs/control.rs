//! Stopping and steering a run from outside. Both are written to its row, and its next commit can't miss them.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Journal, Run, follow};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::kernel::permit::ToolPermit;
use crate::kernel::signals::Control;
use crate::kernel::store::ROWS_PER_STATEMENT;
use crate::model::audit::Event;
use crate::model::ids::{RunId, TeamId};
use crate::model::tables::inbox_messages;
use crate::model::tables::runs::{self, Column};
use crate::model::text;
use crate::model::tools::Tool;
use crate::model::transcript::{Item, Recorded, Source};
use crate::work::runs::items;
use crate::{Access, Error, Result};

const MAX_STEERING_BYTES: usize = 64 * 1024;
const MAX_STEERING: i64 = 100;
/// Stands for the call of a parent that runs elsewhere. A run's own calls count from 1.
const NO_CALL: i64 = 0;
/// How long a cancel waits to see the run end. The stop is binding without that.
pub(crate) const CANCEL_WAIT: Duration = Duration::from_secs(5);

/// Stops a run and its children. Cancelling a run that has ended changes nothing.
pub async fn cancel(access: &Access, id: RunId) -> Result<Run> {
    let (grant, run) = super::authorize(access, Action::ControlRun, id).await?;
    if run.parent_run_id.is_some() {
        access
            .must_be_free_to_call(Tool::TaskStop, json!({"task_id": id}))
            .await?;
    }
    let who = if access.role().is_some() {
        "A person"
    } else {
        "The holder of the agent's token"
    };
    let mut commit = Commit::begin(&grant).await?;
    if stop_where(
        &mut commit,
        grant.team(),
        Column::Id.eq(id),
        &format!("{who} cancelled it."),
    )
    .await?
        > 0
    {
        commit.record_all([grant
            .draft(Event::RunCancelled {})
            .in_run(id, run.parent_run_id)]);
    }
    commit.finish_if_recorded().await?;
    match tokio::time::timeout(CANCEL_WAIT, follow::until_ended(&grant, id)).await {
        Ok(ended) => ended,
        Err(_) => Ok(super::find(grant.db(), grant.team(), id).await?.into()),
    }
}

/// The idempotency key of a run that [`cancel_request`] is to find. Each is new, since clients use their ids again.
pub fn request_key(request: &str) -> String {
    format!("{}{}", request_prefix(request), Uuid::now_v7())
}

fn request_prefix(request: &str) -> String {
    format!("request-{}-", keys::sha256(request.as_bytes()))
}

/// Cancels the caller's run that a request began, on whichever node. If the name fits several, none is surely meant.
pub async fn cancel_request(access: &Access, agent: &str, request: &str) -> Result<()> {
    let (grant, agent) = access.on_agent(Action::DelegateAs, agent).await?;
    let named: Vec<RunId> = super::of_team(grant.team())
        .filter(Column::FinishedAt.is_null())
        .filter(Column::AgentId.eq(agent.id))
        .filter(Column::OwnerId.eq(access.caller().id()))
        .filter(Column::IdempotencyKey.starts_with(request_prefix(request)))
        .select_only()
        .column(Column::Id)
        .into_tuple()
        .all(grant.db())
        .await?;
    if let [only] = named[..] {
        cancel(access, only).await?;
    }
    Ok(())
}

/// Sends a run a message, which it reads before its next step and before it may end by itself.
pub async fn steer(access: &Access, id: RunId, message: String) -> Result<Run> {
    let (grant, run) = super::authorize(access, Action::ControlRun, id).await?;
    if run.owner_id != access.caller().id() {
        let variant = run.assignment.0.variant_of(run.agent_id);
        let snapshot =
            grant
                .platform()
                .snapshot(grant.team(), run.agent_id, variant, grant.revision);
        if snapshot.await?.uses_personal_credentials() {
            return Err(Error::forbidden(
                "The run acts with its person's own credentials, so only they can steer it.",
            ));
        }
    }
    let is_from_parent = access.role().is_none() && run.parent_run_id.is_some();
    if is_from_parent {
        access
            .must_be_free_to_call(
                Tool::TaskMessage,
                json!({"task_id": id, "message": message}),
            )
            .await?;
    }
    let mut commit = Commit::begin(&grant).await?;
    let run = super::find(&commit, grant.team(), id).await?;
    deliver(
        &mut commit,
        &grant,
        &run,
        is_from_parent.then_some(NO_CALL),
        message,
    )
    .await?;
    commit.finish_if_recorded().await?;
    Ok(run.into())
}

/// A message that was sent to a run at work.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SteeringMessage {
    /// From 1, within the run.
    pub seq: i64,
    pub message: String,
    /// The person or agent who sent it.
    pub sender_id: Option<Uuid>,
    /// A run that is stopped or fails may end without reading it.
    pub read: bool,
}

pub async fn steering(access: &Access, id: RunId) -> Result<Vec<SteeringMessage>> {
    let (grant, run) = super::authorize(access, Action::ReadTranscript, id).await?;
    if run.inbox == 0 {
        return Ok(Vec::new());
    }
    let is_steering = |recorded: &&Recorded| {
        matches!(
            recorded.item,
            Item::Message {
                source: Source::Steering { .. },
                ..
            }
        )
    };
    let read = items::after(grant.db(), grant.team(), id, 0)
        .await?
        .iter()
        .filter(is_steering)
        .count();
    let rows = inbox_messages::Entity::find()
        .filter(inbox_messages::Column::RunId.eq(id))
        .order_by_asc(inbox_messages::Column::Seq)
        .all(grant.db())
        .await?;
    let messages = rows
        .into_iter()
        .enumerate()
        .map(|(index, row)| SteeringMessage {
            seq: row.seq,
            message: row.text,
            sender_id: row.sender_id,
            read: index < read,
        });
    Ok(messages.collect())
}

impl ToolPermit {
    /// Sends one of this run's children a message. Doing it again for the same call sends nothing more.
    pub async fn steer_task(&self, id: RunId, message: String) -> Result<()> {
        let mut commit = self.begin().await?;
        let sent = inbox_messages::Entity::find().filter(inbox_messages::Column::RunId.eq(id));
        if sent
            .filter(inbox_messages::Column::ParentCall.eq(i64::from(self.call)))
            .one(&commit)
            .await?
            .is_some()
        {
            return Ok(());
        }
        let own = super::of_team(self.lease.team)
            .filter(Column::Id.eq(id))
            .filter(Column::ParentRunId.eq(self.lease.run));
        let task = own
            .one(&commit)
            .await?
            .ok_or_else(|| Error::not_found("running task", id))?;
        deliver(
            &mut commit,
            &self.grant.about(task.agent_id),
            &task,
            Some(self.call.into()),
            message,
        )
        .await?;
        commit.finish_if_recorded().await
    }
}

/// Stops some of this run's children. Each records why as it ends.
#[expect(
    clippy::disallowed_methods,
    reason = "each task records why as it ends"
)]
pub async fn stop_tasks(journal: &Journal, ids: &[RunId], reason: &str) -> Result<()> {
    let mut commit = journal.lease.begin(&journal.platform).await?;
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let own = Column::ParentRunId
            .eq(journal.id())
            .and(Column::Id.is_in(ids.iter().copied()));
        stop_where(&mut commit, journal.team(), own, reason).await?;
    }
    commit.finish_bookkeeping().await
}

async fn deliver(
    commit: &mut Commit,
    grant: &Grant,
    run: &runs::Model,
    parent_call: Option<i64>,
    text: String,
) -> Result<()> {
    text::message("message", &text, MAX_STEERING_BYTES)?;
    if run.finished_at.is_some() || run.stop.is_some() {
        return Err(Error::conflict(
            "run_ended",
            "The run has ended, so it reads no more messages.",
        ));
    }
    if run.inbox >= MAX_STEERING {
        return Err(Error::conflict(
            "inbox_full",
            format!("A run takes at most {MAX_STEERING} messages."),
        ));
    }
    let seq = run.inbox + 1;
    let counted = runs::Entity::update_many().col_expr(Column::Inbox, Expr::value(seq));
    counted.filter(Column::Id.eq(run.id)).exec(commit).await?;
    let draft = grant.draft(Event::RunSteered {
        digest: grant.digest(&text),
    });
    commit.record_all([draft.in_run(run.id, run.parent_run_id)]);
    commit
        .tell(
            &[run.id],
            Control {
                steering: seq,
                ..Control::default()
            },
        )
        .await?;
    commit
        .insert(inbox_messages::Model {
            team_id: run.team_id,
            run_id: run.id,
            seq,
            parent_call,
            sender_id: grant.author.actor.id,
            text,
        })
        .await
}

/// Asks the team's unfinished runs that match, and their children, to stop. Gives how many had not been asked before.
pub(crate) async fn stop_where(
    commit: &mut Commit,
    team: TeamId,
    which: Expr,
    reason: &str,
) -> Result<usize> {
    let unfinished = || {
        super::of_team(team)
            .filter(Column::FinishedAt.is_null())
            .select_only()
            .column(Column::Id)
    };
    let with_children = which
        .clone()
        .or(Column::ParentRunId.in_subquery(unfinished().filter(which).into_query()));
    let unasked = unfinished()
        .filter(Column::Stop.is_null())
        .filter(with_children);
    let ids: Vec<RunId> = unasked
        .order_by_asc(Column::Id)
        .lock_exclusive()
        .into_tuple()
        .all(commit)
        .await?;
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let stopped = runs::Entity::update_many().col_expr(Column::Stop, Expr::value(reason));
        stopped
            .filter(Column::Id.is_in(ids.iter().copied()))
            .exec(commit)
            .await?;
    }
    commit
        .tell(
            &ids,
            Control {
                stop: Some(reason.to_owned()),
                ..Control::default()
            },
        )
        .await?;
    Ok(ids.len())
}
