//! The entries of an audit log, a line each.

use std::collections::HashMap;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::audit::{Entry, EventKind, Outcome};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::{AgentId, RunId};
use delegant_platform::model::text::Name;
use delegant_platform::work::audit::Listed;
use delegant_platform::work::runs::Run;
use serde_json::Value;

use crate::{People, sentence, show};

/// The rows of the log, newest first. The live tail asks for these alone.
#[derive(Default, Template)]
#[template(path = "audit/entries.html")]
pub struct Entries {
    pub team: String,
    pub listed: Vec<Listed>,
    /// Where the live tail goes on from.
    pub cursor: i64,
    pub people: People,
    pub agents: HashMap<AgentId, Name>,
    pub runs: HashMap<RunId, Run>,
    /// They come from more than one chain.
    pub mixed: bool,
}

impl HtmlSafe for Entries {}

/// The entries of one run, or one entry that belongs to none.
struct Group<'a> {
    run: Option<&'a Run>,
    listed: Vec<&'a Listed>,
}

impl Entries {
    /// Each run's entries stand where its newest does.
    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for listed in &self.listed {
            let run = listed.entry.run_id.and_then(|id| self.runs.get(&id));
            let is_of_run = |group: &&mut Group<'_>| {
                group
                    .run
                    .zip(run)
                    .is_some_and(|(one, other)| one.id == other.id)
            };
            match groups.iter_mut().find(is_of_run) {
                Some(group) => group.listed.push(listed),
                None => groups.push(Group {
                    run,
                    listed: vec![listed],
                }),
            }
        }
        groups
    }

    /// Whose chain has the entries that are no agent's.
    pub(crate) fn holder(&self) -> &'static str {
        if self.team.is_empty() {
            "the installation"
        } else {
            "the team"
        }
    }

    pub(crate) fn agent(&self, entry: &Entry) -> Option<&str> {
        self.agents.get(&entry.agent_id?).map(Name::as_str)
    }

    /// The same delegation or link, as the agent at its other end recorded it.
    fn other_side(&self, entry: &Entry) -> Option<(String, String)> {
        let team = &self.team;
        let text = |name: &str| entry.detail[name].as_str();
        if entry.action.starts_with("delegation.") {
            let subagent = text("subagent")?;
            let task = text("task_id")?;
            return Some((
                format!("{subagent}'s side"),
                format!("{team}/agents/{subagent}/audit?run_id={task}"),
            ));
        }
        if entry.action.starts_with("link.") {
            let other = [text("parent")?, text("subagent")?]
                .into_iter()
                .find(|end| Some(*end) != self.agent(entry))?;
            return Some((
                format!("{other}'s side"),
                format!("{team}/agents/{other}/audit?action=link"),
            ));
        }
        let (parent, run) = entry.parent_run_id.zip(entry.run_id)?;
        Some((
            "The parent's side".to_owned(),
            format!("{team}/audit?action=delegation&run_id={parent}&q={run}"),
        ))
    }

    fn details(&self, entry: &Entry) -> Vec<(String, String)> {
        let members = entry.detail.as_object().into_iter().flatten();
        members
            .filter(|(name, value)| !value.is_null() && *name != "revisions")
            .map(|(name, value)| (show::capitalized(name), self.in_words(value)))
            .collect()
    }

    /// With people's emails in place of their ids.
    fn in_words(&self, value: &Value) -> String {
        match value {
            Value::String(text) => {
                let email = text.parse().ok().and_then(|id| self.people.0.get(&id));
                email.unwrap_or(text).clone()
            }
            Value::Array(items) if items.is_empty() => "none".to_owned(),
            Value::Array(items) => {
                Vec::from_iter(items.iter().map(|item| self.in_words(item))).join(", ")
            }
            other => other.to_string(),
        }
    }

    /// The page that shows what was there before.
    fn revision(&self, entry: &Entry) -> Option<String> {
        if entry.action == EventKind::AgentUpdated.as_str() {
            return Some(format!(
                "{}/agents/{}/changes",
                self.team,
                self.agent(entry)?
            ));
        }
        let file = entry.detail["file"].as_str()?;
        let version = entry.detail["version"].as_i64()?;
        Some(format!(
            "{}/agents/{}/files/{file}/history?version={version}",
            self.team,
            self.agent(entry)?
        ))
    }
}

/// The revisions of the files, links and policies in a `run.started` entry.
#[derive(Template)]
#[template(path = "audit/revisions.html")]
pub(crate) struct Revisions<'a> {
    team: &'a str,
    agent: &'a str,
    files: Vec<(&'a String, &'a Value)>,
    links: Vec<(&'a String, &'a Value)>,
    policies: Vec<(&'a String, &'a Value)>,
    skills: Vec<(&'a String, &'a Value)>,
}

impl HtmlSafe for Revisions<'_> {}

pub(crate) fn revisions<'a>(team: &'a str, agent: &'a str, entry: &'a Entry) -> Revisions<'a> {
    let of = |what: &str| {
        entry.detail["revisions"][what]
            .as_object()
            .into_iter()
            .flatten()
            .collect()
    };
    let mut files: Vec<(&String, _)> = of("files");
    files.sort_by_key(|(name, _)| name.parse::<FileName>().ok());
    Revisions {
        team,
        agent,
        files,
        links: of("links"),
        policies: of("policies"),
        skills: of("skills"),
    }
}
