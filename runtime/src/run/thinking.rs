//! Calling the model: within the run's budgets, streamed to those who watch, and given up when the run is stopped.

use std::time::{Duration, Instant};

use delegant_platform::Result;
use delegant_platform::agents::snapshot::{Snapshot, Source};
use delegant_platform::model::agents::Kind;
use delegant_platform::model::endpoint::Endpoint;
use delegant_platform::model::reply::{Reply, Stop, Tokens};
use delegant_platform::model::runs::Exhaustion;
use delegant_platform::model::text::headline;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Meter;
use delegant_platform::work::runs::{Allowance, Journal};

use super::messages::Messages;
use super::{Driver, Ending};
use crate::delegation::context;
use crate::model::{Allowed, ModelError, Progress, Request, Retries};
use crate::rehearsal;
use crate::state::State;

const FIRST_BUSY_WAIT: Duration = Duration::from_millis(10);
const LAST_BUSY_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    Step,
    Summary { instructions: &'static str, conversation: &'a str },
}

/// What a call may spend.
#[derive(Default)]
struct Room {
    max_output: Option<u64>,
    squeezed_by: Option<Exhaustion>,
    nearly_spent: bool,
}

struct Unanswered {
    error: String,
    written: String,
    overflow: bool,
    retry_at: Option<Time>,
}

/// The model that the parent chose for the task, while the subagent's settings allow it, or else the agent's own.
pub(super) fn model<'a>(journal: &'a Journal, snapshot: &Snapshot, source: &'a Source) -> &'a str {
    let chosen = journal.assignment().task.as_ref().and_then(|task| task.model.as_deref());
    match source {
        Source::Provider { model, .. } => chosen.filter(|chosen| snapshot.agent.allows_model(chosen)).unwrap_or(model),
        Source::Rehearsal => source.names().1,
    }
}

const ASKED_CHARS: usize = 300;

impl Driver {
    /// Where the run's calls go, unless it has no provider.
    pub(super) fn provider(&self) -> Option<(&Endpoint, &str)> {
        match &self.snapshot.source {
            Ok(source @ Source::Provider { endpoint, .. }) => {
                Some((endpoint, model(&self.journal, &self.snapshot, source)))
            }
            _ => None,
        }
    }

    fn is_subagent(&self) -> bool {
        self.snapshot.agent.kind == Kind::Subagent
    }

    /// One step.
    pub(super) async fn think(&mut self) -> Result<()> {
        if let Some((endpoint, model)) = self.provider() {
            self.engine.models.learn_limits(endpoint, model, self.is_subagent()).await;
        }
        self.give_notices();
        if !self.commit_and_go_on(false).await? || !matches!(self.next(), super::Next::Think) {
            return Ok(());
        }
        if self.make_room().await? {
            return Ok(());
        }
        let Some(room) = self.reserve(Purpose::Step).await? else { return Ok(()) };
        if self.warn_if(room.nearly_spent.then_some("the budget")) && !self.commit_and_go_on(false).await? {
            return Ok(());
        }
        self.unsaved = Some(self.engine.drain.call().await);
        match self.ask(Purpose::Step, &room).await {
            (Ok(reply), meter) => {
                self.halt = room.squeezed_by.filter(|_| reply.stop == Stop::Truncated).map(Ending::Exhausted);
                self.journal.replied(reply, meter);
            }
            (Err(Unanswered { error, written, overflow, retry_at }), meter) => {
                self.journal.unanswered(error, written, overflow, retry_at, meter)
            }
        }
        Ok(())
    }

    /// Summarizes the conversation for tasks that asked for that context.
    pub(super) async fn summarize(&mut self) -> Result<()> {
        let conversation = context::conversation(&self.history, self.journal.items());
        if let Some((text, meter)) = self.summary(context::SUMMARY_PROMPT, &conversation).await? {
            self.journal.summarized(text, meter);
        }
        Ok(())
    }

    /// A call that is paid for and is not a step. `None` if it must not be made or is to be made again, and no text if it failed.
    pub(super) async fn summary(
        &mut self,
        instructions: &'static str,
        conversation: &str,
    ) -> Result<Option<(Option<String>, Meter)>> {
        let purpose = Purpose::Summary { instructions, conversation };
        let Some(room) = self.reserve(purpose).await? else { return Ok(None) };
        self.unsaved = Some(self.engine.drain.call().await);
        let (reply, meter) = self.ask(purpose, &room).await;
        if let Err(Unanswered { error, retry_at: retry_at @ Some(_), .. }) = reply {
            self.journal.unanswered(error, String::new(), false, retry_at, meter);
            return Ok(None);
        }
        Ok(Some((reply.ok().map(|reply| reply.text()).filter(|text| !text.trim().is_empty()), meter)))
    }

    /// `None` if the call must not be made, in which case the loop will find out why.
    async fn reserve(&mut self, purpose: Purpose<'_>) -> Result<Option<Room>> {
        let snapshot = self.snapshot.clone();
        let model = match &snapshot.source {
            Ok(Source::Rehearsal) => return Ok(Some(Room::default())),
            Ok(source) => model(&self.journal, &snapshot, source).to_owned(),
            Err(why) => {
                self.halt = Some(Ending::Failed(why.clone()));
                return Ok(None);
            }
        };
        let Some(budgets) = self.journal.budgets(&snapshot).await? else { return Ok(Some(Room::default())) };
        let input = self.input_tokens(purpose);
        let mut wait = FIRST_BUSY_WAIT;
        loop {
            match self.journal.reserve(&budgets, &snapshot, &model, input).await? {
                Allowance::Reserved { max_output, squeezed_by, nearly_spent } => {
                    return Ok(Some(Room { max_output: Some(max_output), squeezed_by, nearly_spent }));
                }
                Allowance::Refused(budget) => {
                    self.halt = Some(Ending::Exhausted(budget));
                    return Ok(None);
                }
                Allowance::Busy if tokio::time::timeout(wait, self.interrupted()).await.is_ok() => return Ok(None),
                Allowance::Busy => wait = LAST_BUSY_WAIT.min(wait * 2),
            }
        }
    }

    pub(super) fn messages<'a>(&'a self, purpose: Purpose<'a>) -> Messages<'a> {
        match purpose {
            Purpose::Step => {
                Messages::of(&self.history, self.journal.items(), self.journal.assignment().task.is_some())
            }
            Purpose::Summary { conversation, .. } => Messages::one(conversation),
        }
    }

    fn request<'a>(&'a self, purpose: Purpose<'_>, model: &'a str, messages: &'a Messages<'_>) -> Request<'a> {
        let (system, tools) = match purpose {
            Purpose::Step => (self.instructions.system.as_str(), self.instructions.tools.as_slice()),
            Purpose::Summary { instructions, .. } => (instructions, [].as_slice()),
        };
        let state = State::of(self.journal.items());
        Request {
            model,
            system,
            tools,
            messages: messages.as_request(),
            tuning: self.snapshot.agent.tuning,
            asked: headline(state.input, ASKED_CHARS),
            allowed: match self.journal.assignment().task {
                _ if state.last_step != Some(state.steps + 1) => Allowed::Any,
                // Only `Report` can say that a task did not finish.
                Some(_) => Allowed::Only(Tool::Report.as_str()),
                None => Allowed::None,
            },
            max_output_tokens: None,
            for_subagent: self.is_subagent(),
        }
    }

    /// When to make a call again that has just failed, if ever.
    fn retry_time(&self, error: &ModelError) -> Option<Time> {
        let state = State::of(self.journal.items());
        let now = self.now();
        let retries = Retries { first_wait: self.engine.settings.retry_wait, patience: self.engine.settings.retry_for };
        let wait = match state.retrying {
            Some(earlier) => retries.wait(error, earlier.failures, now.since(earlier.first_failed_at)),
            None => retries.wait(error, 0, Duration::ZERO),
        };
        // Failing now names the cause, where running out of time would not.
        Some(now + wait?).filter(|due| *due < self.deadline(&state))
    }

    fn input_tokens(&self, purpose: Purpose<'_>) -> u64 {
        let messages = self.messages(purpose);
        Tokens::estimate(self.request(purpose, "", &messages).bytes()).max(messages.tokens_by_last_count())
    }

    async fn ask(&self, purpose: Purpose<'_>, room: &Room) -> (Result<Reply, Unanswered>, Meter) {
        let (began, typing) = (Instant::now(), self.journal.typing());
        let model = self.snapshot.source.as_ref().map_or("", |source| model(&self.journal, &self.snapshot, source));
        let (mut sent, mut overflow, mut retry_at) = (0, false, None);
        let outcome = match (&self.snapshot.source, purpose) {
            (Err(why), _) => Err(why.clone()),
            (Ok(Source::Rehearsal), Purpose::Summary { conversation, .. }) => Ok(rehearsal::summary(conversation)),
            (Ok(Source::Rehearsal), Purpose::Step) => {
                let state = State::of(self.journal.items());
                Ok(rehearsal::reply(&self.engine.platform, &state, &self.snapshot, &self.instructions).await)
            }
            (Ok(Source::Provider { endpoint, .. }), _) => {
                let messages = self.messages(purpose);
                let request = Request { max_output_tokens: room.max_output, ..self.request(purpose, model, &messages) };
                let is_shown = matches!(purpose, Purpose::Step);
                let show = |progress: Progress<'_>| match progress {
                    Progress::Text(text) if is_shown => typing.add(text),
                    Progress::Text(_) => {}
                    Progress::Restart => drop(typing.clear()),
                };
                tokio::select! {
                    biased;
                    () = self.interrupted_for_good() => {
                        sent = self.input_tokens(purpose);
                        Err("the call was interrupted".to_owned())
                    }
                    reply = self.engine.models.call(endpoint, &request, &show) => {
                        overflow = reply.as_ref().is_err_and(ModelError::is_overflow);
                        retry_at = reply.as_ref().err().and_then(|error| self.retry_time(error));
                        reply.map_err(|error| error.to_string())
                    }
                }
            }
        };
        let written = typing.clear();
        // A provider bills a call that is dropped or breaks off, and never says for how much.
        let estimated = || {
            let input = if written.is_empty() { sent } else { self.input_tokens(purpose) };
            Tokens { input, output: Tokens::estimate(written.len()), ..Tokens::default() }
        };
        let tokens = outcome.as_ref().map_or_else(|_| estimated(), |reply| reply.tokens);
        let cost =
            self.snapshot.tariff(model, tokens.input, self.now()).map(|tariff| tariff.of(tokens)).unwrap_or_default();
        let meter = Meter { model: model.to_owned(), tokens, cost, milliseconds: began.elapsed().as_millis() as u64 };
        (outcome.map_err(|error| Unanswered { error, written, overflow, retry_at }), meter)
    }
}
