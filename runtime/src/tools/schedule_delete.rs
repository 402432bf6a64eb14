//! `ScheduleDelete`: removes one of the agent's schedules.

use delegant_platform::automation::schedules::own;
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Deletes a schedule.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleDelete {
    #[serde(alias = "id")]
    name: String,
}

impl Body for ScheduleDelete {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Schedules)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let name = self.name.clone();
        Advance::work(async move {
            Ok(Answer::with_effect(
                "Deleted.".to_owned(),
                own::delete(&permit, &name).await?,
            ))
        })
    }
}
