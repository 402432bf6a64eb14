//! Changing an agent with care: its draft, its checks and its versions.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::agents::drafts::AgentDraft;
use delegant_platform::agents::parts::PartChange;
use delegant_platform::agents::versions::AgentVersion;
use delegant_platform::kernel::access::Action;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::files::FileName;
use delegant_platform::model::page::Page;
use delegant_platform::resources::judge::Judge;
use delegant_platform::resources::providers::Provider;
use delegant_platform::work::checks::{Check, Expectation};
use delegant_platform::work::trials::Trial;
use delegant_platform::work::trials::check_runs::DraftCheckState;
use delegant_platform::work::trials::replays::{MAX_RUNS, ReplayEstimate};
use delegant_platform::work::version_outcomes::VersionOutcomes;

use crate::{Frame, People, agents, choices, files, show, trials};

#[derive(Template)]
#[template(path = "changes/draft.html")]
pub struct DraftPage {
    pub frame: Frame,
    pub agent: Agent,
    pub draft: Option<AgentDraft>,
    pub standing: DraftCheckState,
    /// How many of the latest runs the estimate is for.
    pub last: usize,
    pub estimate: ReplayEstimate,
    pub replays: Page<Trial>,
    pub people: People,
}

impl DraftPage {
    /// What the page shows of the draft. Publishing and discarding work only while that still holds.
    fn as_shown(draft: &AgentDraft) -> String {
        serde_json::json!(draft.changes).to_string()
    }

    fn why_unpublishable(&self, draft: &AgentDraft) -> Option<String> {
        let conflict = (!draft.conflicts.is_empty())
            .then(|| "Settle what has changed since it was drafted.".to_owned());
        let checks = self
            .standing
            .obstacle()
            .filter(|_| self.agent.requires_checks);
        draft.error.clone().or(conflict).or(checks)
    }

    fn consequence(&self) -> String {
        let effect = "The changes on this page become one new version, for everybody. You can restore the present one later.";
        match self.standing.obstacle() {
            Some(obstacle) => format!("{obstacle} {effect}"),
            None => effect.to_owned(),
        }
    }
}

#[derive(Template)]
#[template(path = "changes/checks.html")]
pub struct Checks {
    pub frame: Frame,
    pub agent: Agent,
    pub checks: Vec<Check>,
    pub has_draft: bool,
    pub runs: Page<Trial>,
    /// For those who may inspect the team.
    pub judge: Option<Judge>,
    pub providers: Vec<Provider>,
    pub people: People,
}

fn expectation_in_words(expect: &Expectation) -> String {
    let listed = |start: &str, items: &[String]| {
        (!items.is_empty()).then(|| format!("{start} {}", items.join(", ")))
    };
    let quoted = Vec::from_iter(expect.contains.iter().map(|text| format!("“{text}”")));
    let ending = match expect.status {
        Some(status) => format!("Ends as {}", status.as_str().replace('_', " ")),
        None => "Does not fail".to_owned(),
    };
    let parts = [
        Some(ending),
        listed("says", &quoted),
        listed("calls", &expect.calls),
        listed("never calls", &expect.never_calls),
        expect
            .rubric
            .as_ref()
            .map(|_| "meets a rubric, as a model judges it".to_owned()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

#[derive(Template)]
#[template(path = "changes/versions.html")]
pub struct Versions {
    pub frame: Frame,
    pub agent: Agent,
    pub versions: Page<VersionOutcomes>,
    pub people: People,
}

#[derive(Template)]
#[template(path = "changes/version.html")]
pub struct Version {
    pub frame: Frame,
    pub agent: Agent,
    pub version: AgentVersion,
    pub newest: i64,
    /// The version that `changes` lead from, unless this is the first.
    pub against: Option<i64>,
    pub changes: Vec<PartChange>,
    pub people: People,
}

/// How an agent's runs ended under each version.
#[derive(Template)]
#[template(path = "changes/outcomes.html")]
pub(crate) struct Outcomes<'a> {
    home: String,
    versions: &'a [VersionOutcomes],
    people: &'a People,
}

impl HtmlSafe for Outcomes<'_> {}

pub(crate) fn outcomes<'a>(
    frame: &Frame,
    agent: &Agent,
    versions: &'a [VersionOutcomes],
    people: &'a People,
) -> Outcomes<'a> {
    Outcomes {
        home: agents::home(frame, agent),
        versions,
        people,
    }
}

fn cost_per_run(line: &VersionOutcomes) -> String {
    let each = delegant_platform::model::money::Money(line.cost_usd.0 / line.runs.max(1));
    show::spent(each, line.unpriced)
}

pub(crate) fn part_title(part: &str) -> String {
    match part.split_once('.') {
        Some(("files", name)) => name
            .parse()
            .map_or(name, |file: FileName| file.title())
            .to_owned(),
        Some(("links", subagent)) => format!("Link to {subagent}"),
        Some((_, limit)) => format!("Limit: {}", limit.replace('_', " ")),
        None => show::capitalized(part),
    }
}
