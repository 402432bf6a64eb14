//! Signing in to a connection, which lets waiting calls go on, and deleting one with the grants of its tools.

use sea_orm::EntityTrait;
use secrecy::SecretString;
use serde_json::json;

use super::grants;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::resources::connections;
use crate::resources::connections::connections::Entity;
use crate::resources::connections::tokens::Keyring;
use crate::work::approvals;
use crate::{Access, Result};

pub async fn keep_tokens(keyring: &Keyring, tokens: &SecretString) -> Result<()> {
    let mut commit = Commit::begin(keyring.grant()).await?;
    keyring.store(&mut commit, tokens).await?;
    if let Some(person) = keyring.person {
        approvals::note_sign_in(&mut commit, keyring.grant(), &keyring.connection, person).await?;
    }
    commit.finish_if_recorded().await
}

/// Its grants go with it, so that a later connection of the same name starts with none.
pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let row = connections::find(commit, grant.team(), name).await?;
    grants::change(commit, grant, "connections", |agent| {
        agent
            .connections
            .0
            .remove(&row.name)
            .map(|_| json!(agent.connections.0))
    })
    .await?;
    Entity::delete_by_id(row.id).exec(commit).await?;
    commit.record(grant, Event::ConnectionDeleted { name: &row.name });
    Ok(())
}
