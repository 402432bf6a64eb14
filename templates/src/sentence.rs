//! An audit entry as a sentence.

use delegant_platform::model::audit::{Entry, EventKind as Kind, Outcome};
use delegant_platform::model::files::FileName;
use delegant_platform::model::money::Money;
use delegant_platform::model::text::headline;
use serde_json::Value;

use crate::entries::Entries;
use crate::{Html, show};

/// What follows the actor's name. A word in braces is filled from the entry.
fn wording(kind: Kind, outcome: Outcome, detail: &Value) -> &'static str {
    let has = |name: &str| !matches!(detail[name], Value::Null | Value::Bool(false));
    match (kind, outcome) {
        (Kind::AgentCreated, _) if has("copy_of") => "created {name} as a copy of {copy_of}",
        (Kind::AgentCreated, _) => "created {name}",
        (Kind::AgentUpdated, _) => "changed {settings} of {agent}",
        (Kind::AgentPaused, _) => "paused {agent}",
        (Kind::AgentResumed, _) => "resumed {agent}",
        (Kind::AgentArchived, _) => "archived {agent}",
        (Kind::AgentRestored, _) => "restored {agent}",
        (Kind::AgentImported, _) if has("update") => "updated {agent} from a file",
        (Kind::AgentImported, _) => "imported {agent} from a file",
        (Kind::ConsentRequested, _) => "asked its person to sign in, to use {tool}",
        (Kind::ConsentEnded, _) => {
            "ended the wait of {agent} for a sign-in to {connection}: {status}"
        }
        (Kind::ConsentGiven, _) => "signed in to the connection {connection}",
        (Kind::ConsentWithdrawn, _) => "erased the tokens of a sign-in to {connection}",
        (Kind::SlackReceived, _) => "wrote to {agent} from the Slack channel {channel}",
        (Kind::SlackUpdated, _) => "connected the Slack workspace {workspace}",
        (Kind::SlackDeleted, _) => "removed Slack",
        (Kind::ChannelUpdated, _) => "had {name} answer in the Slack channel {channel}",
        (Kind::ChannelDeleted, _) => "removed the Slack channel {channel}",
        (Kind::ApprovalRequested, _) => "asked for approval to use {tool}",
        (Kind::ApprovalApproved, _) => "approved a call of {agent} to {tool}",
        (Kind::ApprovalDenied, _) => "denied a call of {agent} to {tool}",
        (Kind::ApprovalExpired, _) => "denied a call of {agent} to {tool}, because nobody answered",
        (Kind::ApprovalWithdrawn, _) => {
            "withdrew the request of {agent} for {tool}, because its run ended"
        }
        (Kind::BootstrapStarted, _) => "began the bootstrap of {agent}",
        (Kind::BootstrapSkipped, _) => "skipped the bootstrap of {agent}",
        (Kind::BootstrapFinished, _) => "finished its bootstrap",
        (Kind::ConnectionCreated, _) => "added the connection {name}",
        (Kind::ConnectionUpdated, _) => "changed the connection {name}",
        (Kind::ConnectionDeleted, _) => "deleted the connection {name}",
        (Kind::ConnectionListed, _) if has("error") => {
            "could not list the tools of {name}: {error}"
        }
        (Kind::ConnectionListed, _) => "listed the tools of {name}",
        (Kind::ConnectionToolChanged, _) => "found that {tool} of {name} has changed",
        (Kind::ConnectionToolReviewed, _) if has("read_only") => {
            "passed {tool} of {name} as read-only"
        }
        (Kind::ConnectionToolReviewed, _) => "passed {tool} of {name} as one that writes",
        (Kind::DatabaseCopied, _) => "copied the installation to PostgreSQL",
        (Kind::DirectoryClosed, _) if has("patch") => "left its changes as a patch",
        (Kind::DirectoryClosed, _) => "left changes that were not kept",
        (Kind::DirectoryLost, _) => "lost its directory",
        (Kind::HeartbeatUpdated, _) if has("paused_because") => {
            "paused the heartbeat of {agent}: {paused_because}"
        }
        (Kind::HeartbeatUpdated, _) => "set the heartbeat of {agent} to {when}",
        (Kind::HeartbeatStopped, _) => "turned the heartbeat of {agent} off",
        (Kind::IdentityLinked, _) => "tied {user_id} to an account at {issuer}",
        (Kind::InboundWebhookUpdated, _) => "set up the inbound webhook of {agent}",
        (Kind::InboundWebhookPaused, _) => {
            "left the inbound webhook of {agent} without an admin, so it starts no runs"
        }
        (Kind::InboundWebhookDeleted, _) => "deleted the inbound webhook of {agent}",
        (Kind::KeyRotated, _) => "rotated the {purpose} key",
        (Kind::KeyRetired, _) => "retired the key {key_id}",
        (Kind::NoticeMarked, _) if has("read") => "read a result of {agent}",
        (Kind::NoticeMarked, _) => "marked a result of {agent} as unread",
        (Kind::LibraryCreated, _) => "added the library {name}",
        (Kind::LibraryUpdated, _) => "changed the library {name}",
        (Kind::LibraryDeleted, _) => "deleted the library {name}",
        (Kind::DocumentSaved, _) => "saved a document of {bytes} bytes in {library}",
        (Kind::DocumentDeleted, _) => "deleted a document of {library}",
        (Kind::SkillSaved, _) => "saved revision {revision} of the skill {name}",
        (Kind::SkillDeleted, _) => "deleted the skill {name}",
        (Kind::EmbeddingsUpdated, _) if has("model") => {
            "chose {model} of {provider} for embeddings"
        }
        (Kind::EmbeddingsUpdated, _) => "chose the built-in model for embeddings",
        (Kind::FileUploaded, _) => "uploaded a file of {bytes} bytes",
        (Kind::FileDeleted, _) => "erased a file",
        (Kind::FileExpired, _) => "erased an upload that was given to no run",
        (Kind::FileShared, _) => "shared a file of {bytes} bytes",
        (Kind::FileReceived, _) => "got an image of {bytes} bytes from a tool",
        (Kind::BranchRequested, _) => "began to push a patch of {agent} to {name} of {repository}",
        (Kind::BranchPushed, _) if has("pull_request_url") => {
            "pushed {name} to {repository}, and opened {pull_request_url}"
        }
        (Kind::BranchPushed, _) => "pushed {name} to {repository}",
        (Kind::BranchFailed, _) => "could not push {name} to {repository}: {code}",
        (Kind::PatchStored, _) => "stored a patch of {bytes} bytes",
        (Kind::PolicyUpdated, _) => "saved revision {revision} of the policy {name}",
        (Kind::PolicyDeleted, _) => "deleted the policy {name}",
        (Kind::ProposalCreated, _) => "proposed a change to its {file}",
        (Kind::ProposalAccepted, _) => "accepted a change to the {file} of {agent}",
        (Kind::ProposalRejected, _) => "rejected a change to the {file} of {agent}",
        (Kind::RepositoryCreated, _) => "registered the repository {name}",
        (Kind::RepositoryUpdated, _) => "changed the repository {name}",
        (Kind::RepositoryDeleted, _) => "removed the repository {name}",
        (Kind::ScheduleCreated, _) => "scheduled {name} for {when}",
        (Kind::ScheduleUpdated, _) => "changed the schedule {name}",
        (Kind::SchedulePaused, _) => "paused the schedule {name}: {paused_because}",
        (Kind::ScheduleResumed, _) => "resumed the schedule {name}",
        (Kind::ScheduleSkipped, _) => "skipped {name}: {reason}",
        (Kind::ScheduleDeleted, _) => "deleted the schedule {name}",
        (Kind::SecondFactorBegun, _) => "made a secret for one-time codes",
        (Kind::SecondFactorEnabled, _) => "turned one-time codes on",
        (Kind::SecondFactorDisabled, _) => "turned one-time codes off",
        (Kind::TeamApplied, _) => "made the team match its files",
        (Kind::TeamExported, _) => "exported the team as files",
        (Kind::WebhookCreated, _) => "added the webhook {name}",
        (Kind::WebhookUpdated, _) => "changed the webhook {name}",
        (Kind::WebhookTested, _) => "tested the webhook {name}",
        (Kind::WebhookResent, _) => "sent a message to the webhook {name} again",
        (Kind::WebhookDeleted, _) => "deleted the webhook {name}",
        (Kind::ApiKeyCreated, _) => "created the API key {name}",
        (Kind::ApiKeyRevoked, _) => "revoked the API key {name}",
        (Kind::AuditExported, _) if has("filtered") => "exported some audit entries of {agent}",
        (Kind::AuditExported, _) => "exported the audit chain of {agent}",
        (Kind::BoardAdded, _) => "added to its batch's board",
        (Kind::BoardClaimed, _) => "claimed an item from its batch's board",
        (Kind::BudgetUpdated, _) => {
            "set the budget of {agent} to {daily_micros} a day and {monthly_micros} a month"
        }
        (Kind::ConversationRenamed, _) => "renamed a conversation with {agent}",
        (Kind::ConversationShared, _) => "shared a conversation with the team",
        (Kind::ConversationUnshared, _) => "stopped sharing a conversation",
        (Kind::ConversationDeleted, _) => "deleted a conversation with {agent}",
        (Kind::DelegationStarted, _) if has("description") => {
            "delegated “{description}” to {subagent}"
        }
        (Kind::DelegationStarted, _) => "delegated a task to {subagent}",
        (Kind::DelegationFinished, _) => "received the report of {subagent}: {status}",
        (Kind::InvitationCreated, _) => "invited someone to join as {role}",
        (Kind::InvitationRevoked, _) => "revoked an invitation",
        (Kind::InvitationAccepted, _) => "accepted an invitation from {invited_by}",
        (Kind::LinkCreated, _) => "linked {subagent} to {parent}",
        (Kind::LinkUpdated, _) => "changed the link from {parent} to {subagent}",
        (Kind::LinkRemoved, _) => "unlinked {subagent} from {parent}",
        (Kind::LoginStarted, _) => "signed in",
        (Kind::LoginFailed, _) if has("user_id") => {
            "refused a sign-in as {user_id}; failure {failures} in a row"
        }
        (Kind::LoginFailed, _) => {
            "refused a sign-in for an address with no account; failure {failures} of that kind"
        }
        (Kind::LoginEnded, _) => "signed out",
        (Kind::MemberAdded, _) => "added {user_id} to the team as {role}",
        (Kind::MemberUpdated, _) => "changed the role of {user_id} from {was} to {role}",
        (Kind::MemberRemoved, _) => "removed {user_id} from the team",
        (Kind::MemorySaved, _) => "saved a memory for {agent}",
        (Kind::MemoryCorrected, _) => "corrected a memory of {agent}",
        (Kind::MemoryForgotten, _) => "removed a memory of {agent}",
        (Kind::ModelCalled, Outcome::Ok) if has("fallback") => {
            "called its fallback, {model} on {fallback}, with {input_tokens} tokens in and {output_tokens} out"
        }
        (Kind::ModelCalled, Outcome::Ok) => {
            "called the model {model} with {input_tokens} tokens in and {output_tokens} out"
        }
        (Kind::ModelCalled, _) if has("error") => "got no answer from {model}: {error}",
        (Kind::ModelCalled, _) => "got no answer from {model}",
        (Kind::PasswordChanged, _) => "changed their password",
        (Kind::PasswordReset, _) => "reset the password of {user_id}",
        (Kind::PriceUpdated, _) => "set the price of {model}",
        (Kind::PriceDeleted, _) => "removed the price of {model}",
        (Kind::ProviderCreated, _) => "added the provider {provider}",
        (Kind::ProviderUpdated, _) if has("key_changed") => {
            "changed the provider {provider} and its key"
        }
        (Kind::ProviderUpdated, _) => "changed the provider {provider}",
        (Kind::ProviderDeleted, _) => "deleted the provider {provider}",
        (Kind::ProviderTested, _) => "tested the provider {provider}",
        (Kind::JudgeUpdated, _) if has("model") => "chose {model} to judge rubrics",
        (Kind::JudgeUpdated, _) => "chose a provider's default model to judge rubrics",
        (Kind::VersionRestored, _) => "restored version {version} of {agent}",
        (Kind::DraftSaved, _) => "saved a draft of {agent}, with {parts}",
        (Kind::DraftDiscarded, _) => "discarded the draft of {agent}",
        (Kind::DraftPublished, _) => "published the draft of {agent}, with {parts}",
        (Kind::CheckSaved, _) => "saved the check {name} of {agent}",
        (Kind::CheckDeleted, _) => "deleted the check {name} of {agent}",
        (Kind::TrialStarted, _) if detail["kind"] == "checks" => {
            "began to run the checks of {agent}"
        }
        (Kind::TrialStarted, _) => "began a replay of {agent}",
        (Kind::TrialCancelled, _) => "stopped a trial of {agent}",
        (Kind::TrialFinished, _) if has("stopped_because") => {
            "ended a trial of {agent} early: {stopped_because}"
        }
        (Kind::TrialFinished, _) => "finished a trial of {agent}",
        (Kind::RunRequested, _) if has("trial_id") => "queued a run of {agent} for a trial",
        (Kind::RunRequested, _) if has("trigger") => "started an unattended run of {agent}",
        (Kind::RunRequested, _) if has("read_only") => "asked {agent} for a read-only run",
        (Kind::RunRequested, _) => "asked {agent} for a run",
        (Kind::RunStarted, _) => "started a run",
        (Kind::RunSteered, _) => "steered a run of {agent}",
        (Kind::RunCancelled, _) => "stopped a run of {agent}",
        (Kind::RunFinished, _) if has("error") => "ended its run as {status}: {error}",
        (Kind::RunFinished, _) if has("error_digest") => "ended its run as {status}",
        (Kind::RunFinished, _) if has("report_status") => {
            "finished its task and reported {report_status}"
        }
        (Kind::RunFinished, _) => "finished its run",
        (Kind::TeamCreated, _) => "created the team {name}",
        (Kind::TeamUpdated, _) => "renamed the team to {title}",
        (Kind::TokenRotated, _) => "gave {agent} a new token",
        (Kind::TokenRevoked, _) => "revoked the token of {agent}",
        (Kind::ToolCalled, Outcome::Ok) => "called {tool}",
        (Kind::ToolCalled, Outcome::Denied) => "was refused {tool}: {reason}",
        (Kind::ToolCalled, Outcome::Error) => "made a call to {tool} that did not run: {failure}",
        (Kind::ToolFinished, _) if detail["stand_in"] == "recorded" => {
            "got the past run's result for {tool}"
        }
        (Kind::ToolFinished, _) if has("stand_in") => {
            "was told that {tool} was accepted, which did not run"
        }
        (Kind::ToolFinished, Outcome::Ok) => "got a result from {tool}",
        (Kind::ToolFinished, _) => "got no result from {tool}: {failure}",
        (Kind::UserDisabled, _) if detail["by"] == "directory" => {
            "disabled {user_id}, as the directory asked"
        }
        (Kind::UserDisabled | Kind::MemberDisabled, _) => "disabled {user_id}",
        (Kind::UserEnabled | Kind::MemberEnabled, _) => "enabled {user_id} again",
        (Kind::UserExported, _) => "downloaded their own data",
        (Kind::ErasureBegun | Kind::MemberErased, _) => "began to erase {user_id}",
        (Kind::ErasureFinished, _) => "finished the erasure of {user_id}",
        (Kind::ProfileSaved, _) if has("access_reset") => {
            "tied {user_id} to the directory, which ended their password and their keys"
        }
        (Kind::ProfileSaved, _) if has("email_changed") => {
            "took a new address for {user_id} from the directory"
        }
        (Kind::ProfileSaved, _) => "saved what the directory says of {user_id}",
        (Kind::ProfileDeleted, _) => "learned that the directory has deleted {user_id}",
        (Kind::GroupSaved, _) => {
            "saved the directory's group {name}, with {added} added and {removed} removed"
        }
        (Kind::GroupDeleted, _) => "deleted the directory's group {name}",
        (Kind::RetentionUpdated, _) if has("hold") => {
            "set conversations to be kept for {retention_days} and audit entries for {audit_retention_days}, under a hold"
        }
        (Kind::RetentionUpdated, _) => {
            "set conversations to be kept for {retention_days} and audit entries for {audit_retention_days}, with no hold"
        }
        (Kind::RunsExpired, _) => {
            "began to remove the conversations, runs and files from before {before}"
        }
        (Kind::EntriesExpired, _) => "began to remove the audit entries from before {before}",
        (Kind::CapUpdated, _) if has("user_id") => {
            "set the budget of {user_id} to {daily_micros} a day and {monthly_micros} a month"
        }
        (Kind::CapUpdated, _) if has("team") => {
            "held the team {team} to {daily_micros} a day and {monthly_micros} a month"
        }
        (Kind::CapUpdated, _) if detail["holder"] == "person" => {
            "set each member's budget to {daily_micros} a day and {monthly_micros} a month"
        }
        (Kind::CapUpdated, _) => {
            "held all teams together to {daily_micros} a day and {monthly_micros} a month"
        }
        (Kind::WarningRaised, _) => "warned that a {period} budget is nearly spent",
        (Kind::WarningDismissed, _) => "dismissed a warning about a budget",
        (Kind::UserCreated, _) if has("operator") => "added the operator {user_id}",
        (Kind::UserCreated, _) => "added the user {user_id}",
        (Kind::UserUpdated, _) if has("operator") => "made {user_id} an operator",
        (Kind::UserUpdated, _) => "ended the operator role of {user_id}",
        (Kind::WorkspaceUpdated, _) => "saved version {version} of the {file} of {agent}",
    }
}

/// Some sentences depend on more of an entry than its detail.
fn wording_of(entry: &Entry) -> &'static str {
    let is_about_actor = entry
        .actor
        .id
        .is_some_and(|id| entry.detail["user_id"] == id.to_string());
    match entry.action.parse() {
        Ok(Kind::RunStarted) if entry.parent_run_id.is_some() => "started a delegated task",
        Ok(Kind::MemberAdded) if is_about_actor => "joined the team as {role}",
        Ok(kind) => wording(kind, entry.outcome, &entry.detail),
        // A newer version may have written it.
        Err(_) => "did {action}",
    }
}

/// The plainest sentence for an action, without its blanks, for searching.
pub fn usual_words(kind: Kind, outcome: Outcome) -> String {
    let pieces = wording(kind, outcome, &Value::Null).split(['{', '}']);
    String::from_iter(pieces.step_by(2)).to_lowercase()
}

pub(crate) fn of(entry: &Entry, log: &Entries) -> Html {
    let mut html = format!("<b>{}</b> ", show::escaped(log.people.actor(&entry.actor)));
    for piece in wording_of(entry).split('{') {
        let Some((name, rest)) = piece.split_once('}') else {
            html += piece;
            continue;
        };
        let text = show::escaped(headline(&filling(entry, name, log), 140));
        let is_a_name = matches!(
            name,
            "agent" | "name" | "parent" | "subagent" | "tool" | "provider" | "file" | "user_id"
        );
        html += &if is_a_name {
            format!("<b>{text}</b>{rest}")
        } else {
            text + rest
        };
    }
    Html(html)
}

fn filling(entry: &Entry, name: &str, log: &Entries) -> String {
    let value = &entry.detail[name];
    let text = value.as_str().unwrap_or_default();
    match name {
        _ if value.is_null() && entry.detail.get(format!("{name}_digest")).is_some() => {
            "(erased)".to_owned()
        }
        "action" => entry.action.clone(),
        "before" => text.split('T').next().unwrap_or_default().to_owned(),
        "retention_days" | "audit_retention_days" => value
            .as_i64()
            .map_or("good".to_owned(), |days| show::counted(days, "day")),
        "agent" => log.agent(entry).unwrap_or(log.holder()).to_owned(),
        "settings" => {
            let names = entry
                .detail
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.trim_end_matches("_micros").replace('_', " "));
            format!("the {}", names.collect::<Vec<_>>().join(", "))
        }
        "parts" => Vec::from_iter(
            value
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .map(crate::changes::part_title),
        )
        .join(", "),
        "user_id" | "invited_by" => text
            .parse()
            .map_or_else(|_| text.to_owned(), |id| log.people.email(&id)),
        "file" => text
            .parse()
            .map_or(text, |file| FileName::title(file))
            .to_owned(),
        "status" | "report_status" | "code" => text.replace('_', " "),
        "daily_micros" | "monthly_micros" => value
            .as_i64()
            .map_or_else(|| "no cap".to_owned(), |cap| Money(cap).to_string()),
        _ => value.as_i64().map_or_else(|| text.to_owned(), show::count),
    }
}
