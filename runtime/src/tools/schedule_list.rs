//! `ScheduleList`: the agent's schedules for the person whom the run is for.

use delegant_platform::automation::schedules::{Schedule, own};
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::text::headline;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Lists your schedules.";

const INSTRUCTION_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleList {}

impl Body for ScheduleList {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Schedules)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        Advance::work(async move {
            Ok(Value::from_iter(own::list(&permit).await?.iter().map(outline)).to_string())
        })
    }
}

pub fn outline(schedule: &Schedule) -> Value {
    json!({
        "id": schedule.id, "name": schedule.name, "when": schedule.when, "timezone": schedule.timezone,
        "state": schedule.state, "next_run_at": schedule.next_run_at, "next_run_local": schedule.next_on_the_clock(),
        "instruction": headline(&schedule.instruction, INSTRUCTION_CHARS),
    })
}
