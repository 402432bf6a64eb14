//! The report: all that a parent learns of a subagent's run.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::patches::DirectoryReceipt;
use super::transcript::Failure;
use crate::ids::RunId;
use crate::store::words;
use crate::text::Name;

words! {
    pub enum ReportStatus as "snake_case" { Running, Complete, Partial, Failed, TimedOut, Cancelled }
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
    pub data: Value,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    pub claim: String,
    /// The handle of a tool result, such as `e1`.
    pub evidence: String,
    pub quote: String,
    /// The handle exists and the quote occurs in that result.
    pub verified: bool,
}

/// What the platform saw. The subagent has no say in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub steps: u64,
    pub tool_calls: u64,
    pub tool_errors: u64,
    /// Every call that failed, was denied, was cut or exited with an error, whether or not the subagent recovered.
    pub failures: Vec<FailedCall>,
    pub tokens_consumed: u64,
    pub tokens_returned: u64,
    /// Present if it changed its directory, or lost it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<DirectoryReceipt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FailedCall {
    pub tool: String,
    pub evidence: String,
    pub kind: Failure,
    pub detail: String,
    /// The same tool succeeded later.
    pub recovered: bool,
}
