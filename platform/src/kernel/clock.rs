//! The clock, which tests can move.

use std::time::Duration;

use chrono::Utc;
use tokio::sync::watch;

use crate::model::time::Time;

/// The system's time, plus however far it has been advanced.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    ahead: watch::Sender<Duration>,
    behind: Duration,
}

impl Clock {
    /// A clock that goes on from a time in the past.
    pub fn set_back_to(time: Time) -> Self {
        Self {
            behind: Self::default().now().since(time),
            ..Self::default()
        }
    }

    #[expect(clippy::disallowed_methods, reason = "this is the clock")]
    pub fn now(&self) -> Time {
        Time(Utc::now().timestamp_millis()).before(self.behind) + *self.ahead.borrow()
    }

    pub fn advance(&self, span: Duration) {
        self.ahead.send_modify(|ahead| *ahead += span);
    }

    pub async fn sleep_until(&self, time: Time) {
        let mut advanced = self.ahead.subscribe();
        while self.now() < time {
            let _ = tokio::time::timeout(time.since(self.now()), advanced.changed()).await;
        }
    }
}
