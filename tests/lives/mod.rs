//! An agent's life: how it begins, who may change it, whom it remembers, and conversations that outgrow its window.

mod bootstrap;
mod compaction;
mod personal;
mod proposals;

use serde_json::{Value, json};

use crate::harness::{Call, Team, call};

pub fn write(file: &str, content: &str) -> Call {
    call("WorkspaceWrite", json!({"file": file, "content": content}))
}

async fn content(team: &Team, agent: &str, file: &str) -> Value {
    team.get(&format!("/agents/{agent}/workspace/{file}"))
        .await
        .ok()["content"]
        .clone()
}

/// The fields of a run that goes on from this one, and is waited for.
fn after(run: &Value) -> Value {
    json!({"wait": true, "conversation_id": run["conversation_id"]})
}
