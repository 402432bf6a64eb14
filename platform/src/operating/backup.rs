//! A copy of a SQLite installation as it was at one moment, taken while it serves.

use std::path::Path;

use sea_orm::{ConnectionTrait, DbBackend, EntityTrait, Statement};

use crate::kernel::keys::secret::{self, Secret};
use crate::kernel::platform::make_private_folder;
use crate::kernel::store::Store;
use crate::kernel::store::dialect::{SQLITE_FILE, Sharing, UNFINISHED_FILE};
use crate::model::tables::keys;
use crate::{Error, Result, Settings};

/// Makes `folder` a data folder with a copy of the database, and returns the copy's size in bytes.
///
/// It neither migrates nor writes, so it also works before an upgrade and on a full disk.
pub async fn back_up(settings: &Settings, folder: &Path, with_secret_key: bool) -> Result<u64> {
    if settings.database_url.is_some() {
        return Err(Error::invalid(
            "database_url",
            "This installation is on PostgreSQL. Back it up with pg_dump.",
        ));
    }
    let source = Store::existing_sqlite(&settings.data_dir, Sharing::Shared).await?;
    // A log that another database left there would be replayed into the copy.
    if folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
    {
        return Err(Error::conflict(
            "not_empty",
            format!("{} is not empty. Name a new folder.", folder.display()),
        ));
    }
    make_private_folder(folder)?;

    let unwritable = |error| secret::unusable(folder, error);
    let copy = tempfile::Builder::new()
        .prefix(UNFINISHED_FILE)
        .rand_bytes(0)
        .tempfile_in(folder)
        .map_err(unwritable)?;
    let path = copy
        .path()
        .to_str()
        .ok_or_else(|| Error::invalid("folder", "The folder's name is not UTF-8."))?;
    let vacuum = Statement::from_sql_and_values(DbBackend::Sqlite, "VACUUM INTO ?", [path.into()]);
    let copied = source.reader.execute_raw(vacuum).await;
    copied.map_err(|error| {
        Error::internal(format!(
            "Can't copy the database to {}: {error}.",
            folder.display()
        ))
    })?;
    if with_secret_key {
        let key = Secret::of(settings);
        keys::Entity::find()
            .all(&source.reader)
            .await?
            .iter()
            .try_for_each(|row| key.unwrap_key(row).map(drop))?;
        secret::write_durably(&folder.join(secret::FILE), &key.read()?)?;
    }
    source.reader.close().await?;

    // Named last, so that a folder with this file in it is a whole backup.
    let bytes = copy.as_file().metadata().map_err(unwritable)?.len();
    secret::keep(copy, &folder.join(SQLITE_FILE)).map_err(unwritable)?;
    Ok(bytes)
}
