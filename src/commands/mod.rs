//! The subcommands, and the flags by which they find the installation.

pub mod audit;
pub mod database;
pub mod key;
pub mod read_file;
pub mod relay;
pub mod serve;
mod sign_in;
pub mod team;
pub mod user;
mod work;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use delegant_platform::Settings;
use encoding_rs_io::DecodeReaderBytesBuilder;
use secrecy::SecretString;

#[derive(Args)]
#[command(next_help_heading = "Installation")]
pub struct Installation {
    /// The folder for the SQLite file and the generated secret key
    #[arg(
        long,
        env = "DELEGANT_DATA_DIR",
        default_value = "./data",
        value_name = "FOLDER"
    )]
    data_dir: PathBuf,
    /// Use PostgreSQL, as in postgres://user:password@host/database
    #[arg(
        long,
        env = "DELEGANT_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    database_url: Option<SecretString>,
    /// If --database-url goes through a pooler such as PgBouncer, the same database without it
    #[arg(
        long,
        env = "DELEGANT_DATABASE_DIRECT_URL",
        hide_env_values = true,
        requires = "database_url",
        value_name = "URL"
    )]
    database_direct_url: Option<SecretString>,
    /// Use this secret key in place of the key file; the nodes of one installation share it
    #[arg(
        long,
        env = "DELEGANT_SECRET_KEY",
        hide_env_values = true,
        value_name = "KEY"
    )]
    secret_key: Option<SecretString>,
}

impl From<Installation> for Settings {
    fn from(
        Installation {
            data_dir,
            database_url,
            database_direct_url,
            secret_key,
        }: Installation,
    ) -> Self {
        Self {
            data_dir,
            database_url,
            database_direct_url,
            secret_key,
            ..Self::default()
        }
    }
}

fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).with_context(|| format!("Can't open {}", path.display()))?;
    Ok(BufReader::new(
        DecodeReaderBytesBuilder::new().strip_bom(true).build(file),
    ))
}

fn read(path: &Path) -> Result<String> {
    std::io::read_to_string(open(path)?).with_context(|| format!("Can't read {}", path.display()))
}

/// It loses only its line ending.
fn secret_from_stdin() -> Result<String> {
    let typed = std::io::read_to_string(std::io::stdin()).context("Can't read standard input")?;
    Ok(typed
        .strip_suffix("\r\n")
        .or(typed.strip_suffix('\n'))
        .unwrap_or(&typed)
        .to_owned())
}
