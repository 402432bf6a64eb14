//! Tools that reach outside, and what governs them.

mod apis;
mod approvals;
mod long_results;
pub mod mcp;
mod mcp_servers;
mod mcp_sessions;
mod policies;
mod promises;
mod receipts;
pub mod repositories;
pub mod shell;

use serde_json::{Value, json};

use crate::harness::assert_told;
use crate::harness::{Call, Team, TestApp, calls, say};
use crate::runs::delegate;

/// Has `lead` delegate to `dba`, which makes these calls one after another. Gives what it was told, and its report.
async fn attempt(
    app: &TestApp,
    team: &Team,
    made: impl IntoIterator<Item = Call>,
) -> (Vec<String>, Value) {
    let script = app.model.script(
        made.into_iter()
            .map(|call| calls([call]))
            .chain([say("Done.")]),
    );
    let report = delegate(app, team, &script, json!({})).await;
    (script.last_request().results(), report)
}

pub async fn grant(team: &Team, agent: &str, connections: Value) {
    team.patch(
        &format!("/agents/{agent}"),
        json!({"connections": connections}),
    )
    .await
    .ok();
}

/// The kinds of the failures in a report's receipt.
fn failures(report: &Value) -> Vec<&str> {
    crate::harness::each(report["receipt"]["failures"].as_array().unwrap(), "kind")
}
