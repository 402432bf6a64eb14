//! `TaskBatch`: patterns of delegation. It expands into ordinary children, so flatness, limits and audit hold as for one.

use std::collections::HashSet;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::text;
use delegant_platform::work::runs::board;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::ToolResult;
use crate::delegation::batch::{OnFailure, Plan, Stage};
use crate::delegation::batch_result::BatchResult;
use crate::delegation::problems::Problems;
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = include_str!("task_batch.md");

const MAX_STAGES: usize = 20;
const MAX_TASKS: usize = 1000;
const MAX_PROMPTS_MIB: usize = 32;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskBatch {
    /// In a few words.
    description: String,
    stages: Vec<Stage>,
    /// When a task ends other than complete: continue (the default), or stop all the others.
    #[serde(default)]
    on_failure: OnFailure,
}

impl Body for TaskBatch {
    fn check(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<()> {
        let mut problems = Problems::default();
        if !(1..=MAX_STAGES).contains(&self.stages.len()) {
            problems.add(format!("A batch has 1 to {MAX_STAGES} stages."));
        }
        let mut earlier = HashSet::new();
        for stage in self.stages.iter().take(MAX_STAGES) {
            stage.check(context, permit, &mut problems);
            for input in stage
                .input_from
                .iter()
                .filter(|input| !earlier.contains(input))
            {
                if context.ended_task(input).is_err() {
                    let input = text::clip(input, 80);
                    problems.add(format!(
                        "{input:?} is neither an earlier stage nor a task that has ended."
                    ));
                }
            }
            if !earlier.insert(&stage.id) {
                problems.add(format!(
                    "Two stages have the id {:?}.",
                    text::clip(&stage.id, 80)
                ));
            }
        }
        if self
            .stages
            .iter()
            .filter(|stage| stage.workers.is_some())
            .count()
            > 1
        {
            problems.add("A batch has one board, so only one stage can have workers.");
        }
        if self
            .stages
            .iter()
            .map(Stage::size)
            .fold(0, usize::saturating_add)
            > MAX_TASKS
        {
            problems.add(format!("A batch has at most {MAX_TASKS} tasks."));
        }
        let stages = &self.stages[..self.stages.len().min(MAX_STAGES)];
        let prompts = stages.iter().map(|stage| stage.bytes(context, stages));
        if prompts.fold(0, usize::saturating_add) > MAX_PROMPTS_MIB << 20 {
            problems.add(format!("The prompts of a batch's tasks come to at most {MAX_PROMPTS_MIB} MiB together, with their items and context. Make them shorter, or make fewer tasks."));
        }
        problems.into_result()
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let plan = Plan::new(
            context,
            permit,
            &self.description,
            &self.stages,
            self.on_failure,
        );
        if let Some(next) = plan.next_move()? {
            return Ok(next);
        }
        let result = BatchResult::of(context, permit.call(), &plan);
        let permit = permit.clone();
        if self.stages.iter().all(|stage| stage.workers.is_none()) {
            return Ok(Advance::Answer(result.text(&[]).into()));
        }
        Advance::work(async move { Ok(result.text(&board::read(&permit, permit.call()).await?)) })
    }
}
