//! One entry of a chain.

pub(crate) mod details;
mod event;
mod private;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use uuid::Uuid;

pub(crate) use self::event::Event;
pub use self::event::{ChainKind, EventKind};
use crate::model::columns::words;
use crate::model::ids::{AgentId, CredentialId, RunId, TeamId, UserId};
use crate::model::text::Name;
use crate::model::time::Time;

pub(crate) const VERSION: u8 = 1;
pub(crate) const NO_HASH: &str = "0000000000000000000000000000000000000000000000000000000000000000";

words! {
    pub enum Outcome as "lowercase" { Ok, Denied, Error }
}

words! {
    pub enum ActorType as "lowercase" { User, Agent, System }
}

/// A person is named by id alone, because entries can never be changed and people's details can.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Actor {
    /// The API key with which the person acted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_key: Option<CredentialId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    #[serde(rename = "type")]
    pub kind: ActorType,
}

impl Actor {
    pub(crate) fn agent(id: AgentId, name: &Name) -> Self {
        Self {
            kind: ActorType::Agent,
            id: Some(id.0),
            name: Some(name.clone()),
            api_key: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    pub v: u8,
    pub seq: i64,
    pub team_id: TeamId,
    /// `null` in the team's own chain.
    pub agent_id: Option<AgentId>,
    pub time: Time,
    pub actor: Actor,
    pub on_behalf_of: Option<UserId>,
    pub action: String,
    pub outcome: Outcome,
    pub run_id: Option<RunId>,
    pub parent_run_id: Option<RunId>,
    #[schema(value_type = Value)]
    pub detail: Arc<Value>,
    pub prev_hash: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hash: String,
}

/// Where a chain begins whose oldest entries have expired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// Those of the last entry that is gone.
    pub seq: i64,
    pub hash: String,
    /// Every entry that is gone was written before this.
    pub before: Time,
}

/// Who did something, for whom, and in which run.
#[derive(Clone, Debug)]
pub(crate) struct Author {
    pub actor: Actor,
    pub on_behalf_of: Option<UserId>,
    pub run: Option<RunId>,
    pub parent_run: Option<RunId>,
}

/// An entry that has no place in a chain yet.
#[derive(Clone, Debug)]
pub(crate) struct Draft {
    pub team: TeamId,
    pub agent: Option<AgentId>,
    pub author: Author,
    pub kind: EventKind,
    pub outcome: Outcome,
    pub detail: Arc<Value>,
    /// What a tool call was about. It is kept beside the entry, which has its digest.
    pub target: Option<String>,
    /// The person whose words its private texts are, unless they are those of a run.
    pub texts_of: Option<UserId>,
}

impl Draft {
    pub fn new(team: TeamId, agent: Option<AgentId>, author: Author, event: Event<'_>) -> Self {
        Self {
            team,
            agent,
            texts_of: event.texts_of(author.on_behalf_of),
            author,
            kind: event.kind(),
            outcome: event.outcome(),
            detail: json!(event).into(),
            target: None,
        }
    }
    pub(crate) fn chain(&self) -> Uuid {
        self.agent.map_or(self.team.0, |agent| agent.0)
    }

    pub fn in_run(mut self, run: RunId, parent_run: Option<RunId>) -> Self {
        (self.author.run, self.author.parent_run) = (Some(run), parent_run);
        self
    }
}
