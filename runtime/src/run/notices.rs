//! What the platform tells a model unasked, so that it does not run into a dead end. A notice goes into the next step,
//! and costs no call of its own.

use delegant_platform::runs::TriggerKind;
use delegant_platform::runs::transcript::Source;

use super::{Driver, circles};
use crate::state::State;

const EMPTY_REPLY: &str = "Your reply was empty. Give your answer, or make the call that you need next.";
const CIRCLING: &str = "You are repeating calls that you have already made, and getting the same results. Do something \
                        else, or answer with what you have. If you go on like this you will be stopped.";
const LAST_STEP_OF_TASK: &str = "This is your last step, and no tool but Report will run. Call Report now with what you \
                                 have, and name what you did not get to.";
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
            notices.push((Source::EmptyReply, EMPTY_REPLY));
        }
        if circles::stale_steps(&state) == circles::TOLD_AFTER && state.steps_at_circling != Some(state.steps) {
            notices.push((Source::Circling, CIRCLING));
        }
        let next_step = state.steps + 1;
        if next_step > 1 && next_step == self.max_steps() && state.last_step != Some(next_step) {
            let is_task = self.journal.assignment().task.is_some();
            notices.push((Source::LastStep, if is_task { LAST_STEP_OF_TASK } else { LAST_STEP }));
        }
        // With room to spare, one step is kept for mending a refused report.
        let is_near_last_step = self.max_steps() >= 10 && next_step + 1 == self.max_steps();
        let is_late = self.deadline(&state).since(self.now()) <= self.timeout() / 5;
        for (source, text) in notices {
            self.journal.hear(source, text.to_owned());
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
