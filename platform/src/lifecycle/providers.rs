//! Deleting a provider, unless an agent uses it.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::agents::State;
use crate::model::audit::Event;
use crate::model::tables::agents;
use crate::model::tables::providers::{self, Column};
use crate::resources::embeddings::choice;
use crate::resources::providers::{find, of_team};
use crate::{Access, Error, Result};

pub async fn delete(access: &Access, name: &str) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let mut commit = Commit::begin(&grant).await?;
    let row = find(&commit, grant.team(), name).await?;
    let uses_it = |agent: &agents::Model| {
        agent.provider.as_ref() == Some(&row.name)
            || agent
                .fallback
                .iter()
                .any(|fallback| fallback.0.provider == *row.name)
    };
    let living =
        crate::agents::of_team(grant.team()).filter(agents::Column::State.ne(State::Archived));
    if let Some(agent) = living.all(&commit).await?.into_iter().find(uses_it) {
        let detail = format!(
            "The agent {} uses {name}. Give it another provider first.",
            agent.name
        );
        return Err(Error::conflict("provider_in_use", detail));
    }
    if choice::of(&commit, grant.team()).await?.provider.as_deref() == Some(&row.name) {
        return Err(Error::conflict(
            "in_use",
            format!("The team's embeddings come from {name}. Change that first."),
        ));
    }
    providers::Entity::delete_by_id(row.id)
        .exec(&commit)
        .await?;
    let oldest = of_team(grant.team())
        .order_by_asc(Column::Id)
        .one(&commit)
        .await?;
    let heir = oldest
        .filter(|_| row.is_default)
        .map(|heir| providers::Model {
            is_default: true,
            ..heir
        });
    commit.save_all(heir.clone()).await?;
    commit.revise(grant.team())?;
    commit
        .finish(
            &grant,
            Event::ProviderDeleted {
                provider: &row.name,
                new_default: heir.as_ref().map(|heir| heir.name.as_str()),
            },
        )
        .await
}
