//! The report: all that a parent learns of a subagent's run.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::model::attachments::{FileRef, PlaceInLibrary};
use crate::model::columns::words;
use crate::model::hosts::Contact;
use crate::model::ids::RunId;
use crate::model::runs::{DirectoryReceipt, Failure, RunStatus};
use crate::model::text::Name;

words! {
    pub enum ReportStatus as "snake_case" { Running, Complete, Partial, Failed, TimedOut, Cancelled }
}

/// For comparing a run that has no report with those that do.
impl From<RunStatus> for ReportStatus {
    fn from(status: RunStatus) -> Self {
        match status {
            RunStatus::Queued | RunStatus::Running | RunStatus::Waiting => Self::Running,
            RunStatus::Completed => Self::Complete,
            RunStatus::Failed => Self::Failed,
            RunStatus::Cancelled => Self::Cancelled,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The subagent's run.
    pub task_id: RunId,
    pub subagent: Name,
    /// What the subagent claimed, lowered by what the platform saw.
    pub status: ReportStatus,
    pub summary: String,
    pub searched: Vec<String>,
    pub found: Vec<Finding>,
    pub incomplete_because: Option<String>,
    /// What the subagent must know to go on. `Task` with `resume` answers it.
    #[serde(default)]
    pub question: Option<String>,
    pub data: Value,
    /// Those that it shared.
    #[serde(default)]
    pub files: Vec<FileRef>,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub claim: String,
    /// The handle of a tool result, such as `e1`.
    pub evidence: String,
    pub quote: String,
    /// The handle exists and the quote occurs in that result, whatever their white space and JSON escapes.
    pub verified: bool,
    /// Present if the quote was found in a document of a library.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<PlaceInLibrary>,
}

/// What the platform saw. The subagent has no say in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub steps: u64,
    pub tool_calls: u64,
    pub tool_errors: u64,
    /// Every call that failed, was denied, was cut or exited with an error, whether or not the subagent recovered.
    pub failures: Vec<FailedCall>,
    /// Each successful call that only read, and each command that ran. Reports stored in format 1 lack this list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub looked_at: Option<Vec<Look>>,
    /// Each call that changed something outside the run's own directory, or may have. Reports stored in format 1 lack
    /// this list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<OutsideChange>>,
    /// The hosts that its commands asked the proxy for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub network: Vec<Contact>,
    /// It answered from its prompt alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub used_no_tool: bool,
    /// The tasks that it went on from, oldest first. The handle `t2e5` is the result `e5` of the second.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resumes: Vec<RunId>,
    /// The tasks whose patches its directory began with. Its own patch applies after those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub starts_from: Vec<RunId>,
    pub tokens_consumed: u64,
    pub tokens_returned: u64,
    /// Present if it changed its directory, or lost it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<DirectoryReceipt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FailedCall {
    pub tool: String,
    /// What the call was about. It is empty for the tools of the agent's own files, memory and schedules.
    #[serde(default)]
    pub target: String,
    pub evidence: String,
    pub kind: Failure,
    pub detail: String,
    /// It was made good, or needed nothing. While one was not, the report is at best `partial`.
    pub recovered: bool,
    /// The later result that, by the subagent's own claim, gave what this call did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worked_around_by: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Look {
    pub tool: String,
    pub target: String,
    pub evidence: String,
}

words! {
    /// With `unknown`, the call may or may not have changed something.
    pub enum ChangeOutcome as "lowercase" { Done, Unknown }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OutsideChange {
    pub tool: String,
    pub target: String,
    pub evidence: String,
    pub outcome: ChangeOutcome,
}

/// Names one tool result: `e3` in the run itself, or `t1e3` in the first of the tasks that it resumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    /// From 1.
    pub earlier_task: Option<usize>,
    pub call: u32,
}

impl Handle {
    pub fn own(call: u32) -> Self {
        Self {
            earlier_task: None,
            call,
        }
    }

    /// However loosely a model wrote it.
    pub fn read(typed: &str) -> Option<Self> {
        let bare = typed.trim_matches(|c: char| c.is_whitespace() || c == '[' || c == ']');
        let (task, call) = bare.split_once(['e', 'E'])?;
        let earlier_task = match task {
            "" => None,
            task => Some(task.strip_prefix(['t', 'T'])?.parse().ok()?),
        };
        Some(Self {
            earlier_task,
            call: call.parse().ok()?,
        })
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = self.earlier_task {
            write!(formatter, "t{task}")?;
        }
        write!(formatter, "e{}", self.call)
    }
}

impl Report {
    /// The run that made the call which a handle names.
    pub fn run_of(&self, handle: Handle) -> Option<RunId> {
        match handle.earlier_task {
            None => Some(self.task_id),
            Some(task) => self.receipt.resumes.get(task.checked_sub(1)?).copied(),
        }
    }
}
