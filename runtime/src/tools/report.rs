//! `Report`: what a subagent says of its task. An accepted one ends the run.

use delegant_platform::Result;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Advance, Body, ToolContext, arguments};
use crate::delegation::output_schema;
use crate::model::ToolSpec;
use crate::state::Call;

pub const DESCRIPTION: &str =
    "Ends your task and sends the parent your report. Call it last, after you have looked with your other tools.";

/// The tool as one task is offered it. `data` is shown only to a task that was asked for some.
pub fn spec(has_output_schema: bool) -> ToolSpec {
    let usual = super::spec(Tool::Report);
    let mut schema = usual.parameters();
    if let Some(fields) = schema["properties"].as_object_mut().filter(|_| !has_output_schema) {
        fields.shift_remove("data");
    }
    usual.taking(schema)
}

/// A report as the subagent wrote it, before the platform has checked it. A field that we don't know is passed over,
/// because a good report is worth more than a tidy one.
#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    pub status: ClaimedStatus,
    /// The answer, conclusion first.
    pub summary: String,
    /// Where you looked, including where you found nothing.
    #[serde(default)]
    pub searched: Vec<String>,
    #[serde(default)]
    pub found: Vec<ClaimedFinding>,
    /// What is left undone and why, unless the status is complete.
    pub incomplete_because: Option<String>,
    /// Only if you can't go on without an answer.
    question: Option<String>,
    /// Each call that got no answer (evidence), and the later one that gave the same knowledge (by).
    #[serde(default)]
    pub worked_around: Vec<Workaround>,
    /// The structured result, which must fit the schema that you were given.
    #[serde(default)]
    data: Value,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClaimedStatus {
    Complete,
    Partial,
    Failed,
}

#[derive(Deserialize, JsonSchema)]
pub struct Workaround {
    pub evidence: String,
    pub by: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct ClaimedFinding {
    pub claim: String,
    /// The handle of the tool result that shows it, such as e1.
    #[serde(default)]
    pub evidence: String,
    /// A few words copied exactly from that result.
    #[serde(default)]
    pub quote: String,
}

impl Claim {
    /// What a call says, if it is a `Report` whose arguments fit.
    pub fn of(call: &Call<'_>) -> Option<Self> {
        let arguments = call.is(Tool::Report).then(|| super::read(Tool::Report, &call.call.arguments))?;
        serde_json::from_value(arguments.ok()?.into()).ok()
    }

    /// Models that fill in every field leave this one blank.
    pub fn question(&self) -> Option<&str> {
        self.question.as_deref().map(str::trim).filter(|question| !question.is_empty())
    }

    /// The tool's own schema can't give `data` a type, so some models send it as text.
    pub fn data_for(&self, output_schema: Option<&Value>) -> Value {
        let mut data = self.data.clone();
        if let Some(schema) = output_schema {
            arguments::conform(&mut data, schema);
        }
        data
    }
}

impl Body for Claim {
    fn check(&self, context: &ToolContext<'_>, _: &ToolPermit) -> Result<()> {
        // A subagent that admits that it has no result is not made to invent one.
        let is_finished = matches!(self.status, ClaimedStatus::Complete) && self.question().is_none();
        let has_no_result = self.data.is_null() && !is_finished;
        match context.assignment.task.as_ref().and_then(|task| task.output_schema.as_ref()) {
            Some(schema) if !has_no_result => output_schema::check_data(schema, &self.data_for(Some(schema))),
            _ => Ok(()),
        }
    }

    fn advance(&self, _: &ToolContext<'_>, _: &ToolPermit) -> Result<Advance> {
        Ok(Advance::Answer("Report accepted.".to_owned().into()))
    }
}
