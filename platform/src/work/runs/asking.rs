//! A run's side of an approval: asking, hearing the answer, and the time that it does not count against its limit.

use std::time::Duration;

use super::Journal;
use super::batch::{Act, Writes};
use super::journal::Staged;
use crate::Result;
use crate::kernel::effect::Effect;
use crate::kernel::permit::ToolPermit;
use crate::model::ids::{ApprovalId, TeamId};
use crate::model::reply::ToolCall;
use crate::model::runs::ApprovalStatus;
use crate::model::text::{self, Name};
use crate::model::transcript::Item;
use crate::work::approvals::{self, Approval};

/// `announce` tells those who listen for approvals, in the same commit.
pub fn for_approval(
    journal: &mut Journal,
    permit: &ToolPermit,
    call: &ToolCall,
    announce: fn(TeamId, Approval) -> Effect,
) {
    let team = journal.team();
    ask(journal, permit, call, None, |approval| {
        Some(announce(team, approval))
    });
}

/// Only the run's person can do that, so nobody else is told.
pub fn for_sign_in(journal: &mut Journal, permit: &ToolPermit, call: &ToolCall, connection: Name) {
    ask(journal, permit, call, Some(connection), |_| None);
}

fn ask(
    journal: &mut Journal,
    permit: &ToolPermit,
    call: &ToolCall,
    sign_in_to: Option<Name>,
    announce: impl FnOnce(Approval) -> Option<Effect>,
) {
    let id = ApprovalId::generate();
    let now = journal.now();
    let expires_at = now + approvals::LIFETIME;
    let row = approvals::approvals::Model {
        id,
        team_id: journal.team(),
        agent_id: journal.row.agent_id,
        agent: journal.row.agent.clone(),
        run_id: journal.id(),
        parent_run_id: journal.row.parent_run_id,
        conversation_id: journal.row.conversation_id,
        person_id: journal.row.person_id,
        call: permit.call.into(),
        tool: call.name.clone(),
        arguments: text::storable(&call.arguments),
        status: ApprovalStatus::Pending,
        decided_by: None,
        reason: None,
        created_at: now,
        expires_at,
        decided_at: None,
        sign_in_to: sign_in_to.clone(),
    };
    let announcement = announce(row.clone().into());
    let request = Effect::of(approvals::ApprovalRequest(permit.grant.clone(), row));
    let acts = [request]
        .into_iter()
        .chain(announcement)
        .map(Act::Effect)
        .collect();
    let item = Item::Asked {
        call: permit.call,
        tool: call.name.clone(),
        approval_id: id,
        sign_in_to,
        expires_at,
    };
    journal.stage(
        item,
        Staged {
            writes: Writes {
                acts,
                ..Writes::default()
            },
            ..Staged::default()
        },
    );
}

/// Denies the requests whose time is up, and takes in what was decided on the given calls. Each has its own entry.
pub async fn hear_decisions(journal: &mut Journal, waiting: &[(u32, ApprovalId)]) -> Result<()> {
    let mut commit = journal.lease.begin(&journal.platform).await?;
    approvals::close(&mut commit, journal.team(), journal.id(), false).await?;
    let decided = approvals::decided(&commit, journal.id()).await?;
    commit.finish_if_recorded().await?;
    for row in decided {
        if let Some(&(call, _)) = waiting.iter().find(|(_, request)| *request == row.id) {
            let item = Item::Decided {
                call,
                status: row.status,
                reason: row.reason,
            };
            journal.stage(
                item,
                Staged {
                    survives_refusal: true,
                    ..Staged::default()
                },
            );
        }
    }
    Ok(())
}

/// For how long the run or any of its children has waited for an admin, and whether one still does.
pub async fn time_waited(journal: &Journal) -> Result<(Duration, bool)> {
    approvals::time_waited(&journal.platform, journal.id()).await
}
