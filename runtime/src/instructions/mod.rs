//! A run's system prompt and tool list. They are fixed when it starts, because providers cache by prefix and bind signed
//! reasoning to both.

mod knowledge;
pub mod offer;
mod roster;
mod shared;
mod toolbox;

use std::sync::OnceLock;

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::agents::workspace::File;
use delegant_platform::model::agents::{Delegation, Kind};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::UserId;
use delegant_platform::model::runs::Isolation;
use delegant_platform::model::text::Name;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::zones;
use delegant_platform::resources::connections::OutsideTool;
use delegant_platform::work::runs::{Journal, Prompt};
pub use roster::{WHOLE_ROSTER, roster, shortlist};
use serde::{Deserialize, Serialize};
pub use shared::Shared;
pub use toolbox::Toolbox;

use self::offer::Offer;
use crate::model::ToolSpec;
use crate::tools::report;

#[derive(Default, Serialize, Deserialize)]
pub struct Instructions {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Whose own files are in it. Being part of what is stored, it keeps two people from sharing one such prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    person: Option<UserId>,
    #[serde(skip)]
    stored: OnceLock<Prompt>,
}

/// What a run finds as it starts.
#[derive(Clone, Copy)]
pub struct Outset<'a> {
    /// The subagents that it is shown, if they are too many to show all.
    pub shortlist: Option<&'a [Name]>,
    pub has_sandbox: bool,
    /// It was given some, or its conversation has some.
    pub has_files: bool,
    pub repository_notes: Option<&'a str>,
}

impl Instructions {
    pub fn new(journal: &Journal, snapshot: &Snapshot, files: &[File], outset: Outset<'_>) -> Self {
        let Outset {
            shortlist,
            has_sandbox,
            ..
        } = outset;
        let agent = &snapshot.agent;
        let assignment = journal.assignment();
        let tools = offered_tools(journal, snapshot, outset);
        let mut instructions = Self {
            tools,
            person: files.iter().find_map(|file| file.person_id),
            ..Self::default()
        };

        let mut sections = vec![
            include_str!("agent.md")
                .replace("{name}", &agent.name)
                .replace("{title}", &agent.title),
        ];
        // Under headings, because a small model that is shown tags answers by copying what is in them.
        let section =
            |file: &File| format!("# Your {}\n\n{}", file.name.title(), file.content.trim());
        // An unwritten file only says what to write in it.
        let is_of_use =
            |file: &&File| !file.is_unwritten() || instructions.offer(Tool::WorkspaceWrite);
        let (guide, others): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|file| file.name == FileName::AgentGuide);
        sections.extend(others.into_iter().filter(is_of_use).map(section));
        if instructions.offer(Tool::Task) {
            let roster = roster::roster_of(&snapshot.links, shortlist, agent.delegation);
            sections.push(format!(
                "{}\nYour subagents, by name:\n{roster}",
                how_to_delegate(agent.delegation)
            ));
        }
        if let Some(task) = &assignment.task {
            sections.push(include_str!("task.md").to_owned());
            sections.extend(task.board.map(|_| include_str!("worker.md").to_owned()));
            sections.extend(
                task.resumes
                    .first()
                    .map(|_| include_str!("resumed.md").to_owned()),
            );
        } else if let Some(trigger) = &assignment.trigger {
            sections
                .push(include_str!("unattended.md").replace("{trigger}", trigger.kind.as_str()));
        }
        if Toolbox::of(journal, snapshot, has_sandbox).is_bootstrap() {
            sections.push(include_str!("bootstrap.md").to_owned());
            sections.extend(
                (agent.kind == Kind::Subagent).then(|| include_str!("capability.md").to_owned()),
            );
        }
        if journal.is_read_only(snapshot) {
            sections.push(
                "This run is read-only: nothing that you or a subagent does may change anything."
                    .to_owned(),
            );
        }
        sections.extend(instructions.advice_on_tools(journal, snapshot, outset.has_files));
        sections.extend(outset.repository_notes.map(knowledge::repository_notes));
        // Last, where a small model heeds it most.
        sections.push(include_str!("guide.md").to_owned());
        sections.extend(guide.into_iter().map(section));
        instructions.system = sections
            .iter()
            .map(|section| section.trim_end())
            .collect::<Vec<_>>()
            .join("\n\n");
        instructions
    }

    fn advice_on_tools(
        &self,
        journal: &Journal,
        snapshot: &Snapshot,
        has_files: bool,
    ) -> Vec<String> {
        let mut advice = Vec::new();
        advice.extend(
            self.offer(Tool::LibrarySearch)
                .then(|| knowledge::libraries(snapshot)),
        );
        advice.extend(self.offer(Tool::Skill).then(|| knowledge::skills(snapshot)));
        if self.offer(Tool::MemorySearch) {
            let search = "Search your memory when a task may touch what you have learnt before.";
            let save = " Save to it what you are told to remember, and lasting facts that took work to find.";
            advice.push(format!(
                "{search}{}",
                if self.offer(Tool::MemorySave) {
                    save
                } else {
                    ""
                }
            ));
        }
        if Tool::ALL
            .iter()
            .any(|tool| tool.is_sandboxed() && self.offer(*tool))
        {
            advice.push(directory_in_words(journal, snapshot));
            advice.extend(has_files.then(|| {
                "The files that you were given are in /work/files, where they can't be changed."
                    .to_owned()
            }));
        }
        let names = self.tools.iter().map(|spec| spec.name.as_str());
        let guarded: Vec<_> = names
            .filter(|name| snapshot.agent.limits.asks_before(name))
            .collect();
        if !guarded.is_empty() {
            let names = guarded.join(", ");
            advice.push(format!(
                "A call of these tools waits for an admin's approval, which the platform asks for: {names}."
            ));
        }
        advice
    }

    /// For a parent that runs elsewhere, which has its own prompt and makes one call.
    pub fn external() -> Self {
        let named = |tool: Tool| ToolSpec::new(tool, "", &serde_json::Value::Null);
        Self {
            tools: [Tool::Task, Tool::TaskOutput, Tool::FindSubagent]
                .map(named)
                .into(),
            ..Self::default()
        }
    }

    pub fn offer(&self, tool: Tool) -> bool {
        self.tools.iter().any(|spec| spec.name == tool.as_str())
    }
}

pub fn how_to_delegate(delegation: Delegation) -> &'static str {
    match delegation {
        Delegation::Full => concat!(include_str!("parent.md"), include_str!("parent_full.md")),
        Delegation::Simple => concat!(include_str!("parent.md"), include_str!("parent_simple.md")),
    }
}

/// The time and who is speaking. They go with the first message, because in the system prompt they would cost each
/// later turn the provider's cache of the conversation.
pub fn occasion(journal: &Journal, snapshot: &Snapshot, now: Time) -> String {
    let assignment = journal.assignment();
    let time = zones::in_words(now, assignment.timezone.as_deref());
    let person = journal
        .person(snapshot)
        .map(|person| format!("{} ({})", person.email, person.role));
    let parent = assignment
        .task
        .as_ref()
        .and_then(|task| task.parent.as_ref())
        .map(|(name, ..)| name.to_string());
    let sender = parent.or_else(|| Some(format!("a {}", assignment.trigger.as_ref()?.kind)));
    let speaker = match (sender, person) {
        (Some(sender), Some(person)) => format!("{sender} for {person}"),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => "a program".to_owned(),
    };
    format!("[Sent by {speaker} on {time}.]")
}

/// The tools that the run is granted and that are of any use to it.
fn offered_tools(journal: &Journal, snapshot: &Snapshot, outset: Outset<'_>) -> Vec<ToolSpec> {
    let Outset {
        has_sandbox,
        has_files,
        ..
    } = outset;
    let is_whole_roster = outset.shortlist.is_none();
    let delegation = snapshot.agent.delegation;
    let offer = Offer {
        links: &snapshot.links,
        is_whole_roster,
        has_sandbox,
        has_files,
        delegation,
    };
    let toolbox = Toolbox::of(journal, snapshot, has_sandbox);
    let granted: Vec<_> = Tool::ALL
        .iter()
        .copied()
        .filter(|tool| toolbox.has(*tool))
        .collect();
    let outside: Vec<_> = toolbox
        .outside()
        .map(|OutsideTool { name, tool, .. }| {
            ToolSpec::new(
                name,
                &tool.definition.description,
                &tool.definition.parameters,
            )
        })
        .collect();
    let is_of_use = |tool: Tool| match tool {
        Tool::ResultRead => {
            has_files || !outside.is_empty() || granted.iter().any(|tool| tool.can_be_cut())
        }
        _ if !tool.delegates() => true,
        _ if snapshot.roster().next().is_none() => false,
        Tool::Task => true,
        _ if delegation == Delegation::Simple => false,
        Tool::FindSubagent => !is_whole_roster,
        Tool::TaskPatch => offer.has_patches(),
        _ => true,
    };
    let has_schema = journal
        .assignment()
        .task
        .as_ref()
        .is_some_and(|task| task.output_schema.is_some());
    let spec = |tool: Tool| {
        if tool == Tool::Report {
            report::spec(has_schema)
        } else {
            offer.spec(tool)
        }
    };
    // In the order of their use: a small model reaches for the first tool that it is shown.
    const LATER: [Tool; 2] = [Tool::ResultRead, Tool::Report];
    let is_offered = |tool: &Tool| granted.contains(tool) && is_of_use(*tool);
    let first = Tool::ALL
        .iter()
        .copied()
        .filter(|tool| !LATER.contains(tool))
        .filter(is_offered)
        .map(spec);
    let later = LATER.into_iter().filter(is_offered).map(spec);
    Vec::from_iter(first.chain(outside.iter().cloned()).chain(later))
}

fn directory_in_words(journal: &Journal, snapshot: &Snapshot) -> String {
    let assignment = journal.assignment();
    let holds = assignment
        .repository
        .as_ref()
        .map(|name| format!(" It holds the repository {name}."));
    let fate = match assignment.task.as_ref().map(|task| task.isolation) {
        Some(Isolation::Shared) => "is your parent's own",
        Some(Isolation::Fork) => "is a private copy, and what you change in it is thrown away",
        Some(Isolation::Worktree | Isolation::Remote) => {
            "is a private copy, and what you change in it goes to your parent as a patch"
        }
        None if holds.is_some() => "keeps its changes as a patch, for a person to review",
        None => "is erased when you answer",
    };
    let network = match &snapshot.agent {
        _ if journal.is_read_only(snapshot) => " It has no network.".to_owned(),
        agent if agent.network => String::new(),
        agent if agent.hosts.is_empty() => " It has no network.".to_owned(),
        agent => format!(
            " Commands reach only these hosts, through an HTTP proxy that is set up: {}.",
            agent.hosts.join(", ")
        ),
    };
    let is_patched = assignment
        .task
        .as_ref()
        .is_some_and(|task| !task.starts_from.is_empty());
    let patches = if is_patched {
        " It already has the changes of the earlier tasks."
    } else {
        ""
    };
    format!(
        "Your directory {fate}.{}{patches}{network}",
        holds.unwrap_or_default()
    )
}
