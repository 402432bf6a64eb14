//! Trying a change: versions, drafts, replays, checks and policy trials.

mod checks;
mod harmless;
mod moving;
mod pages;
mod policies;
mod replays;
mod scale;
mod versions;

use serde_json::{Value, json};

use crate::harness::*;
use crate::runs::{assert_says, claim, delegate, delegating, save, set_limits, write_file};

const DRAFTED: &str = "You are the drafted one.";

/// Gives the agent a draft whose Soul a script can tell from the live one.
pub async fn draft(team: &Team, agent: &str, settings: Value) -> Value {
    let content = json!({"settings": settings, "files": {"soul": DRAFTED}});
    team.put(&format!("/agents/{agent}/draft"), content)
        .await
        .ok()
}

/// A step that the live agent and its draft take differently.
pub fn either(live: Step, drafted: Step) -> Step {
    computed(move |request| {
        if request.system().contains(DRAFTED) {
            drafted.clone()
        } else {
            live.clone()
        }
    })
}

/// The replay, once it has ended.
pub async fn replay(team: &Team, agent: &str, more: Value) -> Value {
    team.post(
        &format!("/agents/{agent}/replays"),
        merged(json!({"wait": true}), more),
    )
    .await
    .ok()
}

fn replay_path(replay: &Value) -> String {
    format!("/replays/{}", text(&replay["id"]))
}

async fn ended(team: &Team, replay: &Value) -> Value {
    until("the replay's end", async || {
        Some(team.get(&replay_path(replay)).await.ok()).filter(|now| now["status"] != "running")
    })
    .await
}

fn items(trial: &Value) -> &[Value] {
    trial["items"].as_array().unwrap()
}

/// Connects `api` to the service, and grants the agent both its methods.
async fn connect(team: &Team, agent: &str, service: &Service) {
    let terms = json!({"kind": "http", "address": service.url, "methods": ["GET", "POST"], "secret": "Bearer staging-key"});
    team.put("/connections/api", terms).await.ok();
    crate::tools::grant(team, agent, json!({"api": ["get", "post"]})).await;
}

fn get(path: &str) -> Call {
    call("api__get", json!({"path": path}))
}

fn post(path: &str) -> Call {
    call("api__post", json!({"path": path, "body": {}}))
}
