//! Writing a subagent's report from its transcript, and fitting it into its parent's context.

mod compose;
mod paging;

pub use compose::{compose, progress};
use delegant_platform::ids::RunId;
use delegant_platform::runs::report::Report;
use delegant_platform::{Access, Error, Result, runs};
pub use paging::{PAGE_CHARS, chars, page, page_after_attempts, window, within};

use crate::tools::Scene;

/// A delegated run's report: the final one, or its progress so far. Other runs have none.
pub async fn report(access: &Access, id: RunId) -> Result<Option<Report>> {
    let run = runs::get(access, id).await?;
    if run.status.has_ended() || run.parent_run_id.is_none() {
        return Ok(run.report);
    }
    runs::progress(access, id, |items| progress(id, &run.agent, items)).await.map(Some)
}

/// The report of a task of this conversation that has ended, by the id that the model wrote.
pub fn of_ended<'a>(scene: &Scene<'a>, typed: &str) -> Result<&'a Report> {
    let id = scene.task_id(typed)?;
    let running =
        || Error::conflict("task_running", format!("Task {id} is still running. Wait for it with TaskOutput."));
    scene.reports.get(&id).ok_or_else(running)
}
