//! Profiles: the kind of work that an agent is for, as a set of tools and a starting Soul.

use crate::model::columns::words;
use crate::model::tools::Tool;

words! {
    #[derive(Default)]
    pub enum Profile as "lowercase" { #[default] Full, Explore, Plan, Execute, Verify }
}

impl Profile {
    pub fn tools(self) -> impl Iterator<Item = Tool> {
        Tool::CHOOSABLE.into_iter().filter(move |tool| match self {
            Self::Full | Self::Execute => true,
            _ if tool.schedules() => false,
            Self::Explore | Self::Plan => !tool.writes(),
            // A checker keeps notes, and neither rewrites its own standards nor drops what it knows.
            Self::Verify => !tool.writes() || *tool == Tool::MemorySave,
        })
    }

    /// Whether it allows those of connections' tools that may change things.
    pub fn writes_outside(self) -> bool {
        matches!(self, Self::Full | Self::Execute)
    }

    /// Its runs change nothing, and neither do their children.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Explore | Self::Plan)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Full => "Every tool, for an agent of any purpose.",
            Self::Explore => "Reads and searches, and changes nothing.",
            Self::Plan => "Reads and writes a plan, and changes nothing.",
            Self::Execute => "Carries out work that was decided elsewhere.",
            Self::Verify => "Checks others' work. It reads, runs commands and can save memories.",
        }
    }

    pub(crate) fn soul(self) -> &'static str {
        match self {
            Self::Full => include_str!("souls/full.md"),
            Self::Explore => include_str!("souls/explore.md"),
            Self::Plan => include_str!("souls/plan.md"),
            Self::Execute => include_str!("souls/execute.md"),
            Self::Verify => include_str!("souls/verify.md"),
        }
    }
}
