//! `delegant backup` and `delegant copy`: the whole database, to a folder or to PostgreSQL.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use clap::builder::BoolishValueParser;
use delegant_platform::operating::{self, Copied};

use super::Installation;

#[derive(Subcommand)]
pub enum Command {
    /// Copy a SQLite installation to a new folder, even while it serves
    Backup {
        /// It becomes a data folder, which `serve --data-dir` can use
        folder: PathBuf,
        /// Put the secret key there too. Whoever has both can read providers' keys and rewrite the audit trail
        #[arg(long, env = "DELEGANT_WITH_SECRET_KEY", value_parser = BoolishValueParser::new())]
        with_secret_key: bool,
        #[command(flatten)]
        installation: Installation,
    },
    /// Copy a stopped SQLite installation to the empty PostgreSQL database at --database-url
    Copy(Installation),
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Backup {
                folder,
                with_secret_key,
                installation,
            } => {
                let bytes =
                    operating::back_up(&installation.into(), &folder, with_secret_key).await?;
                println!(
                    "Backed up {:.1} MB to {}.",
                    bytes as f64 / 1e6,
                    folder.display()
                );
                if !with_secret_key {
                    println!(
                        "The secret key is not in it. Keep that elsewhere: the backup is useless without it."
                    );
                }
            }
            Self::Copy(installation) => {
                let Copied { rows, chains } =
                    operating::copy_to_postgres(installation.into()).await?;
                println!("Copied {rows} rows, and all {chains} audit chains are whole.");
                println!(
                    "From now on, start every node with this database URL and the same secret key."
                );
            }
        }
        Ok(())
    }
}
