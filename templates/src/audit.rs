//! The audit log of an agent, a team or the installation.

use std::time::Duration;

use askama::Template;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::audit::{ChainKind, EventKind, Outcome};
use delegant_platform::model::text::Name;
use delegant_platform::model::time::{DAY, MINUTE, Time};
use delegant_platform::work::audit::{Bucket, ChainCheck, Summary};

use crate::chart::{Chart, Column};
use crate::entries::Entries;
use crate::frame::address;
use crate::{Frame, Html, agents, show};

/// The periods that the log can be narrowed to, shortest first: their names in the URL, in words, and their length.
pub const PERIODS: [(&str, &str, Duration); 4] = [
    ("1h", "Last hour", MINUTE.saturating_mul(60)),
    ("24h", "Last 24 hours", DAY),
    ("7d", "Last 7 days", DAY.saturating_mul(7)),
    ("30d", "Last 30 days", DAY.saturating_mul(30)),
];

/// The filters that links set and the form has no control for.
const CHIPS: [(&str, &str); 8] = [
    ("on_behalf_of", "On behalf of"),
    ("run_id", "Run"),
    ("parent_run_id", "Parent run"),
    ("tool", "Tool"),
    ("since", "From"),
    ("until", "Before"),
    ("changes", "Only changes"),
    ("delegated", "Only tasks"),
];
/// The filters that are folded away until one of them is used.
const FURTHER: [&str; 5] = ["connection", "target", "actor", "action", "outcome"];

#[derive(Default, Template)]
#[template(path = "audit/log.html")]
pub struct Log {
    pub frame: Frame,
    pub agent: Option<Agent>,
    pub entries: Entries,
    pub next_cursor: Option<String>,
    pub activity: Option<Activity>,
    pub summary: Summary,
    /// The people and connections to choose from.
    pub emails: Vec<String>,
    pub connections: Vec<String>,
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
        families
    }

    /// The options of a filter, and whether each is chosen. One that came by a link is among them, whatever it is.
    fn options(&self, name: &str, values: &[impl ToString]) -> Vec<(String, bool)> {
        let chosen = self.frame.query.get(name);
        let mut values = Vec::from_iter(values.iter().map(ToString::to_string));
        values.extend(
            (!chosen.is_empty() && values.iter().all(|value| value != chosen))
                .then(|| chosen.to_owned()),
        );
        values.sort();
        values
            .into_iter()
            .map(|value| (value.clone(), value == chosen))
            .collect()
    }

    fn has_further_filters(&self) -> bool {
        FURTHER.iter().any(|name| self.frame.query.has(name))
    }

    fn chips(&self) -> Vec<(&'static str, &'static str, Html)> {
        let given = CHIPS
            .into_iter()
            .filter(|(name, _)| self.frame.query.has(name));
        let in_words = |value: &str| {
            let value = if value == "1" { "" } else { value };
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
            || self.has_further_filters()
            || ["q", "person", "from", "to", "period"]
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

    fn entries_expired(&self) -> i64 {
        self.verdicts
            .iter()
            .filter_map(|(_, verdict)| verdict.expired)
            .sum()
    }

    fn is_whole(&self) -> bool {
        self.verdicts.iter().all(|(_, verdict)| verdict.whole)
    }
}
