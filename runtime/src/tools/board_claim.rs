//! `BoardClaim`: a swarm's worker takes the next item.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::work::runs::board;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Takes the next item from the board. No other worker will get it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardClaim {}

impl Body for BoardClaim {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Board)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let board = board_of(context)?;
        Advance::work(async move {
            let item = board::claim(&permit, board).await?;
            Ok(item.map_or_else(
                || "The board is empty.".to_owned(),
                |item| format!("Item {}: {}", item.number, item.text),
            ))
        })
    }
}

pub(super) fn board_of(context: &ToolContext<'_>) -> ToolResult<u32> {
    context
        .assignment
        .task
        .as_ref()
        .and_then(|task| task.board)
        .ok_or_else(|| ToolError::denied("This task has no board."))
}
