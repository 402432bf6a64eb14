//! The `delegant` command.

mod commands;
mod log;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;

use crate::commands::{audit, database, key, read_file, relay, serve, team, user};
use crate::log::Log;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A freed block of this size, such as that of a password's hashing, goes back to the system at once.
const RETURNED_AT_ONCE_KIB: std::ffi::c_long = 8 * 1024;
/// Other freed memory goes back after four times this, and not after four seconds.
const RETURN_DELAY_MILLISECONDS: std::ffi::c_long = 25;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Serve,
    #[command(flatten)]
    log: Log,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the console, the API and the worker (the default)
    Serve(Box<serve::Serve>),
    /// Manage people's accounts directly in the database
    #[command(subcommand)]
    User(user::Command),
    /// Follow, export and verify audit trails
    #[command(subcommand)]
    Audit(audit::Command),
    #[command(flatten)]
    Database(database::Command),
    /// List, rotate and retire the installation's keys
    #[command(subcommand)]
    Key(key::Command),
    #[command(flatten)]
    Team(team::Command),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    ReadFile(read_file::ReadFile),
    #[command(hide = true)]
    Relay(relay::Relay),
}

fn main() -> ExitCode {
    mimalloc::option_set(
        mimalloc::sys::mi_option_arena_purge_immediate_size,
        RETURNED_AT_ONCE_KIB,
    );
    mimalloc::option_set(
        mimalloc::sys::mi_option_purge_delay,
        RETURN_DELAY_MILLISECONDS,
    );
    let cli = Cli::parse();
    cli.log.start();

    let command = cli.command.unwrap_or(Command::Serve(Box::new(cli.serve)));
    let runtime = match command {
        // They run under limits, of which every thread takes a part.
        Command::ReadFile(_) | Command::Relay(_) => {
            Builder::new_current_thread().enable_all().build()
        }
        _ => Builder::new_multi_thread()
            .worker_threads(delegant::threads_for_a_side())
            .enable_all()
            .build(),
    };
    let outcome = runtime
        .map_err(Into::into)
        .and_then(|runtime| runtime.block_on(run(command)));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Whatever read the output, such as `head`, has had enough.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &std::io::Error| {
                error.kind() == std::io::ErrorKind::BrokenPipe
            }) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            cli.log.last_words(&error);
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Serve(serve) => serve.run().await,
        Command::User(user) => user.run().await,
        Command::Audit(audit) => audit.run().await,
        Command::Database(database) => database.run().await,
        Command::Key(key) => key.run().await,
        Command::Team(team) => team.run().await,
        Command::ReadFile(read) => read.run(),
        Command::Relay(relay) => relay.run().await,
        Command::Completions { shell } => {
            clap_complete::generate(
                shell,
                &mut Cli::command(),
                "delegant",
                &mut std::io::stdout(),
            );
            Ok(())
        }
    }
}
