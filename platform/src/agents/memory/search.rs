//! An agent's memories as a collection that is searched.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use uuid::Uuid;

use super::{Matches, Memory};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::columns::table;
use crate::model::ids::{AgentId, MemoryId, TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::tables::memories::{self, Column};
use crate::resources::search::{self, Collection, Found};
use crate::{Platform, Result};

table!(memory_vectors "memory_vectors" { memory_id: MemoryId } {
    pub team_id: TeamId,
    pub space: String,
    pub vector: Vec<u8>,
});

/// Whose memories these are. No person means those that all share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    team: TeamId,
    agent: AgentId,
    person: Option<UserId>,
}

impl Owner {
    pub fn of(grant: &Grant) -> Result<Self> {
        Ok(Self {
            team: grant.team(),
            agent: grant.agent()?,
            person: grant.person,
        })
    }
}

impl Collection for Owner {
    type Texts = memories::Entity;
    type Vectors = memory_vectors::Entity;
    const KEY: &str = "memory_id";

    fn team(self) -> TeamId {
        self.team
    }

    fn texts(self) -> Select<memories::Entity> {
        let person = self.person.map_or(Column::PersonId.is_null(), |person| {
            Column::PersonId.eq(person)
        });
        let of_team = memories::Entity::find().filter(Column::TeamId.eq(self.team));
        of_team
            .filter(Column::AgentId.eq(self.agent))
            .filter(person)
    }

    fn vector_row(self, id: Uuid, space: String, vector: Vec<u8>) -> memory_vectors::Model {
        memory_vectors::Model {
            memory_id: MemoryId(id),
            team_id: self.team,
            space,
            vector,
        }
    }
}

pub(super) async fn search(grant: &Grant, query: &str, paging: &Paging) -> Result<Matches> {
    let Found { matches, basis } = search::search(grant, Owner::of(grant)?, query).await?;
    let total = matches.len();
    let ranked = matches.into_iter().map(|(_, id)| MemoryId(id)).collect();
    let Page {
        items: ids,
        next_cursor,
    } = Paging {
        order: None,
        ..paging.clone()
    }
    .slice::<MemoryId>(ranked)?;
    let rows = memories::Entity::find()
        .filter(Column::Id.is_in(ids.clone()))
        .all(grant.db())
        .await?;
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
    let items = ids
        .iter()
        .filter_map(|id| rows.remove(id))
        .map(Memory::from)
        .collect();
    Ok(Matches {
        page: Page { items, next_cursor },
        total,
        basis,
    })
}

/// For a memory whose content is being replaced.
pub(super) async fn erase_vector(commit: &Commit, memory: MemoryId) -> Result<()> {
    memory_vectors::Entity::delete_by_id(memory)
        .exec(commit)
        .await?;
    Ok(())
}

/// Gives all of a team's memories the vectors of its present model.
pub(crate) async fn embed_all(platform: &Platform, team: TeamId) -> Result<()> {
    let of_team = memories::Entity::find().filter(Column::TeamId.eq(team));
    let owners = of_team
        .select_only()
        .columns([Column::AgentId, Column::PersonId])
        .distinct();
    for (agent, person) in owners.into_tuple().all(platform.db()).await? {
        search::embed(
            platform,
            Owner {
                team,
                agent,
                person,
            },
        )
        .await?;
    }
    Ok(())
}
