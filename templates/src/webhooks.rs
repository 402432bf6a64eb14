//! A team's outbound webhooks.

use askama::Template;
use delegant_platform::automation::webhooks::Webhook;
use delegant_platform::automation::webhooks::deliveries::Delivery;

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "team/webhooks.html")]
pub struct Webhooks {
    pub frame: Frame,
    /// Each with its latest messages.
    pub webhooks: Vec<(Webhook, Vec<Delivery>)>,
    /// That of the one that was just made.
    pub secret: Option<String>,
}
