//! The runs that this node drives at the moment, and which of them are on probation.
//!
//! A run whose worker was lost may be what ended that worker. So such runs resume a few at a time, and fewer with each
//! loss, until the one that is to blame is alone. A run is cleared once it takes a step, or has done no harm for a while.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::kernel::platform::PerNode;
use crate::model::ids::{RunId, TeamId};
use crate::model::time::Time;
use crate::{Platform, Settings};

/// How many runs may be on probation together after one loss, after two, and after more.
const TOGETHER: [usize; 3] = [256, 16, 1];
const PLACES: usize = TOGETHER[0];
const PROBATION: Duration = Duration::from_secs(30);

/// A run and the epoch of its lease.
type Key = (RunId, i64);

#[derive(Default)]
struct Driven {
    runs: HashMap<Key, Option<Probation>>,
    places_taken: usize,
    by_team: HashMap<TeamId, usize>,
}

struct Probation {
    places: usize,
    ends_at: Time,
}

impl Driven {
    /// Says whether the run was on probation.
    fn clear(&mut self, key: Key) -> bool {
        let probation = self.runs.get_mut(&key).and_then(Option::take);
        self.places_taken -= probation.as_ref().map_or(0, |probation| probation.places);
        probation.is_some()
    }
}

impl PerNode for Mutex<Driven> {
    fn new(_: &Settings) -> Self {
        Self::default()
    }
}

fn driven(platform: &Platform) -> Arc<Mutex<Driven>> {
    platform.per_node()
}

fn places_after(losses: i64) -> usize {
    match losses {
        ..=0 => 0,
        _ => PLACES / TOGETHER[(losses as usize).min(TOGETHER.len()) - 1],
    }
}

/// Shows that this node drives a run, until it is dropped.
pub(super) struct Driving {
    platform: Platform,
    team: TeamId,
    key: Key,
}

impl Driving {
    /// `None` if the run has lost workers, and there is no place on probation for it.
    pub fn begin(platform: &Platform, team: TeamId, key: Key, losses: i64) -> Option<Self> {
        let driven = driven(platform);
        let mut driven = driven.lock();
        let places = places_after(losses);
        if driven.places_taken + places > PLACES || driven.runs.contains_key(&key) {
            return None;
        }
        let ends_at = platform.clock.now() + PROBATION;
        driven.places_taken += places;
        *driven.by_team.entry(team).or_default() += 1;
        driven
            .runs
            .insert(key, (places > 0).then_some(Probation { places, ends_at }));
        Some(Self {
            platform: platform.clone(),
            team,
            key,
        })
    }

    /// Ends its probation, so that the next run can resume.
    pub fn clear(&self) {
        if driven(&self.platform).lock().clear(self.key) {
            self.platform.signals.queued.notify_one();
        }
    }
}

impl Drop for Driving {
    fn drop(&mut self) {
        self.clear();
        let driven = driven(&self.platform);
        let mut driven = driven.lock();
        driven.runs.remove(&self.key);
        driven
            .by_team
            .entry(self.team)
            .and_modify(|count| *count -= 1);
    }
}

/// How many of a team's runs this node drives, each with its children.
pub(super) fn trees_of(platform: &Platform, team: TeamId) -> usize {
    driven(platform)
        .lock()
        .by_team
        .get(&team)
        .copied()
        .unwrap_or(0)
}

pub(super) fn is_driven(platform: &Platform, key: Key) -> bool {
    driven(platform).lock().runs.contains_key(&key)
}

/// The most losses that a run may have had, if it is to find a place now.
pub(super) fn most_losses(platform: &Platform) -> i64 {
    let free = PLACES - driven(platform).lock().places_taken;
    let too_many = (1..=TOGETHER.len() as i64).find(|losses| places_after(*losses) > free);
    too_many.map_or(i64::MAX, |losses| losses - 1)
}

/// Clears those of these runs whose probation has passed, and returns them.
pub(super) fn clear_harmless(platform: &Platform, held: &[Key]) -> Vec<RunId> {
    let now = platform.clock.now();
    let driven = driven(platform);
    let mut driven = driven.lock();
    let mut cleared = Vec::new();
    for key in held {
        if matches!(driven.runs.get(key), Some(Some(probation)) if probation.ends_at <= now) {
            driven.clear(*key);
            cleared.push(key.0);
        }
    }
    cleared
}
