//! Finding the call of a past run that answers a call of its replay.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::run_state::{Call, State, Task};
use delegant_platform::model::runs::Failure;
use delegant_platform::model::tools::Tool;

use crate::calling::arguments::{self, Arguments};
use crate::tool_context::ToolContext;

/// However the model spaced or ordered them, and whichever it left empty.
fn arguments_of(call: &Call) -> Option<Arguments> {
    let mut arguments = arguments::members(&call.call.arguments).ok()?;
    arguments.retain(|_, value| !value.is_null());
    Some(arguments)
}

fn is_same(one: &Call, other: &Call) -> bool {
    one.call.name == other.call.name
        && (one.call.arguments == other.call.arguments || arguments_of(one) == arguments_of(other))
}

/// Its result came from its tool or from an admin. A refusal by the gate is not played again, since the gate decides anew.
fn has_own_result(call: &Call) -> bool {
    let was_let_in = call.admitted_at.is_some() || call.approval.is_some();
    was_let_in
        && call
            .result()
            .is_some_and(|result| result.failure != Some(Failure::Interrupted))
}

fn before<'a>(state: &'a State, call: &Call) -> &'a [Call] {
    &state.calls[..call.number as usize - 1]
}

/// A call that is repeated gets the past results in their order, and the last of them from then on.
fn in_turn<'a>(
    candidates: impl Iterator<Item = &'a Call>,
    own: &State,
    call: &Call,
) -> Option<u32> {
    let repeats = before(own, call)
        .iter()
        .filter(|earlier| is_same(earlier, call))
        .count();
    candidates
        .take(repeats + 1)
        .last()
        .map(|found| found.number)
}

fn candidates<'a>(past: &'a State, call: &'a Call) -> impl Iterator<Item = &'a Call> {
    past.calls
        .iter()
        .filter(move |other| has_own_result(other) && is_same(other, call))
}

pub fn same_call(past: &State, own: &State, call: &Call) -> Option<u32> {
    // A board's item is handed out once.
    if call.is(Tool::BoardClaim) {
        let claims = before(own, call)
            .iter()
            .filter(|earlier| earlier.is(Tool::BoardClaim))
            .count();
        return candidates(past, call).nth(claims).map(|found| found.number);
    }
    in_turn(candidates(past, call), own, call)
}

pub fn may_write_directory(call: &Call) -> bool {
    [
        Tool::Shell,
        Tool::FileWrite,
        Tool::FileEdit,
        Tool::TaskPatch,
    ]
    .into_iter()
    .any(|tool| call.is(tool))
}

/// A past result holds only if the same was done to the directory before it. After another edit, a test that passed
/// then may fail now.
pub fn in_same_directory(past: &State, own: &State, call: &Call) -> Option<u32> {
    fn writes<'a>(state: &'a State, call: &Call) -> Vec<&'a Call> {
        let earlier = before(state, call).iter();
        earlier.filter(|call| may_write_directory(call)).collect()
    }
    let ours = writes(own, call);
    let has_same_past = |other: &&Call| {
        let theirs = writes(past, other);
        theirs.len() == ours.len()
            && theirs
                .iter()
                .zip(&ours)
                .all(|(one, other)| is_same(one, other))
    };
    candidates(past, call)
        .find(has_same_past)
        .map(|found| found.number)
}

/// The past task whose report answers a `Task`. Prompts are seldom worded alike, so any task of the same subagent will
/// do, each once: that of the very same call if there is one, and else the next in order.
pub fn task(
    past: &State,
    context: &ToolContext<'_>,
    permit: &ToolPermit,
    call: &Call,
) -> Option<RunId> {
    let subagent_of = |call: &Call| {
        let typed = arguments_of(call)?.remove("subagent_type")?;
        Some(
            &permit
                .may_delegate(context.snapshot, typed.as_str()?)
                .ok()?
                .subagent
                .name,
        )
    };
    let subagent = subagent_of(call)?;
    let is_retried = |task: &Task| {
        let place = |task: &Task| (task.started.call, task.started.slot);
        past.tasks.iter().any(|later| {
            place(later) == place(task) && later.started.attempt > task.started.attempt
        })
    };
    let mut unused = Vec::from_iter(past.tasks.iter().filter(|task| {
        task.started.subagent == *subagent && task.ended.is_some() && !is_retried(task)
    }));
    let mut take = |asking: &Call| {
        let same = unused.iter().position(|task| {
            past.call(task.started.call)
                .is_some_and(|other| is_same(other, asking))
        });
        (!unused.is_empty()).then(|| unused.remove(same.unwrap_or(0)).started.task_id)
    };
    let asked = before(context.state, call).iter().filter(|earlier| {
        earlier.is(Tool::Task)
            && earlier
                .result()
                .is_none_or(|result| result.failure.is_none())
    });
    for earlier in asked.filter(|earlier| subagent_of(earlier) == Some(subagent)) {
        take(earlier);
    }
    take(call)
}
