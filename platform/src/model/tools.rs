//! The names of the built-in tools and what the policies need to know of them. Their bodies are in the runtime.

use delegant_policies::Resource;
use delegant_policies::team::Attempt;
use serde_json::Value;

use crate::model::columns::words;
use crate::model::text;
use crate::{Error, Result};

const MAX_LISTED: usize = 500;

words! {
    pub enum Tool as "PascalCase" {
        Task,
        TaskBatch,
        TaskOutput,
        TaskMessage,
        TaskStop,
        TaskPatch,
        FindSubagent,
        Report,
        BoardClaim,
        BoardAdd,
        WorkspaceRead,
        WorkspaceWrite,
        MemorySave,
        MemorySearch,
        MemoryForget,
        FinishBootstrap,
        ScheduleCreate,
        ScheduleList,
        ScheduleDelete,
        Shell,
        FileRead,
        FileWrite,
        FileEdit,
        FileSearch,
        FileShare,
        LibrarySearch,
        LibraryRead,
        Skill,
        ResultRead,
    }
}

impl Tool {
    /// The tools that a profile gives and a `tools` list narrows. The others come with links, libraries and skills, or with
    /// being delegated to.
    pub const CHOOSABLE: [Self; 14] = [
        Self::WorkspaceRead,
        Self::WorkspaceWrite,
        Self::MemorySave,
        Self::MemorySearch,
        Self::MemoryForget,
        Self::ScheduleCreate,
        Self::ScheduleList,
        Self::ScheduleDelete,
        Self::Shell,
        Self::FileRead,
        Self::FileWrite,
        Self::FileEdit,
        Self::FileSearch,
        Self::FileShare,
    ];

    pub fn delegates(self) -> bool {
        matches!(
            self,
            Self::Task
                | Self::TaskBatch
                | Self::TaskOutput
                | Self::TaskMessage
                | Self::TaskStop
                | Self::TaskPatch
                | Self::FindSubagent
        )
    }

    /// Whether it works in the run's directory, and so exists only where there is a sandbox.
    pub fn is_sandboxed(self) -> bool {
        matches!(
            self,
            Self::Shell
                | Self::FileRead
                | Self::FileWrite
                | Self::FileEdit
                | Self::FileSearch
                | Self::FileShare
                | Self::TaskPatch
        )
    }

    /// Whether its output can be longer than a result may be.
    pub fn can_be_cut(self) -> bool {
        matches!(
            self,
            Self::Shell
                | Self::FileRead
                | Self::FileSearch
                | Self::WorkspaceRead
                | Self::MemorySearch
                | Self::ScheduleList
                | Self::Skill
        )
    }

    pub fn schedules(self) -> bool {
        matches!(
            self,
            Self::ScheduleCreate | Self::ScheduleList | Self::ScheduleDelete
        )
    }

    /// Whether a read-only run must do without it. Such a run keeps `Shell`, on a directory that it can't write.
    pub fn writes(self) -> bool {
        matches!(
            self,
            Self::WorkspaceWrite
                | Self::MemorySave
                | Self::MemoryForget
                | Self::FinishBootstrap
                | Self::ScheduleCreate
                | Self::ScheduleDelete
                | Self::FileWrite
                | Self::FileEdit
        )
    }

    /// Whether its arguments and results are the agent's own files, memory or schedules, which no other agent may see.
    pub fn is_private(self) -> bool {
        matches!(
            self,
            Self::WorkspaceRead
                | Self::WorkspaceWrite
                | Self::MemorySave
                | Self::MemorySearch
                | Self::MemoryForget
        ) || self.schedules()
    }

    /// `Shell` counts as writing wherever it could.
    pub fn facts(self, read_only: bool) -> ToolFacts<'static> {
        let writes = self.writes() || (matches!(self, Self::Shell | Self::TaskPatch) && !read_only);
        ToolFacts {
            name: self.as_str(),
            writes,
            delegates: self.delegates(),
            connection: "",
        }
    }
}

/// What the policies are told of a tool, built in or a connection's.
#[derive(Clone, Copy)]
pub struct ToolFacts<'a> {
    pub name: &'a str,
    pub writes: bool,
    pub delegates: bool,
    /// Empty for a built-in tool.
    pub connection: &'a str,
}

impl<'a> ToolFacts<'a> {
    pub(crate) fn resource(self, granted: bool, read_only: bool) -> Resource<'a> {
        Resource::Tool {
            name: self.name,
            writes: self.writes,
            delegates: self.delegates,
            granted,
            read_only,
        }
    }

    pub(crate) fn attempt(self, arguments: &'a Value) -> Attempt<'a> {
        Attempt::UseTool {
            name: self.name,
            writes: self.writes,
            connection: self.connection,
            arguments,
        }
    }
}

/// Names of built-in tools or of connections' tools, without repeats.
pub(crate) fn checked_names(field: &'static str, typed: Vec<String>) -> Result<Vec<String>> {
    if typed.len() > MAX_LISTED {
        return Err(Error::invalid(
            field,
            format!("At most {MAX_LISTED} tools can be listed."),
        ));
    }
    let mut names = Vec::new();
    for name in typed {
        let name = text::phrase(field, &name, 200)?;
        if name.parse::<Tool>().is_err() && !name.contains(SEPARATOR) {
            let known = Tool::CHOOSABLE.map(Tool::as_str).join(", ");
            return Err(Error::invalid(
                field,
                format!(
                    "{:?} is no tool. Choose from {known}.",
                    text::clip(&name, 80)
                ),
            ));
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Ok(names)
}

/// Stands between a connection's name and its tool's in the name that a model sees. No connection's name has it.
pub const SEPARATOR: &str = "__";
