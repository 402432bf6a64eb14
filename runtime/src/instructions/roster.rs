//! The list of subagents in a parent's prompt. A long one is cut down to those that suit the request.

use delegant_platform::agents::links::Linked;
use delegant_platform::agents::routing;
use delegant_platform::agents::snapshot::{self, Snapshot};
use delegant_platform::model::agents::{Delegation, State};
use delegant_platform::model::run_state;
use delegant_platform::model::text::{self, Name};
use delegant_platform::model::transcript::{Item, Recorded};
use delegant_platform::work::runs::History;
use delegant_platform::{Access, Platform, Result};

/// A roster of up to this many is given whole.
pub const WHOLE_ROSTER: usize = 20;
const CANDIDATES: usize = 12;

/// The list that a parent's model is given, before it is cut down for a request.
pub async fn roster(access: &Access, parent: &str) -> Result<String> {
    Ok(roster_of(
        &snapshot::linked(access, parent).await?,
        None,
        Delegation::Full,
    ))
}

/// The best matches, those that the request names and those that the conversation has used, or `None` for all.
pub async fn shortlist(
    platform: &Platform,
    snapshot: &Snapshot,
    history: &History,
    items: &[Recorded],
) -> Option<Vec<Name>> {
    snapshot.roster().nth(WHOLE_ROSTER)?;
    let request = &run_state::State::of(items).input.text().into_owned();
    let best = routing::rank(platform, snapshot, request)
        .await
        .items
        .into_iter()
        .take(CANDIDATES)
        .map(|ranked| ranked.subagent);
    let used = history.items().filter_map(|recorded| match &recorded.item {
        Item::TaskStarted(task) => Some(task.subagent.clone()),
        _ => None,
    });
    Some(
        best.chain(routing::named(snapshot, request).cloned())
            .chain(used)
            .collect(),
    )
}

pub(super) fn roster_of(
    links: &[Linked],
    shortlist: Option<&[Name]>,
    delegation: Delegation,
) -> String {
    let has_options = delegation == Delegation::Full;
    let line = |Linked { link, subagent }: &Linked| {
        let connections: Vec<_> = subagent.connections.keys().map(Name::as_str).collect();
        let models = &subagent.task_models;
        let notes = [
            (!connections.is_empty()).then(|| format!("Reaches {}.", connections.join(", "))),
            subagent
                .profile
                .is_read_only()
                .then(|| "Read-only.".to_owned()),
            (has_options && !models.is_empty())
                .then(|| format!("Other models: {}.", models.join(", "))),
            (has_options && link.shares_directory).then(|| "May share your directory.".to_owned()),
            link.node_label
                .as_ref()
                .filter(|_| has_options)
                .map(|label| format!("May be remote, on {label}.")),
        ];
        let line = format!(
            "- {}: {}",
            subagent.name,
            text::headline(&link.capability, usize::MAX / 4)
        );
        notes
            .into_iter()
            .flatten()
            .fold(line, |line, note| format!("{line} ({note})"))
    };
    let active = links
        .iter()
        .filter(|linked| linked.subagent.state == State::Active);
    let (shown, others): (Vec<_>, Vec<_>) = active
        .partition(|linked| shortlist.is_none_or(|names| names.contains(&linked.subagent.name)));
    let more = (has_options && !others.is_empty()).then(|| {
        format!(
            "\nYou have {} more. If none of these fits, search them with `FindSubagent`.",
            others.len()
        )
    });
    shown
        .into_iter()
        .map(line)
        .chain(more)
        .collect::<Vec<_>>()
        .join("\n")
}
