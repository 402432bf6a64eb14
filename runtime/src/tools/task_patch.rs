//! `TaskPatch`: reading the changes of a task that worked in a copy, and applying them.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::reports;
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Shows the patch of a worktree or remote task, or applies all of it to your directory.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskPatch {
    task_id: String,
    #[serde(default)]
    apply: bool,
    /// The next_offset of the page before.
    #[serde(default)]
    offset: usize,
}

impl Body for TaskPatch {
    fn check(&self, context: &ToolContext<'_>, _: &ToolPermit) -> ToolResult<()> {
        if self.apply && context.is_read_only {
            return Err(ToolError::denied(
                "This run is read-only, so it can't apply a patch.",
            ));
        }
        context.ended_task(&self.task_id).map(drop)
    }

    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let task = context.task_id(&self.task_id)?;
        let offset = self.offset;
        if !self.apply {
            let permit = permit.clone();
            return Advance::work(async move {
                let diff = permit.patch_of(task).await?;
                Ok(reports::window(
                    serde_json::json!({"task_id": task}),
                    "patch",
                    &String::from_utf8_lossy(&diff),
                    offset,
                    Tool::TaskPatch,
                ))
            });
        }
        let advice = match context
            .ended_task(&self.task_id)?
            .terms
            .starts_from
            .as_slice()
        {
            [] => String::new(),
            earlier => format!(
                " It follows the patches of {}, so apply those first.",
                serde_json::json!(earlier)
            ),
        };
        Ok(Advance::Act(context.in_directory(
            permit,
            async move |directory, permit| {
                let job = Job {
                    writes: true,
                    input: permit.patch_of(task).await?,
                    ..Job::new("git apply --whitespace=nowarn", [""])
                };
                let applied = directory.run(&permit, job).await?.output();
                applied.map_err(|error| {
                    error.reworded(|told| format!("Nothing was applied.{advice} {told}"))
                })?;
                Ok("The patch is applied.".to_owned().into())
            },
        )))
    }
}
