//! What people come to the console to do.

use serde_json::json;

use super::Browser;
use crate::harness::{TestApp, say};

#[tokio::test]
#[ignore = "needs Chromium"]
async fn without_scripts_or_a_mouse() {
    let (app, team) = TestApp::with_team().await;
    let given = json!({"script": app.model.script([say("All is well.")]).to_string()});
    Browser::of(&app, &team).without_scripts().play("tests/browser/plain.js", given).await;
    assert!(team.items("/agents/lead/links").await.is_empty());
}
