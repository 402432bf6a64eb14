//! The places for programs on a node. A team may take one only while it holds fewer than are free. So the first team
//! can take half, the next half of the rest, and one that holds none finds a place long after the others have to wait.

use std::collections::HashMap;

use delegant_platform::model::ids::TeamId;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// With no team, a command is the node's own.
type Holder = Option<TeamId>;

pub struct Places {
    count: usize,
    held: Mutex<HashMap<Holder, usize>>,
    freed: Notify,
}

pub struct Place<'a> {
    places: &'a Places,
    holder: Holder,
    pub was_waited_for: bool,
}

impl Places {
    pub fn new(count: usize) -> Self {
        Self {
            count,
            held: Mutex::default(),
            freed: Notify::new(),
        }
    }
    pub async fn take(&self, holder: Holder) -> Place<'_> {
        let mut was_waited_for = false;
        loop {
            let freed = self.freed.notified();
            if self.try_take(holder) {
                return Place {
                    places: self,
                    holder,
                    was_waited_for,
                };
            }
            was_waited_for = true;
            freed.await;
        }
    }

    fn try_take(&self, holder: Holder) -> bool {
        let mut held = self.held.lock();
        let free = self.count - held.values().sum::<usize>();
        let own = held.entry(holder).or_default();
        let has_room = *own < free;
        *own += usize::from(has_room);
        has_room
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut held = self.places.held.lock();
        held.entry(self.holder).and_modify(|count| *count -= 1);
        held.retain(|_, count| *count > 0);
        self.places.freed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn each_team_leaves_half_of_what_it_finds() {
        let places = Places::new(32);
        let all_it_can = |team| {
            Vec::from_iter(std::iter::from_fn(|| {
                places.take(Some(team)).now_or_never()
            }))
        };

        let taken = [(); 4].map(|()| all_it_can(TeamId::generate()));

        assert_eq!(taken.each_ref().map(Vec::len), [16, 8, 4, 2]);
        drop(taken);
        assert_eq!(all_it_can(TeamId::generate()).len(), 16);
    }
}
