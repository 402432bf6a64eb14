//! Finding memories by their words and their meaning.

use std::collections::HashMap;
use std::sync::Arc;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use tokio::sync::Mutex;

use super::index::{Index, Owner};
use super::{Matches, Memory, vectors};
use crate::kernel::access::Grant;
use crate::model::page::{Page, Paging};
use crate::model::tables::memories::{self, Column};
use crate::model::{keywords, text};
use crate::resources::embeddings::cache::Cache;
use crate::resources::embeddings::{
    Basis, Embeddings, PATIENCE, Vector, in_background, off_thread,
};
use crate::{Platform, Result};

/// As long as a memory can be.
const MAX_QUERY_CHARS: usize = super::MAX_BYTES;

/// An owner's index on this node.
#[derive(Default)]
pub(crate) struct Shelf {
    index: Arc<Mutex<Index>>,
    /// Held by the one task that fills in vectors.
    filling: Mutex<()>,
}

pub(super) async fn search(grant: &Grant, query: &str, paging: &Paging) -> Result<Matches> {
    let platform = grant.platform();
    let owner = Owner {
        team: grant.team(),
        agent: grant.agent()?,
        person: grant.person,
    };
    let query = text::clip(query, MAX_QUERY_CHARS).to_owned();
    let shelves = platform.per_node::<Cache<Owner, Shelf>>();
    let shelf = shelves.get_or_default(owner);
    let size = {
        let mut index = shelf.index.lock().await;
        index.catch_up(grant.db(), owner).await?;
        index.len()
    };
    shelves.put(owner, shelf.clone(), size);

    let needs_no_model = size == 0 || keywords::is_mostly_unspaced(&query);
    let meaning = if needs_no_model {
        None
    } else {
        meaning(platform, owner, &shelf, &query).await?
    };
    let basis = match meaning {
        Some(_) => Basis::SEMANTIC,
        None if needs_no_model => Basis::UNNEEDED,
        None => Embeddings::of(platform).keywords_only(),
    };
    let index = shelf.index.clone().lock_owned().await;
    let ranked = off_thread(move || index.rank(&query, meaning.as_ref())).await?;
    let total = ranked.len();

    let Page {
        items: ids,
        next_cursor,
    } = Paging {
        order: None,
        ..paging.clone()
    }
    .slice(ranked)?;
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

/// The query's vector, if the memories have theirs or get them shortly.
async fn meaning(
    platform: &Platform,
    owner: Owner,
    shelf: &Arc<Shelf>,
    query: &str,
) -> Result<Option<Vector>> {
    let Some(encoder) = Embeddings::of(platform).encoder().await else {
        return Ok(None);
    };
    let newest_unembedded = shelf.index.lock().await.unembedded().last();
    if let Some(newest) = newest_unembedded {
        let platform = platform.clone();
        let filler = encoder.clone();
        let filled = shelf.clone();
        let fill = async move {
            let _turn = filled.filling.lock().await;
            vectors::fill(&platform, &filler, owner, &filled.index).await
        };
        in_background(PATIENCE, fill).await;
        // What was saved since this search began need not hold it back.
        if shelf
            .index
            .lock()
            .await
            .unembedded()
            .any(|version| version <= newest)
        {
            return Ok(None);
        }
    }
    encoder.query(query).await.map(Some)
}
