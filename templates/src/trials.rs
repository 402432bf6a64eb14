//! What a replay or a run of checks found.

use std::cmp::Reverse;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::ids::{RunId, UserId};
use delegant_platform::work::trials::check_runs::{CheckResult, CheckRun};
use delegant_platform::work::trials::findings::{Side, WouldChange};
use delegant_platform::work::trials::replays::{Replay, ReplayItem};
use delegant_platform::work::trials::verdict::StatusChange;
use delegant_platform::work::trials::{Trial, TrialKind, TrialStatus};

use crate::{Frame, People, agents, markdown, show};

/// So many tasks are shown side by side at once.
const TASKS_PER_PAGE: usize = 50;

#[derive(Template)]
#[template(path = "changes/replay.html")]
pub struct ReplayPage {
    pub frame: Frame,
    pub agent: Agent,
    pub replay: Replay,
    pub people: People,
}

impl ReplayPage {
    fn trial(&self) -> &Trial {
        &self.replay.trial
    }

    fn ended(&self) -> usize {
        let has_ended = |item: &&ReplayItem| item.after.is_some() || item.skipped.is_some();
        self.replay.items.iter().filter(has_ended).count()
    }

    fn tone(&self) -> &'static str {
        let verdict = &self.replay.verdict;
        let mut results = self.replay.items.iter().flat_map(|item| &item.after);
        match (verdict.lost, verdict.new_changes + verdict.rerouted) {
            _ if verdict.kept + verdict.gained + verdict.lost == 0 => "plain",
            (0, 0) if results.all(|side| side.status.is_success()) => "good",
            (0, 0) => "plain",
            (0, _) => "warn",
            _ => "bad",
        }
    }

    fn skipped_tasks(&self) -> usize {
        self.frame.query.get("cursor").parse().unwrap_or(0)
    }

    /// This page's share of them.
    fn worst_first(&self) -> Vec<&ReplayItem> {
        let mut items = Vec::from_iter(&self.replay.items);
        items.sort_by_key(|item| Reverse(concern(item)));
        items
            .into_iter()
            .skip(self.skipped_tasks())
            .take(TASKS_PER_PAGE)
            .collect()
    }

    fn next_cursor(&self) -> Option<String> {
        let next = self.skipped_tasks().saturating_add(TASKS_PER_PAGE);
        (next < self.replay.items.len()).then(|| next.to_string())
    }
}

/// Why a task deserves a look, from the gravest reason to the slightest.
fn concern(item: &ReplayItem) -> (bool, bool, bool, bool, Option<i64>) {
    let sides = item.before.as_ref().zip(item.after.as_ref());
    (
        item.change == Some(StatusChange::Lost),
        writes_anew(item),
        is_rerouted(item),
        item.change == Some(StatusChange::Kept),
        sides.map(|(before, after)| after.cost_usd.0 - before.cost_usd.0),
    )
}

fn writes_anew(item: &ReplayItem) -> bool {
    item.would_change.iter().any(|change| change.new)
}

fn is_rerouted(item: &ReplayItem) -> bool {
    let sides = item.before.as_ref().zip(item.after.as_ref());
    sides.is_some_and(|(before, after)| before.delegated_to != after.delegated_to)
}

#[derive(Template)]
#[template(path = "changes/check_run.html")]
pub struct CheckRunPage {
    pub frame: Frame,
    pub agent: Agent,
    pub run: CheckRun,
    pub people: People,
}

impl CheckRunPage {
    fn trial(&self) -> &Trial {
        &self.run.trial
    }

    fn failures_first(&self) -> Vec<&CheckResult> {
        let mut items = Vec::from_iter(&self.run.items);
        items.sort_by_key(|item| (item.passed.is_none(), item.passed));
        items
    }
}

/// One run of a task.
#[derive(Template)]
#[template(path = "changes/side.html")]
struct SideView<'a> {
    team: &'a str,
    title: &'a str,
    side: &'a Side,
    run: &'a Option<RunId>,
}

impl HtmlSafe for SideView<'_> {}

fn side<'a>(
    frame: &'a Frame,
    title: &'a str,
    side: &'a Side,
    run: &'a Option<RunId>,
) -> SideView<'a> {
    SideView {
        team: &frame.team,
        title,
        side,
        run,
    }
}

#[derive(Template)]
#[template(path = "changes/writes.html")]
struct Writes<'a> {
    writes: &'a [WouldChange],
}

impl HtmlSafe for Writes<'_> {}

fn writes(writes: &[WouldChange]) -> Writes<'_> {
    Writes { writes }
}

#[derive(Template)]
#[template(path = "changes/trials.html")]
pub(crate) struct List<'a> {
    team: &'a str,
    trials: &'a [Trial],
    people: &'a People,
}

impl HtmlSafe for List<'_> {}

pub(crate) fn list<'a>(frame: &'a Frame, trials: &'a [Trial], people: &'a People) -> List<'a> {
    List {
        team: &frame.team,
        trials,
        people,
    }
}

fn title(trial: &Trial) -> &'static str {
    match (trial.kind, trial.draft) {
        (TrialKind::Replay, true) => "Replay under the draft",
        (TrialKind::Replay, false) => "Replay of the live agent",
        (TrialKind::Checks, true) => "Checks of the draft",
        (TrialKind::Checks, false) => "Checks of the live agent",
    }
}

fn starter(trial: &Trial, people: &People) -> String {
    people.email(&UserId(trial.owner_id))
}
