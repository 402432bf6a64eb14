//! The tools that models see. Each is one file: its arguments, which yield its schema, its description and its body.

mod board_add;
mod board_claim;
mod file_edit;
mod file_read;
mod file_search;
mod file_share;
mod file_write;
pub mod find_subagent;
mod finish_bootstrap;
mod library_read;
mod library_search;
mod memory_forget;
mod memory_save;
pub mod memory_search;
pub mod outside;
pub mod report;
mod result_read;
mod schedule_create;
mod schedule_delete;
mod schedule_list;
mod shell;
pub mod skill;
pub mod task;
mod task_batch;
mod task_message;
mod task_output;
mod task_patch;
mod task_stop;
mod workspace_read;
mod workspace_write;

use std::sync::LazyLock;

use delegant_platform::Result;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::calling::answer::ToolError;
use crate::calling::arguments::{self, Arguments};
use crate::calling::schema;
use crate::model::ToolSpec;
use crate::reports::claim::Claim;
use crate::tool_context::Body;

struct Definition {
    spec: ToolSpec,
    schema: Value,
    parse: fn(Value) -> Result<Box<dyn Body>, String>,
}

impl Definition {
    fn of<B: Body + DeserializeOwned + JsonSchema + 'static>(
        tool: Tool,
        description: &str,
    ) -> Self {
        let schema = schema::of::<B>();
        let spec = ToolSpec::new(tool, description.trim(), &schema::shown(&schema));
        let parse = |arguments| match serde_path_to_error::deserialize::<_, B>(arguments) {
            Ok(body) => Ok(Box::new(body) as Box<dyn Body>),
            Err(error) => Err(format!("{error}.")),
        };
        Self {
            spec,
            schema,
            parse,
        }
    }
}

/// In the order of [`Tool::ALL`].
static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let define = |&tool: &Tool| match tool {
        Tool::Task => Definition::of::<task::Task>(tool, task::DESCRIPTION),
        Tool::TaskBatch => Definition::of::<task_batch::TaskBatch>(tool, task_batch::DESCRIPTION),
        Tool::TaskOutput => {
            Definition::of::<task_output::TaskOutput>(tool, task_output::DESCRIPTION)
        }
        Tool::TaskMessage => {
            Definition::of::<task_message::TaskMessage>(tool, task_message::DESCRIPTION)
        }
        Tool::TaskStop => Definition::of::<task_stop::TaskStop>(tool, task_stop::DESCRIPTION),
        Tool::TaskPatch => Definition::of::<task_patch::TaskPatch>(tool, task_patch::DESCRIPTION),
        Tool::FindSubagent => {
            Definition::of::<find_subagent::FindSubagent>(tool, find_subagent::DESCRIPTION)
        }
        Tool::Shell => Definition::of::<shell::Shell>(tool, shell::DESCRIPTION),
        Tool::FileRead => Definition::of::<file_read::FileRead>(tool, file_read::DESCRIPTION),
        Tool::FileWrite => Definition::of::<file_write::FileWrite>(tool, file_write::DESCRIPTION),
        Tool::FileEdit => Definition::of::<file_edit::FileEdit>(tool, file_edit::DESCRIPTION),
        Tool::FileSearch => {
            Definition::of::<file_search::FileSearch>(tool, file_search::DESCRIPTION)
        }
        Tool::FileShare => Definition::of::<file_share::FileShare>(tool, file_share::DESCRIPTION),
        Tool::LibrarySearch => {
            Definition::of::<library_search::LibrarySearch>(tool, library_search::DESCRIPTION)
        }
        Tool::LibraryRead => {
            Definition::of::<library_read::LibraryRead>(tool, library_read::DESCRIPTION)
        }
        Tool::Skill => Definition::of::<skill::Skill>(tool, skill::DESCRIPTION),
        Tool::ResultRead => {
            Definition::of::<result_read::ResultRead>(tool, result_read::DESCRIPTION)
        }
        Tool::Report => Definition::of::<Claim>(tool, report::DESCRIPTION),
        Tool::BoardClaim => {
            Definition::of::<board_claim::BoardClaim>(tool, board_claim::DESCRIPTION)
        }
        Tool::BoardAdd => Definition::of::<board_add::BoardAdd>(tool, board_add::DESCRIPTION),
        Tool::WorkspaceRead => {
            Definition::of::<workspace_read::WorkspaceRead>(tool, workspace_read::DESCRIPTION)
        }
        Tool::WorkspaceWrite => {
            Definition::of::<workspace_write::WorkspaceWrite>(tool, workspace_write::DESCRIPTION)
        }
        Tool::MemorySave => {
            Definition::of::<memory_save::MemorySave>(tool, memory_save::DESCRIPTION)
        }
        Tool::MemorySearch => {
            Definition::of::<memory_search::MemorySearch>(tool, memory_search::DESCRIPTION)
        }
        Tool::MemoryForget => {
            Definition::of::<memory_forget::MemoryForget>(tool, memory_forget::DESCRIPTION)
        }
        Tool::FinishBootstrap => {
            Definition::of::<finish_bootstrap::FinishBootstrap>(tool, finish_bootstrap::DESCRIPTION)
        }
        Tool::ScheduleCreate => {
            Definition::of::<schedule_create::ScheduleCreate>(tool, schedule_create::DESCRIPTION)
        }
        Tool::ScheduleList => {
            Definition::of::<schedule_list::ScheduleList>(tool, schedule_list::DESCRIPTION)
        }
        Tool::ScheduleDelete => {
            Definition::of::<schedule_delete::ScheduleDelete>(tool, schedule_delete::DESCRIPTION)
        }
    };
    Tool::ALL.iter().map(define).collect()
});

pub fn spec(tool: Tool) -> &'static ToolSpec {
    &DEFINITIONS[tool as usize].spec
}

pub fn read(tool: Tool, text: &str) -> Result<Arguments, String> {
    arguments::read_built_in(text, &DEFINITIONS[tool as usize].schema)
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
        return Err(Unfit {
            why: first_fault,
            rest: None,
        });
    }
    arguments.retain(|name, _| faults.iter().all(|fault| fault.argument != *name));
    let cures: Vec<_> = faults.into_iter().map(|fault| fault.cure).collect();
    Err(Unfit {
        why: cures.join(" "),
        rest: parse(arguments.into()).ok(),
    })
}

pub fn unfit(tool: impl std::fmt::Display, why: &str) -> ToolError {
    ToolError::slip(format!("The arguments do not fit {tool}. {why}"))
}
