//! An agent's tools and limits: what it can reach, change and spend in a few lines, and the parts that decide it.

use std::collections::BTreeSet;

use askama::Template;
use delegant_platform::agents::links::Link;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::{Agent, Kind, MemoryScope, State};
use delegant_platform::model::tools::{SEPARATOR, Tool};
use delegant_platform::resources::connections::Connection;
use delegant_platform::resources::libraries::Library;
use delegant_platform::resources::providers::Provider;
use delegant_platform::resources::repositories::Repository;
use delegant_platform::resources::skills::Skill;
use delegant_platform::work::budgets::Budget;

use crate::frame::Frame;
use crate::{agents, choices, show, team};

#[derive(Template)]
#[template(path = "agents/settings.html")]
pub struct Settings {
    pub frame: Frame,
    pub agent: Agent,
    /// `agent` is as its draft would make it.
    pub in_draft: bool,
    /// Empty, like `connections`, for those who may not inspect the team.
    pub providers: Vec<Provider>,
    pub connections: Vec<Connection>,
    pub budget: Option<Budget>,
    pub libraries: Vec<Library>,
    pub skills: Vec<Skill>,
    pub repositories: Vec<Repository>,
    pub links: Vec<Link>,
    pub has_sandbox: bool,
    /// Of the names in `ask_before`.
    pub warnings: Vec<String>,
}

/// A connection's tool that the agent is granted.
struct Granted {
    name: String,
    writes: bool,
    is_usable: bool,
}

fn or_else(parts: Vec<String>, otherwise: &str) -> String {
    if parts.is_empty() {
        otherwise.to_owned()
    } else {
        show::capitalized_first(&parts.join("; "))
    }
}

fn listed(names: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(names.into_iter().map(|name| name.to_string())).join(", ")
}

impl Settings {
    /// A tool whose connection the viewer can't see counts as writing, as it does until an admin says otherwise.
    fn granted(&self) -> Vec<Granted> {
        let mut granted = Vec::new();
        for (connection, names) in &self.agent.connections {
            let known = self
                .connections
                .iter()
                .find(|known| known.name == *connection);
            granted.extend(names.iter().map(|name| {
                let tool =
                    known.and_then(|known| known.tools.iter().find(|tool| tool.name == *name));
                Granted {
                    name: format!("{connection}{SEPARATOR}{name}"),
                    writes: tool
                        .map_or(self.agent.profile.writes_outside(), |tool| !tool.read_only),
                    is_usable: tool.is_none_or(|tool| {
                        !tool.gone
                            && tool.changed.is_none()
                            && (tool.read_only || self.agent.profile.writes_outside())
                    }),
                }
            }));
        }
        granted
    }

    fn granted_names(&self) -> Vec<String> {
        self.granted().into_iter().map(|tool| tool.name).collect()
    }

    fn usable_tools(&self) -> Vec<Tool> {
        let mut tools = self.agent.tools();
        tools.retain(|tool| self.has_sandbox || !tool.is_sandboxed());
        tools
    }

    fn goes_out(&self) -> bool {
        self.agent.network || !self.agent.hosts.is_empty()
    }

    fn knowledge_in_words(&self) -> String {
        let names = self.agent.libraries.iter().chain(&self.agent.skills);
        Some(listed(names))
            .filter(|names| !names.is_empty())
            .unwrap_or_else(|| "None".to_owned())
    }

    fn reaches(&self) -> String {
        let tools = self.usable_tools();
        let has_directory = tools.iter().any(|tool| tool.is_sandboxed());
        let mut parts = Vec::new();
        for connection in self.agent.connections.keys() {
            let prefix = format!("{connection}{SEPARATOR}");
            let usable = self
                .granted()
                .iter()
                .filter(|tool| tool.is_usable && tool.name.starts_with(&prefix))
                .count();
            parts.extend(
                (usable > 0).then(|| format!("{} of {connection}", show::counted(usable, "tool"))),
            );
        }
        let roster = Vec::from_iter(
            self.links
                .iter()
                .filter(|link| link.subagent_state == State::Active),
        );
        let through = BTreeSet::from_iter(roster.iter().flat_map(|link| &link.connections));
        parts.extend((!roster.is_empty()).then(|| show::counted(roster.len(), "subagent")));
        parts.extend(
            (!through.is_empty()).then(|| format!("through its subagents, {}", listed(through))),
        );
        parts.extend(
            self.agent
                .repository
                .iter()
                .filter(|_| has_directory)
                .map(|name| format!("the repository {name}")),
        );
        parts.extend(
            self.agent
                .libraries
                .iter()
                .map(|name| format!("the library {name}")),
        );
        if tools.contains(&Tool::Shell) {
            parts.push(match &self.agent {
                agent if !self.goes_out() || agent.profile.is_read_only() => {
                    "a shell with no network".to_owned()
                }
                agent if agent.network => "a shell with the network".to_owned(),
                agent => format!("a shell that reaches {}", listed(&agent.hosts)),
            });
        }
        parts.extend(
            tools
                .iter()
                .any(|tool| tool.is_private())
                .then(|| "its own files and memory".to_owned()),
        );
        or_else(parts, "Nothing but its prompt")
    }

    fn changes(&self) -> String {
        if self.agent.profile.is_read_only() {
            return "Nothing: its profile is read-only".to_owned();
        }
        let tools = self.usable_tools();
        let own = [
            (
                "files in its run's directory",
                &[Tool::Shell, Tool::FileWrite, Tool::FileEdit][..],
            ),
            ("its own files", &[Tool::WorkspaceWrite]),
            ("its memory", &[Tool::MemorySave, Tool::MemoryForget]),
            (
                "its schedules",
                &[Tool::ScheduleCreate, Tool::ScheduleDelete],
            ),
        ];
        let outside = Vec::from_iter(
            self.granted()
                .into_iter()
                .filter(|tool| tool.is_usable && tool.writes)
                .map(|tool| tool.name),
        );
        let mut parts = Vec::from_iter(
            (!outside.is_empty()).then(|| format!("whatever {} can", listed(outside))),
        );
        parts.extend(
            (self.goes_out() && tools.contains(&Tool::Shell))
                .then(|| "whatever its shell reaches on the network".to_owned()),
        );
        parts.extend((!self.links.is_empty()).then(|| "whatever its subagents can".to_owned()));
        parts.extend(
            own.into_iter()
                .filter(|(_, by)| by.iter().any(|tool| tools.contains(tool)))
                .map(|(what, _)| what.to_owned()),
        );
        or_else(parts, "Nothing")
    }

    /// Those that it was given by name, and can't use.
    fn blocked(&self) -> Vec<String> {
        let usable = self.usable_tools();
        let named = self.agent.tools.iter().flatten().filter(|name| {
            name.parse()
                .is_ok_and(|tool| Tool::CHOOSABLE.contains(&tool) && !usable.contains(&tool))
        });
        named
            .cloned()
            .chain(
                self.granted()
                    .into_iter()
                    .filter(|tool| !tool.is_usable)
                    .map(|tool| tool.name),
            )
            .collect()
    }

    fn fallback(&self) -> (&str, Option<&str>) {
        self.agent.fallback.as_ref().map_or(("", None), |fallback| {
            (&fallback.provider, fallback.model.as_deref())
        })
    }

    fn people_in_words(&self) -> String {
        let parts = [
            ("owned by", self.agent.owners.emails()),
            ("approved by", self.agent.approvers.emails()),
        ];
        let named = parts.into_iter().filter(|(_, emails)| !emails.is_empty());
        or_else(
            named
                .map(|(part, emails)| format!("{part} {}", listed(emails)))
                .collect(),
            "Only admins",
        )
    }

    fn model_in_words(&self) -> String {
        let otherwise = self
            .agent
            .fallback
            .as_ref()
            .map(|fallback| format!(", or else {}", fallback.provider));
        let is_own = |provider: &&Provider| {
            self.agent
                .provider
                .as_ref()
                .map_or(provider.default, |name| *name == provider.name)
        };
        let provider = self.providers.iter().find(is_own);
        let name = self
            .agent
            .provider
            .as_deref()
            .or(provider.map(|provider| &*provider.name));
        let model = self
            .agent
            .model
            .as_deref()
            .or(provider.map(|provider| &*provider.default_model));
        format!(
            "{} on {}{}",
            model.unwrap_or("The default model"),
            name.unwrap_or("the team's default provider"),
            otherwise.unwrap_or_default()
        )
    }

    fn limits_in_words(&self) -> String {
        let limits = &self.agent.limits;
        let mut parts = vec![
            show::counted(limits.max_steps, "step"),
            show::counted(limits.timeout_seconds, "second"),
        ];
        parts.extend(
            limits
                .max_tokens
                .map(|tokens| show::counted(tokens, "token")),
        );
        parts.push(
            limits
                .max_cost_usd
                .map_or("no cost limit".to_owned(), |cost| cost.to_string()),
        );
        parts.join(", ")
    }

    fn budget_in_words(budget: &Budget) -> String {
        let caps = [
            (budget.caps.daily_usd, "day"),
            (budget.caps.monthly_usd, "month"),
        ];
        or_else(
            caps.into_iter()
                .filter_map(|(cap, period)| Some(format!("{} a {period}", cap?)))
                .collect(),
            "No cap of its own",
        )
    }

    fn memory_in_words(&self) -> &'static str {
        match self.agent.memory_scope {
            MemoryScope::Team => "shared by the team",
            MemoryScope::Personal => "for each person apart",
        }
    }

    fn is_operator(&self) -> bool {
        self.frame.user.as_ref().is_some_and(|user| user.operator)
    }

    fn ticked_tools(&self) -> Vec<String> {
        self.agent
            .tools
            .clone()
            .unwrap_or_else(|| Tool::CHOOSABLE.map(|tool| tool.to_string()).into())
    }
}
