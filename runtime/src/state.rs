//! Where a run stands, read from its transcript and from nothing else.

use std::collections::{HashMap, HashSet};

use delegant_platform::model::ids::RunId;
use delegant_platform::model::reply::{Reply, Stop, ToolCall};
use delegant_platform::model::report::Handle;
use delegant_platform::model::runs::ApprovalStatus;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded, Returned, Source, TaskEnded, TaskStarted};

use crate::tools::{self, arguments};

#[derive(Default)]
pub struct State<'a> {
    pub input: &'a str,
    /// The time and who is speaking, as the model was told them.
    pub occasion: &'a str,
    /// The parent runs elsewhere, so this run has one call and no model.
    pub is_external: bool,
    pub started_at: Option<Time>,
    pub steps: u64,
    pub reply: Option<&'a Reply>,
    /// A message has come since the latest reply.
    pub was_spoken_to: bool,
    /// The error of a model call that failed.
    pub unanswered: Option<&'a str>,
    pub retrying: Option<Retrying<'a>>,
    /// The error of a model call that did not fit the window, until the conversation has been compacted.
    pub overflow: Option<&'a str>,
    /// Since the latest reply.
    pub failed_compactions: u32,
    /// Whether the conversation was summarized for the latest reply's tasks, and as what.
    pub summary: Option<Option<&'a str>>,
    pub inbox_read: i64,
    pub decisions_read: i64,
    pub was_warned: bool,
    /// The step that the model was told is its last.
    pub last_step: Option<u64>,
    /// That step is its last because it went round in circles.
    pub has_circled: bool,
    /// How many of the latest replies in a row were empty.
    pub empty_replies: u32,
    /// How many steps it had made when a person, its parent or a background task last told it something.
    pub steps_at_news: u64,
    /// How many it had made when it was last told that it repeats itself.
    pub steps_at_circling: Option<u64>,
    /// The number of its calls when it was last told that its directory was lost.
    pub directory_lost_at: Option<usize>,
    pub calls: Vec<Call<'a>>,
    pub tasks: Vec<Task<'a>>,
    /// Where the latest reply's calls begin in `calls`.
    latest_calls: usize,
    delivered: HashSet<RunId>,
}

/// A model call that has failed, and is to be made again.
#[derive(Clone, Copy)]
pub struct Retrying<'a> {
    pub at: Time,
    pub error: &'a str,
    pub failures: u32,
    pub first_failed_at: Time,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub number: u32,
    pub call: &'a ToolCall,
    /// The step whose reply holds it, from 1.
    pub step: u64,
    pub admitted_at: Option<Time>,
    /// It was admitted as a call that may change something which outlasts the run's own directory.
    pub writes_outside: bool,
    pub returned_at: Option<Time>,
    pub approval: Option<Approval<'a>>,
    pub result: Option<&'a Returned>,
}

#[derive(Clone, Copy)]
pub enum Approval<'a> {
    Pending { expires_at: Time },
    Decided(ApprovalStatus, Option<&'a str>),
}

impl Approval<'_> {
    pub fn denial(self) -> Option<String> {
        match self {
            Self::Pending { .. } | Self::Decided(ApprovalStatus::Approved, _) => None,
            Self::Decided(ApprovalStatus::Denied, reason) => {
                Some(format!("An admin denied this call. {}", reason.unwrap_or_default()).trim().to_owned())
            }
            Self::Decided(..) => Some("No admin answered the request in time, so this call is denied.".to_owned()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub started: &'a TaskStarted,
    pub ended: Option<(Time, &'a TaskEnded)>,
}

impl Call<'_> {
    pub fn is(&self, tool: Tool) -> bool {
        self.call.name == tool.as_str()
    }

    /// Until when it waits for an admin, if it does.
    pub fn waits_until(&self) -> Option<Time> {
        if let Some(Approval::Pending { expires_at }) = self.approval { Some(expires_at) } else { None }
    }

    pub fn succeeded(&self) -> bool {
        self.result.is_some_and(|result| result.failure.is_none())
    }
}

impl<'a> State<'a> {
    pub fn of(items: &'a [Recorded]) -> Self {
        let (mut state, mut task_index) = (Self::default(), HashMap::new());
        for Recorded { time, item, .. } in items {
            let retried = state.retrying.take_if(|_| item.meter().is_some());
            match item {
                Item::Unanswered { error, retry_at: Some(at), .. } => {
                    let failures = retried.map_or(0, |earlier| earlier.failures) + 1;
                    let first_failed_at = retried.map_or(*time, |earlier| earlier.first_failed_at);
                    state.retrying = Some(Retrying { at: *at, error, failures, first_failed_at });
                }
                Item::Message { source, text } => state.hear(*source, text),
                Item::Requested { .. } => state.is_external = true,
                Item::Started { occasion, .. } => {
                    state.started_at = Some(*time);
                    state.occasion = occasion;
                }
                Item::Replied { reply, .. } => {
                    (state.reply, state.was_spoken_to, state.summary) = (Some(reply), false, None);
                    (state.steps, state.latest_calls) = (state.steps + 1, state.calls.len());
                    state.failed_compactions = 0;
                    let is_empty = reply.calls().next().is_none() && reply.text().trim().is_empty();
                    state.empty_replies =
                        if is_empty && reply.stop == Stop::Done { state.empty_replies + 1 } else { 0 };
                }
                Item::Unanswered { error, overflow: true, .. } => state.overflow = Some(error),
                Item::Compacted { text: Some(_), .. } => state.overflow = None,
                Item::Compacted { text: None, .. } => state.failed_compactions += 1,
                Item::Unanswered { error, .. } => {
                    (state.steps, state.unanswered) = (state.steps + 1, Some(error.as_str()))
                }
                Item::Summarized { text, .. } => state.summary = Some(text.as_deref()),
                Item::Called { call, tool, writes, unconfined } => {
                    let is_confined = !unconfined && tool.parse().is_ok_and(Tool::is_sandboxed);
                    if let Some(call) = state.call_mut(*call) {
                        call.admitted_at = Some(*time);
                        call.writes_outside = *writes && !is_confined;
                    }
                }
                Item::Asked { call, expires_at, .. } => {
                    let pending = Approval::Pending { expires_at: *expires_at };
                    state.call_mut(*call).into_iter().for_each(|call| call.approval = Some(pending))
                }
                Item::Decided { call, status, reason } => {
                    let decided = Approval::Decided(*status, reason.as_deref());
                    state.call_mut(*call).into_iter().for_each(|call| call.approval = Some(decided));
                    state.decisions_read += 1;
                }
                Item::Returned(returned) => {
                    if let Some(call) = state.call_mut(returned.call) {
                        call.result = Some(returned);
                        call.returned_at = Some(*time);
                    }
                    state.delivered.extend(returned.delivers);
                }
                Item::TaskStarted(started) => {
                    task_index.insert(started.task_id, state.tasks.len());
                    state.tasks.push(Task { started, ended: None });
                }
                Item::TaskEnded(ended) => {
                    if let Some(&index) = task_index.get(&ended.task_id) {
                        state.tasks[index].ended = Some((*time, ended));
                    }
                }
                Item::Directory(_) | Item::Ended { .. } => {}
            }
            for call in item.calls() {
                state.calls.push(Call {
                    number: state.calls.len() as u32 + 1,
                    call,
                    step: state.steps,
                    admitted_at: None,
                    writes_outside: false,
                    returned_at: None,
                    approval: None,
                    result: None,
                });
            }
        }
        state
    }

    fn hear(&mut self, source: Source, text: &'a str) {
        self.was_spoken_to = true;
        match source {
            Source::Input | Source::Bootstrap => self.input = text,
            Source::Steering { .. } => {
                self.inbox_read += 1;
                self.steps_at_news = self.steps;
            }
            Source::Report { task_id } => {
                self.delivered.insert(task_id);
                self.steps_at_news = self.steps;
            }
            Source::Warning => self.was_warned = true,
            Source::LastStep => self.last_step = Some(self.steps + 1),
            Source::LastStepOfCircle => {
                self.last_step = Some(self.steps + 1);
                self.has_circled = true;
            }
            Source::EmptyReply => {}
            Source::Circling => self.steps_at_circling = Some(self.steps),
            Source::DirectoryLost => self.directory_lost_at = Some(self.calls.len()),
        }
    }

    fn call_mut(&mut self, number: u32) -> Option<&mut Call<'a>> {
        self.calls.get_mut(number.checked_sub(1)? as usize)
    }

    pub fn call(&self, number: u32) -> Option<&Call<'a>> {
        self.calls.get(number.checked_sub(1)? as usize)
    }

    /// The run's own call that an evidence handle names.
    pub fn evidence(&self, typed: &str) -> Option<&Call<'a>> {
        self.call(Handle::read(typed).filter(|handle| handle.earlier_task.is_none())?.call)
    }

    /// The call whose output this one's result holds: itself, or the one in which a `ResultRead` read on.
    pub fn origin<'s>(&'s self, mut call: &'s Call<'a>) -> &'s Call<'a> {
        while call.is(Tool::ResultRead) {
            let arguments = arguments::members(&call.call.arguments).unwrap_or_default();
            let read = arguments.get("evidence").and_then(|handle| self.evidence(handle.as_str()?));
            match read.filter(|read| read.number < call.number) {
                Some(read) => call = read,
                None => break,
            }
        }
        call
    }

    pub fn has_used_directory(&self) -> bool {
        let uses_it = |call: &Call<'_>| match call.call.name.parse() {
            Ok(Tool::TaskPatch) => tools::read(Tool::TaskPatch, &call.call.arguments)
                .is_ok_and(|given| given.get("apply") == Some(&true.into())),
            tool => tool.is_ok_and(Tool::is_sandboxed),
        };
        self.calls[self.directory_lost_at.unwrap_or(0)..].iter().any(|call| call.succeeded() && uses_it(call))
    }

    pub fn latest_calls(&self) -> &[Call<'a>] {
        &self.calls[self.latest_calls..]
    }

    /// The calls that have no result yet.
    pub fn open_calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.latest_calls().iter().filter(|call| call.result.is_none())
    }

    /// Whether the run has said its last word, in plain text or in an accepted `Report`.
    pub fn has_answered(&self) -> bool {
        let calls = self.latest_calls();
        let reported = calls.iter().any(|call| call.is(Tool::Report) && call.succeeded());
        let in_text = calls.is_empty() && self.reply.is_some_and(|reply| reply.stop == Stop::Done);
        self.is_external || (!self.was_spoken_to && (reported || in_text))
    }

    pub fn task(&self, id: RunId) -> Option<&Task<'a>> {
        self.tasks.iter().find(|task| task.started.task_id == id)
    }

    pub fn running_tasks(&self) -> impl Iterator<Item = RunId> {
        self.tasks.iter().filter(|task| task.ended.is_none()).map(|task| task.started.task_id)
    }

    /// Background tasks that have ended, and whose report the model has not been given.
    pub fn unread_reports(&self) -> impl Iterator<Item = RunId> {
        let ended = self.tasks.iter().filter(|task| task.started.background && task.ended.is_some());
        ended.map(|task| task.started.task_id).filter(|id| !self.delivered.contains(id))
    }

    /// The budget that stopped a child, if this run draws on it too.
    pub fn exhausted_by_child(&self) -> Option<&'a str> {
        self.tasks.iter().find_map(|task| task.ended?.1.exhausted.as_deref())
    }
}
