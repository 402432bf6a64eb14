//! Letting paid-for model calls finish when a node shuts down.

use std::time::Duration;

use tokio_util::task::TaskTracker;
pub use tokio_util::task::task_tracker::TaskTrackerToken as Unsaved;

#[derive(Default)]
pub struct Drain(TaskTracker);

impl Drain {
    pub fn has_begun(&self) -> bool {
        self.0.is_closed()
    }

    /// Leave to call a model, held until the reply is committed. Once the drain has begun it never resolves, so the
    /// run waits at its last commit to be handed back.
    pub async fn call(&self) -> Unsaved {
        let unsaved = self.0.token();
        if self.has_begun() {
            drop(unsaved);
            return std::future::pending().await;
        }
        unsaved
    }

    pub async fn finish_calls(&self, patience: Duration) {
        self.0.close();
        if tokio::time::timeout(patience, self.0.wait()).await.is_err() {
            tracing::warn!(
                calls = self.0.len(),
                "shutting down during model calls, which will be made again"
            );
        }
    }
}
