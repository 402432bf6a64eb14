//! The keys that have had one purpose over time. One of them signs or encrypts, and all of them verify or decrypt.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;

use super::secret::Secret;
use crate::kernel::clock::Clock;
use crate::model::tables::keys;
use crate::model::time::Time;
use crate::{Error, Result};

/// How long a new key waits before it is used, so that no node is shown its work before having read it.
pub const SETTLING: Duration = Duration::from_secs(10);

pub struct Ring<K> {
    purpose: &'static str,
    make: fn(&str, &[u8]) -> Result<K>,
    clock: Clock,
    /// By id, which is in the order of their making, each with the time from which it may be used.
    keys: RwLock<BTreeMap<String, (Time, Arc<K>)>>,
}

impl<K> Ring<K> {
    pub fn new(purpose: &'static str, make: fn(&str, &[u8]) -> Result<K>, clock: &Clock) -> Self {
        Self {
            purpose,
            make,
            clock: clock.clone(),
            keys: RwLock::default(),
        }
    }

    /// Drops the keys that are no longer among the rows, and unwraps those that are new.
    pub fn follow(&self, rows: &[keys::Model], secret: &Secret) -> Result<()> {
        let mut keys = self.keys.write();
        keys.retain(|id, _| rows.iter().any(|row| row.id == *id));
        for row in rows.iter().filter(|row| row.is_for(self.purpose)) {
            if !keys.contains_key(&row.id) {
                let key = (self.make)(&row.id, &secret.unwrap_key(row)?)?;
                keys.insert(row.id.clone(), (row.created_at + SETTLING, Arc::new(key)));
            }
        }
        Ok(())
    }

    /// The newest key that has settled, or else the first, which every node has had since it started.
    pub fn current(&self) -> Result<(String, Arc<K>)> {
        let keys = self.keys.read();
        let now = self.clock.now();
        let found = keys
            .iter()
            .rfind(|(_, (from, _))| *from <= now)
            .or(keys.first_key_value());
        found
            .map(|(id, (_, key))| (id.clone(), key.clone()))
            .ok_or_else(|| lost(self.purpose))
    }

    pub fn get(&self, id: &str) -> Option<Arc<K>> {
        self.keys.read().get(id).map(|(_, key)| key.clone())
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        self.keys
            .read()
            .values()
            .map(|(_, key)| key.clone())
            .collect()
    }
}

pub fn lost(purpose: &str) -> Error {
    Error::internal(format!("The database has lost its {purpose} key."))
}
