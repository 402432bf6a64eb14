//! `MemorySave`: a fact for the agent's own memory.

use delegant_platform::Result;
use delegant_platform::agents::memory;
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advance, Answer, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Saves one fact to your own memory, for later tasks. Write it so that it stands alone.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemorySave {
    content: String,
}

impl Body for MemorySave {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Memory)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> Result<Advance> {
        let (id, effect) = memory::save_own(permit, self.content.clone())?;
        Ok(Advance::Answer(Answer::with_effect(format!("Saved as id={id}"), effect)))
    }
}
