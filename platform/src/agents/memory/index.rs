//! One owner's memories of one agent, as a node keeps them for searching.
//!
//! The database is the truth. Before each search the index fetches what was written since the highest serial that it
//! has seen, and finds what was deleted by counting, so it is right whichever node made the change.

use std::collections::HashSet;

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, JoinType, QueryFilter, QueryOrder, QuerySelect,
    Select,
};

use super::vectors::memory_vectors;
use crate::Result;
use crate::model::ids::{AgentId, MemoryId, TeamId, UserId};
use crate::model::keywords::{self, Stems};
use crate::model::tables::memories::{self, Column};
use crate::resources::embeddings::{Vector, off_thread};

/// Twice its weight in routing: a memory is often looked up by an exact name or number.
const KEYWORD_WEIGHT: f32 = 0.02;
/// A memory that shares no word with the query is a match only if its meaning is this close.
const MIN_COSINE: f32 = 0.25;

/// Whose memories these are. No person means those that all share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub team: TeamId,
    pub agent: AgentId,
    pub person: Option<UserId>,
}

impl Owner {
    pub fn memories(self) -> Select<memories::Entity> {
        let person = self.person.map_or(Column::PersonId.is_null(), |person| {
            Column::PersonId.eq(person)
        });
        let of_team = memories::Entity::find().filter(Column::TeamId.eq(self.team));
        of_team
            .filter(Column::AgentId.eq(self.agent))
            .filter(person)
    }
}

/// One content of one memory. A correction has a later serial.
pub(super) type Version = (i64, MemoryId);

#[derive(Default)]
pub(super) struct Index {
    /// In the order of their versions, and numbered as in `keywords`.
    entries: Vec<Entry>,
    keywords: keywords::Index,
}

struct Entry {
    version: Version,
    vector: Option<Vector>,
}

impl Index {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub async fn catch_up(&mut self, database: &impl ConnectionTrait, owner: Owner) -> Result<()> {
        let vector = memories::Entity::belongs_to(memory_vectors::Entity).from(Column::Id);
        let later = owner
            .memories()
            .filter(Column::Serial.gt(self.entries.last().map_or(0, |entry| entry.version.0)))
            .join(
                JoinType::LeftJoin,
                vector.to(memory_vectors::Column::MemoryId).into(),
            )
            .order_by_asc(Column::Serial)
            .order_by_asc(Column::Id)
            .select_only()
            .columns([Column::Serial, Column::Id, Column::Content])
            .column(memory_vectors::Column::Vector);
        let rows: Vec<(i64, MemoryId, String, Option<Vec<u8>>)> =
            later.into_tuple().all(database).await?;
        if !rows.is_empty() {
            let read = |(serial, id, content, vector): (_, _, String, Option<Vec<u8>>)| {
                let vector = vector.as_deref().and_then(Vector::from_bytes);
                (
                    Entry {
                        version: (serial, id),
                        vector,
                    },
                    Stems::of(&content),
                )
            };
            self.add(off_thread(move || rows.into_iter().map(read).collect()).await?);
        }

        let count = owner
            .memories()
            .select_only()
            .expr(Column::Serial.count())
            .into_tuple::<i64>();
        if count.one(database).await? != Some(self.len() as i64) {
            let ids = owner
                .memories()
                .select_only()
                .column(Column::Id)
                .into_tuple::<MemoryId>();
            let present = HashSet::<_>::from_iter(ids.all(database).await?);
            self.retain(|id| present.contains(id));
        }
        Ok(())
    }

    fn add(&mut self, later: Vec<(Entry, Stems)>) {
        let rewritten: HashSet<_> = later.iter().map(|(entry, _)| entry.version.1).collect();
        self.retain(|id| !rewritten.contains(id));
        for (entry, stems) in later {
            self.entries.push(entry);
            self.keywords.push([&stems]);
        }
    }

    fn retain(&mut self, keep: impl Fn(&MemoryId) -> bool) {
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

    pub fn set_vector(&mut self, version: Version, vector: Vector) {
        if let Ok(position) = self
            .entries
            .binary_search_by_key(&version, |entry| entry.version)
        {
            self.entries[position].vector = Some(vector);
        }
    }

    /// The matches, best first. Of two equal ones the later leads.
    pub fn rank(&self, query: &str, meaning: Option<&Vector>) -> Vec<MemoryId> {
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
        matches.into_iter().map(|(_, (_, id))| id).collect()
    }
}
