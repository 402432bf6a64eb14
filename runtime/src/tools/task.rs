//! `Task`: one delegation.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::work::runs::NewTask;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::delegation::attempts::{AttemptState, Attempts};
use crate::delegation::order::Order;
use crate::delegation::problems::Problems;
use crate::reports;
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = include_str!("task.md");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(flatten)]
    order: Order,
    /// A title of a few words.
    #[serde(default)]
    description: String,
    /// Answer at once with a task_id. The report arrives later as a message, unless you fetch it with TaskOutput.
    #[serde(default)]
    run_in_background: bool,
    /// Ids of tasks that have ended. The subagent gets their whole reports, and starts from their patches.
    #[serde(default)]
    input_from: Vec<String>,
}

impl Task {
    /// Either of the description and the prompt stands in for the other.
    fn wording(&self) -> (&str, &str) {
        match (self.description.trim(), self.order.prompt.trim()) {
            ("", _) => (&self.order.prompt, &self.order.prompt),
            (_, "") => (&self.description, &self.description),
            _ => (&self.description, &self.order.prompt),
        }
    }

    fn inputs(&self) -> impl Iterator<Item = &String> {
        self.input_from.iter().filter(|id| !id.trim().is_empty())
    }
}

impl Body for Task {
    fn check(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<()> {
        let mut problems = Problems::default();
        self.order
            .check(context, permit, self.wording().1, &mut problems);
        if self.run_in_background && self.order.retries > 0 {
            problems
                .add("A background task can't have retries, since each attempt has its own id: leave one of them out.");
        }
        for absent in self.inputs().filter_map(|id| context.ended_task(id).err()) {
            problems.add(format!("{absent} Leave it out of `input_from`."));
        }
        problems.into_result()
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let attempts = Attempts::by_slot(context, permit.call())
            .remove(&0)
            .unwrap_or_default();
        if let Some(task) = attempts.latest().filter(|_| self.run_in_background) {
            return Ok(Advance::Answer(
                reports::page(&reports::progress(task.task_id, &task.subagent, &[]), 0).into(),
            ));
        }
        Ok(
            match attempts.standing(
                context,
                self.order.retries,
                self.order.may_start(context, permit),
            ) {
                AttemptState::Due(_) if self.order.awaits_summary(context) => Advance::Summarize,
                AttemptState::Due(attempt) => {
                    let inputs = self
                        .inputs()
                        .map(|id| context.ended_task(id))
                        .collect::<ToolResult<Vec<_>>>()?;
                    let (description, prompt) = self.wording();
                    let task = self
                        .order
                        .task(context, description, prompt.to_owned(), &inputs, 1);
                    Advance::Start(vec![NewTask {
                        attempt,
                        background: self.run_in_background,
                        ..task
                    }])
                }
                AttemptState::Running => Advance::Wait(None),
                AttemptState::Resting(until) => Advance::Wait(Some(until)),
                AttemptState::Ended(task) => {
                    let report = context
                        .report(task)
                        .ok_or_else(|| ToolError::ours(format!("task {task} has no report")))?;
                    let content = reports::first_page(
                        report,
                        &attempts.earlier(),
                        context.snapshot.agent.delegation,
                    );
                    Advance::Answer(Answer {
                        delivers: Some(task),
                        ..content.into()
                    })
                }
                AttemptState::Barred => {
                    self.order.authorize(context, permit)?;
                    Advance::Wait(None)
                }
            },
        )
    }
}
