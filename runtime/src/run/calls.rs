//! Carrying out the calls of one reply: all at once, except that those on one subject keep their order.

use std::collections::{BTreeMap, HashSet};

use delegant_platform::automation::inbox;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::runs::Failure;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::work::runs::{Journal, NewTask};
use delegant_platform::{Error, Result};
use futures_util::FutureExt;
use tokio::task::JoinSet;
use uuid::Uuid;

use super::Driver;
use crate::cutting;
use crate::gate::{self, Admitted, Refused};
use crate::state::State;
use crate::tools::{Advance, Answer, ToolContext, ToolFailure};

const UNKNOWN: &str = "The server stopped during this call, so its outcome is unknown. It was not made again.";

/// The calls that the gate has admitted and that have no result yet, by number.
#[derive(Default)]
pub(super) struct Calls {
    admitted: BTreeMap<u32, Admitted>,
    working: HashSet<u32>,
    /// Those that an earlier worker admitted, and so may have begun.
    inherited: HashSet<u32>,
    work: JoinSet<(u32, Result<Answer>)>,
}

impl Calls {
    pub fn resuming(state: &State<'_>) -> Self {
        let admitted = state.open_calls().filter(|call| call.admitted_at.is_some());
        Self { inherited: admitted.map(|call| call.number).collect(), ..Self::default() }
    }

    pub async fn stop_work(&mut self) {
        self.work.shutdown().await;
    }

    /// After a refused commit, the gate looks again at every call whose work has not begun.
    pub fn reconsider(&mut self) {
        self.admitted.retain(|number, _| self.working.contains(number));
    }
}

impl Driver {
    fn context(&self, is_closing: bool) -> ToolContext<'_> {
        ToolContext {
            state: State::of(self.journal.items()),
            items: self.journal.items(),
            history: &self.history,
            ended_tasks: &self.ended_tasks,
            result_chars: self.result_chars(),
            snapshot: &self.snapshot,
            assignment: self.journal.assignment(),
            now: self.now(),
            engine: &self.engine,
            directory: &self.directory,
            sessions: &self.sessions,
            is_read_only: self.journal.is_read_only(&self.snapshot),
            is_closing,
        }
    }

    fn result_chars(&self) -> usize {
        cutting::result_chars(self.window())
    }

    /// Moves every open call as far as it goes without waiting or, if none moves, waits for something to happen.
    pub(super) async fn work_on_calls(&mut self) -> Result<()> {
        self.recall_named_tasks().await?;
        if self.hear_decisions().await? || self.pass_gate()? {
            return Ok(());
        }
        // One that is not yet at its turn had not begun either.
        let (mut moved, mut deferred, inherited) = (false, Vec::new(), std::mem::take(&mut self.calls.inherited));
        for (number, tool, advance) in self.advances(false) {
            match advance {
                Ok(Advance::Answer(answer)) => self.settle(number, tool, Ok(answer), false)?,
                Ok(Advance::Act(_)) if inherited.contains(&number) => {
                    self.settle(number, tool, Ok(Answer::failed(ToolFailure::Interrupted, UNKNOWN)), true)?;
                }
                Ok(Advance::Start(tasks)) => self.start_tasks(number, tasks)?,
                Err(error) => self.settle(number, tool, Err(error), false)?,
                Ok(other) => {
                    deferred.push((number, other));
                    continue;
                }
            }
            moved = true;
        }
        if moved { Ok(()) } else { self.act(deferred).await }
    }

    /// Fetches the reports of the earlier turns' tasks whose ids occur in calls that the gate has yet to admit.
    async fn recall_named_tasks(&mut self) -> Result<()> {
        let state = State::of(self.journal.items());
        let unseen = state.open_calls().filter(|call| !self.calls.admitted.contains_key(&call.number));
        let about_tasks = unseen.filter(|call| call.call.name.parse().is_ok_and(Tool::delegates));
        let words =
            about_tasks.flat_map(|call| call.call.arguments.split(|c: char| !c.is_ascii_hexdigit() && c != '-'));
        let named = words.filter_map(|word| Uuid::try_parse(word).ok()).map(RunId);
        let unknown =
            HashSet::<_>::from_iter(named.filter(|id| !self.ended_tasks.contains_key(id) && state.task(*id).is_none()));
        let recalled = self.journal.ended_tasks(&Vec::from_iter(unknown)).await?;
        self.ended_tasks.extend(recalled.into_iter().map(|task| (task.report.task_id, task)));
        Ok(())
    }

    /// Takes in what admins have decided, or have let expire, and says whether there was anything.
    async fn hear_decisions(&mut self) -> Result<bool> {
        let state = State::of(self.journal.items());
        let (waiting, ends): (Vec<_>, Vec<_>) =
            state.open_calls().filter_map(|call| Some((call.number, call.waits_until()?))).unzip();
        let is_due =
            ends.iter().any(|end| *end <= self.now()) || self.journal.control().decisions > state.decisions_read;
        if waiting.is_empty() || !is_due {
            return Ok(false);
        }
        if self.commit_and_go_on(false).await? {
            self.journal.hear_decisions(&waiting).await?;
        }
        Ok(true)
    }

    /// Puts the calls that the gate has not seen before it, and says whether there were any.
    fn pass_gate(&mut self) -> Result<bool> {
        let context = self.context(false);
        let unseen = context
            .state
            .open_calls()
            .filter(|call| call.waits_until().is_none() && !self.calls.admitted.contains_key(&call.number));
        let judge = |call: &crate::state::Call<'_>| {
            let verdict = gate::judge(&context, &self.journal, &self.instructions, call)?;
            Ok((call.number, call.call.clone(), call.admitted_at.is_some(), verdict))
        };
        let verdicts = unseen.map(judge).collect::<Result<Vec<_>>>()?;
        let any = !verdicts.is_empty();
        for (number, call, was_admitted, verdict) in verdicts {
            match verdict {
                Ok(admitted) if admitted.needs_approval => {
                    self.journal.ask(&admitted.permit, &call, inbox::announce_approval)
                }
                Ok(admitted) => {
                    if !was_admitted {
                        self.journal.admit(&admitted.permit, &call, admitted.is_unconfined);
                    }
                    self.calls.admitted.insert(number, admitted);
                }
                Err(Refused { message, .. }) if self.calls.inherited.remove(&number) => {
                    let unknown = Answer::failed(ToolFailure::Interrupted, format!("{UNKNOWN} {message}"));
                    self.settle(number, call.name, Ok(unknown), true)?;
                }
                Err(Refused { failure, message }) if was_admitted => {
                    let failure = if failure == Failure::Denied { ToolFailure::Denied } else { ToolFailure::Slip };
                    self.settle(number, call.name, Ok(Answer::failed(failure, message)), false)?;
                }
                Err(Refused { failure, message }) => self.journal.refuse(number, &call, failure, message),
            }
        }
        Ok(any)
    }

    /// The next move of each admitted call whose turn it is.
    fn advances(&self, is_closing: bool) -> Vec<(u32, String, Result<Advance>)> {
        let (context, mut busy) = (self.context(is_closing), HashSet::new());
        let ready = context.state.open_calls().filter_map(|call| {
            if call.waits_until().is_some() {
                // It keeps its place among the calls on its subject.
                let waiting = gate::judge(&context, &self.journal, &self.instructions, call);
                busy.extend(waiting.ok()?.ok()?.body.subject());
            }
            let Admitted { permit, body, .. } = self.calls.admitted.get(&call.number)?;
            let has_turn = body.subject().is_none_or(|subject| busy.insert(subject));
            let is_ready = has_turn && !self.calls.working.contains(&call.number);
            is_ready.then(|| (call.number, call.call.name.clone(), body.advance(&context, permit)))
        });
        ready.collect()
    }

    /// Commits the calls' intents, and only then does what they need done outside the transcript.
    async fn act(&mut self, moves: Vec<(u32, Advance)>) -> Result<()> {
        let is_waiting = self.calls.work.is_empty() && moves.iter().all(|(_, next)| matches!(next, Advance::Wait(_)));
        if !self.commit_and_go_on(is_waiting).await? {
            return Ok(());
        }
        let mut wake = State::of(self.journal.items()).open_calls().filter_map(|call| call.waits_until()).min();
        for (number, next) in moves {
            match next {
                Advance::Work(work) | Advance::Act(work) => {
                    self.calls.working.insert(number);
                    self.calls.work.spawn(work.map(move |outcome| (number, outcome)));
                }
                Advance::Prepare(work, tasks) => {
                    work.await?;
                    return self.start_tasks(number, tasks);
                }
                Advance::Summarize => match self.retry_due(&State::of(self.journal.items())) {
                    Some(due) => wake = wake.into_iter().chain([due]).min(),
                    None => return self.summarize().await,
                },
                Advance::Stop(tasks, reason) => self.children.stop(&self.journal, &tasks, reason).await?,
                Advance::Wait(until) => wake = wake.into_iter().chain(until).min(),
                Advance::Answer(_) | Advance::Start(_) => {}
            }
        }
        self.until_news(wake).await
    }

    fn start_tasks(&mut self, number: u32, tasks: Vec<NewTask>) -> Result<()> {
        let permit: ToolPermit = match self.calls.admitted.get(&number) {
            Some(admitted) => admitted.permit.clone(),
            None => return Err(Error::internal("a call that was not admitted started a task")),
        };
        tasks.into_iter().try_for_each(|task| self.journal.start_task(&permit, &self.snapshot, task).map(drop))
    }

    fn settle(&mut self, number: u32, tool: String, outcome: Result<Answer>, was_run: bool) -> Result<()> {
        let answer = outcome.or_else(Answer::of_error)?;
        let most_chars = self.result_chars();
        self.calls.admitted.remove(&number);
        self.calls.working.remove(&number);
        gate::answer(&mut self.journal, number, tool, answer, most_chars, was_run);
        Ok(())
    }

    /// Waits for background tasks, having said all there is to say without them.
    pub(super) async fn await_tasks(&mut self) -> Result<()> {
        if self.commit_and_go_on(true).await? { self.until_news(None).await } else { Ok(()) }
    }

    pub(super) async fn await_retry(&mut self, due: Time) -> Result<()> {
        if self.commit_and_go_on(false).await? { self.until_news(Some(due)).await } else { Ok(()) }
    }

    async fn until_news(&mut self, wake: Option<Time>) -> Result<()> {
        let state = State::of(self.journal.items());
        // A message can be read only between steps, so it wakes only a run that has no open call.
        let listens = state.open_calls().next().is_none() && !state.is_external;
        let (read, decided) = (if listens { state.inbox_read } else { i64::MAX }, state.decisions_read);
        let message = self.journal.told(move |control| control.inbox > read || control.decisions > decided);
        let interrupted = self.interrupted();
        let clock = self.engine.platform.clock.clone();
        tokio::select! {
            child = self.children.next() => self.take_in(child?)?,
            Some(done) = self.calls.work.join_next() => {
                let (number, outcome) = done.map_err(Error::internal)?;
                let tool = State::of(self.journal.items()).call(number).map(|call| call.call.name.clone());
                self.settle(number, tool.unwrap_or_default(), outcome, true)?;
            }
            () = message => {}
            () = clock.sleep_until(wake.unwrap_or_default()), if wake.is_some() => {}
            () = interrupted => {}
        }
        Ok(())
    }

    pub(super) fn take_in(&mut self, child: Journal) -> Result<()> {
        let task = self.journal.task_ended(child)?;
        self.ended_tasks.insert(task.report.task_id, task);
        Ok(())
    }

    /// Takes in every child that has ended, without waiting for any.
    pub(super) fn take_in_ended(&mut self) -> Result<()> {
        while let Some(child) = self.children.next().now_or_never() {
            self.take_in(child?)?;
        }
        Ok(())
    }

    /// Gives every open call its one result, for a run that is ending. A task's call gets its report.
    pub(super) fn close_calls(&mut self, why: &str) -> Result<()> {
        self.calls.work.abort_all();
        for (number, tool, advance) in self.advances(true) {
            match advance {
                Ok(Advance::Answer(answer)) if answer.effect.is_none() => {
                    self.settle(number, tool, Ok(answer), false)?
                }
                _ => {}
            }
        }
        let state = State::of(self.journal.items());
        let open: Vec<_> = state.open_calls().map(|call| (call.number, call.call.clone(), call.admitted_at)).collect();
        for (number, call, admitted_at) in open {
            if admitted_at.is_some() {
                let message = format!("The run ended before this call had a result, so its outcome is unknown. {why}");
                self.settle(number, call.name, Ok(Answer::failed(ToolFailure::Interrupted, message)), false)?;
            } else {
                let message = format!("The run ended before this call was made, so its outcome is unknown. {why}");
                self.journal.refuse(number, &call, Failure::Interrupted, message);
            }
        }
        Ok(())
    }

    /// Forgets what was decided and not committed, but not the calls whose intent was.
    pub(super) fn drop_decisions(&mut self) {
        self.journal.drop_decisions();
        let state = State::of(self.journal.items());
        self.calls.admitted.retain(|number, _| state.call(*number).is_some_and(|call| call.admitted_at.is_some()));
    }
}
