//! The audit log of an agent, a team or the installation.

use std::collections::HashMap;
use std::time::Duration;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::audit::{ChainKind, Entry, EventKind, Outcome};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::AgentId;
use delegant_platform::model::text::Name;
use delegant_platform::model::time::{DAY, MINUTE, Time};
use delegant_platform::work::audit::{Bucket, ChainCheck, Listed};
use serde_json::Value;

use crate::chart::{Chart, Column};
use crate::frame::address;
use crate::{Frame, Html, People, agents, sentence, show};

/// The periods that the log can be narrowed to, shortest first: their names in the URL, in words, and their length.
pub const PERIODS: [(&str, &str, Duration); 4] = [
    ("1h", "Last hour", MINUTE.saturating_mul(60)),
    ("24h", "Last 24 hours", DAY),
    ("7d", "Last 7 days", DAY.saturating_mul(7)),
    ("30d", "Last 30 days", DAY.saturating_mul(30)),
];

/// The filters that links set and the form has no control for.
const CHIPS: [(&str, &str); 6] = [
    ("run_id", "Run"),
    ("parent_run_id", "Parent run"),
    ("tool", "Tool"),
    ("on_behalf_of", "For"),
    ("since", "From"),
    ("until", "Before"),
];

#[derive(Template)]
#[template(path = "audit/log.html")]
pub struct Log {
    pub frame: Frame,
    pub agent: Option<Agent>,
    pub entries: Entries,
    pub next_cursor: Option<String>,
    pub activity: Option<Activity>,
    /// What "Verify" found of each chain, by its agent's name.
    pub verdicts: Vec<(Option<Name>, ChainCheck)>,
    /// Why the entries can't be listed.
    pub damage: Option<String>,
}

pub struct Activity {
    pub from: Time,
    pub to: Time,
    pub span: Duration,
    pub buckets: Vec<Bucket>,
}

impl Log {
    fn families(&self) -> Vec<&str> {
        let chains: &[ChainKind] = match (&self.agent, &self.frame.access) {
            (_, None) => &[ChainKind::Installation],
            (Some(_), _) => &[ChainKind::Agent],
            (None, _) => &[ChainKind::Agent, ChainKind::Team],
        };
        let kinds = EventKind::ALL
            .iter()
            .filter(|kind| chains.contains(&kind.chain()));
        let mut families: Vec<_> = kinds.map(|kind| kind.family()).collect();
        families.sort_unstable();
        families.dedup();
        let chosen = self.frame.query.get("action");
        if !chosen.is_empty() && !families.contains(&chosen) {
            families.insert(0, chosen);
        }
        families
    }

    fn chips(&self) -> Vec<(&'static str, &'static str, Html)> {
        let given = CHIPS
            .into_iter()
            .filter(|(name, _)| self.frame.query.has(name));
        let in_words = |value: &str| {
            value
                .parse::<Time>()
                .map_or_else(|_| Html(show::escaped(value)), show::instant)
        };
        given
            .map(|(name, label)| (name, label, in_words(self.frame.query.get(name))))
            .collect()
    }

    fn is_filtered(&self) -> bool {
        !self.chips().is_empty()
            || ["q", "action", "outcome", "actor", "period"]
                .iter()
                .any(|name| self.frame.query.has(name))
    }

    fn is_live(&self) -> bool {
        self.frame.query.has("live") && !self.frame.query.has("cursor")
    }

    fn chart(&self, activity: &Activity) -> Chart {
        let columns = activity.buckets.iter().map(|bucket| {
            let since = bucket.start.to_string();
            let until = (bucket.start + activity.span).to_string();
            let query = self
                .frame
                .query
                .clone()
                .with("cursor", "")
                .with("period", "")
                .with("since", &since)
                .with("until", &until);
            Column {
                start: bucket.start,
                value: bucket.entries,
                flagged: bucket.problems,
                title: format!(
                    "{}, {} denied or failed",
                    show::counted(bucket.entries, "entry"),
                    bucket.problems
                ),
                link: Some(address(&self.frame.path, &query)),
            }
        });
        let sum = |of: fn(&Bucket) -> i64| activity.buckets.iter().map(of).sum::<i64>();
        let entries = show::counted(sum(|bucket| bucket.entries), "entry");
        let problems = show::count(sum(|bucket| bucket.problems));
        let label = format!("{entries}, {problems} denied or failed");
        Chart::new(
            label,
            (activity.from, activity.to),
            (Time(0) + activity.span).0,
            columns.collect(),
        )
    }

    fn entries_checked(&self) -> i64 {
        self.verdicts
            .iter()
            .map(|(_, verdict)| verdict.entries)
            .sum()
    }

    fn is_whole(&self) -> bool {
        self.verdicts.iter().all(|(_, verdict)| verdict.whole)
    }
}

/// The rows of the log, newest first. The live tail asks for these alone.
#[derive(Template)]
#[template(path = "audit/entries.html")]
pub struct Entries {
    pub team: String,
    pub listed: Vec<Listed>,
    /// Where the live tail goes on from.
    pub cursor: i64,
    pub people: People,
    pub agents: HashMap<AgentId, Name>,
    /// They come from more than one chain, so each says which.
    pub mixed: bool,
}

impl HtmlSafe for Entries {}

impl Entries {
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

    fn revision(&self, entry: &Entry) -> Option<String> {
        let file = entry.detail["file"].as_str()?;
        let version = entry.detail["version"].as_i64()?;
        Some(format!(
            "{}/agents/{}/files/{file}/history?version={version}",
            self.team,
            self.agent(entry)?
        ))
    }
}

fn details(entry: &Entry) -> Vec<(String, String)> {
    let members = entry
        .detail
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| !value.is_null() && *name != "revisions");
    let in_words = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    members
        .map(|(name, value)| (show::capitalized(name), in_words(value)))
        .collect()
}

/// The revisions of the files and links in a `run.started` entry.
#[derive(Template)]
#[template(path = "audit/revisions.html")]
pub(crate) struct Revisions<'a> {
    team: &'a str,
    agent: &'a str,
    files: Vec<(&'a String, &'a Value)>,
    links: Vec<(&'a String, &'a Value)>,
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
    }
}
