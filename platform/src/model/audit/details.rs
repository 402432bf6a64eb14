//! The parts that several events share, and those that come in more than one shape.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::model::endpoint::Api;
use crate::model::files::FileName;
use crate::model::ids::{ApprovalId, FileId, RunId, ScheduleId, TrialId};
use crate::model::reply::Stop;
use crate::model::runs::Trigger;
use crate::model::time::Time;

/// An agent's settings by name: all of them for a new agent, and those that changed afterwards.
pub(crate) type SettingValues = Map<String, Value>;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AgentOrigin<'a> {
    Template(Option<&'a str>),
    CopyOf(&'a str),
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum RunOrigin<'a> {
    Request {
        repository: Option<&'a str>,
        #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
        git_ref: Option<&'a str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        files: Vec<FileId>,
    },
    Trigger {
        trigger: &'a Trigger,
    },
    Trial {
        trial_id: TrialId,
        replays: Option<RunId>,
    },
}

/// What a run started under.
#[derive(Serialize)]
pub(crate) struct Revisions<'a> {
    pub team: i64,
    /// The agent's version, which for a draft is the one that it was laid over.
    pub agent: i64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
    pub files: BTreeMap<FileName, i64>,
    /// Those of the files that were the person's own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub personal_files: Vec<FileName>,
    pub links: BTreeMap<&'a str, i64>,
    pub policies: &'a BTreeMap<String, i64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<&'a str, i64>,
}

#[derive(Serialize)]
pub(crate) struct FileDetail {
    pub file_id: FileId,
    pub name_digest: String,
    pub digest: String,
    pub bytes: i64,
}

#[derive(Serialize)]
pub(crate) struct LibraryDetail<'a> {
    pub name: &'a str,
    pub repository: Option<&'a str>,
    pub folder: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum ModelCall<'a> {
    Replied {
        stop: Stop,
        tool_calls: usize,
        digest: String,
    },
    Unanswered {
        error: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        retry_at: Option<Time>,
    },
    Summary {
        purpose: Purpose,
        #[serde(skip)]
        was_made: bool,
    },
    Compaction {
        purpose: Purpose,
        digest: Option<String>,
    },
}

/// Of a model call that is not a step.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    Summary,
    Compaction,
}

impl ModelCall<'_> {
    pub fn succeeded(&self) -> bool {
        match self {
            Self::Replied { .. } => true,
            Self::Unanswered { .. } => false,
            Self::Summary { was_made, .. } => *was_made,
            Self::Compaction { digest, .. } => digest.is_some(),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct ProviderDetail<'a> {
    pub provider: &'a str,
    pub api: Api,
    pub base_url: &'a str,
    pub default_model: &'a str,
    pub default: bool,
    pub key_changed: bool,
    pub header_names: &'a [String],
}

#[derive(Serialize)]
pub(crate) struct ConnectionDetail<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub address: &'a str,
    pub secret_changed: bool,
    pub sends_identity: bool,
    /// Of its headers or variables.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub value_names: &'a [String],
    /// Whose credentials, if it uses OAuth.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oauth: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_digest: Option<String>,
    pub methods: Option<&'a [String]>,
    /// A program's arguments may hold a secret that should have gone into its variable.
    pub arguments_digest: String,
}

#[derive(Serialize)]
pub(crate) struct RepositoryDetail<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub branch: Option<&'a str>,
    pub token_changed: bool,
}

#[derive(Serialize)]
pub(crate) struct VariantDetail<'a> {
    pub above_tokens: Option<u64>,
    pub from: Option<Time>,
    pub micros_per_million: BTreeMap<&'a str, i64>,
}

#[derive(Serialize)]
pub(crate) struct LinkDetail<'a> {
    pub parent: &'a str,
    pub subagent: &'a str,
    pub capability: &'a str,
    pub examples: usize,
    pub revision: i64,
    pub shares_directory: bool,
    pub node_label: Option<&'a str>,
}

#[derive(Serialize)]
pub(crate) struct ApprovalDetail<'a> {
    pub approval_id: ApprovalId,
    pub tool: &'a str,
    pub call: i64,
    pub arguments_digest: String,
}

#[derive(Serialize)]
pub(crate) struct DecisionDetail<'a> {
    #[serde(flatten)]
    pub approval: ApprovalDetail<'a>,
    pub reason: Option<&'a str>,
}

#[derive(Serialize)]
pub(crate) struct ScheduleDetail<'a> {
    pub schedule_id: ScheduleId,
    pub name: &'a str,
    pub when: &'a str,
    pub timezone: &'a str,
    pub owner_id: Uuid,
    pub may_delegate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slack_channel: Option<&'a str>,
    pub next_run_at: Option<Time>,
    pub paused_because: Option<&'a str>,
    pub instruction_digest: String,
}

#[derive(Serialize)]
pub(crate) struct WebhookDetail<'a> {
    pub name: &'a str,
    pub origin: &'a str,
    pub format: &'a str,
    pub events: Vec<&'a str>,
}

/// A model chose the host, and may have put anything in its name.
#[derive(Serialize)]
pub struct ContactDetail {
    pub host_digest: String,
    pub outcome: crate::model::hosts::ContactOutcome,
}
