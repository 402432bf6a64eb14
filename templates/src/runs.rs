//! Lists of runs, and one run's page: its timeline, its report and its steps.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::lifecycle::links::as_example;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::audit::Entry;
use delegant_platform::model::page::Page;
use delegant_platform::model::reply::{Stop, ToolCall};
use delegant_platform::model::report::ReportStatus;
use delegant_platform::model::text::headline;
use delegant_platform::model::time::Time;
use delegant_platform::model::transcript::{Item, Meter, Recorded, Returned, Source};
use delegant_platform::work::approvals::Approval;
use delegant_platform::work::conversations::Conversation;
use delegant_platform::work::runs::Run;
use delegant_platform::work::runs::branches::Branch;
use delegant_platform::work::runs::control::SteeringMessage;

use crate::attachments::Previews;
use crate::{Frame, People, agents, choices, markdown, show};

#[derive(Template)]
#[template(path = "runs/list.html")]
pub struct List {
    pub frame: Frame,
    pub agent: Option<Agent>,
    pub runs: Page<Run>,
    pub people: People,
}

/// What a run's badge can say.
const STATUSES: [&str; 8] = [
    "queued",
    "running",
    "waiting",
    "complete",
    "partial",
    "failed",
    "timed_out",
    "cancelled",
];

#[derive(Template)]
#[template(path = "runs/table.html")]
pub(crate) struct Table<'a> {
    team: &'a str,
    runs: &'a [Run],
    people: &'a People,
}

impl HtmlSafe for Table<'_> {}

pub(crate) fn table<'a>(frame: &'a Frame, runs: &'a [Run], people: &'a People) -> Table<'a> {
    Table {
        team: &frame.team,
        runs,
        people,
    }
}

/// What the run was asked or, if that is not known, the start of what it came to.
pub(crate) fn gist(run: &Run) -> String {
    let text = [&run.request, &run.description, &run.error, &run.output]
        .into_iter()
        .flatten()
        .find(|text| !text.trim().is_empty());
    text.map_or_else(
        || format!("Run of {}", run.agent),
        |text| markdown::opening(text, 110),
    )
}

#[derive(Template)]
#[template(path = "runs/run.html")]
pub struct Detail {
    pub frame: Frame,
    pub now: Time,
    /// With its progress so far as its report, if it is a task at work.
    pub run: Run,
    pub transcript: delegant_platform::work::runs::Transcript,
    pub children: Page<Run>,
    /// Absent once it is deleted.
    pub conversation: Option<Conversation>,
    /// Its `run.started` entry, for those who may read the audit trail.
    pub start: Option<Entry>,
    pub approvals: Vec<Approval>,
    pub steering: Vec<SteeringMessage>,
    pub people: People,
    /// What it changed in its directory.
    pub patch: Option<String>,
    /// Present if the viewer may push the patch.
    pub pull_request_text: Option<String>,
    pub branches: Vec<Branch>,
    pub previews: Previews,
    pub may_control: bool,
}

/// A message that the run read, or a model call with the tool calls that it made.
struct Step<'a> {
    recorded: &'a Recorded,
    title: String,
    text: String,
    error: Option<&'a str>,
    calls: Vec<Call<'a>>,
}

struct Call<'a> {
    number: u32,
    call: &'a ToolCall,
    result: Option<&'a Returned>,
}

/// Where a bar lies on the timeline.
struct Span {
    x: String,
    width: String,
}

impl Detail {
    fn title(&self) -> String {
        let input = self.transcript.first().and_then(|first| match &first.item {
            Item::Message { content, .. } => {
                Some(headline(&content.text(), 90)).filter(|text| !text.is_empty())
            }
            _ => None,
        });
        self.run
            .description
            .clone()
            .or(input)
            .unwrap_or_else(|| format!("Run of {}", self.run.agent))
    }

    /// A run's id ends in random digits, and begins with its time.
    fn branch_name(&self) -> String {
        let id = self.run.id.to_string();
        let unfinished = self
            .branches
            .iter()
            .rfind(|branch| branch.pull_request_error.is_some());
        unfinished.map_or_else(
            || format!("{}/{}", self.run.agent, &id[id.len() - 8..]),
            |branch| branch.name.clone(),
        )
    }

    /// What making it an example would show to the team.
    fn as_example(&self) -> String {
        match self.transcript.first().map(|first| &first.item) {
            Some(Item::Message { content, .. }) => as_example(&content.text()).to_owned(),
            _ => String::new(),
        }
    }

    fn model(&self) -> Option<String> {
        self.transcript
            .iter()
            .find_map(|recorded| match &recorded.item {
                Item::Started {
                    provider, model, ..
                } if provider == model => Some(model.clone()),
                Item::Started {
                    provider, model, ..
                } => Some(format!("{model} on {provider}")),
                _ => None,
            })
    }

    fn length(&self) -> i64 {
        self.run.finished_at.unwrap_or(self.now).0 - self.run.created_at.0
    }

    fn queued(&self) -> i64 {
        self.run
            .started_at
            .map_or(self.length(), |start| start.0 - self.run.created_at.0)
    }

    fn span(&self, from: Time, to: Time) -> Span {
        // Even an instant gets a sliver, inside the track.
        let whole = self.length().max(1) * 200;
        let least = self.length().max(1);
        let x = ((from.0 - self.run.created_at.0) * 200).min(whole - least);
        Span {
            x: show::percent(x, whole),
            width: show::percent(((to.0 - from.0) * 200).max(least), whole),
        }
    }

    fn bar(&self, run: &Run) -> Span {
        self.span(
            run.started_at.unwrap_or(run.created_at),
            run.finished_at.unwrap_or(self.now),
        )
    }

    fn model_calls(&self) -> Vec<Span> {
        let call = |recorded: &Recorded| {
            let Meter { milliseconds, .. } = recorded.item.meter()?;
            Some(self.span(
                Time(recorded.time.0 - milliseconds.cast_signed()),
                recorded.time,
            ))
        };
        self.transcript.iter().filter_map(call).collect()
    }

    fn outcomes(&self) -> BTreeMap<ReportStatus, i64> {
        let statuses: HashMap<_, _> = self
            .transcript
            .iter()
            .filter_map(|recorded| match &recorded.item {
                Item::TaskStarted(task) => Some((task.task_id, ReportStatus::Running)),
                Item::TaskEnded(task) => Some((task.task_id, task.status)),
                _ => None,
            })
            .collect();
        let mut outcomes = BTreeMap::new();
        statuses
            .into_values()
            .for_each(|status| *outcomes.entry(status).or_default() += 1);
        outcomes
    }

    fn steps(&self) -> Vec<Step<'_>> {
        let results: HashMap<_, _> = self
            .transcript
            .iter()
            .filter_map(|recorded| match &recorded.item {
                Item::Returned(returned) => Some((returned.call, returned)),
                _ => None,
            })
            .collect();
        let mut replies = 0;
        let mut numbers = 1..;
        let steps = self.transcript.iter().filter_map(|recorded| {
            let (title, text, error) = match &recorded.item {
                Item::Message { source, content } => {
                    (heard(*source).to_owned(), content.to_string(), None)
                }
                Item::Requested { .. } => (
                    "Delegation requested through the API".to_owned(),
                    String::new(),
                    None,
                ),
                Item::Replied { reply, .. } => {
                    replies += 1;
                    (
                        format!("Step {replies}"),
                        reply.text(),
                        cut_short(reply.stop),
                    )
                }
                Item::Unanswered {
                    error, retry_at, ..
                } => {
                    let title = if retry_at.is_some() {
                        "A model call failed, to be tried again"
                    } else {
                        "A model call failed"
                    };
                    (title.to_owned(), String::new(), Some(error.as_str()))
                }
                Item::Compacted { text, .. } => (
                    "Summary of the conversation so far".to_owned(),
                    text.clone().unwrap_or_default(),
                    None,
                ),
                Item::Asked { tool, .. } => (
                    format!("Asked for approval of {}", headline(tool, 64)),
                    String::new(),
                    None,
                ),
                Item::Decided {
                    call,
                    status,
                    reason,
                } => (
                    format!("Call e{call} was {status}"),
                    reason.clone().unwrap_or_default(),
                    None,
                ),
                Item::Summarized { text, .. } => (
                    "Summary for its tasks".to_owned(),
                    text.clone().unwrap_or_default(),
                    None,
                ),
                _ => return None,
            };
            let numbered = recorded.item.calls().into_iter().zip(&mut numbers);
            let calls = numbered.map(|(call, number)| Call {
                number,
                call,
                result: results.get(&number).copied().map(AsRef::as_ref),
            });
            Some(Step {
                recorded,
                title,
                text,
                error,
                calls: calls.collect(),
            })
        });
        steps.collect()
    }
}

fn heard(source: Source) -> &'static str {
    match source {
        Source::Input => "Input",
        Source::Bootstrap => "Asked to begin its bootstrap",
        Source::Steering { from_parent: true } => "Steered by its parent",
        Source::Steering { from_parent: false } => "Steered by a person",
        Source::Report { .. } => "Report of a background task",
        Source::Warning => "Warned that a limit is near",
        Source::LastStep | Source::LastStepOfCircle => "Told that the next step is its last",
        Source::EmptyReply => "Asked again after an empty reply",
        Source::Circling => "Told that it repeats itself",
        Source::DirectoryLost => "Told that its directory was lost",
    }
}

fn cut_short(stop: Stop) -> Option<&'static str> {
    match stop {
        Stop::Truncated => Some("The reply was cut off at the model's output cap."),
        Stop::Refused => Some("The model declined to answer."),
        Stop::Done | Stop::Paused => None,
    }
}

fn marked(line: &str) -> &'static str {
    match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => "p",
        [b'+', ..] => "ins",
        [b'-', ..] => "del",
        _ => "p",
    }
}
