//! Conversations: who sees them, and what deleting one erases.

use serde_json::{Value, json};

use crate::harness::{Hold, Team, TestApp, calls, each, say, task, text};

fn path(run: &Value) -> String {
    format!("/conversations/{}", text(&run["conversation_id"]))
}

#[tokio::test]
async fn a_members_conversation_is_hidden_from_other_members_until_it_is_shared() {
    let (_app, team) = TestApp::with_team().await;
    let (owner, other) = (team.member("member").await, team.member("member").await);
    let run = owner.run("lead", "About my salary").await;
    let reads = [
        path(&run),
        Team::run_path(&run, ""),
        Team::run_path(&run, "/transcript"),
        Team::run_path(&run, "/events"),
    ];
    let reply = || json!({"input": "Me too", "conversation_id": run["conversation_id"]});

    for read in &reads {
        other.get(read).await.refused(404, "There is no");
    }
    other
        .post("/agents/lead/runs", reply())
        .await
        .refused(404, "conversation");
    assert!(
        other.items("/runs").await.is_empty() && other.items("/conversations").await.is_empty()
    );

    owner
        .patch(&path(&run), json!({"shared": true, "title": "Pay bands"}))
        .await
        .ok();
    for read in &reads {
        other.get(read).await.ok();
    }
    assert_eq!(
        each(&other.items("/conversations?mine=false").await, "title"),
        ["Pay bands"]
    );
    other
        .post("/agents/lead/runs", reply())
        .await
        .refused(403, "may not");
    other.delete(&path(&run)).await.refused(403, "may not");

    owner
        .patch(&path(&run), json!({"shared": false}))
        .await
        .ok();
    other.get(&path(&run)).await.refused(404, "conversation");
}

#[tokio::test]
async fn deleting_a_conversation_erases_what_was_said_and_keeps_the_accounts() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let child = app.model.script([say("The zebra is fine.")]);
    let asking = task("dba", format!("Check the zebra. {child}"))
        .with(json!({"output_schema": {"title": "zebra"}}));
    let parent = app
        .model
        .script([calls([asking]), say("Your zebra is fine.")]);
    let run = member
        .run("lead", format!("How is my zebra? {parent}"))
        .await;
    assert!(app.database.holds("zebra").await);

    member.delete(&path(&run)).await.ok();
    assert!(!app.database.holds("zebra").await);
    member
        .get(&Team::run_path(&run, ""))
        .await
        .refused(404, "run");
    assert_eq!(
        team.get(&Team::run_path(&run, "")).await.ok()["usage"],
        run["usage"]
    );
    assert_eq!(
        team.get("/agents/lead/audit/verify").await.ok()["whole"],
        true
    );
}

#[tokio::test]
async fn a_conversation_with_a_run_at_work_cannot_be_deleted() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let run = team
        .start("lead", app.model.script([say("Done.").held(&hold)]))
        .await;

    team.delete(&path(&run)).await.refused(409, "Stop it first");
    team.cancel(&run).await;
    team.finished(&run).await;
    team.delete(&path(&run)).await.ok();
}
