//! Requests that a fuzzer makes from the OpenAPI document.

use serde_json::json;
use tokio::process::Command;

use crate::console::Busy;
use crate::harness::{TestApp, text};

/// The fuzzer makes up addresses, and these routes would call them. The others would end its session or its team.
const SPARED: &str = "/(refresh|test|events|logout|password|slack|authorization)$|/members/|/webhooks/\\{webhook\\}$|/connections/\\{connection\\}$|/providers";

#[tokio::test]
#[ignore = "needs Python"]
async fn schemathesis_meets_no_server_error() {
    let app = TestApp::with(|settings| settings.worker.max_queued = 100_000).await;
    let Busy { team, run, .. } = Busy::in_app(&app, "").await;
    let known = json!({
        "team": team.name, "agent": "lead", "subagent": "dba", "file": "soul", "connection": "prometheus", "tool": "get",
        "run": run["id"], "conversation": run["conversation_id"],
    });
    let lines = known
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| format!("\"path.{name}\" = \"{}\"\n", text(value)));
    std::fs::write(
        app.database.folder().join("schemathesis.toml"),
        format!("[parameters]\n{}", lines.collect::<String>()),
    )
    .unwrap();

    let mut fuzzer = Command::new("schemathesis");
    fuzzer.args([
        "run",
        &app.url("/api/v1/openapi.json"),
        "--url",
        &app.url(""),
        "--checks",
        "not_a_server_error",
    ]);
    fuzzer.args([
        "--phases",
        "examples,fuzzing",
        "--max-examples",
        &std::env::var("DELEGANT_TEST_EXAMPLES").unwrap_or("10".into()),
    ]);
    fuzzer.args([
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
        "--exclude-path-regex",
        SPARED,
        "--exclude-method",
        "DELETE",
    ]);
    fuzzer.args([
        "--header",
        &format!("Authorization: Bearer {}", team.token.as_ref().unwrap()),
    ]);
    let output = fuzzer
        .env("NO_PROXY", "127.0.0.1")
        .current_dir(app.database.folder())
        .output()
        .await
        .unwrap();

    let said = String::from_utf8_lossy(&output.stdout);
    println!("{said}");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
