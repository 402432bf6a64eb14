//! `delegant key`: the installation's keys, with or without nodes running.

use anyhow::{Result, ensure};
use clap::{Subcommand, ValueEnum};
use delegant_platform::operating::keys::{self, Key, Purpose};
use delegant_platform::{Caller, Platform};
use secrecy::SecretString;

use super::Installation;

#[derive(Subcommand)]
pub enum Command {
    /// List the keys that the secret key wraps
    List(Installation),
    /// Make new keys. Tokens, exports and stored secrets keep working
    Rotate {
        /// Which key [default: token, checkpoint and encryption]
        which: Option<Which>,
        /// The secret key to change to [default: a random one, written to the key file]
        #[arg(
            long,
            env = "DELEGANT_NEW_SECRET_KEY",
            hide_env_values = true,
            value_name = "KEY"
        )]
        new_secret_key: Option<SecretString>,
        #[command(flatten)]
        installation: Installation,
    },
    /// Delete an old token or checkpoint key, so that nothing it signed is accepted
    Retire {
        /// As `key list` shows it
        id: String,
        #[command(flatten)]
        installation: Installation,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Which {
    /// Signs agents' tokens
    Token,
    /// Signs audit checkpoints
    Checkpoint,
    /// Encrypts stored secrets
    Encryption,
    /// Wraps all the others
    Secret,
}

impl Command {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::List(installation) => {
                for Key {
                    id,
                    standing,
                    created_at,
                } in keys::list(&open(installation).await?).await?
                {
                    println!("{id:43}  {standing:7}  {created_at}");
                }
            }
            Self::Rotate {
                which,
                new_secret_key,
                installation,
            } => {
                let purposes = match which {
                    None => Purpose::ALL,
                    Some(Which::Token) => &[Purpose::Token],
                    Some(Which::Checkpoint) => &[Purpose::Checkpoint],
                    Some(Which::Encryption) => &[Purpose::Encryption],
                    Some(Which::Secret) => {
                        return rotate_secret(&open(installation).await?, new_secret_key).await;
                    }
                };
                ensure!(
                    new_secret_key.is_none(),
                    "A new secret key is taken only by `delegant key rotate secret`."
                );
                let rotated = keys::rotate(&open(installation).await?, purposes).await?;
                println!(
                    "Made {}.\nNodes switch at {}, with no restart.",
                    rotated.ids.join(", "),
                    rotated.used_from
                );
            }
            Self::Retire { id, installation } => {
                keys::retire(&open(installation).await?, &id).await?;
                println!("Retired {id}.");
            }
        }
        Ok(())
    }
}

async fn open(installation: Installation) -> Result<Caller> {
    Ok(Platform::open_existing(installation.into()).await?.system())
}

async fn rotate_secret(system: &Caller, new: Option<SecretString>) -> Result<()> {
    match keys::rotate_secret(system, new).await? {
        Some(old) => println!(
            "The key file holds a new secret key. Back it up.\nEarlier backups need the old one, so move {} to a safe place.",
            old.display()
        ),
        None => println!(
            "The secret key is changed. Give every node the new one as DELEGANT_SECRET_KEY, and restart them in turn.\nEarlier backups need the old one."
        ),
    }
    Ok(())
}
