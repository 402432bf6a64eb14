//! `ScheduleCreate`: an instruction for the agent's own later runs.

use delegant_platform::automation::schedules::{NewSchedule, own};
use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::schedule_list;
use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Schedules a run of yours, which sees only the instruction. Its answer goes to the inbox.";

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleCreate {
    name: String,
    /// Cron, or like "in 20 minutes", "at 3pm", "every weekday at 9am".
    when: String,
    /// IANA. The person's unless given.
    timezone: Option<String>,
    instruction: String,
}

impl Body for ScheduleCreate {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Schedules)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let (
            Self {
                name,
                when,
                timezone,
                instruction,
            },
            permit,
        ) = (self.clone(), permit.clone());
        let usual_zone = context.assignment.timezone.clone();
        let new = NewSchedule {
            name,
            when,
            timezone,
            instruction,
            may_delegate: false,
            slack_channel: None,
        };
        let agent = context.snapshot.agent.name.clone();
        Advance::work(async move {
            let (schedule, effect) =
                own::create(&permit, &agent, new, usual_zone.as_deref()).await?;
            Ok(Answer::with_effect(
                schedule_list::outline(&schedule).to_string(),
                effect,
            ))
        })
    }
}
