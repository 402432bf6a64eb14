//! An audit entry as a sentence.

use delegant_platform::model::audit::{Entry, Outcome};
use delegant_platform::model::files::FileName;
use delegant_platform::model::money::Money;
use delegant_platform::model::text::headline;
use serde_json::Value;

use crate::audit::Entries;
use crate::{Html, show};

/// What follows the actor's name. A word in braces is filled from the entry.
fn wording(entry: &Entry) -> &'static str {
    let has = |name: &str| !matches!(entry.detail[name], Value::Null | Value::Bool(false));
    match (entry.action.as_str(), entry.outcome) {
        ("agent.created", _) if has("copy_of") => "created {name} as a copy of {copy_of}",
        ("agent.created", _) => "created {name}",
        ("agent.updated", _) => "changed {settings} of {agent}",
        ("agent.paused", _) => "paused {agent}",
        ("agent.resumed", _) => "resumed {agent}",
        ("agent.archived", _) => "archived {agent}",
        ("agent.restored", _) => "restored {agent}",
        ("agent.imported", _) => "imported {agent} from a file",
        ("approval.requested", _) => "asked for approval to use {tool}",
        ("approval.approved", _) => "approved a call of {agent} to {tool}",
        ("approval.denied", _) => "denied a call of {agent} to {tool}",
        ("approval.expired", _) => "denied a call of {agent} to {tool}, because nobody answered",
        ("approval.withdrawn", _) => "withdrew the request of {agent} for {tool}, because its run ended",
        ("bootstrap.started", _) => "began the bootstrap of {agent}",
        ("bootstrap.skipped", _) => "skipped the bootstrap of {agent}",
        ("bootstrap.finished", _) => "finished its bootstrap",
        ("connection.created", _) => "added the connection {name}",
        ("connection.updated", _) => "changed the connection {name}",
        ("connection.deleted", _) => "deleted the connection {name}",
        ("connection.listed", _) if has("error") => "could not list the tools of {name}: {error}",
        ("connection.listed", _) => "listed the tools of {name}",
        ("connection.tool_changed", _) => "found that {tool} of {name} has changed",
        ("connection.tool_reviewed", _) if has("read_only") => "passed {tool} of {name} as read-only",
        ("connection.tool_reviewed", _) => "passed {tool} of {name} as one that writes",
        ("database.copied", _) => "copied the installation to PostgreSQL",
        ("directory.closed", _) if has("patch") => "left its changes as a patch",
        ("directory.closed", _) => "left changes that were not kept",
        ("directory.lost", _) => "lost its directory",
        ("heartbeat.updated", _) if has("paused_because") => "paused the heartbeat of {agent}: {paused_because}",
        ("heartbeat.updated", _) => "set the heartbeat of {agent} to {when}",
        ("heartbeat.stopped", _) => "turned the heartbeat of {agent} off",
        ("identity.linked", _) => "tied {user_id} to an account at {issuer}",
        ("inbound_webhook.updated", _) => "set up the inbound webhook of {agent}",
        ("inbound_webhook.deleted", _) => "deleted the inbound webhook of {agent}",
        ("key.rotated", _) => "rotated the {purpose} key",
        ("key.retired", _) => "retired the key {key_id}",
        ("notice.marked", _) if has("read") => "read a result of {agent}",
        ("notice.marked", _) => "marked a result of {agent} as unread",
        ("patch.stored", _) => "stored a patch of {bytes} bytes",
        ("policy.updated", _) => "saved revision {revision} of the policy {name}",
        ("policy.deleted", _) => "deleted the policy {name}",
        ("proposal.created", _) => "proposed a change to its {file}",
        ("proposal.accepted", _) => "accepted a change to the {file} of {agent}",
        ("proposal.rejected", _) => "rejected a change to the {file} of {agent}",
        ("repository.created", _) => "registered the repository {name}",
        ("repository.updated", _) => "changed the repository {name}",
        ("repository.deleted", _) => "removed the repository {name}",
        ("schedule.created", _) => "scheduled {name} for {when}",
        ("schedule.updated", _) => "changed the schedule {name}",
        ("schedule.paused", _) => "paused the schedule {name}: {paused_because}",
        ("schedule.resumed", _) => "resumed the schedule {name}",
        ("schedule.skipped", _) => "skipped {name}: {reason}",
        ("schedule.deleted", _) => "deleted the schedule {name}",
        ("second_factor.begun", _) => "made a secret for one-time codes",
        ("second_factor.enabled", _) => "turned one-time codes on",
        ("second_factor.disabled", _) => "turned one-time codes off",
        ("team.applied", _) => "made the team match its files",
        ("team.exported", _) => "exported the team as files",
        ("webhook.created", _) => "added the webhook {name}",
        ("webhook.updated", _) => "changed the webhook {name}",
        ("webhook.tested", _) => "tested the webhook {name}",
        ("webhook.deleted", _) => "deleted the webhook {name}",
        ("api_key.created", _) => "created the API key {name}",
        ("api_key.revoked", _) => "revoked the API key {name}",
        ("audit.exported", _) => "exported the audit chain of {agent}",
        ("board.added", _) => "added to its batch's board",
        ("board.claimed", _) => "claimed an item from its batch's board",
        ("budget.updated", _) => "set the budget of {agent} to {daily_micros} a day and {monthly_micros} a month",
        ("conversation.renamed", _) => "renamed a conversation with {agent}",
        ("conversation.shared", _) => "shared a conversation with the team",
        ("conversation.unshared", _) => "stopped sharing a conversation",
        ("conversation.deleted", _) => "deleted a conversation with {agent}",
        ("delegation.started", _) => "delegated “{description}” to {subagent}",
        ("delegation.finished", _) => "received the report of {subagent}: {status}",
        ("invitation.created", _) => "invited someone to join as {role}",
        ("invitation.revoked", _) => "revoked an invitation",
        ("invitation.accepted", _) => "accepted an invitation from {invited_by}",
        ("link.created", _) => "linked {subagent} to {parent}",
        ("link.updated", _) => "changed the link from {parent} to {subagent}",
        ("link.removed", _) => "unlinked {subagent} from {parent}",
        ("login.started", _) => "signed in",
        ("login.ended", _) => "signed out",
        ("member.added", _) => "added {user_id} to the team as {role}",
        ("member.updated", _) => "changed the role of {user_id} from {was} to {role}",
        ("member.removed", _) => "removed {user_id} from the team",
        ("memory.saved", _) => "saved a memory for {agent}",
        ("memory.corrected", _) => "corrected a memory of {agent}",
        ("memory.forgotten", _) => "removed a memory of {agent}",
        ("model.called", Outcome::Ok) => {
            "called the model {model} with {input_tokens} tokens in and {output_tokens} out"
        }
        ("model.called", _) if has("error") => "got no answer from {model}: {error}",
        ("model.called", _) => "got no answer from {model}",
        ("password.changed", _) => "changed their password",
        ("password.reset", _) => "reset the password of {user_id}",
        ("price.updated", _) => "set the price of {model}",
        ("price.deleted", _) => "removed the price of {model}",
        ("provider.created", _) => "added the provider {provider}",
        ("provider.updated", _) if has("key_changed") => "changed the provider {provider} and its key",
        ("provider.updated", _) => "changed the provider {provider}",
        ("provider.deleted", _) => "deleted the provider {provider}",
        ("provider.tested", _) => "tested the provider {provider}",
        ("run.requested", _) if has("trigger") => "started an unattended run of {agent}",
        ("run.requested", _) if has("read_only") => "asked {agent} for a read-only run",
        ("run.requested", _) => "asked {agent} for a run",
        ("run.started", _) if entry.parent_run_id.is_some() => "started a delegated task",
        ("run.started", _) => "started a run",
        ("run.steered", _) => "steered a run of {agent}",
        ("run.cancelled", _) => "stopped a run of {agent}",
        ("run.finished", _) if has("error") => "ended its run as {status}: {error}",
        ("run.finished", _) if has("report_status") => "finished its task and reported {report_status}",
        ("run.finished", _) => "finished its run",
        ("team.created", _) => "created the team {name}",
        ("team.updated", _) => "renamed the team to {title}",
        ("token.rotated", _) => "gave {agent} a new token",
        ("token.revoked", _) => "revoked the token of {agent}",
        ("tool.called", Outcome::Ok) => "called {tool}",
        ("tool.called", Outcome::Denied) => "was refused {tool}: {reason}",
        ("tool.called", Outcome::Error) => "made a call to {tool} that did not run: {failure}",
        ("tool.finished", Outcome::Ok) => "got a result from {tool}",
        ("tool.finished", _) => "got no result from {tool}: {failure}",
        ("user.created", _) if has("operator") => "added the operator {user_id}",
        ("user.created", _) => "added the user {user_id}",
        ("user.updated", _) if has("operator") => "made {user_id} an operator",
        ("user.updated", _) => "ended the operator role of {user_id}",
        ("workspace.updated", _) => "saved version {version} of the {file} of {agent}",
        _ => "did {action}",
    }
}

pub(crate) fn of(entry: &Entry, log: &Entries) -> Html {
    let mut html = format!("<b>{}</b> ", show::escaped(log.people.actor(&entry.actor)));
    for piece in wording(entry).split('{') {
        let Some((name, rest)) = piece.split_once('}') else {
            html += piece;
            continue;
        };
        let text = show::escaped(headline(&filling(entry, name, log), 140));
        let is_a_name =
            matches!(name, "agent" | "name" | "parent" | "subagent" | "tool" | "provider" | "file" | "user_id");
        html += &if is_a_name { format!("<b>{text}</b>{rest}") } else { text + rest };
    }
    Html(html)
}

fn filling(entry: &Entry, name: &str, log: &Entries) -> String {
    let value = &entry.detail[name];
    let text = value.as_str().unwrap_or_default();
    match name {
        "action" => entry.action.clone(),
        "agent" => log.agent(entry).unwrap_or("the team").to_owned(),
        "settings" => {
            let names = entry
                .detail
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| name.trim_end_matches("_micros").replace('_', " "));
            format!("the {}", names.collect::<Vec<_>>().join(", "))
        }
        "user_id" | "invited_by" => text.parse().map_or_else(|_| text.to_owned(), |id| log.people.email(&id)),
        "file" => text.parse().map_or(text, |file| FileName::title(file)).to_owned(),
        "status" | "report_status" => text.replace('_', " "),
        "daily_micros" | "monthly_micros" => {
            value.as_i64().map_or_else(|| "no cap".to_owned(), |cap| Money(cap).to_string())
        }
        _ => value.as_i64().map_or_else(|| text.to_owned(), show::count),
    }
}
