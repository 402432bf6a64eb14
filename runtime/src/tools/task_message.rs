//! `TaskMessage`: steers a running task.

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::calling::answer::{ToolError, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Sends a running background task a correction or an addition. It reads it before its next step.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskMessage {
    task_id: String,
    message: String,
}

impl Body for TaskMessage {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Task(self.task_id.clone()))
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let id = context.task_id(&self.task_id)?;
        let permit = permit.clone();
        let message = self.message.clone();
        if context.report(id).is_some() {
            return Err(ToolError::no_answer(
                "The task has ended. Call Task with its id as resume.",
            ));
        }
        Advance::work(async move {
            permit.steer_task(id, message).await?;
            Ok(json!({"task_id": id, "delivered": true}).to_string())
        })
    }
}
