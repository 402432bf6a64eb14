//! `TaskBatch`: patterns of delegation. It expands into ordinary children, so flatness, limits and audit hold as for one.

use std::collections::HashSet;

use delegant_platform::runs::{ToolPermit, board};
use delegant_platform::{Error, Result, text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advance, Body, Scene};
use crate::delegation::batch::{OnFailure, Plan, Stage};
use crate::delegation::batch_result::BatchResult;
use crate::reports;

pub const DESCRIPTION: &str = include_str!("task_batch.md");

const MAX_STAGES: usize = 20;
const MAX_TASKS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskBatch {
    /// The batch in a few words, for people to read.
    description: String,
    stages: Vec<Stage>,
    /// When a task ends other than complete: continue (the default), or stop all the others.
    #[serde(default)]
    on_failure: OnFailure,
}

impl Body for TaskBatch {
    fn check(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<()> {
        let invalid = |why: String| Err(Error::invalid("stages", why));
        if !(1..=MAX_STAGES).contains(&self.stages.len()) {
            return invalid(format!("A batch has 1 to {MAX_STAGES} stages."));
        }
        let mut earlier = HashSet::new();
        for stage in &self.stages {
            stage.check(scene, permit)?;
            for input in stage.input_from.iter().filter(|input| !earlier.contains(input)) {
                if reports::of_ended(scene, input).is_err() {
                    return invalid(format!(
                        "{:?} is neither an earlier stage nor a task that has ended.",
                        text::clip(input, 80)
                    ));
                }
            }
            if !earlier.insert(&stage.id) {
                return invalid(format!("Two stages have the id {:?}.", stage.id));
            }
        }
        if self.stages.iter().filter(|stage| stage.workers.is_some()).count() > 1 {
            return invalid("A batch has one board, so only one stage can have workers.".to_owned());
        }
        if self.stages.iter().map(Stage::size).sum::<usize>() > MAX_TASKS {
            return invalid(format!("A batch has at most {MAX_TASKS} tasks."));
        }
        Ok(())
    }

    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        let plan = Plan::new(scene, permit, &self.description, &self.stages, self.on_failure);
        if let Some(next) = plan.next_move()? {
            return Ok(next);
        }
        let (result, permit) = (BatchResult::of(scene, permit.call(), &plan), permit.clone());
        if self.stages.iter().all(|stage| stage.workers.is_none()) {
            return Ok(Advance::Answer(result.text(&[]).into()));
        }
        Advance::work(async move { Ok(result.text(&board::read(&permit, permit.call()).await?)) })
    }
}
