//! Work that starts by itself, and where its results go. Time moves only by the injected clock.

mod alerts;
mod authority;
mod firing;
mod heartbeat;
mod tls;
mod tools;
mod webhooks;
mod when;

use std::fmt::Display;
use std::time::Duration;

use delegant_platform::model::time::Time;
use serde_json::{Value, json};

use crate::harness::{Team, TestApp, merged, text, until};

const SCHEDULES: &str = "/agents/lead/schedules";
const HOUR: Duration = Duration::from_secs(3600);

/// A server whose clock shows this time, which must be in the future, and a team as in [`TestApp::with_team`].
async fn app_at(time: &str) -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    let team = team.with_token(text(
        &team
            .post("/api-keys", json!({"name": "Lasting"}))
            .await
            .ok()["token"],
    ));
    advance_to(&app, &json!(time));
    (app, team)
}

fn advance_to(app: &TestApp, time: &Value) {
    app.clock
        .advance(text(time).parse::<Time>().unwrap().since(app.clock.now()));
}

/// A schedule of `lead`. `more` are more fields.
async fn schedule(team: &Team, when: &str, instruction: impl Display, more: Value) -> Value {
    let new = json!({"name": when, "when": when, "instruction": instruction.to_string()});
    team.post(SCHEDULES, merged(new, more)).await.ok()
}

fn path(schedule: &Value) -> String {
    format!(
        "/agents/{}/schedules/{}",
        text(&schedule["agent"]),
        text(&schedule["id"])
    )
}

/// Moves the clock to the next time of the schedule or heartbeat at this path, and gives it as it is once it was due.
async fn come_due(app: &TestApp, team: &Team, path: &str) -> Value {
    let due = team.get(path).await.ok()["next_run_at"].clone();
    advance_to(app, &due);
    until("it to come due", async || {
        Some(team.get(path).await.ok()).filter(|now| now["next_run_at"] != due)
    })
    .await
}

/// The same, but gives the run once it has ended.
async fn fire(app: &TestApp, team: &Team, path: &str) -> Value {
    let fired = come_due(app, team, path).await;
    assert!(fired["skipped_because"].is_null(), "{fired}");
    team.finished(&fired["last_run_id"]).await
}

/// Returns once the scheduler has looked at everything that is due, by having it fire something later.
async fn let_the_scheduler_look(app: &TestApp, team: &Team) {
    let marker = json!({"name": "marker", "when": "in 5 seconds", "instruction": "Nothing."});
    fire(
        app,
        team,
        &path(&team.post("/agents/dba/schedules", marker).await.ok()),
    )
    .await;
}

async fn runs(team: &Team) -> Vec<Value> {
    team.items("/runs?agent=lead").await
}
