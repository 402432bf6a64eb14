//! The team's Slack app and its channels.

use askama::Template;
use delegant_platform::automation::slack::SlackApp;
use delegant_platform::automation::slack::channels::{DIRECT, SlackChannel};
use delegant_platform::model::agents::Agent;

use crate::{Frame, choices};

#[derive(Template)]
#[template(path = "team/slack.html")]
pub struct Slack {
    pub frame: Frame,
    pub app: Option<SlackApp>,
    pub manifest: String,
    pub channels: Vec<SlackChannel>,
    pub agents: Vec<Agent>,
}

fn in_words(channel: &SlackChannel) -> &str {
    if channel.id == DIRECT {
        "Direct messages"
    } else {
        &channel.id
    }
}

impl Slack {
    /// A form from before somebody else set it up must not replace their tokens.
    fn connecting(&self) -> &'static str {
        if self.app.is_some() {
            "reconnect"
        } else {
            "connect"
        }
    }
}
