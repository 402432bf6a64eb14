//! An agent's schedules, heartbeat and inbound webhook.

use askama::Template;
use delegant_platform::automation::schedules::heartbeat::Heartbeat;
use delegant_platform::automation::schedules::{Schedule, ScheduleState};
use delegant_platform::automation::webhooks::inbound::InboundWebhook;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind};
use delegant_platform::model::page::Page;
use delegant_platform::model::zones::zone_names;

use crate::{Frame, agents, choices, show};

#[derive(Template)]
#[template(path = "agents/schedules.html")]
pub struct Schedules {
    pub frame: Frame,
    pub agent: Agent,
    pub schedules: Page<Schedule>,
    /// For those who may inspect the team.
    pub heartbeat: Option<Heartbeat>,
    pub inbound: Option<InboundWebhook>,
    pub origin: String,
    /// The inbound webhook's, just after it was made.
    pub secret: Option<String>,
}

impl Schedules {
    fn may_change(&self, schedule: &Schedule) -> bool {
        agents::may(&self.frame, Action::StartRun, &self.agent)
            && self
                .frame
                .access
                .as_ref()
                .is_some_and(|access| schedule.can_be_changed_by(access))
    }

    fn minutes(&self) -> Option<f64> {
        Some(self.heartbeat.as_ref()?.every_seconds? as f64 / 60.0)
    }

    /// Editing never creates, so the form for a webhook that exists is not the one that makes it.
    fn webhook_action(&self) -> &'static str {
        if self.inbound.is_some() {
            "webhook"
        } else {
            "add-webhook"
        }
    }

    fn zones(&self) -> Vec<String> {
        zone_names().map(|zone| zone.to_string()).collect()
    }

    fn alert_terms(&self) -> (&str, bool) {
        self.inbound
            .as_ref()
            .map_or(("", false), |hook| (&hook.instruction, hook.may_delegate))
    }
}
