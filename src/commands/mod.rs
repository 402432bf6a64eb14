//! The subcommands, and the flags by which they find the installation.

pub mod audit;
pub mod database;
pub mod key;
pub mod serve;
pub mod team;
pub mod user;

use std::path::PathBuf;

use clap::Args;
use delegant_platform::Settings;
use secrecy::SecretString;

#[derive(Args)]
pub struct Installation {
    /// The folder for the SQLite file and the generated secret key
    #[arg(long, env = "DELEGANT_DATA_DIR", default_value = "./data", value_name = "FOLDER")]
    data_dir: PathBuf,
    /// Use PostgreSQL, as in postgres://user:password@host/database
    #[arg(long, env = "DELEGANT_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<SecretString>,
    /// Use this secret key in place of the key file; the nodes of one installation share it
    #[arg(long, env = "DELEGANT_SECRET_KEY", hide_env_values = true, value_name = "KEY")]
    secret_key: Option<SecretString>,
}

impl From<Installation> for Settings {
    fn from(Installation { data_dir, database_url, secret_key }: Installation) -> Self {
        Self { data_dir, database_url, secret_key, ..Self::default() }
    }
}
