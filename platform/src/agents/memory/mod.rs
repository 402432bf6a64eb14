//! What one agent remembers from task to task.

mod search;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
pub(crate) use search::embed_all;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::effect::{Effect, PendingWrite};
use crate::kernel::permit::ToolPermit;
use crate::model::audit::{Actor, Event};
use crate::model::columns::AsJson;
use crate::model::ids::{MemoryId, RunId};
use crate::model::page::{Page, Paging};
use crate::model::tables::memories::{self, Column};
use crate::model::text;
use crate::model::time::Time;
use crate::model::tools::Tool;
use crate::resources::embeddings::Basis;
use crate::resources::search::Collection;
use crate::{Access, Error, Result};

pub const MAX_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Memory {
    pub id: MemoryId,
    pub content: String,
    /// Who wrote the present content.
    pub author: Actor,
    pub run_id: Option<RunId>,
    pub created_at: Time,
    pub updated_at: Time,
}

impl From<memories::Model> for Memory {
    fn from(row: memories::Model) -> Self {
        let memories::Model {
            id,
            content,
            author,
            run_id,
            created_at,
            updated_at,
            ..
        } = row;
        Self {
            id,
            content,
            author: author.0,
            run_id,
            created_at,
            updated_at,
        }
    }
}

/// A page of a search's matches, best first.
pub struct Matches {
    pub page: Page<Memory>,
    /// On all pages.
    pub total: usize,
    pub basis: Basis,
}

/// All of an agent's memories or, with a query, those that match it and how they were found.
pub async fn look_up(
    access: &Access,
    agent: &str,
    query: Option<&str>,
    paging: &Paging,
) -> Result<(Page<Memory>, Option<Basis>)> {
    let grant = access
        .on_private_with(
            Action::ReadPrivate,
            agent,
            Tool::MemorySearch,
            json!({"query": query}),
        )
        .await?;
    if let Some(query) = query.filter(|query| !query.trim().is_empty()) {
        let Matches { page, basis, .. } = search::search(&grant, query, paging).await?;
        return Ok((page, Some(basis)));
    }
    Ok((
        paging
            .fetch(grant.db(), of_agent(&grant)?, Column::Id, |row| row.id)
            .await?
            .map(Memory::from),
        None,
    ))
}

pub async fn get(access: &Access, agent: &str, id: MemoryId) -> Result<Memory> {
    let grant = access
        .on_private(Action::ReadPrivate, agent, Tool::MemorySearch)
        .await?;
    Ok(find(grant.db(), &grant, id).await?.into())
}

pub async fn save(access: &Access, agent: &str, content: String) -> Result<Memory> {
    let grant = access
        .on_private_with(
            Action::WritePrivate,
            agent,
            Tool::MemorySave,
            json!({"content": content}),
        )
        .await?;
    let saving = Saving::new(&grant, content)?;
    let mut commit = Commit::begin(&grant).await?;
    let saved = saving.apply(&mut commit).await?;
    commit.finish_if_recorded().await?;
    Ok(saved)
}

pub async fn correct(
    access: &Access,
    agent: &str,
    id: MemoryId,
    content: String,
) -> Result<Memory> {
    // A correction both forgets and saves.
    access
        .on_private(Action::WritePrivate, agent, Tool::MemoryForget)
        .await?;
    let grant = access
        .on_private_with(
            Action::WritePrivate,
            agent,
            Tool::MemorySave,
            json!({"content": content}),
        )
        .await?;
    let saving = Saving::new(&grant, content)?;
    let mut commit = Commit::begin(&grant).await?;
    let created_at = find(&commit, &grant, id).await?.created_at;
    search::erase_vector(&commit, id).await?;
    let corrected = Saving { id, ..saving }
        .store(&mut commit, created_at)
        .await?;
    commit
        .finish(
            &grant,
            Event::MemoryCorrected {
                memory_id: id,
                digest: grant.digest(&corrected.content),
            },
        )
        .await?;
    Ok(corrected)
}

pub async fn forget(access: &Access, agent: &str, id: MemoryId) -> Result<()> {
    let grant = access
        .on_private(Action::WritePrivate, agent, Tool::MemoryForget)
        .await?;
    let mut commit = Commit::begin(&grant).await?;
    find(&commit, &grant, id).await?;
    Forgetting { grant, id }.write(&mut commit).await?;
    commit.finish_if_recorded().await
}

pub async fn search_own(permit: &ToolPermit, query: &str, limit: u64) -> Result<Matches> {
    search::search(&permit.grant, query, &Paging::first(limit)).await
}

pub fn save_own(permit: &ToolPermit, content: String) -> Result<(MemoryId, Effect)> {
    let saving = Saving::new(&permit.grant, content)?;
    Ok((saving.id, Effect::of(saving)))
}

pub async fn forget_own(permit: &ToolPermit, id: MemoryId) -> Result<Effect> {
    find(permit.grant.db(), &permit.grant, id).await?;
    Ok(Effect::of(Forgetting {
        grant: permit.grant.clone(),
        id,
    }))
}

/// A memory that is checked and waits for a commit.
#[derive(Clone)]
pub(crate) struct Saving {
    grant: Grant,
    id: MemoryId,
    content: String,
}

impl Saving {
    pub fn new(grant: &Grant, content: String) -> Result<Self> {
        text::message("content", &content, MAX_BYTES)?;
        Ok(Self {
            grant: grant.clone(),
            id: MemoryId::generate(),
            content,
        })
    }

    pub async fn apply(self, commit: &mut Commit) -> Result<Memory> {
        let now = commit.now;
        commit.record(
            &self.grant,
            Event::MemorySaved {
                memory_id: self.id,
                digest: self.grant.digest(&self.content),
            },
        );
        self.store(commit, now).await
    }

    async fn store(self, commit: &mut Commit, created_at: Time) -> Result<Memory> {
        let Self { grant, id, content } = self;
        let row = memories::Model {
            id,
            team_id: grant.team(),
            agent_id: grant.agent()?,
            person_id: grant.person,
            serial: commit.serial(grant.team())?,
            content,
            author: AsJson(grant.author.actor),
            run_id: grant.author.run,
            created_at,
            updated_at: commit.now,
        };
        commit.save(row.clone()).await?;
        Ok(row.into())
    }
}

impl PendingWrite for Saving {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        self.apply(commit).await.map(drop)
    }
}

#[derive(Clone)]
pub(crate) struct Forgetting {
    grant: Grant,
    id: MemoryId,
}

impl PendingWrite for Forgetting {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let own =
            memories::Entity::delete_by_id(self.id).filter(Column::AgentId.eq(self.grant.agent()?));
        if own.exec(commit).await?.rows_affected > 0 {
            commit.record(&self.grant, Event::MemoryForgotten { memory_id: self.id });
        }
        Ok(())
    }
}

fn of_agent(grant: &Grant) -> Result<Select<memories::Entity>> {
    Ok(search::Owner::of(grant)?.texts())
}

async fn find(
    database: &impl ConnectionTrait,
    grant: &Grant,
    id: MemoryId,
) -> Result<memories::Model> {
    of_agent(grant)?
        .filter(Column::Id.eq(id))
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("memory", id))
}
