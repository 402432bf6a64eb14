//! The routing bench: examples as tests, warnings about capability lines, and the model's own choice.

use super::*;
use crate::harness::{call, calls, say, task, text};

async fn check(team: &Team) -> Value {
    team.get("/agents/lead/routing-tests").await.ok()
}

/// Each test as its task, whether it passed and what the latest edit did to it.
fn results(checkup: &Value) -> Vec<(&str, bool, Option<&str>)> {
    let tests = checkup["tests"].as_array().unwrap().iter();
    tests
        .map(|test| {
            (
                text(&test["task"]),
                test["passed"] == true,
                test["change"].as_str(),
            )
        })
        .collect()
}

#[tokio::test]
async fn an_example_is_scored_without_itself() {
    let (_app, team) = without_model().await;
    link(
        &team,
        "dba",
        "Databases and backups",
        &["Restore the backup", "Water the plants"],
    )
    .await;
    link(&team, "finance", "Cloud costs", &[]).await;

    let checkup = check(&team).await;

    assert_eq!(
        rank(&team, "Water the plants").await["items"][0]["plausible"],
        true
    );
    assert_eq!(
        (&checkup["passed"], &checkup["failed"]),
        (&json!(1), &json!(1))
    );
    let failed = &checkup["tests"][1];
    assert_eq!(
        (text(&failed["task"]), &failed["chosen"]),
        ("Water the plants", &Value::Null)
    );
}

#[tokio::test]
async fn the_tests_show_what_the_latest_edit_added_broke_and_fixed() {
    let (_app, team) = without_model().await;
    link(
        &team,
        "dba",
        "Databases, replicas, indexes and backups",
        &["Price the backups"],
    )
    .await;
    assert_eq!(
        results(&check(&team).await),
        [("Price the backups", true, Some("new"))]
    );

    link(&team, "finance", "The price of backups", &[]).await;
    // Saving a link as it is changes nothing.
    relink(&team, "finance", "The price of backups", &[]).await;
    let broken = check(&team).await;
    assert_eq!(
        results(&broken),
        [("Price the backups", false, Some("broken"))]
    );
    assert_eq!(
        (&broken["edited"], text(&broken["tests"][0]["chosen"])),
        (&json!(["finance"]), "finance")
    );

    team.delete("/agents/lead/links/finance").await.ok();
    assert_eq!(
        results(&check(&team).await),
        [("Price the backups", true, Some("fixed"))]
    );
    link(&team, "writer", "Runbooks", &[]).await;
    assert_eq!(
        results(&check(&team).await),
        [("Price the backups", true, None)]
    );
}

#[tokio::test]
async fn lines_that_overlap_or_lose_their_own_examples_are_warned_about() {
    let (_app, team) = without_model().await;
    link(
        &team,
        "dba",
        "Tunes slow database queries",
        &["Tune this query"],
    )
    .await;
    link(
        &team,
        "writer",
        "Writes runbooks",
        &["Write a runbook for failover"],
    )
    .await;
    assert_eq!(check(&team).await["warnings"], json!([]));

    link(
        &team,
        "helper",
        "Helps with things",
        &["Rotate the keys", "Rotate the certificates"],
    )
    .await;
    link(&team, "scribe", "Writing the runbook", &[]).await;

    let checkup = check(&team).await;
    let warnings = checkup["warnings"].as_array().unwrap().iter();
    let warned: Vec<_> = warnings
        .map(|warning| json!([warning["kind"], warning["subagents"]]))
        .collect();
    assert!(
        warned.contains(&json!(["overlap", ["writer", "scribe"]])),
        "{warned:?}"
    );
    assert!(warned.contains(&json!(["vague", ["helper"]])), "{warned:?}");
    assert!(!checkup["warnings"].to_string().contains("dba"));
}

#[tokio::test]
#[ignore = "needs a download"]
async fn with_the_model_tests_and_overlaps_go_by_meaning() {
    let (_app, team) = with_model().await;
    link(
        &team,
        "dba",
        "Databases: slow queries and indexes",
        &["Postgres takes ages to run this SQL join"],
    )
    .await;
    link(
        &team,
        "code-reviewer",
        "Reviews source code for bugs and style",
        &[],
    )
    .await;
    link(
        &team,
        "code-critic",
        "Inspects code changes to find defects and poor quality",
        &[],
    )
    .await;

    let checkup = until("the vectors", async || {
        Some(check(&team).await).filter(|found| found["method"] == "semantic")
    });
    let checkup = checkup.await;

    assert_eq!(checkup["passed"], 1);
    assert_eq!(column(&checkup["warnings"], "kind"), ["overlap"]);
    assert_eq!(
        checkup["warnings"][0]["subagents"],
        json!(["code-reviewer", "code-critic"])
    );
}

#[tokio::test]
async fn asking_the_model_shows_its_choice_and_neither_delegates_nor_writes() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([
        calls([call("MemorySearch", json!({"query": "backups"}))]),
        calls([
            task("dba", "Check the backups."),
            call("MemorySave", json!({"content": "I asked dba."})),
        ]),
        say("Never reached."),
    ]);

    let trial = team
        .post(
            "/agents/lead/routing-trials",
            json!({"task": script.to_string()}),
        )
        .await
        .ok();

    assert_eq!(
        trial["choices"],
        json!([{"subagent": "dba", "prompt": "Check the backups."}])
    );
    assert_eq!(
        (&trial["other_tools"], &trial["error"]),
        (&json!(["MemorySave"]), &Value::Null)
    );
    assert!(
        team.items("/runs?agent=dba").await.is_empty()
            && team.items("/agents/lead/memory").await.is_empty()
    );
    assert_eq!(team.audit("lead", "model.called").await.len(), 2);
}

#[tokio::test]
async fn asking_the_model_shows_an_answer_of_its_own_or_its_failure() {
    let (app, team) = TestApp::with_team().await;
    let ask = async |step| {
        team.post(
            "/agents/lead/routing-trials",
            json!({"task": app.model.script([step]).to_string()}),
        )
        .await
        .ok()
    };

    let answered = ask(say("I can do that myself.")).await;
    let failed = ask(say("Never.").always_failing(401)).await;

    assert_eq!(
        (&answered["choices"], text(&answered["text"])),
        (&json!([]), "I can do that myself.")
    );
    assert!(text(&failed["error"]).contains("401"));
}

#[tokio::test]
async fn a_past_delegation_becomes_an_example_once_and_without_the_conversation_that_was_forwarded()
{
    let (app, team) = TestApp::with_team().await;
    let order = json!({"subagent_type": "dba", "description": "Look", "prompt": "Check\n\nthe backups.", "context": "full"});
    let run = team
        .run(
            "lead",
            app.model
                .script([calls([call("Task", order)]), say("Done.")]),
        )
        .await;
    let learn = Team::run_path(&team.children(&run).await[0], "/example");

    team.post(&learn, json!({})).await.ok();
    let link = team.post(&learn, json!({})).await.ok();

    assert_eq!(link["examples"], json!(["Check\n\nthe backups."]));
    team.post(&Team::run_path(&run, "/example"), json!({}))
        .await
        .refused(422, "delegated");
    let typed = team
        .post(
            "/agents/lead/links/dba/examples",
            json!({"task": " Tune it "}),
        )
        .await
        .ok();
    assert_eq!(typed["examples"][1], "Tune it");
}
