//! A team's commits queue here, so that only one of them at a time waits for a connection. Teams then take turns at
//! SQLite's one writer, and a team whose lock is held on PostgreSQL can't use up the node's connections.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::kernel::platform::PerNode;
use crate::model::ids::TeamId;
use crate::{Error, ErrorKind, Result, Settings};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Turns(parking_lot::Mutex<HashMap<TeamId, Arc<Queue>>>);

#[derive(Default)]
struct Queue {
    turn: Arc<Mutex<()>>,
    served: AtomicU64,
}

impl PerNode for Turns {
    fn new(_: &Settings) -> Self {
        Self::default()
    }
}

impl Turns {
    pub async fn take(&self, team: TeamId) -> Result<OwnedMutexGuard<()>> {
        self.take_within(team, PATIENCE).await
    }

    /// Gives up only on a queue that has stopped moving. To give up on a long one would abandon work that is done.
    async fn take_within(&self, team: TeamId, patience: Duration) -> Result<OwnedMutexGuard<()>> {
        let queue = self.0.lock().entry(team).or_default().clone();
        let mut waiting = pin!(queue.turn.clone().lock_owned());
        loop {
            let served = queue.served.load(Ordering::Relaxed);
            if let Ok(turn) = tokio::time::timeout(patience, &mut waiting).await {
                queue.served.fetch_add(1, Ordering::Relaxed);
                return Ok(turn);
            }
            if queue.served.load(Ordering::Relaxed) == served {
                let detail = format!("the commits of team {team} are stalled");
                return Err(Error::new(ErrorKind::Unavailable, "unavailable", detail));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn a_long_queue_is_served_and_a_stuck_one_is_refused() {
        let turns = Turns::default();
        let commit = async || {
            let _turn = turns
                .take_within(TeamId::INSTALLATION, Duration::from_millis(100))
                .await?;
            tokio::time::sleep(Duration::from_millis(10)).await;
            Ok::<_, Error>(())
        };

        assert!(
            join_all((0..30).map(|_| commit()))
                .await
                .iter()
                .all(Result::is_ok)
        );
        let _stuck = turns.take(TeamId::INSTALLATION).await;
        assert!(commit().await.is_err());
    }
}
