//! `delegant audit`: checking an export as someone who does not trust the server.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use delegant_platform::audit::verify_export;
use encoding_rs_io::DecodeReaderBytesBuilder;

#[derive(Subcommand)]
pub enum Command {
    /// Check that an export is whole, or name its first fault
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
    pub fn run(self) -> Result<()> {
        let Self::Verify { file, keys, against } = self;
        let earlier = against.as_deref().map(checkpoint).transpose()?;
        let last = verify_export(open(&file)?, &read(&keys)?, earlier.as_deref())?;
        let holder = last.agent_id.map_or(format!("team {}", last.team_id), |agent| format!("agent {agent}"));
        let extends = if earlier.is_some() { " It extends the earlier checkpoint." } else { "" };
        println!("The chain of {holder} is whole: entries 1 to {}, ending in {}.{extends}", last.seq, last.hash);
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

fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).with_context(|| format!("Can't open {}", path.display()))?;
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file)))
}

fn read(path: &Path) -> Result<String> {
    std::io::read_to_string(open(path)?).with_context(|| format!("Can't read {}", path.display()))
}
