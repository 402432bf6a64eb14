//! `Report`: what a subagent says of its task. An accepted one ends the run.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::tools::Tool;

use crate::calling::answer::ToolResult;
use crate::delegation::output_schema;
use crate::model::ToolSpec;
use crate::reports::claim::{Claim, ClaimedStatus};
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = "Ends your task and sends the parent your report. Call it last, after you have looked with your other tools.";

/// The tool as one task is offered it. `data` is shown only to a task that was asked for some.
pub fn spec(has_output_schema: bool) -> ToolSpec {
    let usual = super::spec(Tool::Report);
    let mut schema = usual.parameters();
    if let Some(fields) = schema["properties"]
        .as_object_mut()
        .filter(|_| !has_output_schema)
    {
        fields.shift_remove("data");
    }
    usual.taking(schema)
}

impl Body for Claim {
    fn check(&self, context: &ToolContext<'_>, _: &ToolPermit) -> ToolResult<()> {
        // A subagent that admits that it has no result is not made to invent one.
        let is_finished =
            matches!(self.status, ClaimedStatus::Complete) && self.question().is_none();
        let has_no_result = self.data.is_null() && !is_finished;
        match context
            .assignment
            .task
            .as_ref()
            .and_then(|task| task.output_schema.as_ref())
        {
            Some(schema) if !has_no_result => Ok(output_schema::check_data(
                schema,
                &self.data_for(Some(schema)),
            )?),
            _ => Ok(()),
        }
    }

    fn advance(&self, _: &ToolContext<'_>, _: &ToolPermit) -> ToolResult<Advance> {
        Ok(Advance::Answer("Report accepted.".to_owned().into()))
    }
}
