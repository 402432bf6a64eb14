//! A collection's texts, as a node keeps them for searching.
//!
//! The database is the truth. Before each search the index fetches what was written since the latest text that it
//! has seen, and finds what was deleted by counting, so it is right whichever node made the change.

use std::collections::HashSet;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{Condition, ConnectionTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use super::{Collection, vectors};
use crate::Result;
use crate::model::keywords::{self, Stems};
use crate::resources::embeddings::{DIMENSIONS, Vector, off_thread};

/// Twice its weight in routing: a text is often looked up by an exact name or number.
const KEYWORD_WEIGHT: f32 = 0.02;
/// A text that shares no word with the query is a match only if its meaning is this close.
const MIN_COSINE: f32 = 0.25;
const ROWS_AT_A_TIME: usize = 500;
/// About 460 MB of vectors: a full library at 1,024 dimensions, or 10,000 pages at 3,072.
const MAX_WEIGHT: usize = 300_000;

/// One content of one text: its serial and its id. A correction has a later serial.
pub(super) type Version = (i64, Uuid);

#[derive(Default)]
pub(super) struct Index {
    /// In the order of their versions, and numbered as in `keywords`.
    entries: Vec<Entry>,
    keywords: keywords::Index,
    /// Of the vectors.
    space: String,
}

struct Entry {
    version: Version,
    vector: Option<Vector>,
}

impl Index {
    /// How many texts with vectors of the built-in model take as much memory.
    pub fn weight(&self) -> usize {
        let vector = self.entries.first().and_then(|entry| entry.vector.as_ref());
        self.entries.len()
            * vector.map_or(1, |vector| vector.coordinates().len().div_ceil(DIMENSIONS))
    }

    /// Its vectors are of a model with so many dimensions that they would not all fit a node's memory.
    pub fn is_too_heavy(&self) -> bool {
        self.weight() > MAX_WEIGHT
    }

    pub async fn catch_up<C: Collection>(
        &mut self,
        database: &impl ConnectionTrait,
        collection: C,
        space: &str,
    ) -> Result<()> {
        if self.space != space {
            self.entries
                .iter_mut()
                .for_each(|entry| entry.vector = None);
            space.clone_into(&mut self.space);
        }
        while self.read_on(database, collection).await? == ROWS_AT_A_TIME {}
        let count = collection
            .texts()
            .select_only()
            .expr(Expr::col("serial").count())
            .into_tuple::<i64>();
        if count.one(database).await? != Some(self.entries.len() as i64) {
            let ids = collection
                .texts()
                .select_only()
                .expr(Expr::col("id"))
                .into_tuple::<Uuid>();
            let present = HashSet::<_>::from_iter(ids.all(database).await?);
            self.retain(|id| present.contains(id));
        }
        Ok(())
    }

    /// Adds some of the texts that came after the last one, and says how many.
    async fn read_on<C: Collection>(
        &mut self,
        database: &impl ConnectionTrait,
        collection: C,
    ) -> Result<usize> {
        let after = |&Entry {
                         version: (serial, id),
                         ..
                     }: &Entry| {
            Expr::tuple([Expr::col("serial"), Expr::col("id")])
                .gt(Expr::tuple([Expr::value(serial), Expr::value(id)]))
        };
        let rows: Vec<(i64, Uuid, String)> = collection
            .texts()
            .filter(Condition::all().add_option(self.entries.last().map(after)))
            .order_by_asc(Expr::col("serial"))
            .order_by_asc(Expr::col("id"))
            .limit(ROWS_AT_A_TIME as u64)
            .select_only()
            .exprs(["serial", "id", "content"].map(Expr::col))
            .into_tuple()
            .all(database)
            .await?;
        let count = rows.len();
        if count == 0 {
            return Ok(0);
        }
        let ids: HashSet<_> = rows.iter().map(|(_, id, _)| *id).collect();
        let mut stored = vectors::stored::<C>(database, ids.iter().copied(), &self.space).await?;
        let read = move |(serial, id, content): (_, _, String)| {
            (
                Entry {
                    version: (serial, id),
                    vector: stored.remove(&id),
                },
                Stems::of(&content),
            )
        };
        let later: Vec<_> = off_thread(move || rows.into_iter().map(read).collect()).await?;
        self.retain(|id| !ids.contains(id));
        for (entry, stems) in later {
            self.entries.push(entry);
            self.keywords.push([&stems]);
        }
        Ok(count)
    }

    fn retain(&mut self, keep: impl Fn(&Uuid) -> bool) {
        let kept: Vec<_> = self
            .entries
            .iter()
            .map(|entry| keep(&entry.version.1))
            .collect();
        if kept.contains(&false) {
            self.keywords.retain(&kept);
            self.entries.retain(|entry| keep(&entry.version.1));
        }
    }

    pub fn unembedded(&self) -> impl Iterator<Item = Version> {
        self.entries
            .iter()
            .filter(|entry| entry.vector.is_none())
            .map(|entry| entry.version)
    }

    /// One of a model that the team has given up meanwhile is left out.
    pub fn set_vector(&mut self, version: Version, space: &str, vector: Vector) {
        if self.space == space
            && let Ok(position) = self
                .entries
                .binary_search_by_key(&version, |entry| entry.version)
        {
            self.entries[position].vector = Some(vector);
        }
    }

    /// The matches, best first. Of two equal ones the later leads.
    pub fn rank(&self, query: &str, meaning: Option<&Vector>) -> Vec<(f32, Uuid)> {
        let by_keywords = self.keywords.scores(&Stems::of(query), None);
        let score = |(entry, by_keywords): (&Entry, f32)| {
            let cosine = meaning
                .zip(entry.vector.as_ref())
                .map_or(0.0, |(meaning, vector)| meaning.cosine(vector));
            (by_keywords > 0.0 || cosine >= MIN_COSINE)
                .then_some((cosine + KEYWORD_WEIGHT * by_keywords, entry.version))
        };
        let mut matches: Vec<_> = self
            .entries
            .iter()
            .zip(by_keywords)
            .filter_map(score)
            .collect();
        matches.sort_unstable_by(|one, other| other.0.total_cmp(&one.0).then(other.1.cmp(&one.1)));
        matches
            .into_iter()
            .map(|(score, (_, id))| (score, id))
            .collect()
    }
}
