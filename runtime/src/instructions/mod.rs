//! A run's system prompt and tool list. They are fixed when it starts, because providers cache by prefix and bind signed
//! reasoning to both.

use delegant_platform::agents::snapshot::{self, Linked, Snapshot};
use delegant_platform::agents::{Kind, State};
use delegant_platform::runs::Journal;
use delegant_platform::time::Time;
use delegant_platform::tools::Tool;
use delegant_platform::workspace::File;
use delegant_platform::{Access, Result, text};
use serde::{Deserialize, Serialize};

use crate::model::ToolSpec;
use crate::tools;

#[derive(Default, Serialize, Deserialize)]
pub struct Instructions {
    pub system: String,
    pub tools: Vec<ToolSpec>,
}

impl Instructions {
    pub fn new(journal: &Journal, snapshot: &Snapshot, files: &[File], now: Time) -> Self {
        let (agent, roster) = (&snapshot.agent, roster_of(&snapshot.links));
        let opening = include_str!("agent.md").replace("{date}", &now.utc().date_naive().to_string());
        let mut sections = vec![opening.replace("{name}", &agent.name).replace("{title}", &agent.title)];
        sections.extend(files.iter().map(|file| format!("<{0}>\n{1}\n</{0}>", file.name, file.content.trim())));
        if !roster.is_empty() && is_granted(Tool::Task, journal, snapshot) {
            sections.push(format!("{}\n{roster}", include_str!("parent.md")));
        }
        if let Some(task) = &journal.assignment().task {
            sections.push(include_str!("task.md").to_owned());
            sections.extend(task.board.map(|_| include_str!("worker.md").to_owned()));
            let schema = task.output_schema.as_ref();
            sections.extend(schema.map(|schema| format!("Your report's `data` must fit this JSON Schema:\n{schema}")));
        } else if let Some(trigger) = &journal.assignment().trigger {
            sections.push(include_str!("unattended.md").replace("{trigger}", trigger.kind.as_str()));
        }
        if is_bootstrap(journal, snapshot) {
            sections.push(include_str!("bootstrap.md").to_owned());
            sections.extend((agent.kind == Kind::Subagent).then(|| include_str!("capability.md").to_owned()));
        }
        if journal.is_read_only(snapshot) {
            sections.push("This run is read-only: nothing that you or a subagent does may change anything.".to_owned());
        }
        let offered = |tool: &&Tool| is_granted(**tool, journal, snapshot) && !(tool.delegates() && roster.is_empty());
        Self {
            system: sections.iter().map(|section| section.trim_end()).collect::<Vec<_>>().join("\n\n"),
            tools: Tool::ALL.iter().filter(offered).map(|tool| tools::spec(*tool).clone()).collect(),
        }
    }

    /// For a parent that runs elsewhere, which has its own prompt and makes one call.
    pub fn external() -> Self {
        Self { system: String::new(), tools: vec![tools::spec(Tool::Task).clone()] }
    }

    pub fn offer(&self, tool: Tool) -> bool {
        self.tools.iter().any(|spec| spec.name == tool.as_str())
    }
}

/// Whether the agent's present settings and the run's assignment give it a tool.
pub fn is_granted(tool: Tool, journal: &Journal, snapshot: &Snapshot) -> bool {
    let task = journal.assignment().task.as_ref();
    match tool {
        _ if journal.assignment().withholds(tool) => false,
        _ if tool.delegates() => snapshot.agent.kind == Kind::Agent,
        _ if tool.writes() && journal.is_read_only(snapshot) => false,
        Tool::FinishBootstrap => is_bootstrap(journal, snapshot),
        Tool::Report => task.is_some(),
        Tool::BoardClaim | Tool::BoardAdd => task.is_some_and(|task| task.board.is_some()),
        _ => {
            let narrowed = task.and_then(|task| task.tools.as_ref());
            snapshot.agent.tools().contains(&tool)
                && narrowed.is_none_or(|names| names.iter().any(|name| name == tool.as_str()))
        }
    }
}

/// Only an admin's word shapes an agent, so for anybody else a bootstrapping one works from its files as they are.
fn is_bootstrap(journal: &Journal, snapshot: &Snapshot) -> bool {
    snapshot.agent.state == State::Bootstrapping
        && journal.assignment().task.is_none()
        && journal.is_for_admin(snapshot)
}

/// Exactly the list of subagents that a parent's model is given.
pub async fn roster(access: &Access, parent: &str) -> Result<String> {
    Ok(roster_of(&snapshot::linked(access, parent).await?))
}

fn roster_of(links: &[Linked]) -> String {
    let line = |Linked { link, subagent }: &Linked| {
        let mut line = format!("- {}: {}", subagent.name, text::headline(&link.capability, usize::MAX / 4));
        if subagent.profile.is_read_only() {
            line += " (Read-only.)";
        }
        if !subagent.task_models.is_empty() {
            line += &format!(" (Other models: {}.)", subagent.task_models.join(", "));
        }
        line
    };
    links.iter().filter(|linked| linked.subagent.state == State::Active).map(line).collect::<Vec<_>>().join("\n")
}
