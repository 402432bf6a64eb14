//! What every worker does from time to time, and any of them may do.

use std::time::Duration;

use super::{erasing, personal_data, retention};
use crate::automation::budget_warnings;
use crate::{Platform, Result};

const EVERY: Duration = Duration::from_secs(30);

/// Side by side, so that a long one holds up no other.
pub async fn do_forever(platform: Platform) {
    let platform = &platform;
    let swept = retention::Swept::default();
    tokio::join!(
        repeat(
            platform,
            "finish erasing conversations",
            || erasing::resume(platform)
        ),
        repeat(platform, "finish erasing a person", || {
            personal_data::resume(platform)
        }),
        repeat(platform, "remove what has expired", || retention::sweep(
            platform, &swept
        )),
        repeat(platform, "warn of budgets", || budget_warnings::raise_due(
            platform
        )),
    );
}

async fn repeat<F: Future<Output = Result<()>>>(
    platform: &Platform,
    what: &str,
    chore: impl Fn() -> F,
) {
    loop {
        let next = platform.clock.now() + EVERY;
        if let Err(error) = chore().await {
            tracing::warn!(%error, "can't {what}");
        }
        platform.clock.sleep_until(next).await;
    }
}
