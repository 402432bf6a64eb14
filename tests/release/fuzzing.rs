//! Requests that a fuzzer makes from the OpenAPI document, to every route.
//!
//! It makes up addresses, which some routes then call. So it shares a network with the server that has only loopback.

use serde_json::json;
use tokio::process::Command;

use crate::console::Busy;
use crate::harness::{TestApp, text};

/// 502 is the right answer when a provider or a forge can't be reached, and none can.
const EXPECTED: &str =
    "checks.not_a_server_error.expected-statuses = [\"2xx\", \"3xx\", \"4xx\", \"502\"]";

#[tokio::test]
#[ignore = "needs Python and bubblewrap"]
async fn schemathesis_meets_no_server_error() {
    // PostgreSQL would be out of that network's reach.
    let mut app = TestApp::with(|settings| settings.platform.database_url = None).await;
    let Busy { team, run, .. } = Busy::in_app(&app, "").await;
    let first = async |list: &str| team.items(list).await[0]["id"].clone();
    let known = json!({
        "team": team.name, "email": team.member("member").await.email, "agent": "lead", "subagent": "dba", "file": "soul",
        "connection": "prometheus", "tool": "get", "provider": "main", "webhook": "chat", "policy": "no-shell",
        "repository": "shop", "library": "runbooks", "document": "pager.md", "skill": "restoring",
        "run": run["id"], "conversation": run["conversation_id"], "file_id": first("/files").await,
        "approval": first("/approvals").await, "notice": first("/inbox").await,
    });
    let lines = known
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| format!("\"path.{name}\" = \"{}\"\n", text(value)));
    let folder = app.database.folder().to_owned();
    std::fs::write(
        folder.join("schemathesis.toml"),
        format!("{EXPECTED}\n[parameters]\n{}", lines.collect::<String>()),
    )
    .unwrap();
    app.shut_down().await;

    let output = Command::new("bwrap")
        .args([
            "--dev-bind",
            "/",
            "/",
            "--unshare-net",
            "--unshare-pid",
            "--die-with-parent",
            "bash",
        ])
        .arg(std::path::absolute("tests/release/fuzzing.sh").unwrap())
        .env("DELEGANT", env!("CARGO_BIN_EXE_delegant"))
        .env("ADMIN_TOKEN", team.token.as_ref().unwrap())
        .env("OPERATOR_TOKEN", app.operator.token.as_ref().unwrap())
        .env("NO_PROXY", "127.0.0.1")
        .current_dir(folder)
        .output()
        .await
        .unwrap();

    println!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
