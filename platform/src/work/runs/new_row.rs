//! The row of a run that is about to be stored, and its place in a conversation.

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};

use super::leases;
use crate::Result;
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::columns::AsJson;
use crate::model::ids::{ConversationId, RunId};
use crate::model::money::Money;
use crate::model::runs::{Assignment, RunStatus};
use crate::model::tables;
use crate::model::tables::runs::{self, Column};
use crate::model::text;
use crate::model::time::Time;
use crate::work::conversations;

const REQUEST_CHARS: usize = 120;
/// Puts the run behind the others of its conversation, unleased if any of them has yet to end.
pub(super) async fn take_turn(
    commit: &Commit,
    row: &mut runs::Model,
    keeps_repository: bool,
) -> Result<()> {
    let conversation = conversations::existing(commit, row.team_id, row.conversation_id).await?;
    commit
        .save(tables::conversations::Model {
            last_run_id: row.id,
            active_at: commit.now,
            ..conversation
        })
        .await?;
    let turns = || super::turns(row.conversation_id);
    let last = turns().order_by_desc(Column::Turn).one(commit).await?;
    // A turn starts only once all before it have ended, so the search need not go back past one that has started.
    let latest_started_or_waiting = turns().filter(
        Column::FinishedAt
            .is_null()
            .or(Column::StartedAt.is_not_null()),
    );
    let latest_started_or_waiting = match last.clone().filter(|last| last.started_at.is_some()) {
        None => {
            latest_started_or_waiting
                .order_by_desc(Column::Turn)
                .one(commit)
                .await?
        }
        started => started,
    };
    let busy = latest_started_or_waiting.is_some_and(|turn| turn.finished_at.is_none());
    let earlier = last.as_ref().map(|last| &last.assignment.0);
    if let Some(earlier) = earlier.filter(|earlier| earlier.repository.is_some()) {
        let own = &mut row.assignment.0;
        if keeps_repository {
            own.repository.clone_from(&earlier.repository);
        }
        if own.git_ref.is_none() && own.repository == earlier.repository {
            own.git_ref.clone_from(&earlier.git_ref);
        }
    }
    if let (None, Some(last)) = (&row.assignment.0.timezone, &last) {
        row.assignment
            .0
            .timezone
            .clone_from(&last.assignment.0.timezone);
    }
    row.turn = last.map_or(1, |last| last.turn + 1);
    if busy {
        (row.epoch, row.leased_until) = (0, leases::UNLEASED);
    }
    Ok(())
}
/// The conversation that a run would begin.
pub(super) fn conversation_of(
    run: &runs::Model,
    first_message: &str,
) -> tables::conversations::Model {
    tables::conversations::Model {
        id: run.conversation_id,
        team_id: run.team_id,
        agent_id: run.agent_id,
        agent: run.agent.clone(),
        owner_id: run.owner_id,
        title: text::headline(first_message, conversations::MAX_TITLE_CHARS),
        shared: false,
        last_run_id: run.id,
        active_at: run.created_at,
        created_at: run.created_at,
    }
}
/// What lists show of a run's first message.
pub(crate) fn request_of(message: &str) -> String {
    text::headline(message, REQUEST_CHARS)
}
/// A queued run, the first of a new conversation.
pub(crate) fn blank(
    agent: &Agent,
    owner: uuid::Uuid,
    now: Time,
    assignment: Assignment,
) -> runs::Model {
    runs::Model {
        id: RunId::generate(),
        team_id: agent.team_id,
        agent_id: agent.id,
        agent: agent.name.clone(),
        conversation_id: ConversationId::generate(),
        turn: 1,
        parent_run_id: None,
        parent_agent_id: None,
        owner_id: owner,
        person_id: None,
        agent_version: None,
        trial_id: assignment.in_trial.as_ref().map(|trial| trial.id),
        assignment: AsJson(assignment),
        request: None,
        idempotency_key: None,
        request_digest: None,
        status: RunStatus::Queued,
        stop: None,
        inbox: 0,
        decisions: 0,
        compacted: false,
        output: None,
        error: None,
        report: None,
        report_status: None,
        files: None,
        tokens_returned: 0,
        tokens_worked: 0,
        input_tokens: 0,
        output_tokens: 0,
        cost: Money(0),
        children_input_tokens: 0,
        children_output_tokens: 0,
        children_cost: Money(0),
        unpriced: false,
        reserved_tokens: 0,
        reserved_cost: Money(0),
        node_label: None,
        node: None,
        epoch: 0,
        leased_until: leases::UNLEASED,
        wakes_at: None,
        takeovers: 0,
        created_at: now,
        started_at: None,
        finished_at: None,
    }
}
