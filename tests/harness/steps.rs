//! The steps that a script is made of. Each is one reply of the model.

use std::fmt::Display;
use std::sync::{Arc, Condvar, Mutex};

use serde_json::{Value, json};

use super::{ChatRequest, PATIENCE, merged, until};

/// In a step's text or arguments, stands for the last task id that the model has been told.
pub const NEWEST_TASK: &str = "<newest task>";

/// Stands for one of the task ids that the model has been told, from 0, in the order that it first saw them.
pub fn nth_task(index: usize) -> String {
    format!("<task {index}>")
}

type Compute = Arc<dyn Fn(&ChatRequest) -> Step + Send + Sync>;

#[derive(Clone, Default)]
pub struct Step {
    pub(super) text: String,
    pub(super) calls: Vec<Call>,
    pub(super) failures: Vec<u16>,
    pub(super) always_fails: Option<u16>,
    pub(super) overflows: bool,
    pub(super) repeats: bool,
    pub(super) cut_off: bool,
    pub(super) hold: Option<Hold>,
    pub(super) hold_after_text: Option<Hold>,
    pub(super) compute: Option<Compute>,
}

#[derive(Clone)]
pub struct Call {
    pub(super) name: String,
    pub(super) arguments: String,
}

pub fn say(text: impl Display) -> Step {
    Step::default().saying(text)
}

pub fn calls(calls: impl IntoIterator<Item = Call>) -> Step {
    Step {
        calls: calls.into_iter().collect(),
        ..Step::default()
    }
}

/// A step that is made from the request, each time that it is asked for.
pub fn computed(compute: impl Fn(&ChatRequest) -> Step + Send + Sync + 'static) -> Step {
    Step {
        compute: Some(Arc::new(compute)),
        ..Step::default()
    }
}

/// The refusal of a conversation that is too long.
pub fn overflow() -> Step {
    Step {
        overflows: true,
        ..Step::default()
    }
}

pub fn call(tool: &str, arguments: Value) -> Call {
    raw_call(tool, &arguments.to_string())
}

/// A call whose arguments need not be JSON.
pub fn raw_call(tool: &str, arguments: &str) -> Call {
    Call {
        name: tool.to_owned(),
        arguments: arguments.to_owned(),
    }
}

pub fn task(subagent: &str, prompt: impl Display) -> Call {
    call(
        "Task",
        json!({"subagent_type": subagent, "description": "A small job", "prompt": prompt.to_string()}),
    )
}

impl Call {
    /// The same call with more arguments.
    pub fn with(self, more: Value) -> Self {
        call(&self.name, merged(self.arguments(), more))
    }

    pub fn arguments(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap()
    }
}

impl Step {
    pub fn saying(self, text: impl Display) -> Self {
        Self {
            text: text.to_string(),
            ..self
        }
    }

    /// Answers the step's first attempts with these HTTP statuses. They are counted over all runs of the script.
    pub fn failing(self, statuses: impl IntoIterator<Item = u16>) -> Self {
        Self {
            failures: statuses.into_iter().collect(),
            ..self
        }
    }

    pub fn always_failing(self, status: u16) -> Self {
        Self {
            always_fails: Some(status),
            ..self
        }
    }

    /// As the last step, plays for ever.
    pub fn repeated(self) -> Self {
        Self {
            repeats: true,
            ..self
        }
    }

    /// Ends as a reply does that has reached its output cap.
    pub fn cut_off(self) -> Self {
        Self {
            cut_off: true,
            ..self
        }
    }

    /// Sends nothing until the hold is released.
    pub fn held(self, hold: &Hold) -> Self {
        Self {
            hold: Some(hold.clone()),
            ..self
        }
    }

    /// Streams the text, and does not finish the reply until the hold is released.
    pub fn held_after_text(self, hold: &Hold) -> Self {
        Self {
            hold_after_text: Some(hold.clone()),
            ..self
        }
    }
}

/// A place at which model calls wait for the test. Any number of steps may share one.
#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<Waiting>, Condvar)>);

#[derive(Default)]
struct Waiting {
    arrivals: usize,
    released: bool,
}

impl Hold {
    pub fn new() -> Self {
        Self::default()
    }

    /// How many calls have come to it so far.
    pub fn arrivals(&self) -> usize {
        self.0.0.lock().unwrap().arrivals
    }

    pub async fn reached(&self) {
        self.reached_by(1).await;
    }

    pub async fn reached_by(&self, calls: usize) {
        until("model calls to reach the hold", async || {
            (self.arrivals() >= calls).then_some(())
        })
        .await;
    }

    /// Lets the waiting calls go on, and all later ones.
    pub fn release(&self) {
        self.0.0.lock().unwrap().released = true;
        self.0.1.notify_all();
    }

    /// Blocks its thread until the hold is released.
    pub fn wait(&self) {
        let mut waiting = self.0.0.lock().unwrap();
        waiting.arrivals += 1;
        drop(
            self.0
                .1
                .wait_timeout_while(waiting, PATIENCE * 2, |waiting| !waiting.released),
        );
    }
}
