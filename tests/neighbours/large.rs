//! What is large has a cap, or goes in pieces.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::megabytes;
use crate::harness::*;
use crate::runs::{assert_says, delegating, only_child};

#[tokio::test]
async fn a_rambling_task_ends_as_at_its_output_cap_and_is_paid_for() {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([say(megabytes(3.0))]);
    let run = team
        .run("lead", delegating(&app, [task("dba", &child)]))
        .await;

    let task = only_child(&team, &run).await;
    assert_eq!(task["report"]["status"], "partial");
    assert_says(&task["error"], "cut off at the model's output limit");
    assert!(task["usage"]["output_tokens"].as_u64().unwrap() >= 500_000);
    assert_eq!(
        (run["output"].as_str(), child.requests().len()),
        (Some("Done."), 1)
    );
}

#[tokio::test]
async fn a_page_of_large_items_ends_early_and_its_items_stay_whole() {
    let (app, team) = TestApp::with_team().await;
    let answer = megabytes(2.0);
    let script = app.model.script([say(&answer)]);
    let mut ids = Vec::new();
    for _ in 0..7 {
        ids.push(team.run("lead", &script).await["id"].clone());
    }

    let first = team.get("/runs").await.ok();
    assert_eq!(first["items"].as_array().unwrap().len(), 5);
    let all = team.items("/runs").await;
    assert_eq!(Vec::from_iter(all.iter().map(|run| run["id"].clone())), ids);
    assert!(
        all.iter()
            .all(|run| run["output"] == answer.trim_end() || run["output"] == answer)
    );
}

#[tokio::test]
async fn a_batch_whose_prompts_would_swell_starts_no_task() {
    let (app, team) = TestApp::with_team().await;
    let batch = |prompt: String, items: Vec<String>| {
        let stage = json!({"id": "all", "subagent_type": "dba", "prompt": prompt, "items": items});
        call(
            "TaskBatch",
            json!({"description": "A big job", "stages": [stage]}),
        )
    };
    let many = batch(megabytes(0.1), vec!["x".to_owned(); 500]);
    let repeated = batch("{item}".repeat(1000), vec![megabytes(0.1)]);
    let script = delegating(&app, [many, repeated]);
    let run = team.run("lead", &script).await;

    assert_told(
        &script.last_request().results(),
        &["at most 32 MiB together"; 2],
    );
    assert_eq!(team.children(&run).await, Vec::<Value>::new());
}

#[tokio::test]
async fn the_batches_of_one_reply_share_the_runs_places() {
    let (app, team) = TestApp::with_team().await;
    crate::runs::set_limits(&team, "lead", json!({"max_parallel": 3})).await;
    let hold = Hold::new();
    let child = app.model.script([say("Fine.").held(&hold)]);
    let batch = |id: &str| {
        let stage = json!({"id": id, "subagent_type": "dba", "prompt": child.to_string(), "items": ["a", "b", "c"]});
        call(
            "TaskBatch",
            json!({"description": "A job", "stages": [stage]}),
        )
    };
    let run = team
        .start("lead", delegating(&app, ["one", "two", "three"].map(batch)))
        .await;
    hold.reached_by(3).await;
    assert_eq!(team.children(&run).await.len(), 3);

    hold.release();
    team.finished(&run).await;
    assert_eq!(each(&team.children(&run).await, "status"), ["completed"; 9]);
}

#[tokio::test]
async fn pruning_cuts_the_link_of_an_unchanged_parent_to_a_subagent_that_is_restored() {
    let (_app, team) = TestApp::with_team().await;
    team.delete("/agents/dba").await.ok();
    let files =
        json!({"agents/lead/agent.yaml": "kind: agent", "agents/dba/agent.yaml": "kind: subagent"});
    team.post("/apply", json!({"files": files, "prune": true}))
        .await
        .ok();
    assert_eq!(team.items("/links").await, Vec::<Value>::new());
}

#[tokio::test]
async fn an_apply_is_capped_by_what_it_changes_and_not_by_the_size_of_the_team() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let apply = async |agents: usize| {
        let sheet = |number| (format!("agents/a{number}/agent.yaml"), "kind: subagent");
        team.post(
            "/apply",
            json!({"files": BTreeMap::from_iter((0..agents).map(sheet))}),
        )
        .await
    };

    apply(5001).await.refused(422, "at most 5000");
    apply(251)
        .await
        .refused(422, "251 agents that are new, changed or archived");
    assert_eq!(team.items("/agents").await, Vec::<Value>::new());
    apply(10).await.ok();
    apply(260).await.ok();
    assert_eq!(
        apply(260).await.ok(),
        json!({"changes": [], "applied": false})
    );
    assert_eq!(team.items("/agents").await.len(), 260);
}

#[tokio::test]
async fn erasing_a_large_conversation_goes_on_after_it_was_interrupted() {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([say("A private finding")]);
    let tasks = (0..40).map(|number| task("dba", format!("{child} A private question {number}")));
    let run = team.run("lead", delegating(&app, tasks)).await;
    let path = format!("/conversations/{}", text(&run["conversation_id"]));

    app.database
        .refuse_inserts("erasures", "new.erased_up_to IS NOT NULL")
        .await;
    assert_eq!(team.delete(&path).await.status, 500);
    team.get(&path).await.refused(404, "conversation");
    assert!(app.database.holds("A private finding").await);

    app.database.allow_inserts().await;
    app.clock.advance(Duration::from_secs(61));
    let left = "SELECT 'left' FROM erasures";
    until("the erasure", async || {
        app.database.texts(left).await.is_empty().then_some(())
    })
    .await;
    assert!(!app.database.holds("A private").await);
    assert_eq!(team.audit("lead", "conversation.deleted").await.len(), 1);
}
