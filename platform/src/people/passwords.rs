//! Argon2id, off the request threads.

use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use argon2::{Argon2, Params};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::{Error, Result};

pub const MIN_CHARS: usize = 8;
const MAX_CHARS: usize = 1024;

/// Each hash takes 12 MiB and a core, so a flood of logins waits here and does not exhaust either.
static HASHING: Semaphore = Semaphore::const_new(2);

/// One of the settings that OWASP lists as equally strong: 12 MiB and three passes. A stored hash names its own.
const COST: Params = match Params::new(12 * 1024, 3, 1, None) {
    Ok(cost) => cost,
    Err(_) => panic!("the cost of a hash is out of range"),
};

fn hasher() -> Argon2<'static> {
    COST.into()
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHING.acquire().await.map_err(Error::internal)?;
    // The turn goes with the work, which goes on even if whoever asked hangs up.
    let in_turn = move || {
        let _turn = turn;
        work()
    };
    tokio::task::spawn_blocking(in_turn)
        .await
        .map_err(Error::internal)
}

pub async fn hash(field: &'static str, password: SecretString) -> Result<String> {
    if !(MIN_CHARS..=MAX_CHARS).contains(&password.expose_secret().chars().count()) {
        return Err(Error::invalid(
            field,
            format!("A password has {MIN_CHARS} to {MAX_CHARS} characters."),
        ));
    }
    let hashed =
        off_thread(move || hasher().hash_password(password.expose_secret().as_bytes())).await?;
    Ok(hashed.map_err(Error::internal)?.to_string())
}

/// Takes as long without a hash as with one, so that the time does not tell whether an account exists.
pub async fn matches(password: SecretString, hash: Option<String>) -> Result<bool> {
    if password.expose_secret().chars().nth(MAX_CHARS).is_some() {
        return Ok(false);
    }
    off_thread(move || {
        let password = password.expose_secret().as_bytes();
        match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
            Some(hash) => hasher().verify_password(password, &hash).is_ok(),
            None => {
                let _ = std::hint::black_box(hasher().hash_password(password));
                false
            }
        }
    })
    .await
}
