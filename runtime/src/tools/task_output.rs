//! `TaskOutput`: a task's progress or report, more of a long one, or a piece of evidence that it cited.

use std::time::Duration;

use delegant_platform::runs::ToolPermit;
use delegant_platform::runs::report::Report;
use delegant_platform::runs::transcript::Recorded;
use delegant_platform::tools::Tool;
use delegant_platform::{Error, Result, text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Advance, Answer, Body, Scene};
use crate::delegation::batch_result;
use crate::reports;
use crate::state::State;

pub const DESCRIPTION: &str = "Gives a task's report, or its progress if it is still running. It also pages through a \
                               report or a batch's list that was cut, and opens evidence that a report cites.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskOutput {
    /// A task_id, or a batch_id.
    task_id: String,
    /// Wait this long for the task to end.
    #[serde(default)]
    wait_seconds: u64,
    /// A handle from the report's findings, such as e1.
    evidence: Option<String>,
    /// The next_offset of the page before.
    #[serde(default)]
    offset: usize,
}

impl Body for TaskOutput {
    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        if let Some(listing) = batch_result::more(scene, &self.task_id, self.offset) {
            return Ok(Advance::Answer(listing.into()));
        }
        let (id, offset, permit) = (scene.task_id(&self.task_id)?, self.offset, permit.clone());
        let admitted_at = scene.state.call(permit.call()).and_then(|call| call.admitted_at).unwrap_or(scene.now);
        let patience = admitted_at + Duration::from_secs(self.wait_seconds);
        match (scene.reports.get(&id), self.evidence.clone().filter(|handle| !handle.trim().is_empty())) {
            (None, _) if scene.now < patience => Ok(Advance::Wait(Some(patience))),
            (None, Some(_)) => {
                Err(Error::conflict("task_running", "The task is still running, so it has cited nothing yet."))
            }
            (None, None) => Advance::work(async move {
                let (run, items) = permit.task(id).await?;
                Ok(match &run.report {
                    Some(report) => Answer::delivering(report, offset),
                    None => reports::page(&reports::progress(id, &run.agent, &items), offset).into(),
                })
            }),
            (Some(report), None) => Ok(Advance::Answer(Answer::delivering(report, offset))),
            (Some(report), Some(handle)) => {
                let report = report.clone();
                Advance::work(async move { evidence(&report, &permit.task(id).await?.1, &handle, offset) })
            }
        }
    }
}

fn evidence(report: &Report, items: &[Recorded], handle: &str, offset: usize) -> Result<String> {
    let state = State::of(items);
    let is_cited = |number| {
        report.found.iter().any(|finding| state.evidence(&finding.evidence).is_some_and(|call| call.number == number))
    };
    let cited = state.evidence(handle).filter(|call| is_cited(call.number)).and_then(|call| call.result);
    let Some(result) = cited else {
        return Err(Error::forbidden(format!("The report cites no evidence {:?}.", text::clip(handle, 40))));
    };
    if result.tool.parse().is_ok_and(Tool::is_private) {
        return Err(Error::forbidden(format!(
            "That evidence is from the files or memory of {}, which are its own.",
            report.subagent
        )));
    }
    let head = json!({
        "task_id": report.task_id, "subagent": report.subagent,
        "evidence": format!("e{}", result.call), "tool": text::clip(&result.tool, 128),
    });
    Ok(reports::window(head, "content", &result.content, offset))
}
