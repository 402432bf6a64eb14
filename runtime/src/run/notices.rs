//! What the platform tells a model unasked, so that it does not run into a dead end. A notice goes into the next step,
//! and costs no call of its own.

use delegant_platform::model::runs::TriggerKind;
use delegant_platform::model::transcript::Source;

use super::{Driver, circles};
use crate::state::State;

/// Ollama drops a call of a tool that does not exist, and sends an empty reply.
const EMPTY_REPLY: &str = "Your reply was empty. Give your answer, or call one of your tools:";
const CIRCLING: &str = "You are repeating calls that you have already made, and getting the same results. Do something \
                        else, or answer with what you have. If you go on like this you will be stopped.";
const LAST_STEP_OF_TASK: &str =
    "This is your last step. Give the answer now in plain words, or call Report if the task is not finished.";
const LAST_STEP: &str = "This is your last step, and no tool will run. Answer now with what you have, and name what you \
                         did not get to.";

impl Driver {
    /// Whether the latest reply was empty, and is the first such in a row.
    pub(super) fn asks_again(&self, state: &State<'_>) -> bool {
        let assignment = self.journal.assignment();
        // Silence is how a heartbeat says that all is well, and how a parent may wait for its tasks.
        let is_heartbeat = assignment.trigger.as_ref().is_some_and(|trigger| trigger.kind == TriggerKind::Heartbeat);
        let may_be_silent = (is_heartbeat && assignment.task.is_none()) || state.running_tasks().next().is_some();
        state.empty_replies == 1 && !state.was_spoken_to && !may_be_silent && state.steps < self.max_steps()
    }

    pub(super) fn give_notices(&mut self) {
        let state = State::of(self.journal.items());
        let mut notices = Vec::new();
        if self.asks_again(&state) {
            let tools = Vec::from_iter(self.instructions.tools.iter().map(|tool| tool.name.as_str()));
            notices.push((Source::EmptyReply, format!("{EMPTY_REPLY} [{}].", tools.join(", "))));
        }
        let stale_steps = circles::stale_steps(&state);
        if stale_steps == circles::TOLD_AFTER && state.steps_at_circling != Some(state.steps) {
            notices.push((Source::Circling, CIRCLING.to_owned()));
        }
        let next_step = state.steps + 1;
        let ends_circle = stale_steps + 1 >= circles::STOPPED_AFTER;
        if next_step > 1 && (next_step == self.max_steps() || ends_circle) && state.last_step != Some(next_step) {
            let source = if ends_circle { Source::LastStepOfCircle } else { Source::LastStep };
            let notice = match self.journal.assignment().task {
                Some(_) => LAST_STEP_OF_TASK,
                None => LAST_STEP,
            };
            notices.push((source, notice.to_owned()));
        }
        // With room to spare, one step is kept for mending a refused report.
        let is_near_last_step = self.max_steps() >= 10 && next_step + 1 == self.max_steps();
        let is_late = self.deadline(&state).since(self.now()) <= self.timeout() / 5;
        for (source, text) in notices {
            self.journal.hear(source, text);
        }
        self.warn_if(is_near_last_step.then_some("steps").or(is_late.then_some("time")));
    }

    /// Tells a subagent, once, to report what it has, and says whether it did.
    pub(super) fn warn_if(&mut self, limit: Option<&str>) -> bool {
        let is_due = self.journal.assignment().task.is_some() && !State::of(self.journal.items()).was_warned;
        let Some(limit) = limit.filter(|_| is_due) else { return false };
        self.journal.hear(Source::Warning, include_str!("warning.md").trim().replace("{limit}", limit));
        true
    }
}
