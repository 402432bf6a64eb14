//! An agent's schedules, heartbeat and inbound webhook.

use askama::Template;
use delegant_platform::automation::schedules::heartbeat::Heartbeat;
use delegant_platform::automation::schedules::{Schedule, ScheduleState};
use delegant_platform::automation::webhooks::inbound::{self, InboundWebhook};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind};
use delegant_platform::model::page::Page;
use delegant_platform::model::zones::zone_names;

use crate::choices::Choice;
use crate::{Frame, agents, choices, show};

#[derive(Template)]
#[template(path = "agents/schedules.html")]
pub struct Schedules {
    pub frame: Frame,
    pub agent: Agent,
    pub schedules: Page<Schedule>,
    /// For those who may inspect the team.
    pub heartbeat: Option<Heartbeat>,
    pub inbound: Vec<InboundWebhook>,
    /// The ids of the team's Slack channels, for those who may post there.
    pub channels: Vec<String>,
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

    fn channel_choices(&self) -> Vec<Choice> {
        choices::or_none("No", choices::plain(&self.channels))
    }

    fn first_hook_name(&self) -> Option<&'static str> {
        self.inbound.is_empty().then_some(inbound::DEFAULT)
    }

    fn zones(&self) -> Vec<String> {
        zone_names().map(|zone| zone.to_string()).collect()
    }
}
