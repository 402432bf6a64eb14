//! `Report`: what a subagent says of its task. An accepted one ends the run.

use delegant_platform::Result;
use delegant_platform::runs::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Advance, Body, Scene};
use crate::delegation::output_schema;

pub const DESCRIPTION: &str =
    "Ends your task and sends the parent your report, which is all that it sees of your work.";

/// A report as the subagent wrote it, before the platform has checked it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    /// The structured result, if you were given a schema for one.
    #[serde(default)]
    pub data: Value,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClaimedStatus {
    Complete,
    Partial,
    Failed,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    pub fn from_arguments(arguments: &str) -> Option<Self> {
        serde_json::from_value(super::object(arguments).ok()?).ok()
    }
}

impl Body for Claim {
    fn check(&self, scene: &Scene<'_>, _: &ToolPermit) -> Result<()> {
        // A subagent that admits that it has no result is not made to invent one.
        let has_no_result = self.data.is_null() && !matches!(self.status, ClaimedStatus::Complete);
        match scene.assignment.task.as_ref().and_then(|task| task.output_schema.as_ref()) {
            Some(schema) if !has_no_result => output_schema::check_data(schema, &self.data),
            _ => Ok(()),
        }
    }

    fn advance(&self, _: &Scene<'_>, _: &ToolPermit) -> Result<Advance> {
        Ok(Advance::Answer("Report accepted.".to_owned().into()))
    }
}
