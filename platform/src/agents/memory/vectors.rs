//! Giving memories their vectors, and storing those so that no node computes one twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};
use tokio::sync::Mutex;

use super::index::{Index, Owner, Version};
use crate::kernel::commit::Commit;
use crate::model::columns::table;
use crate::model::ids::{MemoryId, TeamId};
use crate::model::tables::memories::{self, Column};
use crate::resources::embeddings::{Encoder, Vector};
use crate::{Platform, Result};

/// Memories embedded for each commit.
const BATCH: usize = 64;

table!(memory_vectors "memory_vectors" { memory_id: MemoryId } {
    pub team_id: TeamId,
    pub vector: Vec<u8>,
});

/// Erases the vector of a memory whose content is being replaced.
pub(super) async fn erase(commit: &Commit, memory: MemoryId) -> Result<()> {
    memory_vectors::Entity::delete_by_id(memory)
        .exec(commit)
        .await?;
    Ok(())
}

/// Goes on until every memory in the index has a vector.
pub(super) async fn fill(
    platform: &Platform,
    encoder: &Arc<Encoder>,
    owner: Owner,
    index: &Mutex<Index>,
) -> Result<()> {
    loop {
        let batch: Vec<Version> = {
            let mut index = index.lock().await;
            index.catch_up(platform.db(), owner).await?;
            index.unembedded().take(BATCH).collect()
        };
        if batch.is_empty() {
            return Ok(());
        }
        // Read after the vectors, so that those of a content which has since been replaced are left out.
        let mut stored = stored(platform.db(), &batch).await?;
        let mut found = Vec::new();
        let mut computed = Vec::new();
        for (version, content) in contents(platform.db(), &batch).await? {
            match stored.remove(&version.1) {
                Some(vector) => found.push((version, vector)),
                None => computed.push((version, encoder.passage(&content).await?)),
            }
        }
        if !computed.is_empty() {
            store(platform, owner.team, &computed).await?;
        }
        let mut index = index.lock().await;
        found
            .into_iter()
            .chain(computed)
            .for_each(|(version, vector)| index.set_vector(version, vector));
    }
}

/// Those that another node has computed meanwhile.
async fn stored(
    database: &impl ConnectionTrait,
    batch: &[Version],
) -> Result<HashMap<MemoryId, Vector>> {
    let theirs = memory_vectors::Column::MemoryId.is_in(batch.iter().map(|(_, id)| *id));
    let rows = memory_vectors::Entity::find()
        .filter(theirs)
        .all(database)
        .await?;
    Ok(rows
        .into_iter()
        .filter_map(|row| Some((row.memory_id, Vector::from_bytes(&row.vector)?)))
        .collect())
}

/// The contents of those versions that are still the present ones.
async fn contents(
    database: &impl ConnectionTrait,
    versions: &[Version],
) -> Result<Vec<(Version, String)>> {
    let theirs =
        memories::Entity::find().filter(Column::Id.is_in(versions.iter().map(|(_, id)| *id)));
    let rows = theirs
        .select_only()
        .columns([Column::Serial, Column::Id, Column::Content])
        .into_tuple();
    let rows = rows
        .all(database)
        .await?
        .into_iter()
        .map(|(serial, id, content)| ((serial, id), content));
    Ok(rows
        .filter(|(version, _)| versions.contains(version))
        .collect())
}

/// Under the team's lock, so that no vector is stored for a memory that was just corrected or forgotten.
#[expect(
    clippy::disallowed_methods,
    reason = "a vector only repeats its memory"
)]
async fn store(platform: &Platform, team: TeamId, vectors: &[(Version, Vector)]) -> Result<()> {
    let commit = Commit::begin(&platform.on_own_account(team)?).await?;
    let versions: Vec<_> = vectors.iter().map(|(version, _)| *version).collect();
    let present: HashSet<_> = contents(&commit, &versions)
        .await?
        .into_iter()
        .map(|(version, _)| version)
        .collect();
    let row = |((_, id), vector): &(Version, Vector)| memory_vectors::Model {
        memory_id: *id,
        team_id: team,
        vector: vector.to_bytes(),
    };
    let rows: Vec<_> = vectors
        .iter()
        .filter(|(version, _)| present.contains(version))
        .map(row)
        .collect();
    commit.save_all(rows).await?;
    commit.finish_bookkeeping().await
}
