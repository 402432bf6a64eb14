//! What a tool is to the loop, and all that it may know of the run that calls it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use delegant_platform::Platform;
use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::attachments::{FileRef, latest_by_name};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::report::Report;
use delegant_platform::model::run_state::State;
use delegant_platform::model::runs::{Assignment, Isolation};
use delegant_platform::model::text::{Name, clip};
use delegant_platform::model::time::Time;
use delegant_platform::model::transcript::Recorded;
use delegant_platform::work::runs::{EndedTask, History, NewTask};
use futures_util::future::BoxFuture;

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::connections::Sessions;
use crate::outbound::Outbound;
use crate::reader::Reader;
use crate::sandbox::{Directory, Supplies};

/// A call's parsed arguments, and what to do with them. An error that is not ours goes back to the model.
pub trait Body: Send + Sync {
    /// What the gate should refuse before the call is recorded as admitted.
    fn check(&self, _scene: &ToolContext<'_>, _permit: &ToolPermit) -> ToolResult<()> {
        Ok(())
    }

    /// Calls with the same subject run in the order that they were written. All others run at once.
    fn subject(&self) -> Option<Subject> {
        None
    }

    /// Whether a tool of the sandbox may change more than the run's own directory.
    fn is_unconfined(&self, _scene: &ToolContext<'_>) -> bool {
        false
    }

    /// The call's next move. It is asked again whenever something has happened, until it answers, so it must follow
    /// from the context alone: after a crash it is asked with the same transcript.
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance>;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    File(FileName),
    Memory,
    Schedules,
    Board,
    Directory,
    Connection(Name),
    Task(String),
}

pub enum Advance {
    Answer(Answer),
    /// Starts once the call's intent is committed. It may be done again after a crash.
    Work(BoxFuture<'static, ToolResult<Answer>>),
    /// The same, but it acts outside, so after a crash its outcome is reported as unknown and it is not done again.
    Act(BoxFuture<'static, ToolResult<Answer>>),
    /// Like `Work`, but what follows it is these tasks and not an answer.
    Prepare(BoxFuture<'static, ToolResult<()>>, Vec<NewTask>),
    Start(Vec<NewTask>),
    /// Stops tasks for the given reason, and waits for them.
    Stop(Vec<RunId>, &'static str),
    /// Has the conversation summarized.
    Summarize,
    /// For a task to end, or at most until the given time.
    Wait(Option<Time>),
}

impl Advance {
    pub fn work<T: Into<Answer>>(
        work: impl Future<Output = ToolResult<T>> + Send + 'static,
    ) -> ToolResult<Self> {
        Ok(Self::Work(Box::pin(async { work.await.map(Into::into) })))
    }
}

/// All that a tool may know of the run that calls it.
pub struct ToolContext<'a> {
    pub state: &'a State,
    pub items: &'a [Recorded],
    /// The conversation's earlier turns.
    pub history: &'a History,
    /// The run's tasks that have ended, and the earlier ones that its calls name.
    pub ended_tasks: &'a HashMap<RunId, EndedTask>,
    pub snapshot: &'a Snapshot,
    pub assignment: &'a Assignment,
    pub now: Time,
    pub platform: &'a Platform,
    pub outbound: &'a Outbound,
    /// The first wait before a task is tried again.
    pub retry_wait: Duration,
    pub has_sandbox: bool,
    pub directory: &'a Arc<Directory>,
    pub reader: &'a Arc<Reader>,
    pub sessions: &'a Sessions,
    pub is_read_only: bool,
    /// How long a result may be.
    pub result_chars: usize,
    /// The run is ending, so nothing more can be started.
    pub is_closing: bool,
}

impl<'a> ToolContext<'a> {
    /// Work in the run's directory, whose answer comes after anything that the model must know of that.
    pub fn in_directory<F>(
        &self,
        permit: &ToolPermit,
        work: impl FnOnce(Arc<Directory>, ToolPermit) -> F,
    ) -> BoxFuture<'static, ToolResult<Answer>>
    where
        F: Future<Output = ToolResult<Answer>> + Send + 'static,
    {
        let directory = self.directory.clone();
        let work = work(self.directory.clone(), permit.clone());
        let shared = self.state.shared();
        let all = self.history.files.iter().chain(&self.state.files);
        let given = latest_by_name(all.filter(|file| !shared.contains(file)));
        let supplies = Supplies {
            files: given.into_iter().cloned().collect(),
            skills: self.snapshot.skills().cloned().collect(),
        };
        let permit = permit.clone();
        Box::pin(async move {
            let supplied = async {
                directory.supply(&permit, supplies).await?;
                work.await
            };
            let answer = supplied.await.or_else(ToolError::into_answer)?;
            Ok(answer.noting(directory.take_note()))
        })
    }

    /// Those of its conversation or, for a task, those that it was handed.
    pub fn files(&self) -> Vec<&'a FileRef> {
        latest_by_name(self.history.files.iter().chain(&self.state.files))
    }

    /// By its name or its id, as the model wrote that.
    pub fn file(&self, typed: &str) -> ToolResult<&'a FileRef> {
        let name = typed.trim().rsplit('/').next().unwrap_or_default();
        let mut all = self.history.files.iter().chain(&self.state.files);
        all.rfind(|file| file.name == name || file.id.to_string() == name)
            .ok_or_else(|| {
                let names = Vec::from_iter(
                    self.files()
                        .into_iter()
                        .rev()
                        .take(50)
                        .map(|file| file.name.as_str()),
                );
                ToolError::slip(format!(
                    "There is no file {:?}. You have: [{}].",
                    clip(typed, 80),
                    names.join(", ")
                ))
            })
    }

    /// Whether the directory is the parent's own.
    pub fn shares_directory(&self) -> bool {
        self.assignment
            .task
            .as_ref()
            .is_some_and(|task| task.isolation == Isolation::Shared)
    }

    /// A task of this conversation, by the id that the model wrote.
    pub fn task_id(&self, typed: &str) -> ToolResult<RunId> {
        let is_known =
            |id: &RunId| self.ended_tasks.contains_key(id) || self.state.task(*id).is_some();
        let known = typed.trim().parse().ok().filter(is_known);
        known.ok_or_else(|| {
            ToolError::slip(format!(
                "There is no task in this conversation with the id {:?}.",
                clip(typed, 80)
            ))
        })
    }

    /// The same, for one that must have ended.
    pub fn ended_task(&self, typed: &str) -> ToolResult<&'a EndedTask> {
        let id = self.task_id(typed)?;
        let running =
            || ToolError::no_answer(format!("Task {id} is still running. Wait for its report."));
        self.ended_tasks.get(&id).ok_or_else(running)
    }

    pub fn report(&self, task: RunId) -> Option<&'a Report> {
        self.ended_tasks.get(&task).map(|task| &task.report)
    }
}
