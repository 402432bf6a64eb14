//! `Shell`: a command in the sandbox.

use std::time::Duration;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::hosts::{Contact, ContactOutcome};
use delegant_platform::model::text::clip;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolFailure, ToolResult};
use crate::sandbox::{Finished, Job, Proxy};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Runs a bash command in your directory, /work, inside a sandbox. Only that and /tmp can be \
                               written, and only files last from one command to the next.";

const SCRIPT: &str = include_str!("../sandbox/scripts/shell.sh");
const USUAL_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 1800;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shell {
    command: String,
    /// 120 unless given.
    timeout_seconds: Option<u64>,
}

impl Body for Shell {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn is_unconfined(&self, context: &ToolContext<'_>) -> bool {
        let agent = &context.snapshot.agent;
        agent.network || !agent.hosts.is_empty() || context.shares_directory()
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let agent = &context.snapshot.agent;
        // Over the network, a read-only run could change anything.
        let may_go_out = !context.is_read_only && context.assignment.in_trial.is_none();
        let job = Job {
            writes: !context.is_read_only,
            network: agent.network && may_go_out,
            patience: Duration::from_secs(
                self.timeout_seconds
                    .unwrap_or(USUAL_SECONDS)
                    .clamp(1, MAX_SECONDS),
            ),
            ..Job::new(SCRIPT, [&self.command])
        };
        let hosts = if may_go_out && !agent.network {
            agent.hosts.clone()
        } else {
            Vec::new()
        };
        let (for_subagent, is_shared) = (agent.kind == Kind::Subagent, context.shares_directory());
        Ok(Advance::Act(context.in_directory(
            permit,
            async move |directory, permit| {
                if hosts.is_empty() {
                    return Ok(answer(directory.run(&permit, job).await?));
                }
                let proxy = Proxy::open(hosts, permit.clone(), for_subagent)?;
                let job = Job {
                    proxy: Some(proxy.route()),
                    ..job
                };
                let finished = proxy.during(directory.run(&permit, job)).await?;
                Ok(with_contacts(answer(finished), proxy.contacts(), is_shared))
            },
        )))
    }
}

/// The model is told of refusals, which a command's own output may hide.
fn with_contacts(mut answer: Answer, contacts: Vec<Contact>, shares_directory: bool) -> Answer {
    let having = |outcome| {
        Vec::from_iter(
            contacts
                .iter()
                .filter(|contact| contact.outcome == outcome)
                .map(|contact| contact.host.as_str()),
        )
    };
    let refused = having(ContactOutcome::Refused);
    if !refused.is_empty() {
        answer.content += &format!("\n[The proxy refused {}.]", refused.join(", "));
    }
    answer.extras.stayed_inside = !shares_directory && having(ContactOutcome::Reached).is_empty();
    answer.extras.contacts = contacts;
    answer
}

fn answer(finished: Finished) -> Answer {
    let output = finished.stdout.text();
    // The script keeps its own standard error for the names of programs that were not found.
    let missing = finished.stderr.text();
    let (heading, has_run) = match (&finished.exit, missing.lines().next()) {
        (Err(limit), _) => (limit.clone(), false),
        (Ok(status), Some(program)) => (
            format!(
                "The program {} is not installed. It exited with status {status}.",
                clip(program, 80)
            ),
            false,
        ),
        (Ok(0), None) if output.is_empty() => (
            "It wrote nothing, and exited with status 0.".to_owned(),
            true,
        ),
        (Ok(0), None) => (String::new(), true),
        (Ok(status), None) => (
            format!("It exited with status {status}."),
            !never_ran_to_its_end(*status),
        ),
    };
    let parts: Vec<_> = [heading, output]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    Answer {
        failure: (!has_run).then_some(ToolFailure::NoAnswer),
        cut: finished.stdout.is_cut(),
        shows_end: true,
        exit: finished.exit.ok().filter(|status| *status != 0),
        ..parts.join("\n").into()
    }
}

/// The statuses by which bash says that a program can't be run, was not found, or was killed by a signal.
fn never_ran_to_its_end(status: i32) -> bool {
    // Left out are 129, which git gives for a wrong option, and 141, which only says that a pipe's reader had enough.
    matches!(status, 126 | 127 | 130..=140 | 142..=159)
}
