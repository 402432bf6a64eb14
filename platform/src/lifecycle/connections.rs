//! Deleting a connection, and the grants of its tools.

use sea_orm::EntityTrait;
use serde_json::json;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::audit::details::SettingValues;
use crate::model::tables;
use crate::resources::connections;
use crate::resources::connections::connections::Entity;
use crate::{Access, Result, agents};

/// Its grants go with it, so that a later connection of the same name starts with none.
pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, name).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: &str) -> Result<()> {
    let row = connections::find(commit, grant.team(), name).await?;
    for mut agent in agents::of_team(grant.team()).all(commit).await? {
        if agent.connections.0.remove(&row.name).is_some() {
            let changed =
                SettingValues::from_iter([("connections".to_owned(), json!(agent.connections.0))]);
            commit.record(&grant.about(agent.id), Event::AgentUpdated(changed));
            agents::versioning::note_change(commit, grant, agent.id);
            commit.save::<tables::agents::Model>(agent).await?;
        }
    }
    Entity::delete_by_id(row.id).exec(commit).await?;
    commit.revise(grant.team())?;
    commit.record(grant, Event::ConnectionDeleted { name: &row.name });
    Ok(())
}
