//! A report as the subagent wrote it.

use std::sync::LazyLock;

use delegant_platform::model::run_state::Call;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::calling::{arguments, schema};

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
    pub fn of(call: &Call) -> Option<Self> {
        static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Claim>);
        let arguments = call
            .is(Tool::Report)
            .then(|| arguments::read_built_in(&call.call.arguments, &SCHEMA))?;
        serde_json::from_value(arguments.ok()?.into()).ok()
    }

    /// Models that fill in every field leave this one blank.
    pub fn question(&self) -> Option<&str> {
        self.question
            .as_deref()
            .map(str::trim)
            .filter(|question| !question.is_empty())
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
