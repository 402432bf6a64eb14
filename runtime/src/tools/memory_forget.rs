//! `MemoryForget`: removes one of the agent's own memories.

use delegant_platform::agents::memory;
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Removes one of your own memories that is wrong or out of date.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryForget {
    /// From MemorySearch.
    id: String,
}

impl Body for MemoryForget {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Memory)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let id = self.id.parse()?;
        Advance::work(async move {
            Ok(Answer::with_effect(
                "Forgotten.".to_owned(),
                memory::forget_own(&permit, id).await?,
            ))
        })
    }
}
