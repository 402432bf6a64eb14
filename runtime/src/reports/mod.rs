//! Writing a subagent's report from its transcript, and fitting it into its parent's context.

pub mod claim;
mod compose;
mod paging;
mod quotes;
mod receipt;
pub mod target;

pub use compose::{Work, progress};
use delegant_platform::model::ids::RunId;
use delegant_platform::model::report::Report;
use delegant_platform::work::runs;
use delegant_platform::{Access, Result};
pub use paging::{PAGE_CHARS, WHOLE_RECEIPT, chars, first_page, page, window, within};
pub use receipt::origin;

/// A delegated run's report: the final one, or its progress so far. Other runs have none.
pub async fn report(access: &Access, id: RunId) -> Result<Option<Report>> {
    let run = runs::get(access, id).await?;
    if run.status.has_ended() || run.parent_run_id.is_none() {
        return Ok(run.report);
    }
    runs::progress(access, id, |items| progress(id, &run.agent, items))
        .await
        .map(Some)
}
