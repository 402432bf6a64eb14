//! A run's time limit, which stands still while it or a child waits for an admin.

use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::model::time::Time;
use delegant_platform::work::runs::{Journal, asking};

use super::driver::Driver;

/// The time that does not count against a run's limit.
#[derive(Clone, Copy, Default)]
pub(super) struct Discount {
    time: Duration,
    /// It or a child still waits for an admin.
    pub is_growing: bool,
}

impl Discount {
    async fn of(journal: &Journal) -> Result<Self> {
        let (waited, is_growing) = asking::time_waited(journal).await?;
        // The extra second has a run with little time left look again once a second, and not all the time.
        Ok(Self {
            time: waited + Duration::from_secs(is_growing.into()),
            is_growing,
        })
    }
}

pub(super) fn timeout(driver: &Driver) -> Duration {
    let asked = driver
        .journal
        .assignment()
        .task
        .as_ref()
        .and_then(|task| task.timeout_seconds);
    Duration::from_secs(
        driver
            .snapshot
            .agent
            .limits
            .timeout_seconds
            .min(asked.unwrap_or(u64::MAX)),
    )
}

pub(super) fn of(driver: &Driver) -> Time {
    with(driver, driver.discount.unwrap_or_default())
}

fn with(driver: &Driver, discount: Discount) -> Time {
    driver
        .journal
        .state()
        .started_at
        .unwrap_or_else(|| driver.now())
        + timeout(driver)
        + discount.time
}

pub(super) async fn discount_waiting(driver: &mut Driver) -> Result<()> {
    if driver.discount.is_some() || driver.snapshot.may_ask {
        driver.discount = Some(Discount::of(&driver.journal).await?);
    }
    Ok(())
}

/// Resolves when the run is stopped or out of time.
pub(super) fn interrupted(driver: &Driver) -> impl Future<Output = ()> + Send + use<> {
    interrupted_by(driver, of(driver))
}

/// The same, for a wait that can't simply begin again. A child may ask an admin meanwhile, which moves the deadline.
pub(super) async fn interrupted_for_good(driver: &Driver) {
    interrupted(driver).await;
    while driver.discount.is_some() && driver.journal.control().stop.is_none() {
        let Ok(discount) = Discount::of(&driver.journal).await else {
            return;
        };
        let deadline = with(driver, discount);
        if deadline <= driver.now() {
            return;
        }
        interrupted_by(driver, deadline).await;
    }
}

fn interrupted_by(driver: &Driver, deadline: Time) -> impl Future<Output = ()> + Send + use<> {
    let clock = driver.engine.platform.clock.clone();
    let stopped = driver.journal.told(|control| control.stop.is_some());
    async move {
        tokio::select! {
            () = stopped => {}
            () = clock.sleep_until(deadline) => {}
        }
    }
}
