//! The options of the console's selects, radio groups and checkboxes.

use std::fmt::Display;

use delegant_platform::automation::webhooks::Topic;
use delegant_platform::model::agents::{Agent, Delegation, Effort, Profile};
use delegant_platform::model::endpoint::Api;
use delegant_platform::model::people::Role;
use delegant_platform::model::tools::{SEPARATOR, Tool};
use delegant_platform::resources::connections::{Connection, ConnectionTool};
use delegant_platform::resources::libraries::Library;
use delegant_platform::resources::providers::{Provider, REHEARSAL};
use delegant_platform::resources::repositories::Repository;
use delegant_platform::resources::skills::Skill;
use delegant_platform::work::checks::EndStatus;

use crate::show::capitalized;

pub(crate) struct Choice {
    pub value: String,
    pub label: String,
    pub hint: &'static str,
    /// Ticking it has no effect as things stand, and the hint says why.
    pub is_blocked: bool,
}

impl Choice {
    fn blocked_if(self, is_blocked: bool, hint: &'static str) -> Self {
        if is_blocked {
            Self {
                is_blocked,
                hint,
                ..self
            }
        } else {
            self
        }
    }
}

fn choice(value: impl Display, label: impl Display, hint: &'static str) -> Choice {
    Choice {
        value: value.to_string(),
        label: label.to_string(),
        hint,
        is_blocked: false,
    }
}

/// A checkbox that stands alone.
pub(crate) fn switch(label: &str, hint: &'static str) -> Vec<Choice> {
    vec![choice("on", label, hint)]
}

pub(crate) fn roles() -> Vec<Choice> {
    Role::ALL
        .iter()
        .map(|role| choice(role, capitalized(role), ""))
        .collect()
}

pub(crate) fn profiles() -> Vec<Choice> {
    Profile::ALL
        .iter()
        .map(|profile| choice(profile, capitalized(profile), profile.description()))
        .collect()
}

const BLOCKED_BY_PROFILE: &str = "Its profile blocks this.";

pub(crate) fn tools(profile: &Profile, has_sandbox: &bool) -> Vec<Choice> {
    let purpose = |tool| match tool {
        Tool::WorkspaceRead => "Reads its own six files.",
        Tool::WorkspaceWrite => "Rewrites its own files, except the Agent Guide.",
        Tool::MemorySave => "Keeps a fact for later tasks.",
        Tool::MemorySearch => "Looks up what it has kept.",
        Tool::MemoryForget => "Drops one of its memories.",
        Tool::ScheduleCreate => "Sets itself a time to do something.",
        Tool::ScheduleList => "Lists its schedules.",
        Tool::ScheduleDelete => "Drops one of them.",
        Tool::Shell => "Runs commands in a sandbox.",
        Tool::FileRead => "Reads files in its run's directory.",
        Tool::FileWrite => "Makes files there.",
        Tool::FileEdit => "Changes files there.",
        Tool::FileSearch => "Finds files and lines there.",
        Tool::FileShare => "Hands one of them to whoever asked.",
        _ => "",
    };
    Tool::CHOOSABLE
        .into_iter()
        .map(|tool| {
            choice(tool, tool, purpose(tool))
                .blocked_if(
                    tool.is_sandboxed() && !has_sandbox,
                    "This server has no sandbox for it.",
                )
                .blocked_if(
                    profile.tools().all(|allowed| allowed != tool),
                    BLOCKED_BY_PROFILE,
                )
        })
        .collect()
}

pub(crate) fn efforts() -> Vec<Choice> {
    or_none("The model's own", plain(Effort::ALL))
}

pub(crate) fn delegations() -> Vec<Choice> {
    vec![
        choice(
            Delegation::Full,
            "Full",
            "With batches, background tasks and every option.",
        ),
        choice(
            Delegation::Simple,
            "Simple",
            "One tool with no options, which small models use better.",
        ),
    ]
}

pub(crate) fn memory_scopes() -> Vec<Choice> {
    vec![
        choice(
            "team",
            "Team",
            "What it learns from one person, it knows for all.",
        ),
        choice(
            "personal",
            "Personal",
            "Memories, the Memory Summary and the User Profile are kept for each person.",
        ),
    ]
}

/// By the names that models see.
pub(crate) fn tools_of(connection: &Connection, profile: &Profile) -> Vec<Choice> {
    let offered = connection.tools.iter().filter(|tool| !tool.gone);
    let hint = |tool: &ConnectionTool| {
        if tool.read_only {
            "Read-only."
        } else {
            "May change things."
        }
    };
    offered
        .map(|tool| {
            choice(
                format!("{}{SEPARATOR}{}", connection.name, tool.name),
                &tool.name,
                hint(tool),
            )
            .blocked_if(tool.changed.is_some(), "Changed, and waits for an admin.")
            .blocked_if(
                !tool.read_only && !profile.writes_outside(),
                BLOCKED_BY_PROFILE,
            )
        })
        .collect()
}

pub(crate) fn repositories(none: &str, repositories: &[Repository]) -> Vec<Choice> {
    or_none(
        none,
        plain(repositories.iter().map(|repository| &repository.name)),
    )
}

pub(crate) fn plain(values: impl IntoIterator<Item = impl Display>) -> Vec<Choice> {
    values
        .into_iter()
        .map(|value| choice(&value, &value, ""))
        .collect()
}

pub(crate) fn events() -> Vec<Choice> {
    vec![
        choice(
            Topic::Result,
            "Results",
            "Of schedules, heartbeats and alerts.",
        ),
        choice(Topic::Failure, "Failures", "Of any run that is not a task."),
        choice(
            Topic::Approval,
            "Approvals",
            "When a call waits for approval.",
        ),
        choice(Topic::Budget, "Budgets", "When 80% of one is spent."),
        choice(
            Topic::Audit,
            "Audit entries",
            "All of them, in order, with signed checkpoints.",
        ),
    ]
}

pub(crate) fn webhook_formats() -> Vec<Choice> {
    vec![
        choice("standard", "Standard Webhooks", ""),
        choice("slack", "Slack-compatible", ""),
    ]
}

/// Whoever may use the parent will reach these subagents' connections through it.
pub(crate) fn subagents(agents: &[Agent]) -> Vec<Choice> {
    let reach = |agent: &Agent| {
        agent.connections.keys().fold(String::new(), |all, name| {
            format!(
                "{all}{} {name}",
                if all.is_empty() { ": reaches" } else { "," }
            )
        })
    };
    agents
        .iter()
        .map(|agent| {
            choice(
                &agent.name,
                format!("{} ({}){}", agent.title, agent.name, reach(agent)),
                "",
            )
        })
        .collect()
}

pub(crate) fn api_title(api: &Api) -> &'static str {
    match api {
        Api::Anthropic => "Anthropic Messages",
        Api::OpenaiResponses => "OpenAI Responses",
        Api::OpenaiChat => "OpenAI-compatible Chat Completions",
    }
}

pub(crate) fn apis() -> Vec<Choice> {
    Api::ALL
        .iter()
        .map(|api| choice(api, api_title(api), ""))
        .collect()
}

pub(crate) fn own_providers(providers: &[Provider]) -> Vec<Choice> {
    let default = providers.iter().find(|provider| provider.default);
    let default = default.map_or_else(String::new, |provider| format!(" ({})", provider.name));
    or_none(
        &format!("The team's default{default}"),
        plain(providers.iter().map(|provider| &provider.name)),
    )
}

pub(crate) fn providers(providers: &[Provider]) -> Vec<Choice> {
    let mut all = own_providers(providers);
    all.push(choice(REHEARSAL, "Rehearsal (no model)", ""));
    all
}

pub(crate) fn embedders(providers: &[Provider]) -> Vec<Choice> {
    let able = providers
        .iter()
        .filter(|provider| provider.api != Api::Anthropic);
    or_none(
        "The built-in model",
        plain(able.map(|provider| &provider.name)),
    )
}

pub(crate) fn libraries(libraries: &[Library]) -> Vec<Choice> {
    plain(libraries.iter().map(|library| &library.name))
}

pub(crate) fn skills(skills: &[Skill]) -> Vec<Choice> {
    plain(skills.iter().map(|skill| &skill.name))
}

pub(crate) fn end_statuses() -> Vec<Choice> {
    let statuses = EndStatus::ALL
        .iter()
        .map(|status| choice(status, capitalized(status), ""));
    or_none("Anything but a failure", statuses.collect())
}

pub(crate) fn agents(agents: &[Agent]) -> Vec<Choice> {
    agents
        .iter()
        .map(|agent| choice(&agent.name, format!("{} ({})", agent.title, agent.name), ""))
        .collect()
}

pub(crate) fn or_none(label: &str, choices: Vec<Choice>) -> Vec<Choice> {
    [choice("", label, "")].into_iter().chain(choices).collect()
}

pub(crate) fn credentials() -> Vec<Choice> {
    or_none(
        "No",
        vec![
            choice("team", "Once, for the whole team", ""),
            choice("personal", "Each person for their own runs", ""),
        ],
    )
}

pub(crate) fn fallbacks(providers: &[Provider]) -> Vec<Choice> {
    or_none(
        "None",
        plain(providers.iter().map(|provider| &provider.name)),
    )
}

pub(crate) fn lifetimes() -> Vec<Choice> {
    [30, 90, 365]
        .map(|days| choice(days, format!("In {days} days"), ""))
        .into_iter()
        .chain([choice("", "Never", "")])
        .collect()
}
