//! Finding an agent, a conversation, a run or a page by a few letters.

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::work::conversations::Conversation;
use delegant_platform::work::runs::Run;

use crate::frame::Frame;
use crate::navigation::{self, Destination, Section};
use crate::{runs, show};

#[derive(Template)]
#[template(path = "team/find.html")]
pub struct Found {
    pub frame: Frame,
    pub agents: Vec<Agent>,
    pub conversations: Vec<Conversation>,
    pub runs: Vec<Run>,
}

impl Found {
    fn pages(&self) -> Vec<Destination> {
        let typed = self.frame.query.get("q").trim().to_lowercase();
        let account = Destination {
            section: Section::Elsewhere,
            path: "/account".to_owned(),
            icon: "person",
            label: "Account",
        };
        let all = navigation::pages(&self.frame).into_iter().chain([account]);
        all.filter(|page| !typed.is_empty() && page.label.to_lowercase().contains(&typed))
            .collect()
    }
}
