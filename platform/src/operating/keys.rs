//! Rotating and retiring keys. Running nodes read the change within a second or so, with no restart.

use std::path::PathBuf;
use std::time::Duration;

use sea_orm::{EntityTrait, QueryOrder};
use secrecy::SecretString;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::keys::ring::SETTLING;
use crate::kernel::keys::secret::{self, Secret};
use crate::model::audit::Event;
use crate::model::columns::words;
use crate::model::tables::keys::{self, Column};
use crate::model::time::Time;
use crate::{Caller, Error, Platform, Result, random_text};

const LOOK_EVERY: Duration = Duration::from_secs(1);

words! {
    /// The purposes whose keys can be replaced.
    pub enum Purpose as "lowercase" { Token, Checkpoint, Encryption }
}

words! {
    pub enum KeyState as "lowercase" {
        /// It signs or encrypts.
        Current,
        /// It will, once every node has had time to read it.
        Next,
        /// It only verifies or decrypts.
        Old,
    }
}

pub struct Key {
    pub id: String,
    pub standing: KeyState,
    pub created_at: Time,
}

pub struct Rotated {
    pub ids: Vec<String>,
    pub used_from: Time,
}

/// Keeps this node's keys in step with the database. It never ends.
pub async fn follow(platform: Platform) {
    let mut is_behind = false;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        // An outage is reported by everything else that needs the database.
        let Ok(rows) = keys::Entity::find().all(platform.db()).await else {
            continue;
        };
        let followed = platform.keys.follow(&rows);
        if let (Err(error), false) = (&followed, is_behind) {
            tracing::error!(%error, "can't unwrap a new key; restart this node with the present secret key");
        }
        is_behind = followed.is_err();
    }
}

pub async fn list(caller: &Caller) -> Result<Vec<Key>> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let rows = keys::Entity::find()
        .order_by_asc(Column::Id)
        .all(grant.db())
        .await?;
    let current = grant.platform().keys.current_ids()?;
    let standing = |row: &keys::Model| match current.iter().find(|id| id.starts_with(&row.purpose))
    {
        Some(id) if row.id < *id => KeyState::Old,
        Some(id) if row.id > *id => KeyState::Next,
        _ => KeyState::Current,
    };
    Ok(rows
        .into_iter()
        .map(|row| Key {
            standing: standing(&row),
            id: row.id,
            created_at: row.created_at,
        })
        .collect())
}

/// Adds a key for each purpose. The old ones go on verifying and decrypting.
pub async fn rotate(caller: &Caller, purposes: &[Purpose]) -> Result<Rotated> {
    let (grant, mut commit, rows) = begin(caller).await?;
    let wrapper = grant.platform().keys.secret.wrapper()?;
    let mut ids = Vec::new();
    for purpose in Purpose::ALL
        .iter()
        .filter(|purpose| purposes.contains(purpose))
    {
        let new = keys::Model::generate(purpose.as_str(), &wrapper, commit.now)?;
        if rows
            .iter()
            .any(|(row, _)| row.is_for(purpose.as_str()) && row.id > new.id)
        {
            return Err(Error::conflict(
                "clock_behind",
                "This machine's clock is earlier than the newest key.",
            ));
        }
        commit.record(
            &grant,
            Event::KeyRotated {
                purpose: purpose.as_str(),
                key_id: Some(&new.id),
            },
        );
        ids.push(new.id.clone());
        commit.insert(new).await?;
    }
    let used_from = commit.now + SETTLING;
    commit.finish_if_recorded().await?;
    Ok(Rotated { ids, used_from })
}

/// Deletes an old signing key, so that nothing it signed is accepted any more.
pub async fn retire(caller: &Caller, id: &str) -> Result<()> {
    let key = list(caller)
        .await?
        .into_iter()
        .find(|key| key.id == id)
        .ok_or_else(|| Error::not_found("key", id))?;
    if ![Purpose::Token, Purpose::Checkpoint]
        .iter()
        .any(|purpose| id.starts_with(purpose.as_str()))
    {
        let detail =
            "Only token and checkpoint keys can be retired. What is stored depends on the others.";
        return Err(Error::conflict("key_needed", detail));
    }
    if key.standing != KeyState::Old {
        let detail = format!(
            "That key is not replaced yet. Rotate it, and wait {} seconds.",
            SETTLING.as_secs()
        );
        return Err(Error::conflict("key_needed", detail));
    }
    let (grant, commit, _) = begin(caller).await?;
    keys::Entity::delete_by_id(id.to_owned())
        .exec(&commit)
        .await?;
    commit
        .finish(&grant, Event::KeyRetired { key_id: id })
        .await
}

/// Wraps every key in a new secret key. If the old one was in its file, the new one takes its place, and the answer is
/// where the old one went, because earlier backups need it.
pub async fn rotate_secret(caller: &Caller, new: Option<SecretString>) -> Result<Option<PathBuf>> {
    let (grant, mut commit, rows) = begin(caller).await?;
    let old = &grant.platform().keys.secret;
    let new = match (new, &old.given) {
        (Some(new), _) => new,
        (None, None) => random_text()?.into(),
        (None, Some(_)) => {
            let detail = "The secret key is not in its file, so give the new one in DELEGANT_NEW_SECRET_KEY.";
            return Err(Error::invalid("new_secret_key", detail));
        }
    };
    let wrapper = secret::derive(&new)?;
    if rows
        .iter()
        .any(|(row, _)| wrapper.open(&row.wrapped, &row.id).is_some())
    {
        return Err(Error::invalid(
            "new_secret_key",
            "The new secret key is the same as the present one.",
        ));
    }
    for (row, key) in rows {
        commit
            .save(keys::Model {
                wrapped: wrapper.seal(&key, &row.id)?,
                ..row
            })
            .await?;
    }
    commit.record(
        &grant,
        Event::KeyRotated {
            purpose: "secret",
            key_id: None,
        },
    );
    match old.given {
        Some(_) => commit.finish_if_recorded().await.map(|()| None),
        None => finish_with_files(commit, old, &new).await.map(Some),
    }
}

/// Both keys are on disk whenever the database may be wrapped in either.
async fn finish_with_files(commit: Commit, old: &Secret, new: &SecretString) -> Result<PathBuf> {
    let present = old.data_dir.join(secret::FILE);
    let next = old.data_dir.join(secret::NEXT_FILE);
    let kept = old.data_dir.join(format!(
        "{}.until-{}",
        secret::FILE,
        commit.now.utc().format("%Y%m%dT%H%M%S%3fZ")
    ));
    // One that is there wraps nothing, or the present key would not have opened the database.
    if next.exists() {
        std::fs::remove_file(&next).map_err(|error| secret::unusable(&next, error))?;
    }
    secret::write_durably(&kept, &old.read()?)?;
    secret::write_durably(&next, new)?;
    commit.finish_if_recorded().await?;
    let replaced =
        std::fs::rename(&next, &present).and_then(|()| secret::sync_folder(&old.data_dir));
    replaced
        .map(|()| kept)
        .map_err(|error| secret::unusable(&present, error))
}

/// Every key is unwrapped under the installation's lock, so nothing is wrapped in a secret key that was just replaced.
async fn begin(caller: &Caller) -> Result<(Grant, Commit, Vec<(keys::Model, Vec<u8>)>)> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let commit = Commit::begin(&grant).await?;
    let rows = keys::Entity::find().all(&commit).await?;
    let secret = &grant.platform().keys.secret;
    let rows = rows
        .into_iter()
        .map(|row| secret.unwrap_key(&row).map(|key| (row, key)))
        .collect::<Result<_>>()?;
    Ok((grant, commit, rows))
}
