//! Finding texts by their words and their meaning: an agent's memories, or the passages of a library.

mod index;
mod vectors;

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use sea_orm::{EntityTrait, Select};
use tokio::sync::Mutex;
use uuid::Uuid;

use self::index::Index;
use crate::kernel::access::Grant;
use crate::model::ids::TeamId;
use crate::model::text;
use crate::resources::embeddings::cache::Cache;
use crate::resources::embeddings::{
    BATCH, Basis, Embedder, PATIENCE, Vector, in_background, off_thread,
};
use crate::resources::team_settings::TeamSettings;
use crate::{Platform, Result};

/// As long as a memory can be.
const MAX_QUERY_CHARS: usize = 16 * 1024;

const RETRY_AFTER: Duration = Duration::from_secs(60);

/// Texts that are searched together.
pub(crate) trait Collection: Copy + Eq + Hash + Send + Sync + 'static {
    /// It has the columns `id`, `content` and `serial`, which is higher for what was written later.
    type Texts: EntityTrait;
    /// It has the columns `team_id`, `space`, `vector`, and the one that `KEY` names.
    type Vectors: EntityTrait<Model: Sync>;
    const KEY: &str;

    fn team(self) -> TeamId;
    fn texts(self) -> Select<Self::Texts>;
    fn vector_row(
        self,
        id: Uuid,
        space: String,
        vector: Vec<u8>,
    ) -> <Self::Vectors as EntityTrait>::Model;
}

/// A collection's index on this node.
#[derive(Default)]
struct Shelf {
    index: Arc<Mutex<Index>>,
    /// Held by the one task that fills in vectors.
    filling: Mutex<()>,
}

pub(crate) struct Found {
    /// Best first, each with its score.
    pub matches: Vec<(f32, Uuid)>,
    pub basis: Basis,
}

pub(crate) async fn search<C: Collection>(
    grant: &Grant,
    collection: C,
    query: &str,
) -> Result<Found> {
    let platform = grant.platform();
    let embedder = TeamSettings::of(platform, grant.team(), grant.revision)
        .await?
        .embedder(platform);
    let query = text::clip(query, MAX_QUERY_CHARS).to_owned();
    let shelves = platform.per_node::<Cache<C, Shelf>>();
    let shelf = shelves.get_or_default(collection);
    let (weight, is_too_heavy) = {
        let mut index = shelf.index.lock().await;
        index
            .catch_up(platform.db(), collection, embedder.space())
            .await?;
        (index.weight(), index.is_too_heavy())
    };
    shelves.put(collection, shelf.clone(), weight);
    let needs_no_model = weight == 0 || !embedder.understands(&query);
    let meaning = match needs_no_model || is_too_heavy {
        true => None,
        false => meaning(platform, collection, &shelf, &embedder, &query).await,
    };
    let basis = match meaning {
        Some(_) => Basis::SEMANTIC,
        None if needs_no_model => Basis::UNNEEDED,
        None if is_too_heavy => Basis {
            note: Some(
                "There are too many texts for vectors of this size. Choose fewer dimensions."
                    .to_owned(),
            ),
            ..Basis::UNNEEDED
        },
        None => embedder.keywords_only(),
    };
    let index = shelf.index.clone().lock_owned().await;
    let matches = off_thread(move || index.rank(&query, meaning.as_ref())).await?;
    Ok(Found { matches, basis })
}

/// The query's vector, if the texts have theirs or get them shortly.
async fn meaning<C: Collection>(
    platform: &Platform,
    collection: C,
    shelf: &Arc<Shelf>,
    embedder: &Embedder,
    query: &str,
) -> Option<Vector> {
    if !embedder.is_ready().await {
        return None;
    }
    let unembedded = Vec::from_iter(shelf.index.lock().await.unembedded().take(BATCH + 1));
    if let Some(&newest) = unembedded.last() {
        if unembedded.len() > BATCH {
            embed_in_background(platform, collection);
            return None;
        }
        let (platform, filled) = (platform.clone(), shelf.clone());
        let fill = async move {
            let _turn = filled.filling.lock().await;
            vectors::fill(&platform, collection, &filled.index).await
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
            return None;
        }
    }
    embedder.query(query).await
}

/// Gives each text of the collection its vector, unless a task is already at that.
pub(crate) async fn embed<C: Collection>(platform: &Platform, collection: C) -> Result<()> {
    let shelves = platform.per_node::<Cache<C, Shelf>>();
    let shelf = shelves.get_or_default(collection);
    let Ok(_turn) = shelf.filling.try_lock() else {
        return Ok(());
    };
    let mut left = usize::MAX;
    loop {
        let filled = vectors::fill(platform, collection, &shelf.index).await;
        let (weight, now_left) = {
            let index = shelf.index.lock().await;
            (index.weight(), index.unembedded().count())
        };
        shelves.put(collection, shelf.clone(), weight);
        // A provider's limit on tokens a minute stops a large library many times.
        if filled.is_ok() || now_left >= left {
            return filled;
        }
        left = now_left;
        platform
            .clock
            .sleep_until(platform.clock.now() + RETRY_AFTER)
            .await;
    }
}

pub(crate) fn embed_in_background<C: Collection>(platform: &Platform, collection: C) {
    let own = platform.clone();
    platform
        .background
        .spawn(in_background(Duration::ZERO, async move {
            embed(&own, collection).await
        }));
}
