//! A conversation's earlier turns. One that has ended never changes, so a node keeps those it has read, and the next
//! turn reads only what came since.

use std::sync::Arc;

use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;
use sea_orm::{ConnectionTrait, Statement};

use super::past::Past;
use super::{Journal, items};
use crate::kernel::platform::PerNode;
use crate::model::attachments::FileRef;
use crate::model::ids::ConversationId;
use crate::model::run_state::State;
use crate::model::time::Time;
use crate::model::transcript::{Item, Recorded};
use crate::work::files;
use crate::{Result, Settings};

/// Counted as the transcripts are stored.
const MAX_KEPT_BYTES: u64 = 64 << 20;

/// The turns from `$2` to before `$3`, leaving out those that a later one has compacted. Each turn's items are one JSON
/// array, because fetching a row costs several times as much as parsing it. A bare `$1` would have SQLite compile this at
/// each use.
const TURNS: &str = "
    SELECT r.compacted, r.finished_at IS NOT NULL, max(i.format),
        '[' || string_agg('[' || i.seq || ',' || i.time || ',' || i.item || ']', ',') || ']'
    FROM runs r JOIN transcript_items i ON i.run_id = r.id
    WHERE r.conversation_id = (SELECT $1) AND r.parent_run_id IS NULL AND r.turn < $3 AND r.turn >= (
        SELECT coalesce(max(turn), $2) FROM runs
        WHERE conversation_id = (SELECT $1) AND parent_run_id IS NULL AND turn >= $2 AND turn < $3 AND compacted)
    GROUP BY r.turn, r.compacted, r.finished_at ORDER BY r.turn";

/// The transcripts of a conversation's earlier turns, from the last that was compacted. A task's turns are the tasks
/// that it resumes.
#[derive(Clone, Default)]
pub struct History {
    turns: Vec<Arc<[Recorded]>>,
    last_turn: i64,
    stored_bytes: u64,
    /// Those that were given or shared in any earlier turn, compacted or not.
    pub files: Vec<FileRef>,
    /// For a replay, the run that it plays again.
    pub past: Option<Arc<Past>>,
}

impl History {
    pub fn turns(&self) -> impl Iterator<Item = &[Recorded]> {
        self.turns.iter().map(Arc::as_ref)
    }

    pub fn items(&self) -> impl Iterator<Item = &Recorded> {
        self.turns().flatten()
    }

    fn add_turn(&mut self, stored: &str) -> Result<()> {
        let mut items: Vec<(i64, i64, Item)> = serde_json::from_str(stored)?;
        items.sort_by_key(|(seq, ..)| *seq);
        self.turns.push(
            items
                .into_iter()
                .map(|(seq, time, item)| Recorded {
                    seq,
                    time: Time(time),
                    item,
                })
                .collect(),
        );
        self.stored_bytes += stored.len() as u64;
        Ok(())
    }
}

/// From now on it counts as part of the run's memory.
pub async fn of(journal: &mut Journal) -> Result<History> {
    let mut history = read(journal).await?;
    history.files = match (&journal.assignment().task, journal.row.place()) {
        (Some(_), _) => history
            .turns()
            .flat_map(|turn| State::of(turn).files)
            .collect(),
        (None, (_, 1)) => Vec::new(),
        (None, (conversation, turn)) => {
            files::before(journal.platform.db(), conversation, turn).await?
        }
    };
    history.past = Past::of(journal).await?.map(Arc::new);
    let earlier: usize = history.items().map(|recorded| recorded.item.bytes()).sum();
    journal.also_holds(earlier + history.past.as_ref().map_or(0, |past| past.state.bytes));
    Ok(history)
}

async fn read(journal: &Journal) -> Result<History> {
    let (conversation, turn) = journal.row.place();
    if let Some(task) = &journal.assignment().task {
        let mut history = History::default();
        for earlier in &task.resumes {
            history.turns.push(
                items::after(journal.platform.db(), journal.team(), *earlier, 0)
                    .await?
                    .into(),
            );
        }
        return Ok(history);
    }
    if turn == 1 {
        return Ok(History::default());
    }
    let database = journal.platform.db();
    let Histories(kept) = &*journal.platform.per_node();
    let mut history = kept
        .lock()
        .get(&conversation)
        .filter(|kept| kept.last_turn < turn)
        .cloned()
        .unwrap_or_default();
    let values = [
        conversation.into(),
        (history.last_turn + 1).into(),
        turn.into(),
    ];
    let query = Statement::from_sql_and_values(database.get_database_backend(), TURNS, values);
    let mut is_final = true;
    for row in database.query_all_raw(query).await? {
        let (compacted, has_ended, format, items): (bool, bool, i64, String) =
            row.try_get_many_by_index()?;
        items::must_know(format)?;
        if compacted {
            history = History::default();
        }
        history.add_turn(&items)?;
        is_final &= has_ended;
    }
    history.last_turn = turn - 1;
    if is_final {
        kept.lock().insert(conversation, history.clone());
    }
    Ok(history)
}

/// The histories that this node has lately read.
pub(crate) struct Histories(Mutex<Cache<ConversationId, History, StoredBytes>>);

impl PerNode for Histories {
    fn new(_: &Settings) -> Self {
        Self(Mutex::new(Cache::with_weighter(
            MAX_KEPT_BYTES,
            StoredBytes,
        )))
    }
}

impl Histories {
    pub fn forget(&self, conversation: ConversationId) {
        self.0.lock().remove(&conversation);
    }
}

struct StoredBytes;

impl Weighter<ConversationId, History> for StoredBytes {
    fn weight(&self, _: &ConversationId, history: &History) -> u64 {
        history.stored_bytes
    }
}
