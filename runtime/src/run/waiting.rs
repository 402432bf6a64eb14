//! Waiting for something to happen. When a run and all its children only wait, for an admin or for a time that is not
//! near, the run is parked: it gives up its lease and all that the node held for it, and any node may wake it.

use std::collections::HashMap;
use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::time::{DAY, Time};
use delegant_platform::work::runs::parking::{self, Heard};
use tokio::sync::watch;

use super::driver::Driver;
use super::{calls, deadline};
use crate::connections::Sessions;

/// A shorter wait is not worth reading the whole run again.
const LEAST_PARKED: Duration = Duration::from_secs(10);

/// A run that has no work of its own under way.
#[derive(Clone)]
pub(super) struct Rest {
    until: Time,
    heard: Heard,
    sessions: Sessions,
    calls_made: usize,
}

/// Those of a parent's children that are at rest.
pub(super) type Rests = watch::Sender<HashMap<RunId, Rest>>;

/// Waits for background tasks, having said all there is to say without them.
pub(super) async fn for_tasks(driver: &mut Driver) -> Result<()> {
    if driver.commit_and_go_on(true).await? {
        until_news(driver, None).await
    } else {
        Ok(())
    }
}

pub(super) async fn for_retry(driver: &mut Driver, due: Time) -> Result<()> {
    if driver.commit_and_go_on(false).await? {
        until_news(driver, Some(due)).await
    } else {
        Ok(())
    }
}

/// Long enough to be parked, which frees the run's memory. It is taken up again when its team has room.
pub(super) async fn for_memory(driver: &mut Driver) -> Result<()> {
    for_retry(driver, driver.now() + LEAST_PARKED * 3 / 2).await
}

/// Whatever was staged must be committed first.
pub(super) async fn until_news(driver: &mut Driver, wake: Option<Time>) -> Result<()> {
    let id = driver.journal.id();
    let heard = heard(driver);
    let told = driver.journal.told(move |control| !heard.covers(control));
    let interrupted = deadline::interrupted(driver);
    let clock = driver.engine.platform.clock.clone();

    let mut rest = driver
        .calls
        .is_at_rest()
        .then(|| rest_of(driver, heard, wake));
    if let Some(parents) = &driver.parents_rests
        && let Some(rest) = rest.take()
    {
        parents.send_modify(|rests| drop(rests.insert(id, rest)));
    }
    let now = driver.now();
    let may_park = rest
        .as_ref()
        .is_some_and(|rest| rest.until.since(now) >= LEAST_PARKED);
    let children_rest = driver
        .children
        .all_at_rest(move |rest| rest.until.since(now) >= LEAST_PARKED);

    tokio::select! {
        biased;
        child = driver.children.next() => driver.take_in(child?)?,
        done = driver.calls.next_done() => calls::take_in(driver, done?).await?,
        () = told => {}
        () = clock.sleep_until(wake.unwrap_or_default()), if wake.is_some() => {}
        () = interrupted => {}
        mut rests = children_rest, if may_park => {
            rests.extend(rest.map(|rest| (id, rest)));
            park(driver, rests).await?;
        }
    }
    if let Some(parents) = &driver.parents_rests {
        parents.send_if_modified(|rests| rests.remove(&id).is_some());
    }
    Ok(())
}

fn heard(driver: &Driver) -> Heard {
    let state = driver.journal.state();
    // A message can be read only between steps, so it wakes only a run that has no open call.
    let reads_messages = state.open_calls().next().is_none() && !state.is_external;
    Heard {
        steering: if reads_messages {
            state.steering_read
        } else {
            i64::MAX
        },
        decisions: state.decisions_read,
    }
}

fn rest_of(driver: &Driver, heard: Heard, wake: Option<Time>) -> Rest {
    let state = driver.journal.state();
    let waits_for_admin = state.open_calls().any(|call| call.waits_until().is_some())
        || driver.discount.is_some_and(|discount| discount.is_growing);
    // The time limit stands still meanwhile, and the request expires within a day.
    let latest = if waits_for_admin {
        driver.now() + DAY
    } else {
        deadline::of(driver)
    };
    Rest {
        until: latest.min(wake.unwrap_or(latest)),
        heard,
        sessions: driver.sessions.clone(),
        calls_made: state.calls.len(),
    }
}

async fn park(driver: &mut Driver, rests: HashMap<RunId, Rest>) -> Result<()> {
    let until = rests
        .values()
        .map(|rest| rest.until)
        .min()
        .unwrap_or_default();
    let heard = rests.iter().map(|(run, rest)| (*run, rest.heard)).collect();
    // Kept first, because the run may be woken as soon as it is parked.
    for (run, rest) in rests {
        driver.engine.parked_sessions.keep(
            run,
            rest.calls_made,
            rest.sessions,
            &driver.engine.platform.clock,
        );
    }
    driver.is_parked = parking::park(&driver.journal, until, &heard).await?;
    Ok(())
}
