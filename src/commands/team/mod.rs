//! Commands that work on one team of a running server, through its API.

mod attachments;
mod checks;
mod client;
mod files;
mod listing;
mod login;
mod run;
pub mod trail;

use std::io::Write;

use anyhow::Result;
use clap::Subcommand;
use serde_json::Value;

#[derive(Subcommand)]
pub enum Command {
    /// Sign in to a server, and remember it for the commands below
    Login(login::Login),
    /// List the team's agents
    Agents(client::Target),
    /// List the team's links, or one parent's
    Links(listing::Links),
    /// Send an agent a message, and show its work as it goes
    Run(run::Run),
    /// Run an agent's saved checks, and exit with 1 if one fails
    Test(checks::Test),
    /// Check that each example on a link leads to that link
    TestRouting(listing::RoutingTests),
    /// Make subagents from agent files of Claude Code, Copilot or OpenCode
    Import(files::Import),
    /// Write the team's agents, links, schedules, policies and other settings to a folder
    Export(files::Export),
    /// Make the team match such a folder
    Apply(files::Apply),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Login(login) => login.run().await,
            Self::Agents(target) => listing::agents(target).await,
            Self::Links(links) => links.run().await,
            Self::Run(run) => run.run().await,
            Self::Test(test) => test.run().await,
            Self::TestRouting(tests) => tests.run().await,
            Self::Import(import) => import.run().await,
            Self::Export(export) => export.run().await,
            Self::Apply(apply) => apply.run().await,
        }
    }
}

/// Text from a model or another person must not drive the terminal.
fn inert(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

fn print(text: impl std::fmt::Display) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(inert(&text.to_string()).as_bytes())?;
    Ok(out.flush()?)
}

fn say(line: impl std::fmt::Display) -> Result<()> {
    print(format_args!("{line}\n"))
}

/// Progress goes to standard error, so that the output can be piped.
fn aside(line: impl std::fmt::Display) {
    eprintln!("{}", inert(&line.to_string()));
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
