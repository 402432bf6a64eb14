//! Deleting a repository, unless an agent works in it or a library follows it.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::agents::State;
use crate::model::audit::Event;
use crate::model::tables;
use crate::resources::libraries;
use crate::resources::repositories::find;
use crate::resources::repositories::repositories::Entity;
use crate::{Access, Error, Result, agents};

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let row = find(&commit, grant.team(), name).await?;
    let users = agents::of_team(grant.team())
        .filter(tables::agents::Column::Repository.eq(row.name.clone()));
    if let Some(agent) = users
        .filter(tables::agents::Column::State.ne(State::Archived))
        .one(&commit)
        .await?
    {
        return Err(Error::conflict(
            "in_use",
            format!(
                "The agent {} works in {name}. Change that first.",
                agent.name
            ),
        ));
    }
    let followers = libraries::of_team(grant.team())
        .filter(libraries::libraries::Column::Repository.eq(row.name.clone()));
    if let Some(library) = followers.one(&commit).await? {
        return Err(Error::conflict(
            "in_use",
            format!(
                "The library {} is kept in step with {name}. Change that first.",
                library.name
            ),
        ));
    }
    Entity::delete_by_id(row.id).exec(&commit).await?;
    commit
        .finish(&grant, Event::RepositoryDeleted { name: &row.name })
        .await
}
