//! The `delegant` command.

mod commands;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::commands::{audit, serve, team, user};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// actix logs every garbled request as an error, which would let any stranger fill the log.
const QUIET: &str = "warn,actix_http=off,delegant_runtime::routing=info";

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Serve,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the console, the API and the worker (the default)
    Serve(Box<serve::Serve>),
    /// Manage people's accounts directly in the database
    #[command(subcommand)]
    User(user::Command),
    /// Work with audit exports, without a server or database
    #[command(subcommand)]
    Audit(audit::Command),
    #[command(flatten)]
    Team(team::Command),
}

#[tokio::main]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    let filter = EnvFilter::new(std::env::var("DELEGANT_LOG").as_deref().unwrap_or(QUIET));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).init();

    let outcome = match cli.command.unwrap_or(Command::Serve(Box::new(cli.serve))) {
        Command::Serve(serve) => serve.run().await,
        Command::User(user) => user.run().await,
        Command::Audit(audit) => audit.run(),
        Command::Team(team) => team.run().await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
