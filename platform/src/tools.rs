//! The names of the built-in tools and what the policies need to know of them. Their bodies are in the runtime.

use delegant_policies::Resource;

use crate::store::words;

words! {
    pub enum Tool as "PascalCase" {
        Task,
        TaskBatch,
        TaskOutput,
        TaskMessage,
        TaskStop,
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
    }
}

impl Tool {
    /// The tools that a profile gives and a `tools` list narrows. The others come with links or with being delegated to.
    pub const CHOOSABLE: [Self; 8] = [
        Self::WorkspaceRead,
        Self::WorkspaceWrite,
        Self::MemorySave,
        Self::MemorySearch,
        Self::MemoryForget,
        Self::ScheduleCreate,
        Self::ScheduleList,
        Self::ScheduleDelete,
    ];

    pub fn delegates(self) -> bool {
        matches!(self, Self::Task | Self::TaskBatch | Self::TaskOutput | Self::TaskMessage | Self::TaskStop)
    }

    pub fn schedules(self) -> bool {
        matches!(self, Self::ScheduleCreate | Self::ScheduleList | Self::ScheduleDelete)
    }

    /// Whether it changes something that outlasts the run.
    pub fn writes(self) -> bool {
        matches!(
            self,
            Self::WorkspaceWrite
                | Self::MemorySave
                | Self::MemoryForget
                | Self::FinishBootstrap
                | Self::ScheduleCreate
                | Self::ScheduleDelete
        )
    }

    /// Whether its arguments and results are the agent's own files, memory or schedules, which no other agent may see.
    pub fn is_private(self) -> bool {
        matches!(
            self,
            Self::WorkspaceRead | Self::WorkspaceWrite | Self::MemorySave | Self::MemorySearch | Self::MemoryForget
        ) || self.schedules()
    }

    pub(crate) fn facts(self, granted: bool, read_only: bool) -> Resource<'static> {
        Resource::Tool { name: self.as_str(), writes: self.writes(), delegates: self.delegates(), granted, read_only }
    }
}
