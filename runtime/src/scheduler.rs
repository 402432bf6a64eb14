//! The scheduler. Every working node has one, and the database decides which of them fires a schedule.

use std::time::Duration;

use delegant_platform::automation::schedules::firing::{self, Due};
use delegant_platform::model::time::Time;
use delegant_platform::{Platform, Result};

use crate::per_team::PerTeam;

/// While nothing is due, the whole cost is one look into an index this often.
const LOOK_AHEAD: Duration = Duration::from_secs(2);

pub async fn fire_forever(platform: Platform) {
    let mut firings = PerTeam::default();
    loop {
        let now = platform.clock.now();
        let next = fire_due(&platform, &mut firings, now)
            .await
            .inspect_err(|error| tracing::warn!(%error, "can't read schedules"));
        platform
            .clock
            .sleep_until(next.ok().flatten().unwrap_or(now + LOOK_AHEAD))
            .await;
    }
}

/// Gives the time of the next one, if that is near.
async fn fire_due(platform: &Platform, firings: &mut PerTeam, now: Time) -> Result<Option<Time>> {
    let mut due = firing::due(platform, now + LOOK_AHEAD).await?;
    let near = due.split_off(due.partition_point(|due| due.time <= now));
    firings
        .round(due.into_iter().map(|due| (due.team, due)), |due| {
            fire(platform.clone(), due)
        })
        .await;
    Ok(near.first().map(|due| due.time))
}

async fn fire(platform: Platform, all: Vec<Due>) {
    for due in all {
        // It stays due, so the next look tries again.
        if let Err(error) = firing::fire(&platform, due).await {
            tracing::error!(schedule = %due.id, %error, "can't fire a schedule");
        }
    }
}
