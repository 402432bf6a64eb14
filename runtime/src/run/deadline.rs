//! A run's time limit, which stands still while it or a child waits for an admin.

use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::model::time::Time;

use super::Driver;
use crate::state::State;

impl Driver {
    pub(super) fn timeout(&self) -> Duration {
        let asked = self.journal.assignment().task.as_ref().and_then(|task| task.timeout_seconds);
        Duration::from_secs(self.snapshot.agent.limits.timeout_seconds.min(asked.unwrap_or(u64::MAX)))
    }

    pub(super) fn deadline(&self, state: &State<'_>) -> Time {
        state.started_at.unwrap_or_else(|| self.now()) + self.timeout() + self.parked.unwrap_or_default()
    }

    pub(super) async fn discount_waiting(&mut self) -> Result<()> {
        if self.parked.is_some() || self.snapshot.may_ask {
            let (parked, is_parked) = self.journal.time_parked().await?;
            // So that a run with little time left looks again once a second, and not all the time.
            self.parked = Some(parked + Duration::from_secs(is_parked.into()));
        }
        Ok(())
    }

    /// The same as [`Self::interrupted`], for a wait that can't simply begin again: a child may be parked meanwhile,
    /// which moves the deadline.
    pub(super) async fn interrupted_for_good(&self) {
        self.interrupted().await;
        let unparked = State::of(self.journal.items()).started_at.unwrap_or_else(|| self.now()) + self.timeout();
        while self.parked.is_some() && self.journal.control().stop.is_none() {
            let Ok((parked, is_parked)) = self.journal.time_parked().await else { return };
            let deadline = unparked + parked + Duration::from_secs(is_parked.into());
            if deadline <= self.now() {
                return;
            }
            self.interrupted_by(deadline).await;
        }
    }

    /// Resolves when the run is stopped or out of time.
    pub(super) fn interrupted(&self) -> impl Future<Output = ()> + Send + use<> {
        self.interrupted_by(self.deadline(&State::of(self.journal.items())))
    }

    fn interrupted_by(&self, deadline: Time) -> impl Future<Output = ()> + Send + use<> {
        let clock = self.engine.platform.clock.clone();
        let stopped = self.journal.told(|control| control.stop.is_some());
        async move {
            tokio::select! {
                () = stopped => {}
                () = clock.sleep_until(deadline) => {}
            }
        }
    }
}
