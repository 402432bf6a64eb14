//! The names of an agent's six files.

use delegant_policies::Action;

use crate::model::columns::{natural_key, words};
use crate::{Error, Result};

words! {
    pub enum FileName as "kebab-case" { Soul, UserProfile, MemorySummary, Heartbeat, Vision, AgentGuide }
}

natural_key!(FileName);

impl FileName {
    pub fn named(name: &str) -> Result<Self> {
        name.parse().map_err(|_| {
            let mut error = Error::not_found("workspace file", name);
            let known: Vec<_> = Self::ALL.iter().map(|file| file.as_str()).collect();
            error.detail += &format!(" The files are {}.", known.join(", "));
            error
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Soul => "Soul",
            Self::UserProfile => "User Profile",
            Self::MemorySummary => "Memory Summary",
            Self::Heartbeat => "Heartbeat",
            Self::Vision => "Vision",
            Self::AgentGuide => "Agent Guide",
        }
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Soul => "Its character",
            Self::UserProfile => "Whom it serves",
            Self::MemorySummary => "What it always keeps in mind",
            Self::Heartbeat => "What it watches",
            Self::Vision => "Its goals",
            Self::AgentGuide => "Its rules, which only people write",
        }
    }

    /// Whether an agent with personal memory keeps one for each person.
    pub fn can_be_personal(self) -> bool {
        matches!(self, Self::UserProfile | Self::MemorySummary)
    }

    pub(crate) fn write_action(self) -> Action {
        if self == Self::AgentGuide {
            Action::WriteGuide
        } else {
            Action::WritePrivate
        }
    }
}

words! {
    /// A proposal is `replaced` by a later one for the same file and person.
    #[derive(Default)]
    pub enum ProposalStatus as "lowercase" { #[default] Pending, Accepted, Rejected, Replaced }
}
