//! `delegant audit`: reading a server's trail, and checking an export as someone who does not trust that server.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use delegant_platform::work::audit::{Verified, verify_export};

use super::team::trail::{Export, Tail};
use super::{open, read};

#[derive(Subcommand)]
pub enum Command {
    /// Show the latest entries, and follow new ones
    Tail(Tail),
    /// Save a chain with its signed checkpoint
    Export(Export),
    /// Check that an export is whole, or name its first fault, without a server
    Verify {
        /// An export in JSON Lines
        file: PathBuf,
        /// A saved copy of the server's /.well-known/jwks.json
        #[arg(long, env = "DELEGANT_KEYS", value_name = "JWKS_FILE")]
        keys: PathBuf,
        /// An earlier export, or a file with its checkpoint, which this export must extend
        #[arg(long, env = "DELEGANT_AGAINST", value_name = "CHECKPOINT")]
        against: Option<PathBuf>,
    },
}

impl Command {
    pub async fn run(self) -> Result<()> {
        let (file, keys, against) = match self {
            Self::Tail(tail) => return tail.run().await,
            Self::Export(export) => return export.run().await,
            Self::Verify {
                file,
                keys,
                against,
            } => (file, keys, against),
        };
        let earlier = against.as_deref().map(checkpoint).transpose()?;
        let Verified {
            checkpoint: last,
            cut,
            earlier_has_expired,
        } = verify_export(open(&file)?, &read(&keys)?, earlier.as_deref())?;
        let holder = last
            .agent_id
            .map_or(format!("team {}", last.team_id), |agent| {
                format!("agent {agent}")
            });
        let extends = match earlier {
            None => "",
            Some(_) if earlier_has_expired => {
                " The earlier checkpoint is older than what remains, so only its time could be checked, and not its hash."
            }
            Some(_) => " It extends the earlier checkpoint.",
        };
        let first = cut.as_ref().map_or(1, |cut| cut.seq + 1);
        println!(
            "The chain of {holder} is whole: entries {first} to {}, ending in {}.{extends}",
            last.seq, last.hash
        );
        if let Some(cut) = cut {
            println!(
                "Its signed anchor says that entries 1 to {}, all from before {}, have expired.",
                cut.seq, cut.before
            );
        }
        Ok(())
    }
}

/// A checkpoint may also be given in place of a file's name. Every JWT begins with these letters.
fn checkpoint(argument: &Path) -> Result<String> {
    match argument.to_str() {
        Some(jwt) if jwt.starts_with("eyJ") && !argument.exists() => Ok(jwt.to_owned()),
        _ => read(argument),
    }
}
