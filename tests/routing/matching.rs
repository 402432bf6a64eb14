//! Ranking a parent's subagents for a task.

use super::*;
use crate::harness::text;

async fn link_three(team: &Team) {
    link(
        team,
        "dba",
        "Databases: slow queries, indexes, backups",
        &[],
    )
    .await;
    link(team, "finance", "Cloud costs and the monthly bill", &[]).await;
    link(team, "writer", "Writes runbooks and release notes", &[]).await;
}

#[tokio::test]
async fn without_the_model_keywords_rank_every_subagent_and_the_answer_says_so() {
    let (_app, team) = without_model().await;
    link_three(&team).await;

    let ranking = rank(&team, "Why was the BILL so high?").await;

    assert_eq!(
        column(&ranking["items"], "subagent"),
        ["finance", "dba", "writer"]
    );
    assert_eq!(
        (
            &ranking["items"][0]["plausible"],
            &ranking["items"][1]["plausible"]
        ),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        (text(&ranking["method"]), &ranking["improving"]),
        ("keywords", &json!(false))
    );
    assert_eq!(team.get("/embedding-model").await.ok()["state"], "off");
    let first = team
        .post("/agents/lead/match", json!({"task": "backups", "limit": 1}))
        .await
        .ok();
    assert_eq!(column(&first["items"], "subagent"), ["dba"]);
}

#[tokio::test]
async fn a_match_follows_edits_pauses_and_unlinking() {
    let (_app, team) = without_model().await;
    link_three(&team).await;
    let best = async || rank(&team, "Inspect the beehives").await["items"][0].clone();
    assert_eq!(best().await["plausible"], false);

    relink(&team, "writer", "Writes runbooks", &["Count the beehives"]).await;
    assert_eq!(best().await["subagent"], "writer");
    team.patch("/agents/writer", json!({"state": "paused"}))
        .await
        .ok();
    team.delete("/agents/lead/links/dba").await.ok();
    assert_eq!(
        column(
            &rank(&team, "Inspect the beehives").await["items"],
            "subagent"
        ),
        ["finance"]
    );
}

#[tokio::test]
async fn a_match_needs_a_parent_a_task_and_a_limit_above_zero() {
    let (_app, team) = TestApp::with_team().await;

    team.post("/agents/dba/match", json!({"task": "Look"}))
        .await
        .refused(422, "is a subagent");
    team.post("/agents/lead/match", json!({"task": " "}))
        .await
        .refused(422, "empty");
    team.post("/agents/lead/match", json!({"task": "Look", "limit": 0}))
        .await
        .refused(422, "at least 1");
}

#[tokio::test]
#[ignore = "needs a download"]
async fn a_task_that_shares_no_word_with_a_capability_is_matched_by_meaning() {
    let (_app, team) = with_model().await;
    link_three(&team).await;
    let semantic = async |task: &str| {
        until("the vectors", async || {
            Some(rank(&team, task).await).filter(|found| found["method"] == "semantic")
        })
        .await
    };

    for (task, subagent) in [
        ("Postgres takes ages to run this SQL join", "dba"),
        ("How much money do we spend on AWS?", "finance"),
        ("Draft the changelog for version 2", "writer"),
    ] {
        assert_eq!(
            semantic(task).await["items"][0]["subagent"],
            subagent,
            "{task}"
        );
    }
    for odd in [
        "kubectl",
        "🐘",
        "\u{301}",
        "データベース",
        &"word ".repeat(50_000),
        &"x".repeat(100_000),
    ] {
        assert!(semantic(odd).await["items"][0]["score"].is_f64());
    }
}

#[tokio::test]
#[ignore = "needs a download"]
async fn the_rehearsal_routes_by_meaning_and_leaves_alone_what_suits_nobody() {
    let (_app, team) = with_model().await;
    link_three(&team).await;
    for agent in ["lead", "dba"] {
        team.patch(
            &format!("/agents/{agent}"),
            json!({"provider": "rehearsal"}),
        )
        .await
        .ok();
    }
    until("the vectors", async || {
        (rank(&team, "Hello").await["method"] == "semantic").then_some(())
    })
    .await;

    let routed = team
        .run("lead", "Postgres takes ages to run this SQL join")
        .await;
    let kept = team.run("lead", "When do swallows migrate?").await;

    assert_eq!(each(&team.children(&routed).await, "agent"), ["dba"]);
    assert!(team.children(&kept).await.is_empty());
}
