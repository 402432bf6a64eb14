//! Steps and time.

use std::time::Duration;

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_child_at_its_step_limit_is_warned_in_its_last_step_and_is_partial() {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([calls([read("soul")]).repeated()]);

    let report = delegate(&app, &team, &child, json!({"max_steps": 3})).await;

    assert_eq!(
        (text(&report["status"]), &report["receipt"]["steps"]),
        ("partial", &json!(3))
    );
    assert_says(&report["incomplete_because"], "limit of 3 steps");
    let warned: Vec<_> = child
        .requests()
        .iter()
        .map(|request| request.mentions("your last step"))
        .collect();
    assert_eq!(warned, [false, false, true]);
}

#[tokio::test]
async fn a_report_in_the_last_step_is_complete() {
    let report = report_of(
        [calls([read("soul")]), calls([claim("Fine.", json!({}))])],
        json!({"max_steps": 2}),
    )
    .await;

    assert_eq!(report["status"], "complete");
}

#[tokio::test]
async fn a_task_cannot_loosen_a_subagents_limits() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "dba", json!({"max_steps": 2})).await;

    let report = delegate(
        &app,
        &team,
        &app.model.script([calls([read("soul")]).repeated()]),
        json!({"max_steps": 99}),
    )
    .await;

    assert_eq!(report["receipt"]["steps"], 2);
}

#[tokio::test]
async fn a_run_at_its_step_limit_is_asked_for_text_and_fails_if_it_calls_a_tool_instead() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_steps": 2})).await;

    let script = app.model.script([calls([save("Again")]).repeated()]);

    let run = team.run("lead", &script).await;

    assert_eq!(run["status"], "failed");
    assert_says(&run["error"], "max_steps");
    assert_eq!(team.items("/agents/lead/memory").await.len(), 1);
    assert_eq!(
        Vec::from_iter(
            script
                .requests()
                .iter()
                .map(|request| request.body["tool_choice"] == "none")
        ),
        [false, true]
    );
}

#[tokio::test]
async fn if_one_of_five_children_times_out_the_parent_gets_four_results_and_one_timeout() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let slow = task("dba", app.model.script([say("Late.").held(&hold)]))
        .with(json!({"timeout_seconds": 60}));
    let quick = task("dba", app.model.script([say("On time.")]));
    let parent = delegating(
        &app,
        [quick.clone(), quick.clone(), slow, quick.clone(), quick],
    );
    let run = team.start("lead", &parent).await;
    hold.reached().await;

    app.clock.advance(Duration::from_secs(61));

    assert_eq!(team.finished(&run).await["status"], "completed");
    let reports = json_results(&parent.last_request());
    assert_eq!(
        each(&reports, "status"),
        ["complete", "complete", "timed_out", "complete", "complete"]
    );
    assert_says(
        &reports[2]["incomplete_because"],
        "time limit of 60 seconds",
    );
}

#[tokio::test]
async fn a_child_whose_time_is_nearly_up_is_warned() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let child = app
        .model
        .script([calls([read("soul")]).held(&hold), say("What I have.")]);
    let run = team
        .start(
            "lead",
            delegating(
                &app,
                [task("dba", &child).with(json!({"timeout_seconds": 1000}))],
            ),
        )
        .await;
    hold.reached().await;

    app.clock.advance(Duration::from_secs(850));
    hold.release();

    team.finished(&run).await;
    assert!(child.last_request().mentions("close to a limit (time)"));
}

#[tokio::test]
async fn a_parent_that_times_out_takes_its_children_with_it() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"timeout_seconds": 60})).await;
    let hold = Hold::new();
    let run = team
        .start(
            "lead",
            delegating(
                &app,
                [task("dba", app.model.script([say("Late.").held(&hold)]))],
            ),
        )
        .await;
    hold.reached().await;

    app.clock.advance(Duration::from_secs(61));

    assert_says(&team.finished(&run).await["error"], "timeout_seconds");
    assert_eq!(only_child(&team, &run).await["status"], "cancelled");
}
