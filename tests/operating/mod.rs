//! Looking after an installation, as its operator does.

mod backup;
mod copy;
mod failing_writes;
mod keys;
mod logs;

use delegant_platform::work::audit::verify_export;
use serde_json::{Value, json};

use crate::harness::{PROVIDER_KEY, Script, Team, TestApp, call, calls, say, task};

/// A parent's script, whose subagent saves a memory.
fn delegation(app: &TestApp) -> Script {
    let child = app.model.script([
        calls([call("MemorySave", json!({"content": "Größe 🐘"}))]),
        say("Saved."),
    ]);
    app.model
        .script([calls([task("dba", &child)]), say("Done.")])
}

/// Runs a delegation, for which the provider's stored key must have been opened.
async fn must_work(app: &TestApp, team: &Team) -> Value {
    let script = delegation(app);
    let run = team.run("lead", &script).await;
    assert_eq!(run["output"], "Done.", "{run}");
    assert_eq!(
        script.last_request().headers["authorization"],
        format!("Bearer {PROVIDER_KEY}")
    );
    run
}

async fn export(team: &Team) -> String {
    team.get("/agents/dba/audit/export").await.text
}

async fn jwks(app: &TestApp) -> String {
    app.nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text
}

async fn must_extend(app: &TestApp, team: &Team, earlier: &str) {
    verify_export(
        export(team).await.as_bytes(),
        &jwks(app).await,
        Some(earlier),
    )
    .unwrap();
}
