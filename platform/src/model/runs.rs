//! What a run was asked to do, and the words for how its parts ended.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::agents::Profile;
use crate::model::columns::words;
use crate::model::ids::{AgentId, ConversationId, RunId, TrialId};
use crate::model::money::Money;
use crate::model::text::Name;
use crate::model::tools::Tool;

words! {
    /// A run that is `waiting` has children at work or an approval open, and makes no call of its own.
    pub enum RunStatus as "lowercase" { Queued, Running, Waiting, Completed, Failed, Cancelled }
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

/// What a run was asked to do, apart from its first message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Assignment {
    pub read_only: bool,
    /// The run ends before its first call that would delegate or act.
    #[serde(rename = "trial", skip_serializing_if = "std::ops::Not::not")]
    pub only_routes: bool,
    /// The run is asked only for words, and has no tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub words_only: bool,
    /// Present if a parent delegated the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<TaskTerms>,
    /// Present if the run, or its parent, started by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// Present if an alert started the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<Box<AlertSummary>>,
    /// What its directory starts from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<Name>,
    /// The branch, tag or commit of that, in place of its usual branch.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub git_ref: Option<String>,
    /// The IANA zone of the person that it is for, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// The agent whose draft an admin is talking to, in this run or its parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft_of: Option<AgentId>,
    /// Present if the run, or its parent, is part of a replay or a check run. It then changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_trial: Option<Box<InTrial>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InTrial {
    pub id: TrialId,
    /// The agent that is being tried.
    pub agent: AgentId,
    pub item: i64,
    /// For all the trial's runs together.
    pub max_cost: Option<Money>,
    pub past: Option<PastRun>,
    /// The run only judges the item's answer by its rubric.
    pub is_judge: bool,
}

/// The run whose recorded results a trial uses, and where it stood in its conversation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastRun {
    pub id: RunId,
    pub conversation: ConversationId,
    pub turn: i64,
}

/// Which form of an agent a run works with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Live,
    Draft,
    /// The draft as it was when the trial began.
    Frozen(TrialId),
    /// With the team's judge as its model, and nothing of its own.
    Judge,
}

words! {
    /// What a trial gave in place of a call's own result: that of the past run, or a word that it was accepted.
    pub enum StandIn as "lowercase" { Recorded, Pretended }
}

impl Assignment {
    pub fn variant_of(&self, agent: AgentId) -> Variant {
        match self.in_trial.as_ref().filter(|trial| trial.agent == agent) {
            Some(trial) if trial.is_judge => Variant::Judge,
            Some(trial) => Variant::Frozen(trial.id),
            None if self.draft_of == Some(agent) => Variant::Draft,
            None => Variant::Live,
        }
    }

    pub(crate) fn past(&self) -> Option<PastRun> {
        self.in_trial.as_ref()?.past
    }

    /// A run that nobody watches can't multiply, or rewrite what its later runs are told. Nor can its children. A draft's
    /// words must not reach the live files by way of a chat.
    pub fn withholds(&self, tool: Tool) -> bool {
        self.words_only
            || (self.draft_of.is_some() && tool == Tool::WorkspaceWrite)
            || self.trigger.as_ref().is_some_and(|trigger| {
                tool.schedules()
                    || tool == Tool::WorkspaceWrite
                    || (tool.delegates() && !trigger.may_delegate)
            })
    }
}

/// What a parent may say of one task. It narrows the subagent's own settings and never widens them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskTerms {
    pub description: String,
    pub max_steps: Option<u64>,
    pub timeout_seconds: Option<u64>,
    pub tools: Option<Vec<String>>,
    pub model: Option<String>,
    pub output_schema: Option<serde_json::Value>,
    /// The parent's call whose board the subagent works from.
    pub board: Option<u32>,
    pub isolation: Isolation,
    /// The ended tasks from whose context it goes on, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resumes: Vec<RunId>,
    /// The tasks whose patches are applied, in this order, to its directory before it begins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starts_from: Vec<RunId>,
    /// The parent, its profile and the number of its call. The platform fills them in.
    pub parent: Option<(Name, Profile, u32)>,
}

words! {
    pub enum TriggerKind as "lowercase" { Schedule, Heartbeat, Webhook }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trigger {
    #[serde(rename = "type")]
    pub kind: TriggerKind,
    /// Of the schedule, heartbeat or inbound webhook.
    pub id: Uuid,
    pub name: String,
    pub may_delegate: bool,
}

words! {
    /// Where a task works.
    #[derive(Default)]
    pub enum Isolation as "lowercase" {
        /// In its parent's directory.
        Shared,
        /// In a copy of that, which is thrown away.
        #[default]
        Fork,
        /// In a copy whose changes come back as a patch.
        Worktree,
        /// On another node, in a fresh clone whose changes come back as a patch.
        Remote,
    }
}

/// What became of a run's directory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DirectoryReceipt {
    /// The first hundred paths that it added, changed or deleted.
    pub changed: Vec<String>,
    pub changed_count: usize,
    /// Whether the changes are kept as a patch. If not, they were discarded.
    pub patch: bool,
    /// Tasks that ran beside it and changed the same files.
    pub overlaps: Vec<Overlap>,
    /// It was lost in mid-run, with the changes that were in it.
    pub lost: bool,
    /// The changes of the conversation's earlier turns no longer applied to the repository, so it began without them.
    pub lacked_earlier_changes: bool,
    /// Why the changes, or some of them, could not be listed or kept, or why it lacked those that it was to begin with.
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overlap {
    pub task_id: RunId,
    pub files: Vec<String>,
}

words! {
    /// It is `withdrawn` when its run ends first.
    #[derive(Default)]
    pub enum ApprovalStatus as "lowercase" { #[default] Pending, Approved, Denied, Expired, Withdrawn }
}

/// A budget that stops a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exhaustion {
    pub reason: String,
    /// The run's parent draws on it too.
    pub shared: bool,
    /// It is no limit of this one run, so the next would meet it as well.
    #[serde(default)]
    pub outlasts_run: bool,
}

words! {
    pub enum Failure as "lowercase" {
        /// The tool ran and failed.
        Failed,
        Denied,
        /// The tool does not exist, or the arguments do not fit it.
        Malformed,
        /// The call or its output was cut short.
        Truncated,
        /// The run or its server ended before the call had a result.
        Interrupted,
        /// In a receipt, a command that ran and exited with a status other than 0.
        Exited,
    }
}

/// What people are shown of an alert, in place of its JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AlertSummary {
    pub title: String,
    /// Such as `firing` or `resolved`.
    pub status: Option<String>,
    pub labels: std::collections::BTreeMap<String, String>,
}
