//! The tables as sea-orm entities. The migrations say what each column means.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::model::agents::{
    Agent, Appointees, Delegation, Fallback, Grants, Kind, Limits, MemoryScope, Profile, State,
    Tuning,
};
use crate::model::attachments::FileRef;
use crate::model::audit::{Actor, Cut, Outcome};
use crate::model::columns::{AsJson, table};
use crate::model::endpoint::Api;
use crate::model::files::{FileName, ProposalStatus};
use crate::model::ids::{AgentId, TeamId, UserId, *};
use crate::model::money::Money;
use crate::model::money::tariff::Variant;
use crate::model::people::{DisabledBy, PersonalData, Role, User};
use crate::model::report::{Report, ReportStatus};
use crate::model::runs::{Assignment, RunStatus, TriggerKind};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::model::timing::Timing;

table!(keys "keys" { id: String } {
    pub purpose: String,
    pub wrapped: String,
    pub created_at: Time,
});

table!(users "users" { id: UserId } {
    pub email: String,
    pub password_hash: String,
    pub operator: bool,
    pub disabled_by: Option<DisabledBy>,
    pub created_at: Time,
});

table!(erased_people "erased_people" { user_id: UserId } {
    pub erased: AsJson<BTreeMap<PersonalData, u64>>,
    pub shared_memories: i64,
    pub begun_at: Time,
    pub finished_at: Option<Time>,
});

table!(login_attempts "login_attempts" { email_digest: String } {
    pub attempts: i64,
    pub since: Time,
});

table!(teams "teams" { id: TeamId } {
    pub name: Name,
    pub title: String,
    pub rehearses: bool,
    pub retention_days: Option<i64>,
    pub audit_retention_days: Option<i64>,
    pub hold: bool,
    pub retention_seal: Option<String>,
    pub created_at: Time,
});

table!(ledgers "ledgers" { team_id: TeamId } {
    pub revision: i64,
    pub entries: i64,
    pub audit_text: bool,
});

table!(members "members" { team_id: TeamId, user_id: UserId } {
    pub role: Role,
    pub created_at: Time,
});

table!(credentials "credentials" { id: CredentialId } {
    pub digest: String,
    pub user_id: UserId,
    pub team_id: Option<TeamId>,
    pub name: String,
    pub expires_at: Option<Time>,
    pub created_at: Time,
});

table!(setup_links "setup_links" { digest: String } {
    pub expires_at: Time,
});

table!(invitations "invitations" { id: InvitationId } {
    pub team_id: TeamId,
    pub digest: String,
    pub email: String,
    pub role: Role,
    pub invited_by: UserId,
    pub expires_at: Time,
    pub created_at: Time,
});

table!(providers "providers" { id: Uuid } {
    pub team_id: TeamId,
    pub name: Name,
    pub api: Api,
    pub base_url: String,
    pub sealed_key: Option<String>,
    pub header_names: AsJson<Vec<String>>,
    pub sealed_headers: Option<String>,
    pub default_model: String,
    pub entered_by_operator: bool,
    pub is_default: bool,
    pub created_at: Time,
});

table!(prices "prices" { id: Uuid } {
    pub team_id: TeamId,
    pub model: String,
    pub input: Money,
    pub output: Money,
    pub cache_read: Money,
    pub cache_write: Money,
    pub variants: AsJson<Vec<Variant>>,
    pub catalog: Option<String>,
});

table!(budgets "budgets" { team_id: TeamId, holder_id: Uuid } {
    pub daily: Option<Money>,
    pub monthly: Option<Money>,
});

table!(operator_budgets "operator_budgets" { team_id: TeamId } {
    pub daily: Option<Money>,
    pub monthly: Option<Money>,
});

table!(person_spend "person_spend" { team_id: TeamId, person_id: UserId, day: Time } {
    pub calls: i64,
    pub unpriced_calls: i64,
    pub cost: Money,
});

table!(spend "spend" { team_id: TeamId, day: Time, agent_id: AgentId, parent_id: AgentId, model: String } {
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_read_tokens: i64,
    pub cache_write_tokens: i64,
    pub unpriced_calls: i64,
    pub cost: Money,
});

table!(agents "agents" { id: AgentId } {
    pub team_id: TeamId,
    pub name: Name,
    pub kind: Kind,
    pub title: String,
    pub state: State,
    pub provider: Option<Name>,
    pub model: Option<String>,
    pub task_models: AsJson<Vec<String>>,
    pub tuning: AsJson<Tuning>,
    pub delegation: Delegation,
    pub profile: Profile,
    pub tools: Option<AsJson<Vec<String>>>,
    pub limits: AsJson<Limits>,
    pub memory_scope: MemoryScope,
    pub connections: AsJson<Grants>,
    pub libraries: AsJson<Vec<Name>>,
    pub skills: AsJson<Vec<Name>>,
    pub hosts: AsJson<Vec<String>>,
    pub fallback: Option<AsJson<Fallback>>,
    pub owners: AsJson<Appointees>,
    pub approvers: AsJson<Appointees>,
    pub repository: Option<Name>,
    pub network: bool,
    pub requires_checks: bool,
    pub bootstrap_began_at: Option<Time>,
    pub proposed_capability: Option<String>,
    pub proposed_examples: AsJson<Vec<String>>,
    pub token_id: Option<Uuid>,
    pub created_at: Time,
});

table!(file_revisions "file_revisions" { agent_id: AgentId, person_id: UserId, file: FileName, version: i64 } {
    pub team_id: TeamId,
    pub content: String,
    pub author: AsJson<Actor>,
    pub run_id: Option<RunId>,
    pub created_at: Time,
});

table!(proposals "proposals" { id: ProposalId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub file: FileName,
    pub version: i64,
    pub content: String,
    pub run_id: Option<RunId>,
    pub person_id: Option<UserId>,
    pub status: ProposalStatus,
    pub created_at: Time,
});

table!(memories "memories" { id: MemoryId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub person_id: Option<UserId>,
    pub serial: i64,
    pub content: String,
    pub author: AsJson<Actor>,
    pub run_id: Option<RunId>,
    pub created_at: Time,
    pub updated_at: Time,
});

table!(links "links" { id: Uuid } {
    pub team_id: TeamId,
    pub parent_id: AgentId,
    pub subagent_id: AgentId,
    pub capability: String,
    pub examples: AsJson<Vec<String>>,
    pub shares_directory: bool,
    pub node_label: Option<Name>,
    pub revision: i64,
    pub created_at: Time,
});

table!(conversations "conversations" { id: ConversationId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub owner_id: Uuid,
    pub title: String,
    pub shared: bool,
    pub last_run_id: RunId,
    pub active_at: Time,
    pub created_at: Time,
});

table!(prompts "prompts" { team_id: TeamId, digest: String } {
    pub content: String,
    pub person_id: Option<UserId>,
});

table!(runs "runs" { id: RunId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub conversation_id: ConversationId,
    pub turn: i64,
    pub parent_run_id: Option<RunId>,
    pub parent_agent_id: Option<AgentId>,
    pub owner_id: Uuid,
    pub person_id: Option<UserId>,
    pub assignment: AsJson<Assignment>,
    pub request: Option<String>,
    pub idempotency_key: Option<String>,
    pub request_digest: Option<String>,
    pub status: RunStatus,
    pub stop: Option<String>,
    /// How many steering messages it has been sent. The name is that of format 1.
    pub inbox: i64,
    pub decisions: i64,
    pub compacted: bool,
    pub output: Option<String>,
    pub error: Option<String>,
    pub report: Option<AsJson<Report>>,
    pub report_status: Option<ReportStatus>,
    pub files: Option<AsJson<Vec<FileRef>>>,
    pub tokens_returned: i64,
    pub tokens_worked: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cost: Money,
    pub children_input_tokens: i64,
    pub children_output_tokens: i64,
    pub children_cost: Money,
    pub unpriced: bool,
    pub reserved_tokens: i64,
    pub reserved_cost: Money,
    pub node_label: Option<Name>,
    pub node: Option<String>,
    pub epoch: i64,
    pub leased_until: Time,
    pub wakes_at: Option<Time>,
    pub takeovers: i64,
    pub agent_version: Option<i64>,
    pub trial_id: Option<TrialId>,
    pub created_at: Time,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
});

table!(transcript_items "transcript_items" { run_id: RunId, seq: i64 } {
    pub team_id: TeamId,
    pub time: Time,
    pub format: i64,
    pub item: String,
});

table!(long_results "long_results" { run_id: RunId, call: i64 } {
    pub team_id: TeamId,
    pub content: String,
});

table!(inbox_messages "inbox_messages" { run_id: RunId, seq: i64 } {
    pub team_id: TeamId,
    pub parent_call: Option<i64>,
    pub sender_id: Option<Uuid>,
    pub text: String,
});

table!(board_items "board_items" { run_id: RunId, call: i64, number: i64 } {
    pub team_id: TeamId,
    pub text: String,
    pub added_by: Option<RunId>,
    pub added_in_call: Option<i64>,
    pub claimed_by: Option<RunId>,
    pub claimed_in_call: Option<i64>,
});

table!(schedules "schedules" { id: ScheduleId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub kind: TriggerKind,
    pub owner_id: Uuid,
    pub name: String,
    pub typed: String,
    pub timing: AsJson<Timing>,
    pub timezone: String,
    pub instruction: String,
    pub may_delegate: bool,
    pub next_run_at: Option<Time>,
    pub paused_because: Option<String>,
    pub skipped_because: Option<String>,
    pub slack_channel: Option<String>,
    pub last_run_id: Option<RunId>,
    pub last_run_at: Option<Time>,
    pub created_at: Time,
});

table!(audit_chains "audit_chains" { id: Uuid } {
    pub team_id: TeamId,
    pub seq: i64,
    pub hash: String,
    pub seal: String,
    pub cut: Option<AsJson<Cut>>,
});

table!(audit_entries "audit_entries" { team_id: TeamId, position: i64 } {
    pub chain_id: Uuid,
    pub seq: i64,
    pub time: Time,
    pub action: String,
    pub outcome: Outcome,
    pub actor_id: Option<Uuid>,
    pub on_behalf_of: Option<UserId>,
    pub tool: Option<String>,
    pub target: Option<String>,
    pub run_id: Option<RunId>,
    pub parent_run_id: Option<RunId>,
    pub entry: String,
    pub hashes: Option<Vec<u8>>,
    pub texts: Option<AsJson<BTreeMap<String, String>>>,
    pub texts_of: Option<UserId>,
});

table!(audit_blocks "audit_blocks" { team_id: TeamId, series_id: Uuid, last_number: i64 } {
    pub earliest: Time,
    pub latest: Time,
    pub facets: String,
});

impl ledgers::Model {
    pub fn new(team_id: TeamId) -> Self {
        Self {
            team_id,
            revision: 0,
            entries: 0,
            audit_text: true,
        }
    }
}

impl From<users::Model> for User {
    fn from(row: users::Model) -> Self {
        Self {
            id: row.id,
            email: row.email,
            operator: row.operator,
            disabled: row.disabled_by.is_some(),
            created_at: row.created_at,
        }
    }
}

impl From<agents::Model> for Agent {
    fn from(row: agents::Model) -> Self {
        Self {
            id: row.id,
            team_id: row.team_id,
            name: row.name,
            kind: row.kind,
            title: row.title,
            state: row.state,
            provider: row.provider,
            model: row.model,
            task_models: row.task_models.0,
            tuning: row.tuning.0,
            delegation: row.delegation,
            profile: row.profile,
            tools: row.tools.map(|tools| tools.0),
            limits: row.limits.0,
            memory_scope: row.memory_scope,
            connections: row.connections.0,
            libraries: row.libraries.0,
            skills: row.skills.0,
            hosts: row.hosts.0,
            fallback: row.fallback.map(|fallback| fallback.0),
            owners: row.owners.0,
            approvers: row.approvers.0,
            repository: row.repository,
            network: row.network,
            requires_checks: row.requires_checks,
            proposed_capability: row.proposed_capability,
            proposed_examples: row.proposed_examples.0,
            has_token: row.token_id.is_some(),
            created_at: row.created_at,
        }
    }
}
