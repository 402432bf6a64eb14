//! The secret key: the one thing that is kept outside the database, and that wraps every other key.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use aws_lc_rs::hkdf;
use secrecy::{ExposeSecret, SecretString};

use super::cipher::Cipher;
use crate::model::tables::keys;
use crate::{Error, Result, Settings};

pub const FILE: &str = "secret.key";
/// Holds a new key from before the database is wrapped in it until it has replaced the old one.
pub const NEXT_FILE: &str = "secret.key.new";
const MIN_CHARS: usize = 32;

/// Where the secret key is. Its file is read at each need, so a node follows a rotation.
pub struct Secret {
    pub data_dir: PathBuf,
    pub given: Option<SecretString>,
}

impl Secret {
    pub fn of(settings: &Settings) -> Self {
        Self {
            data_dir: settings.data_dir.clone(),
            given: settings.secret_key.clone(),
        }
    }

    /// Only for a database that has no key wrapped yet.
    pub fn make_if_absent(&self) -> Result<()> {
        let path = self.data_dir.join(FILE);
        if self.given.is_some() || path.exists() {
            return Ok(());
        }
        write_durably(&path, &super::random_text()?.into())
    }

    pub fn read(&self) -> Result<SecretString> {
        let path = self.data_dir.join(FILE);
        let from_file = || std::fs::read_to_string(&path).map(SecretString::from);
        self.given.clone().map_or_else(from_file, Ok).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::internal(format!(
                "The secret key is missing, and this database was set up with one. Put {} back, or set DELEGANT_SECRET_KEY.",
                path.display()
            )),
            _ => unusable(&path, error),
        })
    }

    pub fn wrapper(&self) -> Result<Cipher> {
        derive(&self.read()?)
    }

    pub fn unwrap_key(&self, row: &keys::Model) -> Result<Vec<u8>> {
        self.wrapper()?.open(&row.wrapped, &row.id).ok_or_else(|| {
            let next = self.data_dir.join(NEXT_FILE);
            let advice = format!(
                " A rotation was interrupted: rename {} to {FILE}.",
                next.display()
            );
            let advice = if next.exists() { advice.as_str() } else { "" };
            Error::internal(format!(
                "The secret key is not the one that this database's keys are wrapped in.{advice}"
            ))
        })
    }
}

pub fn unusable(path: &Path, error: std::io::Error) -> Error {
    Error::internal(format!("Can't use {}: {error}.", path.display()))
}

/// A key must be on disk, whole and for the owner alone, before the database holds anything that it wraps.
pub fn write_durably(path: &Path, secret: &SecretString) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
        writeln!(file, "{}", secret.expose_secret().trim())?;
        keep(file, path)
    };
    write().map_err(|error| unusable(path, error))
}

/// Gives a finished file its name, unless that is taken, in a way that outlasts a power cut.
pub fn keep(file: tempfile::NamedTempFile, path: &Path) -> std::io::Result<()> {
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    sync_folder(folder_of(path))
}

pub fn sync_folder(folder: &Path) -> std::io::Result<()> {
    if cfg!(unix) {
        std::fs::File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn derive(secret: &SecretString) -> Result<Cipher> {
    let secret = secret.expose_secret().trim();
    if secret.len() < MIN_CHARS {
        let advice = "Make one with `openssl rand -base64 32`";
        return Err(Error::internal(format!(
            "The secret key is shorter than {MIN_CHARS} characters. {advice}."
        )));
    }
    let mut key = [0; 32];
    let extracted =
        hkdf::Salt::new(hkdf::HKDF_SHA256, b"delegant secret key").extract(secret.as_bytes());
    extracted
        .expand(&[b"wrapping"], hkdf::HKDF_SHA256)
        .and_then(|okm| okm.fill(&mut key))
        .map_err(Error::internal)?;
    Cipher::new(&key)
}
