//! The list of agents, the page that makes one, and the tabs of an agent's own page.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::agents::links::Link;
use delegant_platform::agents::memory::Memory;
use delegant_platform::agents::routing::{Checkup, Ranking, RoutingTest, TestChange};
use delegant_platform::agents::{Created, templates};
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, MemoryScope, State};
use delegant_platform::model::ids::RunId;
use delegant_platform::model::page::Page;
use delegant_platform::resources::embeddings::Basis;
use delegant_platform::resources::providers::Provider;
use delegant_platform::work::budgets::Budget;
use delegant_platform::work::link_outcomes::LinkOutcomes;
use delegant_platform::work::runs::Run;
use delegant_platform::work::version_outcomes::VersionOutcomes;
use serde_json::json;

use crate::{Frame, People, changes, choices, runs, show, team};

#[derive(Template)]
#[template(path = "agents/list.html")]
pub struct List {
    pub frame: Frame,
    pub agents: Page<Agent>,
    pub links: Vec<Link>,
}

impl List {
    fn links_in_words(&self, agent: &Agent) -> String {
        let parents: Vec<_> = self
            .links
            .iter()
            .filter(|link| link.subagent == agent.name)
            .map(|link| &*link.parent)
            .collect();
        match agent.kind {
            Kind::Agent => show::counted(
                self.links
                    .iter()
                    .filter(|link| link.parent == agent.name)
                    .count(),
                "subagent",
            ),
            Kind::Subagent if parents.is_empty() => "Not linked".to_owned(),
            Kind::Subagent => parents.join(", "),
        }
    }
}

#[derive(Template)]
#[template(path = "agents/new.html")]
pub struct New {
    pub frame: Frame,
    pub kind: Kind,
    pub template: Option<&'static templates::Template>,
    pub parents: Vec<Agent>,
    pub providers: Vec<Provider>,
}

impl New {
    fn templates(&self) -> impl Iterator<Item = &'static templates::Template> {
        templates::ALL
            .iter()
            .filter(|template| template.kind == self.kind)
    }

    fn start(&self, part: &str) -> &'static str {
        match (self.template, part) {
            (None, "profile") => "full",
            (None, _) => "",
            (Some(template), "name") => template.name,
            (Some(template), "title") => template.title,
            (Some(template), "profile") => template.profile.as_str(),
            (Some(template), _) => template.capability,
        }
    }

    /// The parent that the visitor came from, or the only one there is.
    fn parent(&self) -> &str {
        match self.parents.as_slice() {
            [only] => &only.name,
            _ => self.frame.query.get("parent"),
        }
    }
}

#[derive(Template)]
#[template(path = "agents/created.html")]
pub struct Welcome {
    pub frame: Frame,
    pub created: Created,
    pub parent: Option<String>,
}

/// An agent's name, state and tabs.
#[derive(Template)]
#[template(path = "agents/header.html")]
pub(crate) struct Header<'a> {
    frame: &'a Frame,
    agent: &'a Agent,
    home: String,
}

impl HtmlSafe for Header<'_> {}

pub(crate) fn header<'a>(frame: &'a Frame, agent: &'a Agent) -> Header<'a> {
    Header {
        frame,
        agent,
        home: home(frame, agent),
    }
}

/// The path under which an agent's pages are.
pub(crate) fn home(frame: &Frame, agent: &Agent) -> String {
    format!("{}/agents/{}", frame.team, agent.name)
}

pub(crate) fn kind_in_words(kind: &Kind) -> &'static str {
    if *kind == Kind::Agent {
        "parent"
    } else {
        "subagent"
    }
}

/// An archived agent is read-only to everybody.
pub(crate) fn may(frame: &Frame, action: Action, agent: &Agent) -> bool {
    agent.state != State::Archived && frame.can(action, agent)
}

#[derive(Template)]
#[template(path = "agents/overview.html")]
pub struct Overview {
    pub frame: Frame,
    pub agent: Agent,
    /// To its subagents, or from its parents.
    pub links: Vec<Link>,
    pub outcomes: Vec<LinkOutcomes>,
    /// The parents that it could be linked to.
    pub other_parents: Vec<Agent>,
    pub runs: Vec<Run>,
    pub people: People,
    pub budget: Option<Budget>,
    /// The latest, for those who may read them.
    pub versions: Vec<VersionOutcomes>,
    pub has_draft: bool,
}

#[derive(Template)]
#[template(path = "agents/links.html")]
pub struct Links {
    pub frame: Frame,
    pub agent: Agent,
    pub links: Vec<Link>,
    pub outcomes: Vec<LinkOutcomes>,
    /// The subagents that could be linked.
    pub unlinked: Vec<Agent>,
    pub roster: String,
    /// A longer roster is cut down for each request.
    pub whole_roster: usize,
    pub checkup: Checkup,
    /// For the task that was typed.
    pub ranking: Option<Ranking>,
    pub trial: Option<Trial>,
    pub draft: Option<Draft>,
}

/// What a subagent's model proposes for its link.
pub struct Draft {
    pub run_id: RunId,
    pub subagent: String,
    pub capability: Option<String>,
    pub examples: Vec<String>,
    pub error: Option<String>,
}

/// What the parent's model chose.
pub struct Trial {
    pub run_id: RunId,
    pub chosen: Vec<String>,
    pub text: String,
    pub error: Option<String>,
}

impl Links {
    /// Those that fail, and those that the latest edit changed.
    fn notable_tests(&self) -> impl Iterator<Item = &RoutingTest> {
        self.checkup
            .tests
            .iter()
            .filter(|test| {
                !test.passed || test.change.is_some_and(|change| change != TestChange::New)
            })
            .take(50)
    }
}

fn why_off_roster(state: &State) -> &'static str {
    match state {
        State::Bootstrapping => "Left off the roster until its bootstrap is finished or skipped",
        State::Paused => "Left off the roster until it is resumed",
        State::Archived | State::Active => "Left off the roster until it is restored",
    }
}

fn outcomes_of<'a>(outcomes: &'a [LinkOutcomes], link: &Link) -> Option<&'a LinkOutcomes> {
    outcomes
        .iter()
        .find(|line| line.parent == link.parent && line.subagent == link.subagent)
}

#[derive(Template)]
#[template(path = "agents/memory.html")]
pub struct Memories {
    pub frame: Frame,
    pub agent: Agent,
    pub memories: Page<Memory>,
    /// Of a search.
    pub basis: Option<Basis>,
    pub people: People,
}

#[derive(Template)]
#[template(path = "agents/identity.html")]
pub struct Identity {
    pub frame: Frame,
    pub agent: Agent,
    /// The token that was just made.
    pub token: Option<String>,
    pub origin: String,
}

impl Identity {
    fn api(&self) -> String {
        format!(
            "{}/api/v1/teams/{}",
            self.origin,
            self.frame.team.trim_start_matches("/t/")
        )
    }

    fn mcp_configuration(&self) -> String {
        let name = self.agent.name.as_str();
        let token = self.token.as_deref().unwrap_or("${DELEGANT_TOKEN}");
        let server = json!({"type": "http", "url": format!("{}/agents/{name}/mcp", self.api()), "headers": {"Authorization": format!("Bearer {token}")}});
        format!("{:#}", json!({"mcpServers": {name: server}}))
    }
}
