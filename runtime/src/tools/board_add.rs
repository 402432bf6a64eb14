//! `BoardAdd`: a swarm's worker puts more work on the board.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::work::runs::board;
use schemars::JsonSchema;
use serde::Deserialize;

use super::board_claim::board_of;
use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Puts further work on the board, for any worker to claim. Each item must stand alone.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardAdd {
    items: Vec<String>,
}

impl Body for BoardAdd {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Board)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let board = board_of(context)?;
        let items = self.items.clone();
        Advance::work(async move {
            Ok(format!(
                "Added. The board has had {} items.",
                board::add(&permit, board, items).await?
            ))
        })
    }
}
