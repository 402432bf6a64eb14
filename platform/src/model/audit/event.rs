//! Everything that the audit trail can record. An event's fields are its entry's `detail`, and entries are never
//! rewritten: add a field if you must, but never rename or remove one. Text that may be private goes in as a digest.

use std::collections::BTreeMap;

use serde::Serialize;
use uuid::Uuid;

use super::Outcome;
use super::details::*;
use crate::model::agents::Kind;
use crate::model::files::FileName;
use crate::model::ids::*;
use crate::model::money::{Holder, Period};
use crate::model::people::{DisabledBy, PersonalData, Role};
use crate::model::report::ReportStatus;
use crate::model::runs::{ApprovalStatus, Failure, Isolation, RunStatus, StandIn};
use crate::model::time::Time;

/// The chain that an event goes into. One of an agent's goes into its team's when it concerns the whole team.
#[derive(Clone, Copy, PartialEq)]
pub enum ChainKind {
    Installation,
    Team,
    Agent,
}

/// Declares [`Event`], and [`EventKind`] with the same variants and no fields.
macro_rules! events {
    ($($chain:ident { $($action:literal $variant:ident $fields:tt,)* })*) => {
        #[derive(Serialize)]
        #[serde(untagged)]
        pub(crate) enum Event<'a> { $($($variant $fields,)*)* }

        /// An event without its fields. As text, it is an entry's `action`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        pub enum EventKind { $($(#[strum(serialize = $action)] $variant,)*)* }

        impl Event<'_> {
            pub fn kind(&self) -> EventKind {
                match self { $($(Self::$variant { .. } => EventKind::$variant,)*)* }
            }
        }

        impl EventKind {
            pub fn chain(self) -> ChainKind {
                match self { $($(Self::$variant => ChainKind::$chain,)*)* }
            }
        }
    };
}

events! {
    Installation {
        "user.created" UserCreated { user_id: UserId, operator: bool },
        "user.updated" UserUpdated { user_id: UserId, operator: bool },
        "user.disabled" UserDisabled { user_id: UserId, by: DisabledBy },
        "user.enabled" UserEnabled { user_id: UserId },
        "user.exported" UserExported { user_id: UserId },
        "erasure.begun" ErasureBegun { user_id: UserId },
        "erasure.finished" ErasureFinished { user_id: UserId, erased: &'a BTreeMap<PersonalData, u64> },
        "profile.saved" ProfileSaved { user_id: UserId, email_changed: bool, access_reset: bool },
        "profile.deleted" ProfileDeleted { user_id: UserId },
        "group.saved" GroupSaved { group_id: GroupId, name: &'a str, added: usize, removed: usize },
        "group.deleted" GroupDeleted { group_id: GroupId, name: &'a str },
        "password.changed" PasswordChanged { user_id: UserId },
        "password.reset" PasswordReset { user_id: UserId },
        "login.started" LoginStarted { login_id: CredentialId },
        "login.failed" LoginFailed { user_id: Option<UserId>, failures: i64 },
        "login.ended" LoginEnded { login_id: Option<CredentialId> },
        "identity.linked" IdentityLinked { user_id: UserId, issuer: &'a str },
        "second_factor.begun" SecondFactorBegun { user_id: UserId },
        "second_factor.enabled" SecondFactorEnabled { user_id: UserId },
        "second_factor.disabled" SecondFactorDisabled { user_id: UserId },
        "key.rotated" KeyRotated {
            purpose: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            key_id: Option<&'a str>,
        },
        "key.retired" KeyRetired { key_id: &'a str },
        "database.copied" DatabaseCopied { rows: u64 },
    }

    Team {
        "team.created" TeamCreated { name: &'a str },
        "team.updated" TeamUpdated { title: &'a str },
        "retention.updated" RetentionUpdated {
            retention_days: Option<i64>,
            audit_retention_days: Option<i64>,
            hold: bool,
            audit_text: bool,
        },
        "expiry.runs" RunsExpired { before: Time },
        "expiry.entries" EntriesExpired { before: Time },
        "cap.updated" CapUpdated {
            holder: Holder,
            user_id: Option<UserId>,
            team: Option<&'a str>,
            daily_micros: Option<i64>,
            monthly_micros: Option<i64>,
        },
        "warning.raised" WarningRaised { warning_id: WarningId, holder: Holder, period: Period },
        "warning.dismissed" WarningDismissed { warning_id: WarningId },
        "team.exported" TeamExported { files: usize },
        "team.applied" TeamApplied { files: usize, prune: bool },
        "member.added" MemberAdded { user_id: UserId, role: Role },
        "member.updated" MemberUpdated { user_id: UserId, role: Role, was: Role },
        "member.removed" MemberRemoved { user_id: UserId },
        "member.disabled" MemberDisabled { user_id: UserId },
        "member.enabled" MemberEnabled { user_id: UserId },
        "member.erased" MemberErased { user_id: UserId },
        "invitation.created" InvitationCreated { invitation_id: InvitationId, role: Role },
        "invitation.accepted" InvitationAccepted { invitation_id: InvitationId, invited_by: UserId },
        "invitation.revoked" InvitationRevoked { invitation_id: InvitationId },
        "api_key.created" ApiKeyCreated { api_key: CredentialId, name: &'a str },
        "api_key.revoked" ApiKeyRevoked { api_key: CredentialId, name: &'a str, user_id: UserId },

        "provider.created" ProviderCreated(ProviderDetail<'a>),
        "provider.updated" ProviderUpdated(ProviderDetail<'a>),
        "provider.deleted" ProviderDeleted { provider: &'a str, new_default: Option<&'a str> },
        "provider.tested" ProviderTested { provider: &'a str, model: &'a str },
        "connection.created" ConnectionCreated(ConnectionDetail<'a>),
        "connection.updated" ConnectionUpdated(ConnectionDetail<'a>),
        "connection.deleted" ConnectionDeleted { name: &'a str },
        "connection.listed" ConnectionListed { name: &'a str, tools: usize, changed: Vec<&'a str>, error: Option<&'a str> },
        "connection.tool_changed" ConnectionToolChanged { name: &'a str, tool: &'a str, digest: &'a str },
        "connection.tool_reviewed" ConnectionToolReviewed { name: &'a str, tool: &'a str, read_only: bool, digest: &'a str },
        "repository.created" RepositoryCreated(RepositoryDetail<'a>),
        "repository.updated" RepositoryUpdated(RepositoryDetail<'a>),
        "repository.deleted" RepositoryDeleted { name: &'a str },
        "consent.given" ConsentGiven { connection: &'a str, personal: bool },
        "consent.withdrawn" ConsentWithdrawn { connection: &'a str, holder_id: Option<UserId> },
        "slack.updated" SlackUpdated { workspace: &'a str, api_url: &'a str, uses_socket: bool },
        "slack.deleted" SlackDeleted {},
        "channel.updated" ChannelUpdated { channel: &'a str, name: &'a str },
        "channel.deleted" ChannelDeleted { channel: &'a str },
        "library.created" LibraryCreated(LibraryDetail<'a>),
        "library.updated" LibraryUpdated(LibraryDetail<'a>),
        "library.deleted" LibraryDeleted { name: &'a str },
        "document.saved" DocumentSaved { library: &'a str, name_digest: String, digest: String, bytes: i64 },
        "document.deleted" DocumentDeleted { library: &'a str, name_digest: String },
        "skill.saved" SkillSaved { name: &'a str, revision: i64, files: usize, digest: String },
        "skill.deleted" SkillDeleted { name: &'a str },
        "embeddings.updated" EmbeddingsUpdated { provider: Option<&'a str>, model: Option<&'a str>, dimensions: Option<i64> },
        "file.uploaded" FileUploaded(FileDetail),
        "file.deleted" FileDeleted { file_id: FileId },
        "file.expired" FileExpired { file_id: FileId },
        "policy.updated" PolicyUpdated { name: &'a str, revision: i64, digest: String },
        "policy.deleted" PolicyDeleted { name: &'a str },
        "price.updated" PriceUpdated {
            model: &'a str,
            micros_per_million: BTreeMap<&'a str, i64>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            variants: Vec<VariantDetail<'a>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            catalog: Option<&'a str>,
        },
        "price.deleted" PriceDeleted { model: &'a str },
        "judge.updated" JudgeUpdated { provider: Option<&'a str>, model: Option<&'a str> },
        "webhook.created" WebhookCreated(WebhookDetail<'a>),
        "webhook.updated" WebhookUpdated(WebhookDetail<'a>),
        "webhook.deleted" WebhookDeleted { name: &'a str },
        "webhook.tested" WebhookTested { name: &'a str },
        "webhook.resent" WebhookResent { name: &'a str, delivery_id: Uuid },
    }

    Agent {
        "audit.exported" AuditExported {
            format: &'a str,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            filtered: bool,
        },
        "budget.updated" BudgetUpdated { daily_micros: Option<i64>, monthly_micros: Option<i64> },
        "agent.created" AgentCreated {
            name: &'a str,
            kind: Kind,
            settings: SettingValues,
            files: BTreeMap<FileName, String>,
            #[serde(flatten)]
            origin: AgentOrigin<'a>,
        },
        "agent.imported" AgentImported {
            warnings: usize,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            update: bool,
        },
        "agent.updated" AgentUpdated(SettingValues),
        "agent.paused" AgentPaused {},
        "agent.resumed" AgentResumed {},
        "agent.archived" AgentArchived {},
        "agent.restored" AgentRestored {},
        "version.restored" VersionRestored { version: i64 },
        "draft.saved" DraftSaved { parts: Vec<&'a str>, digest: String },
        "draft.discarded" DraftDiscarded {},
        "draft.published" DraftPublished { parts: Vec<&'a str>, digest: String },
        "check.saved" CheckSaved { name: &'a str, digest: String },
        "check.deleted" CheckDeleted { name: &'a str },
        "trial.started" TrialStarted {
            trial_id: TrialId,
            kind: &'a str,
            items: usize,
            draft_digest: Option<String>,
            max_cost_micros: Option<i64>,
        },
        "trial.cancelled" TrialCancelled { trial_id: TrialId },
        "trial.finished" TrialFinished { trial_id: TrialId, stopped_because: Option<&'a str> },
        "token.rotated" TokenRotated { token_id: Uuid },
        "token.revoked" TokenRevoked { token_id: Option<Uuid> },
        "bootstrap.started" BootstrapStarted {},
        "bootstrap.finished" BootstrapFinished { capability: Option<&'a str> },
        "bootstrap.skipped" BootstrapSkipped {},
        "workspace.updated" WorkspaceUpdated {
            file: FileName,
            version: i64,
            bytes: usize,
            digest: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            person_id: Option<UserId>,
        },
        "proposal.created" ProposalCreated { proposal_id: ProposalId, file: FileName, digest: String },
        "proposal.accepted" ProposalAccepted { proposal_id: ProposalId, file: FileName },
        "proposal.rejected" ProposalRejected { proposal_id: ProposalId, file: FileName },
        "memory.saved" MemorySaved { memory_id: MemoryId, digest: String },
        "memory.corrected" MemoryCorrected { memory_id: MemoryId, digest: String },
        "memory.forgotten" MemoryForgotten { memory_id: MemoryId },
        "link.created" LinkCreated(LinkDetail<'a>),
        "link.updated" LinkUpdated(LinkDetail<'a>),
        "link.removed" LinkRemoved { parent: &'a str, subagent: &'a str, revision: i64 },

        "conversation.renamed" ConversationRenamed { conversation_id: ConversationId, digest: String },
        "conversation.shared" ConversationShared { conversation_id: ConversationId },
        "conversation.unshared" ConversationUnshared { conversation_id: ConversationId },
        "conversation.deleted" ConversationDeleted { conversation_id: ConversationId },
        "run.requested" RunRequested {
            conversation_id: ConversationId,
            read_only: bool,
            input_digest: String,
            #[serde(flatten)]
            origin: RunOrigin<'a>,
        },
        "run.started" RunStarted {
            conversation_id: ConversationId,
            provider: &'a str,
            model: &'a str,
            read_only: bool,
            prompt_digest: &'a str,
            revisions: Revisions<'a>,
        },
        "run.steered" RunSteered { digest: String },
        "run.cancelled" RunCancelled {},
        "run.finished" RunFinished {
            status: RunStatus,
            error: Option<&'a str>,
            report_status: Option<ReportStatus>,
            output_digest: Option<String>,
        },
        "model.called" ModelCalled {
            model: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            fallback: Option<&'a str>,
            milliseconds: u64,
            input_tokens: i64,
            output_tokens: i64,
            cost_micros: i64,
            #[serde(flatten)]
            call: ModelCall<'a>,
        },
        "tool.called" ToolCalled {
            tool: &'a str,
            call: u32,
            arguments_digest: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            target_digest: Option<String>,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            writes: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            failure: Option<Failure>,
            #[serde(skip_serializing_if = "Option::is_none")]
            reason: Option<&'a str>,
        },
        "tool.finished" ToolFinished {
            tool: &'a str,
            call: u32,
            failure: Option<Failure>,
            cut: bool,
            exit: Option<i32>,
            bytes: usize,
            digest: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            whole_digest: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            stand_in: Option<StandIn>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            network: Vec<ContactDetail>,
        },
        "consent.requested" ConsentRequested(ApprovalDetail<'a>),
        "consent.ended" ConsentEnded { approval_id: ApprovalId, connection: &'a str, status: ApprovalStatus },
        "slack.received" SlackReceived { channel: &'a str },
        "approval.requested" ApprovalRequested(ApprovalDetail<'a>),
        "approval.approved" ApprovalApproved(DecisionDetail<'a>),
        "approval.denied" ApprovalDenied(DecisionDetail<'a>),
        "approval.expired" ApprovalExpired(DecisionDetail<'a>),
        "approval.withdrawn" ApprovalWithdrawn(DecisionDetail<'a>),
        "delegation.started" DelegationStarted {
            task_id: RunId,
            subagent: &'a str,
            description: &'a str,
            call: u32,
            attempt: u32,
            background: bool,
            link_revision: i64,
            isolation: Isolation,
            prompt_digest: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            resumes: Option<RunId>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            starts_from: Vec<RunId>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            files: Vec<FileId>,
        },
        "delegation.finished" DelegationFinished {
            task_id: RunId,
            subagent: &'a str,
            status: ReportStatus,
            steps: u64,
            tool_errors: u64,
            changes: Option<usize>,
            asked: bool,
            report_digest: String,
        },
        "board.added" BoardAdded { items: usize },
        "board.claimed" BoardClaimed { item: i64 },
        "directory.closed" DirectoryClosed {
            changed: usize,
            patch: bool,
            #[serde(skip)]
            failed: bool,
        },
        "directory.lost" DirectoryLost {},
        "patch.stored" PatchStored { files: usize, bytes: usize, digest: String },

        "file.shared" FileShared(FileDetail),
        "file.received" FileReceived(FileDetail),
        "branch.requested" BranchRequested { repository: &'a str, name: &'a str, pull_request: bool },
        "branch.pushed" BranchPushed {
            repository: &'a str,
            name: &'a str,
            commit: &'a str,
            pull_request_url: Option<&'a str>,
            pull_request_error: Option<&'a str>,
        },
        "branch.failed" BranchFailed { repository: &'a str, name: &'a str, code: &'a str },
        "schedule.created" ScheduleCreated(ScheduleDetail<'a>),
        "schedule.updated" ScheduleUpdated(ScheduleDetail<'a>),
        "schedule.paused" SchedulePaused(ScheduleDetail<'a>),
        "schedule.resumed" ScheduleResumed(ScheduleDetail<'a>),
        "schedule.skipped" ScheduleSkipped { schedule_id: ScheduleId, name: &'a str, reason: Option<&'a str> },
        "schedule.deleted" ScheduleDeleted { schedule_id: ScheduleId, name: &'a str, owner_id: Uuid },
        "heartbeat.updated" HeartbeatUpdated(ScheduleDetail<'a>),
        "heartbeat.stopped" HeartbeatStopped { schedule_id: ScheduleId },
        "inbound_webhook.updated" InboundWebhookUpdated {
            hook_id: HookId,
            name: &'a str,
            shared: bool,
            #[serde(skip_serializing_if = "Option::is_none")]
            slack_channel: Option<&'a str>,
            may_delegate: bool,
            secret_changed: bool,
            instruction_digest: String,
        },
        "inbound_webhook.paused" InboundWebhookPaused { hook_id: HookId },
        "inbound_webhook.deleted" InboundWebhookDeleted { hook_id: HookId },
        "notice.marked" NoticeMarked { notice_id: NoticeId, read: bool },
    }
}

impl Event<'_> {
    pub fn outcome(&self) -> Outcome {
        let ok_if = |is_ok: bool| if is_ok { Outcome::Ok } else { Outcome::Error };
        match self {
            Self::LoginFailed { .. } | Self::ApprovalDenied(_) | Self::ApprovalExpired(_) => {
                Outcome::Denied
            }
            Self::ToolCalled { failure, .. } | Self::ToolFinished { failure, .. } => {
                match failure {
                    Some(Failure::Denied) => Outcome::Denied,
                    other => ok_if(other.is_none()),
                }
            }
            Self::ModelCalled { call, .. } => ok_if(call.succeeded()),
            Self::RunFinished { status, .. } => ok_if(*status == RunStatus::Completed),
            Self::DelegationFinished { status, .. } => ok_if(*status == ReportStatus::Complete),
            Self::DirectoryClosed { failed, .. } => ok_if(!failed),
            Self::DirectoryLost {} | Self::BranchFailed { .. } => Outcome::Error,
            _ => Outcome::Ok,
        }
    }
}

impl EventKind {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The actions that change how something is set up or what it holds, as opposed to the work of runs and signing in.
    pub fn edits() -> impl Iterator<Item = &'static str> {
        const WORK: [&str; 18] = [
            "expiry",
            "warning",
            "consent",
            "file",
            "document",
            "branch",
            "trial",
            "run",
            "model",
            "tool",
            "approval",
            "delegation",
            "board",
            "directory",
            "patch",
            "login",
            "notice",
            "audit",
        ];
        let changes_nothing = [
            Self::ScheduleSkipped,
            Self::ProviderTested,
            Self::WebhookTested,
            Self::WebhookResent,
            Self::TeamExported,
            Self::UserExported,
            Self::SlackReceived,
        ];
        Self::ALL
            .iter()
            .filter(move |kind| !WORK.contains(&kind.family()) && !changes_nothing.contains(kind))
            .map(|kind| kind.as_str())
    }

    /// What stands before the dot.
    pub fn family(self) -> &'static str {
        self.as_str().split('.').next().unwrap_or_default()
    }
}
