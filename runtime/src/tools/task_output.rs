//! `TaskOutput`: a task's progress or report, more of a long one, or a piece of evidence that it cited.

use std::time::Duration;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::report::{Handle, Report};
use delegant_platform::model::run_state::State;
use delegant_platform::model::text;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::delegation::batch_result;
use crate::reports;
use crate::tool_context::{Advance, Body, ToolContext};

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
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        if let Some(listing) = batch_result::more(context, &self.task_id, self.offset) {
            return Ok(Advance::Answer(listing.into()));
        }
        let id = context.task_id(&self.task_id)?;
        let offset = self.offset;
        let permit = permit.clone();
        let admitted_at = context
            .state
            .call(permit.call())
            .and_then(|call| call.admitted_at)
            .unwrap_or(context.now);
        let patience = admitted_at + Duration::from_secs(self.wait_seconds);
        match (
            context.report(id),
            self.evidence
                .clone()
                .filter(|handle| !handle.trim().is_empty()),
        ) {
            (None, _) if context.now < patience => Ok(Advance::Wait(Some(patience))),
            (None, Some(_)) => Err(ToolError::no_answer(
                "The task is still running, so it has cited nothing yet.",
            )),
            (None, None) => Advance::work(async move {
                let (run, items) = permit.task(id).await?;
                Ok(match &run.report {
                    Some(report) => delivering(report, offset),
                    None => {
                        reports::page(&reports::progress(id, &run.agent, &items), offset).into()
                    }
                })
            }),
            (Some(report), None) => Ok(Advance::Answer(delivering(report, offset))),
            (Some(report), Some(typed)) if typed == reports::WHOLE_RECEIPT => {
                let receipt = serde_json::to_string(&report.receipt).map_err(ToolError::ours)?;
                let page = reports::window(
                    json!({"task_id": id}),
                    "receipt",
                    &receipt,
                    offset,
                    Tool::TaskOutput,
                );
                Ok(Advance::Answer(page.into()))
            }
            (Some(report), Some(typed)) => {
                let report = report.clone();
                Advance::work(async move { evidence(&report, &permit, &typed, offset).await })
            }
        }
    }
}

/// A page of a final report, which its parent is then not told of again.
pub(super) fn delivering(report: &Report, offset: usize) -> Answer {
    Answer {
        delivers: Some(report.task_id),
        ..reports::page(report, offset).into()
    }
}

async fn evidence(
    report: &Report,
    permit: &ToolPermit,
    typed: &str,
    offset: usize,
) -> ToolResult<String> {
    let uncited = || {
        ToolError::denied(format!(
            "The report cites no evidence {:?}.",
            text::clip(typed, 40)
        ))
    };
    let is_cited = |handle: &Handle| {
        report
            .found
            .iter()
            .any(|finding| Handle::read(&finding.evidence) == Some(*handle))
    };
    let handle = Handle::read(typed).filter(is_cited).ok_or_else(uncited)?;
    let (_, items) = permit
        .task(report.run_of(handle).ok_or_else(uncited)?)
        .await?;
    let state = State::of(&items);
    let call = state.call(handle.call).ok_or_else(uncited)?;
    let result = call.result().ok_or_else(uncited)?;
    if reports::origin(&state, call)
        .call
        .name
        .parse()
        .is_ok_and(Tool::is_private)
    {
        return Err(ToolError::denied(format!(
            "That evidence is from the files or memory of {}, which are its own.",
            report.subagent
        )));
    }
    let head = json!({
        "task_id": report.task_id, "subagent": report.subagent,
        "evidence": handle.to_string(), "tool": text::clip(&result.tool, 128),
    });
    Ok(reports::window(
        head,
        "content",
        &result.content,
        offset,
        Tool::TaskOutput,
    ))
}
