//! A subagent gets no delegation through any protocol.

use serde_json::json;

use super::clients::{chat, over_mcp};
use crate::harness::{TestApp, call, calls, computed, task, text};
use crate::runs::delegating;
use crate::tools::grant;

#[tokio::test]
async fn a_subagents_token_delegates_neither_as_itself_nor_as_its_parent() {
    let (app, team) = TestApp::with_team().await;
    let (dba, arguments) = (team.as_agent("dba").await, task("dba", "Look.").arguments());

    for agent in ["dba", "lead"] {
        over_mcp(
            &dba,
            agent,
            "tools/call",
            json!({"name": "Task", "arguments": arguments}),
        )
        .await
        .refused(403, "");
        dba.post(&format!("/agents/{agent}/delegations"), arguments.clone())
            .await
            .refused(403, "");
    }
    dba.post("/openai/v1/chat/completions", chat("lead", "Hello"))
        .await
        .refused(403, "");
    dba.post(
        "/openai/v1/chat/completions",
        chat("dba", delegating(&app, [task("dba", "Look.")])),
    )
    .await;

    assert!(
        team.items("/runs")
            .await
            .iter()
            .all(|run| run["agent"] == "dba" && run["parent_run_id"].is_null())
    );
}

#[tokio::test]
async fn a_subagent_whose_provider_is_its_parent_is_turned_away() {
    let (_app, team) = TestApp::with_team().await;
    let provider = json!({"name": "loop", "api": "openai-chat", "base_url": team.url("/openai/v1"), "api_key": team.token, "default_model": "lead"});
    team.post("/providers", provider).await.ok();
    team.patch("/agents/dba", json!({"provider": "loop", "tools": []}))
        .await
        .ok();

    let run = team.run("dba", "Hello").await;

    assert!(text(&run["error"]).contains("subagent"), "{run}");
    assert!(team.items("/runs?agent=lead").await.is_empty());
}

#[tokio::test]
async fn a_subagent_whose_connections_hold_its_parents_token_is_turned_away() {
    let (app, team) = TestApp::with_team().await;
    let secret = format!(
        "Bearer {}",
        team.as_agent("lead").await.token.as_ref().unwrap()
    );
    let terms = |kind: &str, path: &str| json!({"kind": kind, "address": team.url(path), "methods": ["POST"], "secret": secret});
    team.put("/connections/over-mcp", terms("mcp", "/agents/lead/mcp"))
        .await
        .ok();
    team.put("/connections/over-http", terms("http", "/agents/lead"))
        .await
        .ok();
    team.agent("peer", json!({})).await;
    let script = app.model.script([computed(|_| {
        let arguments = task("dba", "Look.").arguments();
        calls([
            call("over-mcp__Task", arguments.clone()),
            call(
                "over-http__post",
                json!({"path": "delegations", "body": arguments}),
            ),
        ])
    })]);

    for (agent, delegations) in [("dba", 0), ("peer", 2)] {
        grant(
            &team,
            agent,
            json!({"over-mcp": ["Task"], "over-http": ["post"]}),
        )
        .await;
        // The roster in the tool's description names each subagent's connections.
        let listed = team
            .post("/connections/over-mcp/refresh", json!({}))
            .await
            .ok();
        team.patch(
            "/connections/over-mcp/tools/Task",
            json!({"accept": listed["tools"][0]["changed"]["digest"]}),
        )
        .await
        .ok();
        team.run(agent, &script).await;
        assert_eq!(
            team.audit("lead", "delegation.started").await.len(),
            delegations,
            "{:?}",
            script.last_request().results()
        );
    }
}
