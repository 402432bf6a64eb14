//! Keeps what was lately searched in memory, within a limit on the number of texts.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::Settings;
use crate::kernel::platform::PerNode;

/// About 200 MB of vectors and stems.
const MAX_TEXTS: usize = 100_000;
/// What a slot counts as beside its texts, so that empty ones can't pile up.
const SLOT_TEXTS: usize = 20;

pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Slot<V>>>);

struct Slot<V> {
    value: Arc<V>,
    texts: usize,
    used: Instant,
}

impl<K: Send + 'static, V: Send + Sync + 'static> PerNode for Cache<K, V> {
    fn new(_: &Settings) -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash, V> Cache<K, V> {
    pub fn get(&self, key: K) -> Option<Arc<V>> {
        let mut slots = self.0.lock();
        let slot = slots.get_mut(&key)?;
        slot.used = Instant::now();
        Some(slot.value.clone())
    }

    pub fn get_or_default(&self, key: K) -> Arc<V>
    where
        V: Default,
    {
        let empty = || Slot {
            value: Arc::default(),
            texts: 0,
            used: Instant::now(),
        };
        self.0.lock().entry(key).or_insert_with(empty).value.clone()
    }

    /// Makes room by dropping those that were used longest ago, and never this one.
    pub fn put(&self, key: K, value: Arc<V>, texts: usize) {
        let mut slots = self.0.lock();
        slots.remove(&key);
        let mut held = texts
            + slots
                .values()
                .map(|slot| slot.texts + SLOT_TEXTS)
                .sum::<usize>();
        while held > MAX_TEXTS
            && let Some(oldest) = slots
                .iter()
                .min_by_key(|(_, slot)| slot.used)
                .map(|(key, _)| *key)
        {
            held -= slots
                .remove(&oldest)
                .map_or(0, |slot| slot.texts + SLOT_TEXTS);
        }
        slots.insert(
            key,
            Slot {
                value,
                texts,
                used: Instant::now(),
            },
        );
    }
}
