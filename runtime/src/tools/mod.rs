//! The tools that models see. Each is one file: its arguments, which yield its schema, its description and its body.

mod answer;
pub mod arguments;
mod board_add;
mod board_claim;
mod file_edit;
mod file_read;
mod file_search;
mod file_write;
pub mod find_subagent;
mod finish_bootstrap;
mod memory_forget;
mod memory_save;
pub mod memory_search;
pub mod report;
mod result_read;
mod schedule_create;
mod schedule_delete;
mod schedule_list;
pub mod schema;
mod shell;
mod task;
mod task_batch;
mod task_message;
mod task_output;
mod task_patch;
mod task_stop;
mod workspace_read;
mod workspace_write;

pub use answer::{Answer, MAX_OUTPUT_BYTES, ToolFailure};

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::report::Report;
use delegant_platform::model::runs::{Assignment, Isolation};
use delegant_platform::model::text::Name;
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Recorded;
use delegant_platform::work::runs::{EndedTask, History, NewTask};
use delegant_platform::{Error, Result};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::arguments::Arguments;
use crate::Engine;
use crate::connections::Sessions;
use crate::model::ToolSpec;
use crate::sandbox::Directory;
use crate::state::State;

/// A call's parsed arguments, and what to do with them. An error that is not ours goes back to the model.
pub trait Body: Send + Sync {
    /// What the gate should refuse before the call is recorded as admitted.
    fn check(&self, _scene: &ToolContext<'_>, _permit: &ToolPermit) -> Result<()> {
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
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> Result<Advance>;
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
    Work(BoxFuture<'static, Result<Answer>>),
    /// The same, but it acts outside, so after a crash its outcome is reported as unknown and it is not done again.
    Act(BoxFuture<'static, Result<Answer>>),
    /// Like `Work`, but what follows it is these tasks and not an answer.
    Prepare(BoxFuture<'static, Result<()>>, Vec<NewTask>),
    Start(Vec<NewTask>),
    /// Stops tasks for the given reason, and waits for them.
    Stop(Vec<RunId>, &'static str),
    /// Has the conversation summarized.
    Summarize,
    /// For a task to end, or at most until the given time.
    Wait(Option<Time>),
}

impl Advance {
    fn work<T: Into<Answer>>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<Self> {
        Ok(Self::Work(Box::pin(async { work.await.map(Into::into) })))
    }
}

/// All that a tool may know of the run that calls it.
pub struct ToolContext<'a> {
    pub state: State<'a>,
    pub items: &'a [Recorded],
    /// The conversation's earlier turns.
    pub history: &'a History,
    /// The run's tasks that have ended, and the earlier ones that its calls name.
    pub ended_tasks: &'a HashMap<RunId, EndedTask>,
    pub snapshot: &'a Snapshot,
    pub assignment: &'a Assignment,
    pub now: Time,
    pub engine: &'a Engine,
    pub directory: &'a Arc<Directory>,
    pub sessions: &'a Sessions,
    pub is_read_only: bool,
    /// How long a result may be.
    pub result_chars: usize,
    /// The run is ending, so nothing more can be started.
    pub is_closing: bool,
}

impl<'a> ToolContext<'a> {
    /// Work in the run's directory, whose answer comes after anything that the model must know of that.
    fn in_directory<F>(
        &self,
        permit: &ToolPermit,
        work: impl FnOnce(Arc<Directory>, ToolPermit) -> F,
    ) -> BoxFuture<'static, Result<Answer>>
    where
        F: Future<Output = Result<Answer>> + Send + 'static,
    {
        let (directory, work) = (self.directory.clone(), work(self.directory.clone(), permit.clone()));
        Box::pin(async move {
            let answer = work.await.or_else(Answer::of_error)?;
            Ok(answer.noting(directory.take_note()))
        })
    }

    /// Whether the directory is the parent's own.
    fn shares_directory(&self) -> bool {
        self.assignment.task.as_ref().is_some_and(|task| task.isolation == Isolation::Shared)
    }

    /// A task of this conversation, by the id that the model wrote.
    pub fn task_id(&self, typed: &str) -> Result<RunId> {
        let is_known = |id: &RunId| self.ended_tasks.contains_key(id) || self.state.task(*id).is_some();
        let known = typed.trim().parse().ok().filter(is_known);
        known.ok_or_else(|| Error::not_found("task in this conversation with the id", typed))
    }

    /// The same, for one that must have ended.
    pub fn ended_task(&self, typed: &str) -> Result<&'a EndedTask> {
        let id = self.task_id(typed)?;
        let running = || Error::conflict("task_running", format!("Task {id} is still running. Wait for its report."));
        self.ended_tasks.get(&id).ok_or_else(running)
    }

    pub fn report(&self, task: RunId) -> Option<&'a Report> {
        self.ended_tasks.get(&task).map(|task| &task.report)
    }
}

struct Definition {
    spec: ToolSpec,
    schema: Value,
    parse: fn(Value) -> Result<Box<dyn Body>, String>,
}

impl Definition {
    fn of<B: Body + DeserializeOwned + JsonSchema + 'static>(tool: Tool, description: &str) -> Self {
        let schema = schema::of::<B>();
        let spec = ToolSpec::new(tool, description.trim(), &schema::shown(&schema));
        let parse = |arguments| match serde_path_to_error::deserialize::<_, B>(arguments) {
            Ok(body) => Ok(Box::new(body) as Box<dyn Body>),
            Err(error) => Err(format!("{error}.")),
        };
        Self { spec, schema, parse }
    }
}

/// In the order of [`Tool::ALL`].
static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let define = |&tool: &Tool| match tool {
        Tool::Task => Definition::of::<task::Task>(tool, task::DESCRIPTION),
        Tool::TaskBatch => Definition::of::<task_batch::TaskBatch>(tool, task_batch::DESCRIPTION),
        Tool::TaskOutput => Definition::of::<task_output::TaskOutput>(tool, task_output::DESCRIPTION),
        Tool::TaskMessage => Definition::of::<task_message::TaskMessage>(tool, task_message::DESCRIPTION),
        Tool::TaskStop => Definition::of::<task_stop::TaskStop>(tool, task_stop::DESCRIPTION),
        Tool::TaskPatch => Definition::of::<task_patch::TaskPatch>(tool, task_patch::DESCRIPTION),
        Tool::FindSubagent => Definition::of::<find_subagent::FindSubagent>(tool, find_subagent::DESCRIPTION),
        Tool::Shell => Definition::of::<shell::Shell>(tool, shell::DESCRIPTION),
        Tool::FileRead => Definition::of::<file_read::FileRead>(tool, file_read::DESCRIPTION),
        Tool::FileWrite => Definition::of::<file_write::FileWrite>(tool, file_write::DESCRIPTION),
        Tool::FileEdit => Definition::of::<file_edit::FileEdit>(tool, file_edit::DESCRIPTION),
        Tool::FileSearch => Definition::of::<file_search::FileSearch>(tool, file_search::DESCRIPTION),
        Tool::ResultRead => Definition::of::<result_read::ResultRead>(tool, result_read::DESCRIPTION),
        Tool::Report => Definition::of::<report::Claim>(tool, report::DESCRIPTION),
        Tool::BoardClaim => Definition::of::<board_claim::BoardClaim>(tool, board_claim::DESCRIPTION),
        Tool::BoardAdd => Definition::of::<board_add::BoardAdd>(tool, board_add::DESCRIPTION),
        Tool::WorkspaceRead => Definition::of::<workspace_read::WorkspaceRead>(tool, workspace_read::DESCRIPTION),
        Tool::WorkspaceWrite => Definition::of::<workspace_write::WorkspaceWrite>(tool, workspace_write::DESCRIPTION),
        Tool::MemorySave => Definition::of::<memory_save::MemorySave>(tool, memory_save::DESCRIPTION),
        Tool::MemorySearch => Definition::of::<memory_search::MemorySearch>(tool, memory_search::DESCRIPTION),
        Tool::MemoryForget => Definition::of::<memory_forget::MemoryForget>(tool, memory_forget::DESCRIPTION),
        Tool::FinishBootstrap => {
            Definition::of::<finish_bootstrap::FinishBootstrap>(tool, finish_bootstrap::DESCRIPTION)
        }
        Tool::ScheduleCreate => Definition::of::<schedule_create::ScheduleCreate>(tool, schedule_create::DESCRIPTION),
        Tool::ScheduleList => Definition::of::<schedule_list::ScheduleList>(tool, schedule_list::DESCRIPTION),
        Tool::ScheduleDelete => Definition::of::<schedule_delete::ScheduleDelete>(tool, schedule_delete::DESCRIPTION),
    };
    Tool::ALL.iter().map(define).collect()
});

pub fn spec(tool: Tool) -> &'static ToolSpec {
    &DEFINITIONS[tool as usize].spec
}

/// The arguments of a call of a built-in tool. Models write `null` for one that they leave out.
pub fn read(tool: Tool, text: &str) -> Result<Arguments, String> {
    let mut arguments = arguments::read(text, &DEFINITIONS[tool as usize].schema)?;
    drop_nulls(&mut arguments, &DEFINITIONS[tool as usize].schema);
    Ok(arguments)
}

/// Only where the schema names the members, since a `null` inside a report's data is the model's to keep.
fn drop_nulls(members: &mut Arguments, schema: &Value) {
    members.retain(|_, value| !value.is_null());
    for (name, value) in members {
        let of_items = &schema["properties"][name]["items"];
        let items = value.as_array_mut().filter(|_| of_items["properties"].is_object());
        items.into_iter().flatten().filter_map(Value::as_object_mut).for_each(|item| drop_nulls(item, of_items));
    }
}

/// Arguments that do not fit their tool.
pub struct Unfit {
    /// Each fault with its cure.
    pub why: String,
    /// The call without the faulty arguments, if it can do without them. Its own check may find more to say.
    pub rest: Option<Box<dyn Body>>,
}

pub fn parse(tool: Tool, mut arguments: Arguments) -> Result<Box<dyn Body>, Unfit> {
    let Definition { schema, parse, .. } = &DEFINITIONS[tool as usize];
    let first_fault = match parse(arguments.clone().into()) {
        Ok(body) => return Ok(body),
        Err(why) => why,
    };
    let faults = arguments::faults(&arguments, schema);
    if faults.is_empty() {
        return Err(Unfit { why: first_fault, rest: None });
    }
    arguments.retain(|name, _| faults.iter().all(|fault| fault.argument != *name));
    let cures: Vec<_> = faults.into_iter().map(|fault| fault.cure).collect();
    Err(Unfit { why: cures.join(" "), rest: parse(arguments.into()).ok() })
}

pub fn unfit(tool: impl std::fmt::Display, why: &str) -> Error {
    Error::invalid("arguments", format!("The arguments do not fit {tool}. {why}"))
}
