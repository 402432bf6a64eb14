//! Giving texts their vectors, and storing those so that no node computes one twice.

use std::collections::{HashMap, HashSet};

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};
use tokio::sync::Mutex;
use uuid::Uuid;

use super::Collection;
use super::index::{Index, Version};
use crate::kernel::commit::Commit;
use crate::resources::embeddings::{BATCH, Vector};
use crate::resources::team_settings::TeamSettings;
use crate::{Platform, Result};

/// Goes on until every text in the index has a vector of the team's present model, or that can't be had.
pub(super) async fn fill<C: Collection>(
    platform: &Platform,
    collection: C,
    index: &Mutex<Index>,
) -> Result<()> {
    loop {
        let embedder = TeamSettings::present(platform, collection.team())
            .await?
            .embedder(platform);
        if !embedder.is_ready().await {
            return Ok(());
        }
        let space = embedder.space();
        let batch: Vec<Version> = {
            let mut index = index.lock().await;
            index.catch_up(platform.db(), collection, space).await?;
            let room = if index.is_too_heavy() { 0 } else { BATCH };
            index.unembedded().take(room).collect()
        };
        if batch.is_empty() {
            return Ok(());
        }
        // Another node may have computed some meanwhile. The texts are read afterwards, so that the vector of a content
        // which has since been replaced is left out.
        let mut stored = stored::<C>(platform.db(), batch.iter().map(|(_, id)| *id), space).await?;
        let mut found = Vec::new();
        let mut missing = Vec::new();
        for (version, content) in contents::<C>(platform.db(), &batch).await? {
            match stored.remove(&version.1) {
                Some(vector) => found.push((version, vector)),
                None => missing.push((version, content)),
            }
        }
        let texts = Vec::from_iter(missing.iter().map(|(_, content)| content.as_str()));
        let vectors = embedder.passages(&texts).await?;
        let computed = Vec::from_iter(missing.iter().map(|(version, _)| *version).zip(vectors));
        if !computed.is_empty() {
            store(platform, collection, space, &computed).await?;
        }
        let mut index = index.lock().await;
        found
            .into_iter()
            .chain(computed)
            .for_each(|(version, vector)| index.set_vector(version, space, vector));
    }
}

pub(super) async fn stored<C: Collection>(
    database: &impl ConnectionTrait,
    ids: impl Iterator<Item = Uuid>,
    space: &str,
) -> Result<HashMap<Uuid, Vector>> {
    let rows: Vec<(Uuid, Vec<u8>)> = C::Vectors::find()
        .filter(Expr::col(C::KEY).is_in(ids))
        .filter(Expr::col("space").eq(space))
        .select_only()
        .exprs([C::KEY, "vector"].map(Expr::col))
        .into_tuple()
        .all(database)
        .await?;
    Ok(rows
        .into_iter()
        .map(|(id, bytes)| (id, Vector::from_bytes(&bytes)))
        .collect())
}

/// The contents of those versions that are still the present ones.
async fn contents<C: Collection>(
    database: &impl ConnectionTrait,
    versions: &[Version],
) -> Result<Vec<(Version, String)>> {
    let rows: Vec<(i64, Uuid, String)> = C::Texts::find()
        .filter(Expr::col("id").is_in(versions.iter().map(|(_, id)| *id)))
        .select_only()
        .exprs(["serial", "id", "content"].map(Expr::col))
        .into_tuple()
        .all(database)
        .await?;
    let rows = rows
        .into_iter()
        .map(|(serial, id, content)| ((serial, id), content));
    Ok(rows
        .filter(|(version, _)| versions.contains(version))
        .collect())
}

/// Under the team's lock, so that no vector is stored for a text that was just corrected or deleted.
#[expect(clippy::disallowed_methods, reason = "a vector only repeats its text")]
async fn store<C: Collection>(
    platform: &Platform,
    collection: C,
    space: &str,
    vectors: &[(Version, Vector)],
) -> Result<()> {
    let commit = Commit::begin(&platform.on_own_account(collection.team())?).await?;
    let versions: Vec<_> = vectors.iter().map(|(version, _)| *version).collect();
    let present: HashSet<_> = contents::<C>(&commit, &versions)
        .await?
        .into_iter()
        .map(|(version, _)| version)
        .collect();
    let row = |((_, id), vector): &(Version, Vector)| {
        collection.vector_row(*id, space.to_owned(), vector.to_bytes())
    };
    let rows: Vec<_> = vectors
        .iter()
        .filter(|(version, _)| present.contains(version))
        .map(row)
        .collect();
    commit.save_all(rows).await?;
    commit.finish_bookkeeping().await
}
