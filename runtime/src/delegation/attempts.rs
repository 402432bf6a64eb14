//! The supervisor: whether a task is due, running, resting before a retry, or over.

use std::collections::HashMap;

use delegant_platform::model::ids::RunId;
use delegant_platform::model::report::ReportStatus;
use delegant_platform::model::run_state::Task;
use delegant_platform::model::time::Time;
use delegant_platform::model::transcript::{TaskEnded, TaskStarted};

use crate::tool_context::ToolContext;

/// The attempts at one task, oldest first.
#[derive(Default)]
pub struct Attempts<'a>(Vec<&'a Task>);

#[derive(Clone, Copy, PartialEq)]
pub enum AttemptState {
    /// The attempt with this number should start.
    Due(u32),
    Running,
    Resting(Time),
    /// With this attempt's report.
    Ended(RunId),
    /// It never started, and now can't.
    Barred,
}

impl<'a> Attempts<'a> {
    /// The attempts at each of a call's tasks.
    pub fn by_slot(context: &ToolContext<'a>, call: u32) -> HashMap<u32, Self> {
        let mut slots = HashMap::<u32, Self>::new();
        for task in context
            .state
            .tasks
            .iter()
            .filter(|task| task.started.call == call)
        {
            slots.entry(task.started.slot).or_default().0.push(task);
        }
        slots
    }

    pub fn latest(&self) -> Option<&'a TaskStarted> {
        self.0.last().map(|task| &task.started)
    }

    /// How those before the latest ended.
    pub fn earlier(&self) -> Vec<&'a TaskEnded> {
        self.0
            .iter()
            .rev()
            .skip(1)
            .rev()
            .filter_map(|task| Some(&task.ended.as_ref()?.1))
            .collect()
    }

    pub fn standing(
        &self,
        context: &ToolContext<'_>,
        retries: u32,
        may_start: bool,
    ) -> AttemptState {
        let Some(Task { started, ended }) = self.0.last() else {
            return if may_start {
                AttemptState::Due(1)
            } else {
                AttemptState::Barred
            };
        };
        let Some((ended_at, ended)) = ended else {
            return AttemptState::Running;
        };
        let is_retryable =
            matches!(ended.status, ReportStatus::Failed | ReportStatus::TimedOut) && !ended.wrote;
        if !(is_retryable && may_start && started.attempt <= retries) {
            return AttemptState::Ended(started.task_id);
        }
        let due = *ended_at + context.retry_wait * 2_u32.pow(started.attempt);
        if context.now < due {
            AttemptState::Resting(due)
        } else {
            AttemptState::Due(started.attempt + 1)
        }
    }
}
