//! One budget for the memory that outsiders can make a node hold: requests, answers, replies, results and transcripts.
//!
//! A team may hold as much as is still free. So one team alone gets half of the budget, two get a third each, and there
//! is always room for a team that holds little.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::kernel::platform::PerNode;
use crate::model::ids::TeamId;
use crate::{Error, ErrorKind, Platform, Result, Settings};

pub const DEFAULT_BUDGET_MIB: usize = 512;
/// So much of each thing is not counted, so that a team which is at its limit can still sign in and stop its runs.
const UNCOUNTED_BYTES: usize = 64 << 10;
/// Text is held as it came, as it was parsed, and as it is sent on.
const COPIES: usize = 3;
/// Those who have shown no team's token get this fraction of the budget between them.
const STRANGERS_PART: usize = 16;

struct Budget {
    bytes: usize,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    in_all: usize,
    /// Under `None`, what strangers hold.
    by_team: HashMap<Option<TeamId>, usize>,
}

impl Held {
    fn of(&self, team: Option<TeamId>) -> usize {
        self.by_team.get(&team).copied().unwrap_or(0)
    }

    fn change(&mut self, team: Option<TeamId>, from: usize, to: usize) {
        self.in_all = self.in_all - from + to;
        match self.of(team) - from + to {
            0 => self.by_team.remove(&team),
            bytes => self.by_team.insert(team, bytes),
        };
    }
}

impl PerNode for Budget {
    fn new(settings: &Settings) -> Self {
        Self::of(settings.memory_budget.unwrap_or(DEFAULT_BUDGET_MIB << 20))
    }
}

impl Budget {
    fn of(bytes: usize) -> Self {
        Self {
            bytes,
            held: Mutex::default(),
        }
    }
}

/// The right of a team, or of strangers, to draw on the budget. The default has no limit, for the server's own errands.
#[derive(Clone, Default)]
pub struct Share {
    budget: Option<Arc<Budget>>,
    team: Option<TeamId>,
}

impl Platform {
    pub fn share_of(&self, team: TeamId) -> Share {
        Share {
            team: Some(team),
            ..self.strangers_share()
        }
    }

    pub fn strangers_share(&self) -> Share {
        Share {
            budget: Some(self.per_node()),
            team: None,
        }
    }

    /// The bytes that are counted against the budget now.
    pub(crate) fn memory_held(&self) -> usize {
        self.per_node::<Budget>().held.lock().in_all
    }
}

impl Share {
    /// A holding of nothing yet.
    pub fn holding(&self) -> Holding {
        Holding {
            share: self.clone(),
            counted: 0,
        }
    }

    /// Whether work that can wait should. This comes before the limit, so that work under way has room to finish.
    pub fn is_crowded(&self) -> bool {
        self.is_crowded_without(0)
    }

    fn is_crowded_without(&self, own: usize) -> bool {
        self.budget.as_ref().is_some_and(|budget| {
            let held = budget.held.lock();
            let free = budget.bytes.saturating_sub(held.in_all - own);
            held.of(self.team) - own > free / 2
        })
    }
}

/// The memory of one thing, which counts against its share until this is dropped.
pub struct Holding {
    share: Share,
    counted: usize,
}

impl Holding {
    /// For what can still be turned away. It is refused if it would take the share past its limit.
    pub fn ask_for(&mut self, bytes: usize) -> Result<()> {
        let wanted = counted(bytes);
        let Some(budget) = self.share.budget.as_ref().filter(|_| wanted > self.counted) else {
            self.set(bytes);
            return Ok(());
        };
        let team = self.share.team;
        let more = wanted - self.counted;
        let mut held = budget.held.lock();
        let free = budget.bytes.saturating_sub(held.in_all + more);
        let limit = match team {
            Some(_) => free,
            None => free.min(budget.bytes / STRANGERS_PART),
        };
        if held.of(team) + more > limit {
            return Err(no_room(team));
        }
        held.change(team, self.counted, wanted);
        self.counted = wanted;
        Ok(())
    }

    /// For what is there already, and must be kept.
    pub fn set(&mut self, bytes: usize) {
        let wanted = counted(bytes);
        if let Some(budget) = self
            .share
            .budget
            .as_ref()
            .filter(|_| wanted != self.counted)
        {
            budget
                .held
                .lock()
                .change(self.share.team, self.counted, wanted);
            self.counted = wanted;
        }
    }

    /// Whether this is large, and the team's other holdings crowd its share.
    pub fn should_give_way(&self) -> bool {
        self.counted > 0 && self.share.is_crowded_without(self.counted)
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        self.set(0);
    }
}

fn counted(bytes: usize) -> usize {
    bytes.saturating_sub(UNCOUNTED_BYTES).saturating_mul(COPIES)
}

fn no_room(team: Option<TeamId>) -> Error {
    let detail = match team {
        Some(_) => "The team holds all of its share of the server's memory. Try again shortly.",
        None => {
            "The server is receiving too much from people who have not signed in. Try again shortly."
        }
    };
    Error::new(ErrorKind::TooFast, "too_much_at_once", detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn share(budget: &Arc<Budget>, team: Option<TeamId>) -> Share {
        Share {
            budget: Some(budget.clone()),
            team,
        }
    }

    /// As many holdings that each count a mebibyte as the share has room for.
    fn fill(share: &Share) -> Vec<Holding> {
        let one = || {
            let mut holding = share.holding();
            holding.ask_for(UNCOUNTED_BYTES + MIB / COPIES).ok()?;
            Some(holding)
        };
        std::iter::from_fn(one).collect()
    }

    #[test]
    fn each_greedy_team_leaves_as_much_as_it_takes_and_strangers_get_a_sixteenth() {
        let budget = Arc::new(Budget::of(64 * MIB));
        let team = || share(&budget, Some(TeamId::generate()));
        assert_eq!(fill(&share(&budget, None)).len(), 4);
        let taken = [fill(&team()), fill(&team()), fill(&team())];
        assert_eq!(taken.each_ref().map(Vec::len), [32, 16, 8]);
        drop(taken);
        assert_eq!(fill(&team()).len(), 32);
    }

    #[test]
    fn what_is_small_is_never_refused_and_what_is_alone_never_gives_way() {
        let share = share(&Arc::new(Budget::of(MIB)), Some(TeamId::generate()));
        let mut large = share.holding();
        large.set(8 * MIB);
        assert!(share.is_crowded() && !large.should_give_way());

        let mut other = share.holding();
        assert!(other.ask_for(UNCOUNTED_BYTES).is_ok() && !other.should_give_way());
        assert!(other.ask_for(UNCOUNTED_BYTES + 1).is_err());
        other.set(UNCOUNTED_BYTES + 1);
        assert!(other.should_give_way());
    }
}
