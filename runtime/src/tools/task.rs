//! `Task`: one delegation.

use delegant_platform::runs::{NewTask, ToolPermit};
use delegant_platform::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advance, Answer, Body, Scene};
use crate::delegation::attempts::{Attempts, Standing};
use crate::delegation::order::Order;
use crate::reports;

pub const DESCRIPTION: &str = include_str!("task.md");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// The task in a few words, for people to read.
    description: String,
    #[serde(flatten)]
    order: Order,
    /// Answer at once with a task_id. The report arrives later as a message, unless you fetch it with TaskOutput.
    #[serde(default)]
    run_in_background: bool,
    /// Ids of tasks that have ended. The subagent is given their whole reports.
    #[serde(default)]
    input_from: Vec<String>,
}

impl Body for Task {
    fn check(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<()> {
        self.order.check(scene, permit)?;
        if self.run_in_background && self.order.retries > 0 {
            return Err(Error::invalid(
                "retries",
                "A background task can't have retries: each attempt has its own id.",
            ));
        }
        self.input_from.iter().try_for_each(|id| reports::of_ended(scene, id).map(drop))
    }

    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        let attempts = Attempts::by_slot(scene, permit.call()).remove(&0).unwrap_or_default();
        if let Some(task) = attempts.latest().filter(|_| self.run_in_background) {
            return Ok(Advance::Answer(reports::page(&reports::progress(task.task_id, &task.subagent, &[]), 0).into()));
        }
        Ok(match attempts.standing(scene, self.order.retries, self.order.may_start(scene, permit)) {
            Standing::Due(_) if self.order.awaits_summary(scene) => Advance::Summarize,
            Standing::Due(attempt) => {
                let inputs =
                    self.input_from.iter().map(|id| reports::of_ended(scene, id)).collect::<Result<Vec<_>>>()?;
                let task = self.order.task(scene, &self.description, self.order.prompt.clone(), &inputs);
                Advance::Start(vec![NewTask { attempt, background: self.run_in_background, ..task }])
            }
            Standing::Running => Advance::Wait(None),
            Standing::Resting(until) => Advance::Wait(Some(until)),
            Standing::Ended(task) => {
                let content = reports::page_after_attempts(scene.report(task)?, &attempts.earlier());
                Advance::Answer(Answer { delivers: Some(task), ..content.into() })
            }
            Standing::Barred => {
                self.order.check(scene, permit)?;
                Advance::Wait(None)
            }
        })
    }
}
