//! `TaskStop`: ends a running task, and takes what it had found.

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::task_output;
use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Stops a background task that you no longer need, and gives its report so far.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskStop {
    task_id: String,
}

impl Body for TaskStop {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Task(self.task_id.clone()))
    }

    fn advance(&self, context: &ToolContext<'_>, _: &ToolPermit) -> ToolResult<Advance> {
        let id = context.task_id(&self.task_id)?;
        Ok(match context.report(id) {
            Some(report) => Advance::Answer(task_output::delivering(report, 0)),
            None => Advance::Stop(vec![id], "Its parent stopped it."),
        })
    }
}
