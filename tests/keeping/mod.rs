//! Keeping records for years: what expires, who is erased or disabled, who may spend how much, and the directory.

mod caps;
mod disabling;
mod erasure;
mod retention;
mod scim;
mod texts;

use delegant_platform::model::time::DAY;
use serde_json::{Value, json};

use crate::console::Tab;
use crate::harness::*;
use crate::runs::delegating;

/// The same admin with an API key, which outlasts a login when the clock is moved.
async fn lasting(team: &Team) -> Team {
    team.with_token(text(
        &team
            .post("/api-keys", json!({"name": "Lasting"}))
            .await
            .ok()["token"],
    ))
}

async fn assert_whole(team: &Team) {
    for chain in ["", "/agents/lead", "/agents/dba"] {
        let verdict = team.get(&format!("{chain}/audit/verify")).await.ok();
        assert_eq!(verdict["whole"], true, "{chain}: {verdict}");
    }
}

/// Lets one commit through, crashes the server, and so on until the work is done. Says how often it crashed.
async fn crashing_after_each_commit(
    app: &mut TestApp,
    team: &Team,
    is_done: impl AsyncFn(&Database) -> bool,
) -> usize {
    let mut crashes = 0;
    while !is_done(&app.database).await {
        app.crash().await;
        app.database.allow_commits(1).await;
        app.boot().await;
        until("a commit", async || {
            (app.database.count("commits WHERE allowed = 0").await == 1
                || is_done(&app.database).await)
                .then_some(())
        })
        .await;
        assert_whole(team).await;
        crashes += 1;
    }
    app.database.allow_commits(1_000_000).await;
    crashes
}
