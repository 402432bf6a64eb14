//! A subagent that asks, and is asked more.

use super::*;
use crate::harness::*;

fn resuming(subagent: &str, script: &Script, earlier: &Value) -> Call {
    task(subagent, script).with(json!({"resume": earlier}))
}

#[tokio::test]
async fn a_question_makes_a_report_partial_and_the_answer_goes_on_from_there_in_a_later_turn() {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "dba", "vision", "Restore within one hour.").await;
    let asking = app.model.script([
        calls([read("vision")]),
        calls([claim("", json!({"question": "Which cluster?"}))]),
    ]);
    let first = team
        .run("lead", delegating(&app, [task("dba", &asking)]))
        .await;
    let asked = only_child(&team, &first).await;
    let found = json!({"found": [{"claim": "So", "evidence": "t1e1", "quote": "one hour"}], "question": " "});
    let answering = app
        .model
        .script([calls([claim("Staging is fine.", found)])]);

    let again = delegating(&app, [resuming("dba", &answering, &asked["id"])]);
    let second = team
        .start_with(
            "lead",
            again,
            json!({"wait": true, "conversation_id": first["conversation_id"]}),
        )
        .await;

    let report = &only_child(&team, &second).await["report"];
    assert_eq!(
        [&asked["report"]["status"], &asked["report"]["question"]],
        ["partial", "Which cluster?"]
    );
    assert_eq!(
        (text(&report["status"]), &report["found"][0]["verified"]),
        ("complete", &json!(true))
    );
    assert_eq!(
        answering.last_request().results()[0],
        "[t1e1] Restore within one hour."
    );
    assert_eq!(
        team.audit("lead", "delegation.started").await[1]["detail"]["resumes"],
        asked["id"]
    );
}

#[tokio::test]
async fn only_its_own_subagent_resumes_a_task_and_only_in_its_conversation() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "writer", json!({})).await;
    let first = team
        .run(
            "lead",
            delegating(&app, [task("dba", delegating(&app, [read("soul")]))]),
        )
        .await;
    let earlier = &only_child(&team, &first).await["id"];
    let never = app.model.script([say("Never.")]);
    let by_another = delegating(&app, [resuming("writer", &never, earlier)]);
    let elsewhere = delegating(&app, [resuming("dba", &never, earlier)]);

    team.start_with(
        "lead",
        &by_another,
        json!({"wait": true, "conversation_id": first["conversation_id"]}),
    )
    .await;
    team.run("lead", &elsewhere).await;

    assert!(by_another.last_request().results()[1].contains("Only dba can resume"));
    assert!(elsewhere.last_request().results()[0].contains("no task in this conversation"));
    assert!(never.requests().is_empty());
}

#[tokio::test]
async fn a_resumed_task_keeps_its_terms_and_has_its_steps_anew() {
    let (app, team) = TestApp::with_team().await;
    let terms =
        json!({"tools": ["WorkspaceRead"], "max_steps": 2, "output_schema": {"type": "integer"}});
    let asking = app.model.script([
        calls([read("soul")]),
        calls([claim("Unsure.", json!({"question": "Which?"}))]),
    ]);
    let counting = app
        .model
        .script(["many", "3"].map(|data| calls([claim("Counted.", json!({"data": data}))])));
    let parent = app.model.script([
        calls([task("dba", &asking).with(terms)]),
        calls([resuming("dba", &counting, &json!(NEWEST_TASK))]),
    ]);

    team.run("lead", &parent).await;

    let report = &json_results(&parent.last_request())[1];
    assert_eq!(
        (text(&report["status"]), &report["data"]),
        ("complete", &json!(3))
    );
    assert_eq!(
        counting.last_request().tools(),
        ["WorkspaceRead", "ResultRead", "Report"]
    );
}

#[tokio::test]
async fn a_parent_that_runs_elsewhere_resumes_by_the_id_alone() {
    let (app, team) = TestApp::with_team().await;
    let lead = team.as_agent("lead").await;
    let asking = app
        .model
        .script([calls([claim("first-pass", json!({"question": "Which?"}))])]);
    let asked = lead
        .post("/agents/lead/delegations", task("dba", asking).arguments())
        .await
        .ok();
    let answering = app.model.script([say("Fine.")]);

    let report = lead
        .post(
            "/agents/lead/delegations",
            resuming("dba", &answering, &asked["task_id"]).arguments(),
        )
        .await
        .ok();

    assert!(report["status"] == "complete" && answering.last_request().mentions("first-pass"));
}
