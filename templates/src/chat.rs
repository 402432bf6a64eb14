//! Chat: the list of conversations, the start of a new one, and one conversation's turns.

use askama::Template;
use delegant_platform::agents::links::Link;
use delegant_platform::agents::workspace::File;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, MemoryScope, State};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::UserId;
use delegant_platform::model::page::Page;
use delegant_platform::model::text::Name;
use delegant_platform::resources::providers::REHEARSAL;
use delegant_platform::resources::repositories::Repository;
use delegant_platform::work::conversations::Conversation;
use delegant_platform::work::runs::Run;

use crate::turn::Turn;
use crate::{Frame, People, choices, show};

/// The list beside a conversation.
pub struct Conversations {
    pub page: Page<Conversation>,
    /// Those who began them, apart from the viewer.
    pub others: People,
}

impl Conversations {
    fn owner(&self, conversation: &Conversation) -> Option<&String> {
        self.others.0.get(&UserId(conversation.owner_id))
    }
}

#[derive(Template)]
#[template(path = "chat/start.html")]
pub struct Start {
    pub frame: Frame,
    pub conversations: Conversations,
    /// Those that the viewer can talk to now, parents first.
    pub agents: Vec<Agent>,
    pub links: Vec<Link>,
    pub repositories: Vec<Repository>,
    /// Makes a message that is sent twice one run.
    pub message_key: String,
}

impl Start {
    fn addressee(&self) -> Option<&Agent> {
        self.agents
            .iter()
            .find(|agent| *agent.name == *self.frame.query.get("agent"))
            .or(self.agents.first())
    }

    fn specialists(&self, agent: &Agent) -> Vec<&Link> {
        self.links
            .iter()
            .filter(|link| {
                link.parent == agent.name
                    && self.agents.iter().any(|able| able.name == link.subagent)
            })
            .collect()
    }
}

#[derive(Template)]
#[template(path = "chat/conversation.html")]
pub struct Thread {
    pub frame: Frame,
    pub conversations: Conversations,
    pub conversation: Conversation,
    pub agent: Agent,
    /// Who began it, if that is not the viewer.
    pub owner: Option<String>,
    /// Oldest first. The cursor leads to earlier ones.
    pub turns: Page<Turn>,
    pub may_change: bool,
    pub may_delete: bool,
    pub message_key: String,
    pub bootstrap: Option<Bootstrap>,
}

/// What an admin sees beside a bootstrap conversation.
pub struct Bootstrap {
    pub files: Vec<File>,
    /// Each with whether it is linked by the proposed line.
    pub parents: Vec<(bool, Name)>,
}

fn memory_in_words(agent: &Agent) -> &'static str {
    match agent.memory_scope {
        MemoryScope::Team => "What it remembers, it knows for everybody",
        MemoryScope::Personal => "It remembers for each person apart",
    }
}

impl Thread {
    fn latest_run(&self) -> String {
        let latest = self.turns.items.last();
        latest
            .map(|turn| turn.run.id.to_string())
            .unwrap_or_default()
    }

    fn active(&self) -> Option<&Run> {
        self.turns
            .items
            .iter()
            .map(|turn| &turn.run)
            .find(|run| !run.status.has_ended())
    }

    fn is_with_draft(&self) -> bool {
        self.frame.can(Action::TuneAgent, &self.agent)
            && self.turns.items.last().is_some_and(|turn| turn.run.draft)
    }

    /// The switch stays as the last message had it, so that a careful conversation stays careful.
    fn read_only(&self) -> Option<&'static str> {
        self.turns
            .items
            .last()
            .filter(|turn| turn.run.read_only)
            .map(|_| "on")
    }
}

fn rehearses(frame: &Frame, agent: &Agent) -> bool {
    agent
        .provider
        .as_ref()
        .map_or(frame.rehearses(), |provider| provider.as_str() == REHEARSAL)
}
