//! Deleting a library, with its documents and its grants.

use sea_orm::EntityTrait;

use super::grants;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::resources::{documents, libraries};
use crate::{Access, Error, Result};

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    documents::empty(
        &grant,
        &libraries::find(grant.db(), grant.team(), name).await?,
    )
    .await?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

/// For one that is empty.
pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let row = libraries::find(commit, grant.team(), name).await?;
    if row.documents > 0 {
        return Err(Error::conflict(
            "in_use",
            format!(
                "The library {} still has documents. Delete it under Libraries.",
                row.name
            ),
        ));
    }
    grants::change(commit, grant, "libraries", |agent| {
        grants::without(&mut agent.libraries.0, &row.name)
    })
    .await?;
    libraries::libraries::Entity::delete_by_id(row.id)
        .exec(commit)
        .await?;
    commit.record(grant, Event::LibraryDeleted { name: &row.name });
    Ok(())
}
