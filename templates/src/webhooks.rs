//! A team's outbound webhooks.

use askama::Template;
use delegant_platform::automation::webhooks::Webhook;
use delegant_platform::automation::webhooks::deliveries::{Delivery, DeliveryStatus};
use delegant_platform::model::page::Page;

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "team/webhooks.html")]
pub struct Webhooks {
    pub frame: Frame,
    pub webhooks: Vec<Listed>,
    /// That of the one that was just made.
    pub secret: Option<String>,
}

pub struct Listed {
    pub webhook: Webhook,
    pub latest: Vec<Delivery>,
    /// How many of its messages were given up.
    pub failed: usize,
}

#[derive(Template)]
#[template(path = "team/deliveries.html")]
pub struct Messages {
    pub frame: Frame,
    pub webhook: Webhook,
    pub deliveries: Page<Delivery>,
}
