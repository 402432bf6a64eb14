//! Where a run stands, folded from its transcript, an item at a time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::model::attachments::{FileRef, latest_by_name};
use crate::model::files::FileName;
use crate::model::ids::{ApprovalId, RunId};
use crate::model::reply::{Reply, Stop, ToolCall};
use crate::model::report::Handle;
use crate::model::runs::ApprovalStatus;
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::model::transcript::{Content, Item, Recorded, Returned, Source, TaskEnded, TaskStarted};

#[derive(Default)]
pub struct State {
    pub input: Content,
    /// About how much text the transcript holds.
    pub bytes: usize,
    /// The time and who is speaking, as the model was told them.
    pub occasion: String,
    /// The parent runs elsewhere, so this run has one call and no model.
    pub is_external: bool,
    pub started_at: Option<Time>,
    pub steps: u64,
    pub reply: Option<Arc<Reply>>,
    /// A message has come since the latest reply.
    pub was_spoken_to: bool,
    /// The error of a model call that failed.
    pub unanswered: Option<String>,
    pub retrying: Option<Retrying>,
    pub has_fallen_back: bool,
    /// The error of a model call that did not fit the window, until the conversation has been compacted.
    pub overflow: Option<String>,
    /// Since the latest reply.
    pub failed_compactions: u32,
    /// Whether the conversation was summarized for the latest reply's tasks, and as what.
    pub summary: Option<Option<String>>,
    pub steering_read: i64,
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
    /// The versions of its files that were in its prompt.
    pub files_in_prompt: BTreeMap<FileName, i64>,
    /// The files that it was given, and those that it and its tasks have shared.
    pub files: Vec<FileRef>,
    pub calls: Vec<Call>,
    pub tasks: Vec<Task>,
    /// Where the latest reply's calls begin in `calls`.
    latest_calls: usize,
    delivered: HashSet<RunId>,
    /// Where each task is in `tasks`.
    task_places: HashMap<RunId, usize>,
}

/// A model call that has failed, and is to be made again.
pub struct Retrying {
    pub at: Time,
    pub error: String,
    pub failures: u32,
    pub first_failed_at: Time,
}

pub struct Call {
    pub number: u32,
    pub call: ToolCall,
    /// The step whose reply holds it, from 1.
    pub step: u64,
    pub admitted_at: Option<Time>,
    /// It was admitted as a call that may change something which outlasts the run's own directory.
    pub writes_outside: bool,
    pub returned_at: Option<Time>,
    pub approval: Option<Approval>,
    /// The latest request that its person sign in to its connection, which comes after any approval.
    pub sign_in: Option<Approval>,
    result: Option<Arc<Returned>>,
}

pub enum Approval {
    Pending { id: ApprovalId, expires_at: Time },
    Decided(ApprovalStatus, Option<String>),
}

/// What a model is told before the reason for a denial.
pub(crate) const DENIED: &str = "A person denied this call.";

impl Approval {
    fn denial(&self) -> Option<String> {
        match self {
            Self::Pending { .. } | Self::Decided(ApprovalStatus::Approved, _) => None,
            Self::Decided(ApprovalStatus::Denied, reason) => Some(
                format!("{DENIED} {}", reason.as_deref().unwrap_or_default())
                    .trim()
                    .to_owned(),
            ),
            Self::Decided(..) => {
                Some("Nobody answered the request in time, so this call is denied.".to_owned())
            }
        }
    }
}

pub struct Task {
    pub started: TaskStarted,
    pub ended: Option<(Time, TaskEnded)>,
}

impl Call {
    pub fn is(&self, tool: Tool) -> bool {
        self.call.name == tool.as_str()
    }

    /// The request that it waits on, and when that expires.
    pub fn waits_on(&self) -> Option<(ApprovalId, Time)> {
        match self.sign_in.as_ref().or(self.approval.as_ref()) {
            Some(Approval::Pending { id, expires_at }) => Some((*id, *expires_at)),
            _ => None,
        }
    }

    pub fn waits_until(&self) -> Option<Time> {
        Some(self.waits_on()?.1)
    }

    /// Why it may not run, if a request for it came to nothing.
    pub fn denial(&self) -> Option<String> {
        match &self.sign_in {
            Some(Approval::Decided(status, _)) if *status != ApprovalStatus::Approved => Some(
                "The person did not sign in to this tool's connection, so this call is denied."
                    .to_owned(),
            ),
            _ => self.approval.as_ref()?.denial(),
        }
    }

    pub fn result(&self) -> Option<&Returned> {
        self.result.as_deref()
    }

    pub fn succeeded(&self) -> bool {
        self.result().is_some_and(|result| result.failure.is_none())
    }
}

impl State {
    pub fn of(items: &[Recorded]) -> Self {
        let mut state = Self::default();
        items.iter().for_each(|recorded| state.add(recorded));
        state
    }

    pub fn add(&mut self, Recorded { time, item, .. }: &Recorded) {
        self.bytes += item.bytes();
        let retried = self.retrying.take_if(|_| item.meter().is_some());
        match item {
            Item::Message { source, content } => self.add_message(*source, content),
            Item::Requested { .. } => self.is_external = true,
            Item::Started {
                occasion, files, ..
            } => {
                self.started_at = Some(*time);
                self.occasion.clone_from(occasion);
                self.files_in_prompt.clone_from(files);
            }
            Item::Replied { reply, .. } => self.add_reply(reply),
            Item::Unanswered {
                falls_back: true, ..
            } => self.has_fallen_back = true,
            Item::Unanswered {
                error,
                retry_at: Some(at),
                ..
            } => {
                self.retrying = Some(Retrying {
                    at: *at,
                    error: error.clone(),
                    failures: retried.as_ref().map_or(0, |earlier| earlier.failures) + 1,
                    first_failed_at: retried.map_or(*time, |earlier| earlier.first_failed_at),
                });
            }
            Item::Unanswered {
                error,
                overflow: true,
                ..
            } => self.overflow = Some(error.clone()),
            Item::Unanswered { error, .. } => {
                self.steps += 1;
                self.unanswered = Some(error.clone());
            }
            Item::Compacted { text: Some(_), .. } => self.overflow = None,
            Item::Compacted { text: None, .. } => self.failed_compactions += 1,
            Item::Summarized { text, .. } => self.summary = Some(text.clone()),
            Item::Called {
                call,
                tool,
                writes,
                unconfined,
            } => {
                let is_confined = !unconfined && tool.parse().is_ok_and(Tool::is_sandboxed);
                if let Some(call) = self.call_mut(*call) {
                    call.admitted_at = Some(*time);
                    call.writes_outside = *writes && !is_confined;
                }
            }
            Item::Asked {
                call,
                expires_at,
                approval_id,
                sign_in_to,
                ..
            } => {
                if let Some(call) = self.call_mut(*call) {
                    let pending = Some(Approval::Pending {
                        id: *approval_id,
                        expires_at: *expires_at,
                    });
                    // A call that was admitted and found its tokens dead has not been made.
                    (call.admitted_at, call.writes_outside) = (None, false);
                    match sign_in_to {
                        Some(_) => call.sign_in = pending,
                        None => (call.approval, call.sign_in) = (pending, None),
                    }
                }
            }
            Item::Decided {
                call,
                status,
                reason,
            } => {
                self.decisions_read += 1;
                if let Some(call) = self.call_mut(*call) {
                    let request = if call.sign_in.is_some() {
                        &mut call.sign_in
                    } else {
                        &mut call.approval
                    };
                    *request = Some(Approval::Decided(*status, reason.clone()));
                }
            }
            Item::Returned(returned) => {
                self.delivered.extend(returned.delivers);
                self.files.extend(returned.extras.shared.clone());
                if let Some(call) = self.call_mut(returned.call) {
                    call.result = Some(returned.clone());
                    call.returned_at = Some(*time);
                    call.writes_outside &= !returned.extras.stayed_inside;
                }
            }
            Item::TaskStarted(started) => {
                self.task_places.insert(started.task_id, self.tasks.len());
                self.tasks.push(Task {
                    started: started.clone(),
                    ended: None,
                });
            }
            Item::TaskEnded(ended) => {
                self.files.extend(ended.files.iter().cloned());
                if let Some(&place) = self.task_places.get(&ended.task_id) {
                    self.tasks[place].ended = Some((*time, ended.clone()));
                }
            }
            Item::Directory(_) | Item::Ended { .. } => {}
        }
        for call in item.calls() {
            self.calls.push(Call {
                number: self.calls.len() as u32 + 1,
                call: call.clone(),
                step: self.steps,
                admitted_at: None,
                writes_outside: false,
                returned_at: None,
                approval: None,
                sign_in: None,
                result: None,
            });
        }
    }

    fn add_reply(&mut self, reply: &Arc<Reply>) {
        let is_empty = reply.stop == Stop::Done
            && reply.calls().next().is_none()
            && reply.text().trim().is_empty();
        self.empty_replies = if is_empty { self.empty_replies + 1 } else { 0 };
        self.reply = Some(reply.clone());
        self.steps += 1;
        self.latest_calls = self.calls.len();
        self.was_spoken_to = false;
        self.summary = None;
        self.failed_compactions = 0;
    }

    fn add_message(&mut self, source: Source, content: &Content) {
        self.was_spoken_to = true;
        self.files.extend(content.files().cloned());
        match source {
            Source::Input | Source::Bootstrap => self.input = content.clone(),
            Source::Steering { .. } => {
                self.steering_read += 1;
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

    /// The newest version of a file that the model knew when it wrote its latest reply, or has written itself since.
    /// `None` for a run that began before versions were noted.
    pub fn version_seen(&self, file: FileName) -> Option<i64> {
        let is_known = |call: &&Call| {
            call.step < self.steps || (call.is(Tool::WorkspaceWrite) && call.succeeded())
        };
        let shown = self
            .calls
            .iter()
            .filter(is_known)
            .filter_map(|call| call.result()?.file);
        let versions = shown
            .filter(|(name, _)| *name == file)
            .map(|(_, version)| version);
        versions
            .chain(self.files_in_prompt.get(&file).copied())
            .max()
    }

    fn call_mut(&mut self, number: u32) -> Option<&mut Call> {
        self.calls.get_mut(number.checked_sub(1)? as usize)
    }

    pub fn call(&self, number: u32) -> Option<&Call> {
        self.calls.get(number.checked_sub(1)? as usize)
    }

    /// The run's own call that an evidence handle names.
    pub fn evidence(&self, typed: &str) -> Option<&Call> {
        self.call(
            Handle::read(typed)
                .filter(|handle| handle.earlier_task.is_none())?
                .call,
        )
    }

    /// The files that the run itself has shared. Of several with one name, the last.
    pub fn shared(&self) -> Vec<FileRef> {
        let all = self
            .calls
            .iter()
            .filter_map(|call| call.result()?.extras.shared.as_ref());
        latest_by_name(all).into_iter().cloned().collect()
    }

    /// How the latest reply ended.
    pub fn stop(&self) -> Option<Stop> {
        self.reply.as_ref().map(|reply| reply.stop)
    }

    pub fn latest_calls(&self) -> &[Call] {
        &self.calls[self.latest_calls..]
    }

    /// The calls that have no result yet.
    pub fn open_calls(&self) -> impl Iterator<Item = &Call> {
        self.latest_calls()
            .iter()
            .filter(|call| call.result.is_none())
    }

    /// Whether the run has said its last word, in plain text or in an accepted `Report`.
    pub fn has_answered(&self) -> bool {
        let calls = self.latest_calls();
        let reported = calls
            .iter()
            .any(|call| call.is(Tool::Report) && call.succeeded());
        let in_text = calls.is_empty() && self.stop() == Some(Stop::Done);
        self.is_external || (!self.was_spoken_to && (reported || in_text))
    }

    pub fn task(&self, id: RunId) -> Option<&Task> {
        self.tasks.get(*self.task_places.get(&id)?)
    }

    pub fn running_tasks(&self) -> impl Iterator<Item = RunId> {
        self.tasks
            .iter()
            .filter(|task| task.ended.is_none())
            .map(|task| task.started.task_id)
    }

    /// Background tasks that have ended, and whose report the model has not been given.
    pub fn unread_reports(&self) -> impl Iterator<Item = RunId> {
        let ended = self
            .tasks
            .iter()
            .filter(|task| task.started.background && task.ended.is_some());
        ended
            .map(|task| task.started.task_id)
            .filter(|id| !self.delivered.contains(id))
    }

    /// The budget that stopped a child, if this run draws on it too.
    pub fn exhausted_by_child(&self) -> Option<&str> {
        self.tasks
            .iter()
            .find_map(|task| task.ended.as_ref()?.1.exhausted.as_deref())
    }
}
