//! Carrying out the calls of one reply: all at once, except that those on one subject keep their order. A call is
//! admitted only when its turn comes, so it is authorized at the moment of acting, however long it has waited.

use std::collections::{BTreeMap, HashSet};

use delegant_platform::automation::inbox;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::runs::Failure;
use delegant_platform::model::tools::Tool;
use delegant_platform::work::runs::{NewTask, asking, recall};
use delegant_platform::{Error, Result};
use futures_util::FutureExt;
use tokio::task::JoinSet;
use uuid::Uuid;

use super::driver::Driver;
use super::{compaction, thinking, waiting};
use crate::calling::answer::{Answer, ToolError, ToolFailure, ToolResult};
use crate::cutting;
use crate::gate::{self, Admitted, Refused};
use crate::reports::target;
use crate::tool_context::{Advance, ToolContext};

const UNKNOWN: &str =
    "The server stopped during this call, so its outcome is unknown. It was not made again.";

/// A call's number, and what its work came to.
type Done = (u32, ToolResult<Answer>);

/// The calls that the gate has admitted and that have no result yet, by number.
#[derive(Default)]
pub(super) struct Calls {
    /// Boxed, because a map makes room for eleven at once.
    admitted: BTreeMap<u32, Box<Admitted>>,
    working: HashSet<u32>,
    /// Those that an earlier worker admitted, and so may have begun.
    inherited: HashSet<u32>,
    work: JoinSet<Done>,
}

impl Calls {
    pub fn resuming(state: &State) -> Self {
        // A delegation's tasks are in the transcript, so what it had done is known.
        let is_delegation = |call: &Call| {
            call.call
                .name
                .parse()
                .is_ok_and(|tool: Tool| tool.delegates() && !tool.is_sandboxed())
        };
        let admitted = state
            .open_calls()
            .filter(|call| call.admitted_at.is_some() && !is_delegation(call));
        Self {
            inherited: admitted.map(|call| call.number).collect(),
            ..Self::default()
        }
    }

    pub fn is_at_rest(&self) -> bool {
        self.work.is_empty()
    }

    /// With no work under way, it never resolves.
    pub async fn next_done(&mut self) -> Result<Done> {
        match self.work.join_next().await {
            Some(done) => done.map_err(Error::internal),
            None => std::future::pending().await,
        }
    }

    pub async fn stop_work(&mut self) {
        self.work.shutdown().await;
    }

    /// After a refused commit, the gate looks again at every call whose work has not begun.
    pub fn reconsider(&mut self) {
        self.admitted
            .retain(|number, _| self.working.contains(number));
    }

    /// Forgets the calls whose admission is not in the transcript.
    pub fn keep_recorded(&mut self, state: &State) {
        self.admitted.retain(|number, _| {
            state
                .call(*number)
                .is_some_and(|call| call.admitted_at.is_some())
        });
    }
}

fn context(driver: &Driver, is_closing: bool) -> ToolContext<'_> {
    ToolContext {
        state: driver.journal.state(),
        items: driver.journal.items(),
        history: &driver.history,
        ended_tasks: &driver.ended_tasks,
        result_chars: cutting::result_chars(compaction::window(driver)),
        snapshot: &driver.snapshot,
        assignment: driver.journal.assignment(),
        now: driver.now(),
        platform: &driver.engine.platform,
        outbound: &driver.engine.outbound,
        retry_wait: driver.engine.settings.retry_wait,
        has_sandbox: driver.engine.has_sandbox(),
        directory: &driver.directory,
        reader: &driver.engine.reader,
        sessions: &driver.sessions,
        is_read_only: driver.journal.is_read_only(&driver.snapshot),
        is_closing,
    }
}

/// Moves every open call as far as it goes without waiting or, if none moves, waits for something to happen.
pub(super) async fn work_on_calls(driver: &mut Driver) -> Result<()> {
    recall_named_tasks(driver).await?;
    if read_decisions(driver).await? || pass_gate(driver)? {
        return Ok(());
    }
    let inherited = std::mem::take(&mut driver.calls.inherited);
    let mut has_moved = false;
    let mut has_started_many = false;
    let mut deferred = Vec::new();
    for (number, advance) in advances(driver, false) {
        match advance {
            Ok(Advance::Answer(answer)) => settle(driver, number, Ok(answer), false)?,
            Ok(Advance::Act(_)) if inherited.contains(&number) => {
                settle(
                    driver,
                    number,
                    Ok(Answer::failed(ToolFailure::Interrupted, UNKNOWN)),
                    true,
                )?;
            }
            // Each batch has counted the same free places, so after one has taken them the others must look again.
            Ok(Advance::Start(tasks))
                if tasks.len() > 1 && std::mem::replace(&mut has_started_many, true) => {}
            Ok(Advance::Start(tasks)) => start_tasks(driver, number, tasks)?,
            Err(error) => settle(driver, number, Err(error), false)?,
            Ok(other) => {
                deferred.push((number, other));
                continue;
            }
        }
        has_moved = true;
    }
    if has_moved {
        Ok(())
    } else {
        act(driver, deferred).await
    }
}

/// Fetches the reports of the earlier turns' tasks whose ids occur in calls that the gate has yet to admit.
async fn recall_named_tasks(driver: &mut Driver) -> Result<()> {
    let state = driver.journal.state();
    let unseen = state
        .open_calls()
        .filter(|call| !driver.calls.admitted.contains_key(&call.number));
    let about_tasks = unseen.filter(|call| call.call.name.parse().is_ok_and(Tool::delegates));
    let words = about_tasks.flat_map(|call| {
        call.call
            .arguments
            .split(|c: char| !c.is_ascii_hexdigit() && c != '-')
    });
    let named = words
        .filter_map(|word| Uuid::try_parse(word).ok())
        .map(RunId);
    let unknown: HashSet<_> = named
        .filter(|id| !driver.ended_tasks.contains_key(id) && state.task(*id).is_none())
        .collect();
    let recalled = recall::ended_tasks(&driver.journal, &Vec::from_iter(unknown)).await?;
    driver
        .ended_tasks
        .extend(recalled.into_iter().map(|task| (task.report.task_id, task)));
    Ok(())
}

/// Takes in what admins have decided, or have let expire, and says whether there was anything.
async fn read_decisions(driver: &mut Driver) -> Result<bool> {
    let state = driver.journal.state();
    let (waiting, ends): (Vec<_>, Vec<_>) = state
        .open_calls()
        .filter_map(|call| {
            call.waits_on()
                .map(|(request, end)| ((call.number, request), end))
        })
        .unzip();
    let is_due = ends.iter().any(|end| *end <= driver.now())
        || driver.journal.control().decisions > state.decisions_read;
    if waiting.is_empty() || !is_due {
        return Ok(false);
    }
    if driver.commit_and_go_on(false).await? {
        asking::hear_decisions(&mut driver.journal, &waiting).await?;
    }
    Ok(true)
}

/// Puts before the gate each call that is not admitted under the present settings, and says whether any has moved.
fn pass_gate(driver: &mut Driver) -> Result<bool> {
    let Calls {
        admitted, working, ..
    } = &mut driver.calls;
    admitted.retain(|number, call| {
        working.contains(number) || call.revision == driver.snapshot.revision
    });

    let context = context(driver, false);
    let mut busy = HashSet::new();
    let mut judged = Vec::new();
    for call in context.state.open_calls() {
        if let Some(admitted) = driver.calls.admitted.get(&call.number) {
            busy.extend(admitted.body.subject());
            continue;
        }
        let judgement = gate::judge(&context, &driver.journal, &driver.instructions, call)?;
        let admitted = judgement.as_ref().ok();
        // A call that waits keeps its place among those on its subject. An admin is asked about all of them at once.
        let has_turn = admitted
            .and_then(|call| call.body.subject())
            .is_none_or(|subject| busy.insert(subject));
        if call.waits_until().is_none()
            && (has_turn || admitted.is_some_and(|call| call.needs_approval))
        {
            judged.push((
                call.number,
                call.call.clone(),
                call.admitted_at.is_some(),
                judgement,
            ));
        }
    }

    let has_moved = !judged.is_empty();
    for (number, call, was_admitted, judgement) in judged {
        match judgement {
            Ok(admitted) if admitted.needs_approval => {
                asking::for_approval(
                    &mut driver.journal,
                    &admitted.permit,
                    &call,
                    inbox::announce_approval,
                );
            }
            // One that an earlier worker may have begun is not made again, so it needs no credentials.
            Ok(Admitted {
                permit,
                needs_sign_in: Some(connection),
                ..
            }) if !driver.calls.inherited.contains(&number) => {
                asking::for_sign_in(&mut driver.journal, &permit, &call, connection);
            }
            Ok(admitted) => {
                if !was_admitted {
                    driver.journal.admit(
                        &admitted.permit,
                        &call,
                        &target::audited(&call),
                        admitted.is_unconfined,
                    );
                }
                driver.calls.admitted.insert(number, admitted.into());
            }
            Err(Refused { message, .. }) if driver.calls.inherited.remove(&number) => {
                settle(
                    driver,
                    number,
                    Ok(Answer::failed(
                        ToolFailure::Interrupted,
                        format!("{UNKNOWN} {message}"),
                    )),
                    true,
                )?;
            }
            Err(Refused { failure, message }) if was_admitted => {
                let failure = if failure == Failure::Denied {
                    ToolFailure::Denied
                } else {
                    ToolFailure::Slip
                };
                settle(driver, number, Ok(Answer::failed(failure, message)), false)?;
            }
            Err(Refused { failure, message }) => {
                driver
                    .journal
                    .refuse(number, &call, &target::audited(&call), failure, message)
            }
        }
    }
    Ok(has_moved)
}

/// The next move of each admitted call that is not at work.
fn advances(driver: &Driver, is_closing: bool) -> Vec<(u32, ToolResult<Advance>)> {
    let context = context(driver, is_closing);
    let ready = driver
        .calls
        .admitted
        .iter()
        .filter(|(number, _)| !driver.calls.working.contains(number));
    ready
        .map(|(number, call)| (*number, call.body.advance(&context, &call.permit)))
        .collect()
}

/// Commits the calls' intents, and only then does what they need done outside the transcript.
async fn act(driver: &mut Driver, moves: Vec<(u32, Advance)>) -> Result<()> {
    let is_waiting = driver.calls.is_at_rest()
        && moves
            .iter()
            .all(|(_, next)| matches!(next, Advance::Wait(_)));
    let decided_at = driver.snapshot.revision;
    // A commit may bring newer settings without being refused, and then too the gate must look again.
    if !driver.commit_and_go_on(is_waiting).await? || driver.snapshot.revision != decided_at {
        return Ok(());
    }
    let mut wakes = Vec::from_iter(
        driver
            .journal
            .state()
            .open_calls()
            .filter_map(Call::waits_until),
    );
    for (number, next) in moves {
        match next {
            Advance::Work(work) | Advance::Act(work) => {
                driver.calls.working.insert(number);
                driver
                    .calls
                    .work
                    .spawn(work.map(move |outcome| (number, outcome)));
            }
            Advance::Prepare(work, tasks) => {
                work.await?;
                return start_tasks(driver, number, tasks);
            }
            Advance::Summarize => match driver.situation().retry_due() {
                Some(due) => wakes.push(due),
                None => return Box::pin(thinking::summarize(driver)).await,
            },
            Advance::Stop(tasks, reason) => {
                driver
                    .children
                    .stop(&driver.journal, &tasks, reason)
                    .await?
            }
            Advance::Wait(until) => wakes.extend(until),
            Advance::Answer(_) | Advance::Start(_) => {}
        }
    }
    waiting::until_news(driver, wakes.into_iter().min()).await
}

fn start_tasks(driver: &mut Driver, number: u32, tasks: Vec<NewTask>) -> Result<()> {
    let admitted = driver.calls.admitted.get(&number);
    let permit = &admitted
        .ok_or_else(|| Error::internal("a call that was not admitted started a task"))?
        .permit;
    for task in tasks {
        driver.journal.start_task(permit, &driver.snapshot, task)?;
    }
    Ok(())
}

pub(super) async fn take_in(driver: &mut Driver, (number, outcome): Done) -> Result<()> {
    let Err(ToolError::SettingsChanged(revision)) = outcome else {
        return settle(driver, number, outcome, true);
    };
    driver.calls.working.remove(&number);
    driver.snapshot = driver.journal.snapshot_since(revision).await?;
    Ok(())
}

fn settle(
    driver: &mut Driver,
    number: u32,
    outcome: ToolResult<Answer>,
    was_run: bool,
) -> Result<()> {
    let answer = outcome.or_else(ToolError::into_answer)?;
    let tool = driver
        .journal
        .state()
        .call(number)
        .map(|call| call.call.name.clone())
        .unwrap_or_default();
    let most_chars = cutting::result_chars(compaction::window(driver));
    driver.calls.admitted.remove(&number);
    driver.calls.working.remove(&number);
    gate::answer(
        &mut driver.journal,
        number,
        tool,
        answer,
        most_chars,
        was_run,
    );
    Ok(())
}

/// Gives every open call its one result, for a run that is ending. A task's call gets its report.
pub(super) fn close_calls(driver: &mut Driver, why: &str) -> Result<()> {
    driver.calls.work.abort_all();
    for (number, advance) in advances(driver, true) {
        if let Ok(Advance::Answer(answer @ Answer { effect: None, .. })) = advance {
            settle(driver, number, Ok(answer), false)?;
        }
    }
    let open = driver.journal.state().open_calls();
    for (number, call, admitted_at) in
        Vec::from_iter(open.map(|call| (call.number, call.call.clone(), call.admitted_at)))
    {
        if admitted_at.is_some() {
            let message = format!(
                "The run ended before this call had a result, so its outcome is unknown. {why}"
            );
            settle(
                driver,
                number,
                Ok(Answer::failed(ToolFailure::Interrupted, message)),
                false,
            )?;
        } else {
            let message =
                format!("The run ended before this call was made, so it did nothing. {why}");
            driver.journal.refuse(
                number,
                &call,
                &target::audited(&call),
                Failure::Interrupted,
                message,
            );
        }
    }
    Ok(())
}
