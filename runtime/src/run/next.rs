//! A run's next move, as a pure function of where it stands.

use std::time::Duration;

use delegant_platform::model::reply::Stop;
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::runs::{Assignment, Exhaustion, TriggerKind};
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;

use crate::ending::Ending;

/// A run holds its whole transcript in memory, even what was compacted. This is some sixteen million tokens.
const MAX_TRANSCRIPT_MIB: usize = 64;

/// All that a move depends on.
pub(super) struct Situation<'a> {
    pub state: &'a State,
    pub assignment: &'a Assignment,
    pub max_steps: u64,
    pub timeout: Duration,
    pub now: Time,
    pub deadline: Time,
    /// Why it must end, if somebody has stopped it or it has found that it can't go on.
    pub halt: Option<Ending>,
    /// A steering message, or the loss of its directory, has yet to be put in its transcript.
    pub has_outside_news: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Move {
    Start,
    WorkOnCalls,
    ReadNews,
    AwaitTasks,
    /// Until a model call that failed is due again.
    AwaitRetry(Time),
    Think,
    End(Ending),
}

impl Situation<'_> {
    pub fn next_move(&self) -> Move {
        let state = self.state;
        let has_open_calls = state.open_calls().next().is_some();
        let has_news = !state.is_external
            && (self.has_outside_news || state.unread_reports().next().is_some());
        let has_answered =
            state.has_answered() && !has_open_calls && !has_news && !self.asks_again();
        let at_limit = |reason: &str| Move::End(Ending::Limit(reason.to_owned()));

        if let Some(ending) = &self.halt {
            Move::End(ending.clone())
        } else if state.started_at.is_none() {
            Move::Start
        } else if let Some(reason) = state.exhausted_by_child() {
            Move::End(Ending::Exhausted(Exhaustion {
                reason: reason.to_owned(),
                shared: false,
                outlasts_run: false,
            }))
        } else if state.has_circled && state.last_step == Some(state.steps) && !has_open_calls {
            at_limit(
                "Stopped for going round in circles: it kept making the same calls, with the same results.",
            )
        } else if has_answered && state.running_tasks().next().is_none() {
            Move::End(Ending::Answered)
        } else if self.now >= self.deadline {
            let seconds = self.timeout.as_secs();
            Move::End(Ending::TimedOut(format!(
                "Stopped at the time limit of {seconds} seconds (timeout_seconds)."
            )))
        } else if let Some(error) = &state.unanswered {
            Move::End(Ending::Failed(format!("The model call failed: {error}")))
        } else if self.assignment.only_routes && !state.open_calls().all(only_looks) {
            Move::End(Ending::Stopped(
                "This was a routing trial, which ends once the model has chosen.".to_owned(),
            ))
        } else if has_open_calls {
            Move::WorkOnCalls
        } else if state.stop() == Some(Stop::Truncated) {
            at_limit(
                "The reply was cut off at the model's output limit, which the agent's max_output_tokens may have set.",
            )
        } else if state.stop() == Some(Stop::Refused) {
            Move::End(Ending::Failed(
                "The model, or its provider's filter, declined to answer.".to_owned(),
            ))
        } else if has_answered {
            Move::AwaitTasks
        } else if state.steps >= self.max_steps {
            at_limit(&format!(
                "Stopped at the limit of {} steps (max_steps).",
                self.max_steps
            ))
        } else if state.bytes >= MAX_TRANSCRIPT_MIB << 20 {
            at_limit(&format!(
                "Stopped because its transcript reached {MAX_TRANSCRIPT_MIB} MiB."
            ))
        } else if has_news {
            Move::ReadNews
        } else {
            self.retry_due().map_or(Move::Think, Move::AwaitRetry)
        }
    }

    /// When a model call that failed is to be made again, if that time has not come.
    pub fn retry_due(&self) -> Option<Time> {
        self.state
            .retrying
            .as_ref()
            .map(|retrying| retrying.at)
            .filter(|due| self.now < *due)
    }

    /// Whether the latest reply was empty, and is the first such in a row.
    pub fn asks_again(&self) -> bool {
        let state = self.state;
        let trigger = self
            .assignment
            .trigger
            .as_ref()
            .filter(|_| self.assignment.task.is_none());
        // Silence is how a heartbeat says that all is well, and how a parent may wait for its tasks.
        let is_heartbeat = trigger.is_some_and(|trigger| trigger.kind == TriggerKind::Heartbeat);
        let may_be_silent = is_heartbeat || state.running_tasks().next().is_some();
        state.empty_replies == 1
            && !state.was_spoken_to
            && !may_be_silent
            && state.steps < self.max_steps
    }
}

/// What a parent may do in a routing trial, to make up its mind.
fn only_looks(call: &Call) -> bool {
    [Tool::WorkspaceRead, Tool::MemorySearch, Tool::FindSubagent]
        .into_iter()
        .any(|tool| call.is(tool))
}

#[cfg(test)]
mod tests {
    use delegant_platform::model::transcript::Recorded;
    use serde_json::{Value, json};

    use super::*;

    const TASK: &str = "01a2c208-9626-748f-9224-ed9ce382cda7";

    fn meter() -> Value {
        let tokens = json!({"input": 1, "output": 1, "cache_read": 0, "cache_write": 0});
        json!({"model": "m", "tokens": tokens, "cost": 0, "milliseconds": 1})
    }

    fn replied(parts: Value, stop: &str) -> Value {
        json!({"type": "replied", "reply": {"parts": parts, "stop": stop, "tokens": meter()["tokens"]}, "meter": meter()})
    }

    fn said(text: &str) -> Value {
        replied(json!([{"type": "text", "text": text}]), "done")
    }

    fn called() -> Value {
        replied(
            json!([{"type": "call", "id": "1", "name": "Task", "arguments": "{}"}]),
            "done",
        )
    }

    fn returned() -> Value {
        json!({"type": "returned", "call": 1, "tool": "Task", "content": "Begun."})
    }

    /// The move of a run that has started, at the time 50, with three steps and until the time 100.
    fn move_after(items: &[Value], adjust: impl FnOnce(&mut Situation<'_>)) -> Move {
        let start = [json!({"type": "started", "prompt": "", "provider": "p", "model": "m"})];
        let recorded = |item: &Value| Recorded {
            seq: 0,
            time: Time(0),
            item: serde_json::from_value(item.clone()).unwrap(),
        };
        let mut situation = Situation {
            state: &State::of(&Vec::from_iter(start.iter().chain(items).map(recorded))),
            assignment: &Assignment::default(),
            max_steps: 3,
            timeout: Duration::from_secs(7),
            now: Time(50),
            deadline: Time(100),
            halt: None,
            has_outside_news: false,
        };
        adjust(&mut situation);
        situation.next_move()
    }

    fn plain_move(items: &[Value]) -> Move {
        move_after(items, |_| {})
    }

    #[test]
    fn a_run_thinks_works_on_its_calls_and_ends_with_its_answer() {
        let items = [called(), returned(), said("Done.")];

        let moves = [0, 1, 2, 3].map(|count| plain_move(&items[..count]));

        assert_eq!(
            moves,
            [
                Move::Think,
                Move::WorkOnCalls,
                Move::Think,
                Move::End(Ending::Answered)
            ]
        );
    }

    #[test]
    fn an_answer_waits_for_news_to_be_read_and_for_tasks_in_the_background() {
        let started = json!({
            "type": "task_started", "call": 1, "task_id": TASK, "subagent": "dba", "description": "", "slot": 0,
            "attempt": 1, "background": true,
        });
        let ended = json!({"type": "task_ended", "task_id": TASK, "status": "complete", "wrote": false, "exhausted": null});
        let items = [called(), started, returned(), said("Soon."), ended];

        assert_eq!(plain_move(&items[..4]), Move::AwaitTasks);
        assert_eq!(plain_move(&items), Move::ReadNews);
        assert_eq!(
            move_after(&[said("Done.")], |run| run.has_outside_news = true),
            Move::ReadNews
        );
    }

    #[test]
    fn an_empty_reply_is_asked_again_once() {
        assert_eq!(plain_move(&[said("")]), Move::Think);
        assert_eq!(
            plain_move(&[said(""), said("")]),
            Move::End(Ending::Answered)
        );
    }

    #[test]
    fn a_stop_outranks_an_answer_and_an_answer_outranks_the_limits() {
        let stopped = Ending::Stopped("Enough.".to_owned());
        let at_limits = |run: &mut Situation<'_>| {
            run.now = run.deadline;
            run.max_steps = 1;
        };

        assert_eq!(
            move_after(&[said("Done.")], |run| run.halt = Some(stopped.clone())),
            Move::End(stopped)
        );
        assert_eq!(
            move_after(&[said("Done.")], at_limits),
            Move::End(Ending::Answered)
        );
        assert!(matches!(
            move_after(&[called()], at_limits),
            Move::End(Ending::TimedOut(_))
        ));
        assert!(matches!(
            move_after(&[called(), returned()], |run| run.max_steps = 1),
            Move::End(Ending::Limit(_))
        ));
    }

    #[test]
    fn a_failed_model_call_is_made_again_when_it_is_due_or_else_ends_the_run() {
        let failed = |retry_at: Option<Time>| {
            [
                json!({"type": "unanswered", "error": "busy", "written": "", "retry_at": retry_at, "meter": meter()}),
            ]
        };

        assert_eq!(
            plain_move(&failed(Some(Time(60)))),
            Move::AwaitRetry(Time(60))
        );
        assert_eq!(plain_move(&failed(Some(Time(40)))), Move::Think);
        assert_eq!(
            plain_move(&failed(None)),
            Move::End(Ending::Failed("The model call failed: busy".to_owned()))
        );
    }
}
