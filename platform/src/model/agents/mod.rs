//! An agent's settings.

mod appointees;
mod limits;
mod profile;
mod tuning;

use std::collections::{BTreeMap, BTreeSet};

use delegant_policies::AgentFacts;
use delegant_policies::team::Party;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use self::appointees::Appointee;
pub use self::appointees::Appointees;
pub use self::limits::{Limits, LimitsChange};
pub use self::profile::Profile;
pub use self::tuning::{Effort, Tuning};
use crate::model::columns::words;
use crate::model::ids::{AgentId, TeamId, UserId};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::{Error, Result};

/// The settings that make an agent what it is. Its state is not among them, nor the rule for publishing its draft.
pub(crate) const SETTINGS: [&str; 19] = [
    "title",
    "provider",
    "model",
    "fallback",
    "task_models",
    "temperature",
    "effort",
    "max_output_tokens",
    "delegation",
    "profile",
    "tools",
    "limits",
    "memory_scope",
    "connections",
    "libraries",
    "skills",
    "repository",
    "hosts",
    "network",
];

/// The names of tools, by connection.
pub type Grants = BTreeMap<Name, BTreeSet<String>>;

words! {
    /// Only an `agent` has links, and only a `subagent` is linked to.
    pub enum Kind as "lowercase" { Agent, Subagent }
}

words! {
    pub enum State as "lowercase" { Bootstrapping, Active, Paused, Archived }
}

words! {
    /// With `personal`, memories, the Memory Summary and the User Profile are kept for each person apart.
    #[derive(Default)]
    pub enum MemoryScope as "lowercase" { #[default] Team, Personal }
}

words! {
    /// With `simple`, a parent is offered `Task` alone and without options, which small models use better.
    #[derive(Default)]
    pub enum Delegation as "lowercase" { #[default] Full, Simple }
}

/// What answers when an agent's own provider does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Fallback {
    pub provider: String,
    /// `null` means that provider's default.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Agent {
    pub id: AgentId,
    pub team_id: TeamId,
    pub name: Name,
    pub kind: Kind,
    pub title: String,
    pub state: State,
    /// `null` means the team's default.
    pub provider: Option<Name>,
    /// `null` means the provider's default.
    pub model: Option<String>,
    pub fallback: Option<Fallback>,
    /// The other models of its provider that a parent may choose for one task.
    pub task_models: Vec<String>,
    #[serde(flatten)]
    pub tuning: Tuning,
    pub delegation: Delegation,
    pub profile: Profile,
    /// Narrows the profile's tools. `null` means all of them.
    pub tools: Option<Vec<String>>,
    pub limits: Limits,
    pub memory_scope: MemoryScope,
    /// The tools that it is granted, by connection.
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub connections: Grants,
    /// Those that it may search.
    pub libraries: Vec<Name>,
    pub skills: Vec<Name>,
    /// Those that its commands may reach, through the server's proxy.
    pub hosts: Vec<String>,
    /// What its runs' directories start from, unless a run names another.
    pub repository: Option<Name>,
    /// Whether its shell reaches the whole network, with no list and no guard.
    pub network: bool,
    /// Whether its draft can be published only once its checks have passed on it.
    pub requires_checks: bool,
    /// The members who may change its files, memory, draft and checks, and read its audit log.
    #[serde(serialize_with = "Appointees::as_emails")]
    #[schema(value_type = Vec<String>)]
    pub owners: Appointees,
    /// The members who may answer its requests for approval, but for those of their own runs.
    #[serde(serialize_with = "Appointees::as_emails")]
    #[schema(value_type = Vec<String>)]
    pub approvers: Appointees,
    /// The capability line with which a subagent ended its bootstrap, or was imported.
    pub proposed_capability: Option<String>,
    /// The examples of an imported subagent. A new link to it begins with them, unless it is given others.
    pub proposed_examples: Vec<String>,
    pub has_token: bool,
    pub created_at: Time,
}

impl Agent {
    /// The profile's tools, narrowed by the agent's own list.
    pub fn tools(&self) -> Vec<Tool> {
        let listed = |tool: &Tool| {
            self.tools
                .as_ref()
                .is_none_or(|names| names.iter().any(|name| name == tool.as_str()))
        };
        self.profile.tools().filter(listed).collect()
    }

    /// Under the names that `PATCH` has for them.
    pub(crate) fn settings(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut all = serde_json::json!(self);
        SETTINGS
            .map(|name| (name.to_owned(), all[name].take()))
            .into_iter()
            .collect()
    }

    /// Whether a parent may name this model for one task.
    pub fn allows_model(&self, model: &str) -> bool {
        self.task_models
            .iter()
            .chain(&self.model)
            .any(|allowed| allowed == model)
    }

    pub fn can_run(&self) -> bool {
        matches!(self.state, State::Active | State::Bootstrapping)
    }

    /// Whose files and memory it uses for a person: theirs, or with `None` the shared ones.
    pub(crate) fn keeps_for(&self, person: Option<UserId>) -> Option<UserId> {
        person.filter(|_| self.memory_scope == MemoryScope::Personal)
    }

    pub(crate) fn facts(&self) -> AgentFacts {
        AgentFacts {
            id: self.id.0,
            team: self.team_id.0,
            subagent: self.kind == Kind::Subagent,
        }
    }

    pub(crate) fn must_be_able_to_run(&self) -> Result<()> {
        self.must_not_be_archived()?;
        if self.can_run() {
            return Ok(());
        }
        Err(Error::conflict(
            "agent_paused",
            format!("{} is paused. Resume it first.", self.name),
        ))
    }

    pub(crate) fn must_not_be_archived(&self) -> Result<()> {
        if self.state != State::Archived {
            return Ok(());
        }
        Err(Error::conflict(
            "agent_archived",
            format!("{} is archived. Restore it first.", self.name),
        ))
    }
}

impl Agent {
    pub(crate) fn party(&self) -> Party<'_> {
        Party {
            name: &self.name,
            subagent: self.kind == Kind::Subagent,
            profile: self.profile.as_str(),
        }
    }
}
