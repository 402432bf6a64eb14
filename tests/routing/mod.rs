//! Matching, memory by meaning, import, and a team as files.

mod bench;
mod download;
mod import;
mod matching;
mod memory;
mod portable;
mod roster;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Team, TestApp, each, until};

/// Outlives the tests, so that the model is downloaded once.
fn model_dir() -> PathBuf {
    std::env::var_os("DELEGANT_MODEL_DIR")
        .map_or_else(|| PathBuf::from(env!("CARGO_TARGET_TMPDIR")), PathBuf::from)
}

async fn with_model() -> (TestApp, Team) {
    let app = TestApp::with(|settings| settings.platform.model_dir = Some(model_dir())).await;
    let team = with_lead(&app).await;
    until("the embedding model", async || {
        (rank(&team, "Hello").await["method"] == "semantic").then_some(())
    })
    .await;
    (app, team)
}

async fn without_model() -> (TestApp, Team) {
    let app = TestApp::start().await;
    let team = with_lead(&app).await;
    (app, team)
}

/// A team whose only agent is the parent `lead`.
async fn with_lead(app: &TestApp) -> Team {
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    team
}

/// Makes a subagent of `lead`.
async fn link(team: &Team, name: &str, capability: &str, examples: &[&str]) {
    team.agent(name, json!({"kind": "subagent"})).await;
    relink(team, name, capability, examples).await;
}

async fn relink(team: &Team, name: &str, capability: &str, examples: &[&str]) {
    team.put(
        &format!("/agents/lead/links/{name}"),
        json!({"capability": capability, "examples": examples}),
    )
    .await
    .ok();
}

async fn rank(team: &Team, task: &str) -> Value {
    team.post("/agents/lead/match", json!({"task": task}))
        .await
        .ok()
}

/// One text field of each item of a JSON array.
#[track_caller]
fn column<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    each(items.as_array().unwrap(), field)
}
