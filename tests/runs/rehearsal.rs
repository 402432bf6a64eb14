//! The provider that has no language model.

use delegant_platform::operating;

use super::*;
use crate::harness::*;

const PARENT: &str = "platform-lead";

async fn sample() -> (TestApp, Client) {
    let mut app = TestApp::with(|_| {}).await;
    operating::sample::install(app.platform()).await.unwrap();
    app.restart().await;
    let team = app.operator.under("/api/v1/teams/sample");
    (app, team)
}

/// The parent's answer, and the subagents that it delegated to.
async fn ask(team: &Client, input: &str) -> (Value, Vec<Value>) {
    let run = team
        .post(
            &format!("/agents/{PARENT}/runs"),
            json!({"input": input, "wait": true}),
        )
        .await
        .ok();
    let children = team
        .items(&format!("/runs?parent_run_id={}", text(&run["id"])))
        .await;
    (run, children)
}

#[tokio::test]
async fn the_sample_team_routes_by_capability_and_answers_from_the_subagents_memory() {
    let (_app, team) = sample().await;
    let cases = [
        (
            "Have our backups been tested with a restore?",
            "database-specialist",
            "analytics database",
        ),
        (
            "Are any buckets public?",
            "security-auditor",
            "marketing-assets",
        ),
        ("Why did the bill rise?", "cost-analyst", "$48,200"),
        (
            "Is there drift in production?",
            "terraform-expert",
            "security group",
        ),
        (
            "What goes in a runbook?",
            "documentation-writer",
            "five sections",
        ),
        (
            "Ask the cost analyst about idle disks and databases",
            "cost-analyst",
            "unattached disks",
        ),
    ];
    for (question, subagent, fact) in cases {
        let (run, children) = ask(&team, question).await;

        assert_eq!(each(&children, "agent"), [subagent]);
        assert!(text(&run["output"]).starts_with(&format!("[Rehearsal] **{subagent}**")));
        assert_says(&run["output"], fact);
        assert_eq!(
            (
                &children[0]["report"]["found"][0]["verified"],
                &run["usage"]["cost_usd"]
            ),
            (&json!(true), &json!(0.0))
        );
    }
}

#[tokio::test]
async fn a_rehearsal_follows_changes_to_links_memory_and_tools() {
    let (_app, team) = sample().await;
    let question = "When are the beehives inspected?";
    assert!(ask(&team, question).await.1.is_empty());

    let link = json!({"parent": PARENT, "capability": "Beehives and honey"});
    team.post(
        "/agents",
        json!({"name": "keeper", "kind": "subagent", "bootstrap": false, "link": link}),
    )
    .await
    .ok();
    assert_says(
        &ask(&team, question).await.0["output"],
        "Nothing in my memory",
    );
    team.post(
        "/agents/keeper/memory",
        json!({"content": "The beehives are inspected on Fridays."}),
    )
    .await
    .ok();
    assert_says(&ask(&team, question).await.0["output"], "on Fridays");
    team.patch("/agents/keeper", json!({"tools": []}))
        .await
        .ok();
    assert_says(&ask(&team, question).await.0["output"], "status failed");
}

#[tokio::test]
async fn the_rehearsal_never_stands_in_for_a_provider_that_failed_or_was_removed() {
    let (app, team) = sample().await;
    let provider = json!({"name": "real", "api": "openai-chat", "base_url": app.model.url, "default_model": MODEL});
    team.post("/providers", provider).await.ok();

    let (run, _) = ask(
        &team,
        &app.model
            .script([say("Never.").always_failing(401)])
            .to_string(),
    )
    .await;
    team.delete("/providers/real").await.ok();

    assert_eq!(
        (text(&run["status"]), &run["output"]),
        ("failed", &Value::Null)
    );
    team.post(&format!("/agents/{PARENT}/runs"), json!({"input": "Hello"}))
        .await
        .refused(409, "no model provider");
}
