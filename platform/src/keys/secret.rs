//! The secret key: the one thing that is kept outside the database, and that wraps every other key.

use std::io::{ErrorKind, Write};
use std::path::Path;

use aws_lc_rs::hkdf;
use secrecy::{ExposeSecret, SecretString};

use super::cipher::Cipher;
use crate::{Error, Result};

const FILE: &str = "secret.key";
const MIN_CHARS: usize = 32;

/// The cipher that wraps the other keys. A key is made only for a database that has none wrapped yet.
pub fn load(data_dir: &Path, given: Option<&SecretString>, database_is_new: bool) -> Result<Cipher> {
    if let Some(secret) = given {
        return derive(secret.expose_secret());
    }
    let path = data_dir.join(FILE);
    let unusable = |error: std::io::Error| Error::internal(format!("Can't use {}: {error}.", path.display()));
    match std::fs::read_to_string(&path) {
        Ok(secret) => derive(&secret),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(unusable(error)),
        Err(_) if database_is_new => {
            let secret = super::random_text()?;
            write_durably(data_dir, &path, &secret).map_err(unusable)?;
            derive(&secret)
        }
        Err(_) => Err(Error::internal(format!(
            "The secret key is missing, and this database was set up with one. Put {} back, or set DELEGANT_SECRET_KEY.",
            path.display()
        ))),
    }
}

/// The key must be on disk, whole and for the owner alone, before the database holds anything that it wraps.
fn write_durably(data_dir: &Path, path: &Path, secret: &str) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
    writeln!(file, "{secret}")?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    #[cfg(unix)]
    std::fs::File::open(data_dir)?.sync_all()?;
    Ok(())
}

fn derive(secret: &str) -> Result<Cipher> {
    let secret = secret.trim();
    if secret.len() < MIN_CHARS {
        let advice = "Make one with `openssl rand -base64 32`";
        return Err(Error::internal(format!("The secret key is shorter than {MIN_CHARS} characters. {advice}.")));
    }
    let mut key = [0; 32];
    let extracted = hkdf::Salt::new(hkdf::HKDF_SHA256, b"delegant secret key").extract(secret.as_bytes());
    extracted.expand(&[b"wrapping"], hkdf::HKDF_SHA256).and_then(|okm| okm.fill(&mut key)).map_err(Error::internal)?;
    Cipher::new(&key)
}
