//! `MemorySave`: a fact for the agent's own memory.

use delegant_platform::agents::memory;
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Saves one fact to your own memory, for later tasks. Write it so that it stands alone.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemorySave {
    content: String,
}

impl Body for MemorySave {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Memory)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let (id, effect) = memory::save_own(permit, self.content.clone())?;
        Ok(Advance::Answer(Answer::with_effect(
            format!("Saved as id={id}"),
            effect,
        )))
    }
}
