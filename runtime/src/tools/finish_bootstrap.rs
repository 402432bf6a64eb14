//! `FinishBootstrap`: a new agent says that it is ready for work.

use delegant_platform::agents::bootstrap;
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str =
    "Ends your bootstrap, once you have written your files. You are then open for work.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishBootstrap {
    /// For a subagent, the line by which parents should choose it.
    capability: Option<String>,
}

impl Body for FinishBootstrap {
    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let effect = bootstrap::finish_own(permit, self.capability.as_deref())?;
        Ok(Advance::Answer(Answer::with_effect(
            "You are now active.".to_owned(),
            effect,
        )))
    }
}
