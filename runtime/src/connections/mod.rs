//! Calling the tools of a team's connections.

pub(crate) mod api;
mod contact;
pub(crate) mod mcp;
pub(crate) mod oauth;

use std::time::Duration;

pub use api::query_pairs;
pub use contact::Contact;
pub use mcp::{ParkedSessions, Sessions};

use crate::calling::answer::ToolError;

/// How long a call may go without an answer or a sign of progress.
pub const CALL_PATIENCE: Duration = Duration::from_secs(120);
fn failure(detail: impl std::fmt::Display) -> ToolError {
    ToolError::no_answer(detail)
}
