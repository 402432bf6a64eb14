//! When a model call that failed is made again.

use std::time::Duration;

use super::ModelError;

const LONGEST_OWN_WAIT: Duration = Duration::from_secs(30);
/// However little patience is set, a hiccup gets this many retries, as long as each wait is short.
const QUICK_RETRIES: u32 = 3;
const QUICK_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Retries {
    /// Later waits double.
    pub first_wait: Duration,
    /// Counted from the first failure.
    pub patience: Duration,
}

impl Retries {
    /// The wait before the next try, if there is to be one. `retried` counts those that were made.
    pub fn wait(
        &self,
        error: &ModelError,
        retried: u32,
        since_first_failure: Duration,
    ) -> Option<Duration> {
        if !error.is_transient() {
            return None;
        }
        // The jitter keeps runs that failed together from coming back together.
        let doubled = self
            .first_wait
            .saturating_mul(2_u32.saturating_pow(retried))
            .min(LONGEST_OWN_WAIT);
        let own = doubled.mul_f64(1.0 + fastrand::f64() / 4.0);
        let is_early = retried < QUICK_RETRIES;
        let asked = error.retry_after();
        // A provider that goes on asking for short waits is not called ever faster for it.
        let wait = asked.map_or(own, |asked| if is_early { asked } else { asked.max(own) });
        if is_early && wait <= QUICK_WAIT {
            return Some(wait);
        }
        let left = self.patience.saturating_sub(since_first_failure);
        (!left.is_zero() && asked.is_none_or(|asked| asked <= left)).then(|| wait.min(left))
    }
}
