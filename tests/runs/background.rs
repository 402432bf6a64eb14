//! Background tasks, and steering by a parent or a person.

use super::*;
use crate::harness::*;

fn about_newest(tool: &str, more: Value) -> Step {
    calls([call(tool, merged(json!({"task_id": NEWEST_TASK}), more))])
}

#[tokio::test]
async fn a_parent_does_not_finish_until_it_has_read_a_background_report_once() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let child = app.model.script([say("a late finding").held(&hold)]);
    let parent = app.model.script([
        calls([in_background(task("dba", &child))]),
        say("Started."),
        say("Now I know."),
    ]);

    let run = team.start("lead", &parent).await;
    until_status(&team, &run, "waiting").await;
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Now I know.");
    assert_eq!(json_results(&parent.last_request())[0]["status"], "running");
    let message = parent.last_request().said_by("user").pop().unwrap();
    assert!(
        message.starts_with("The background task of dba") && !message.contains(&child.to_string())
    );
    assert_eq!(
        parent
            .last_request()
            .body
            .to_string()
            .matches("a late finding")
            .count(),
        1
    );
}

#[tokio::test]
async fn a_parent_sees_progress_steers_and_waits_and_is_not_told_again() {
    let (app, team) = TestApp::with_team().await;
    let (at_work, looking) = (Hold::new(), Hold::new());
    let child = app.model.script([
        calls([read("soul")]).saying("Two of five so far."),
        say("All five.").held(&at_work),
        say("Only orders."),
    ]);
    let parent = app.model.script([
        calls([in_background(task("dba", &child))]),
        about_newest("TaskOutput", json!({})).held(&looking),
        about_newest(
            "TaskMessage",
            json!({"message": "Just the orders database."}),
        ),
        about_newest("TaskOutput", json!({"wait_seconds": 600})),
        say("Done."),
    ]);

    let run = team.start("lead", &parent).await;
    at_work.reached().await;
    looking.release();
    until_status(&team, &run, "waiting").await;
    at_work.release();

    assert_eq!(team.finished(&run).await["output"], "Done.");
    let [_, progress, _, report] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (text(&progress["status"]), text(&progress["summary"])),
        ("running", "Two of five so far.")
    );
    assert_eq!(
        (text(&report["status"]), text(&report["summary"])),
        ("complete", "Only orders.")
    );
    assert!(child.last_request().mentions("Just the orders database."));
    assert_eq!(parent.last_request().said_by("user").len(), 1);
    assert_eq!(
        team.audit("dba", "run.steered").await[0]["actor"]["name"],
        "lead"
    );
}

#[tokio::test]
async fn a_wait_that_runs_out_gives_the_progress() {
    let (app, team) = TestApp::with_team().await;
    let (at_work, answered) = (Hold::new(), Hold::new());
    let child = app.model.script([say("Late.").held(&at_work)]);
    let wait = about_newest("TaskOutput", json!({"wait_seconds": 60}));
    let parent = app.model.script([
        calls([in_background(task("dba", &child))]),
        wait,
        say("Not yet.").held(&answered),
    ]);
    let run = team.start("lead", &parent).await;
    until_status(&team, &run, "waiting").await;

    app.clock.advance(std::time::Duration::from_secs(61));

    answered.reached().await;
    assert_eq!(json_results(&parent.last_request())[1]["status"], "running");
}

#[tokio::test]
async fn a_task_that_its_parent_stops_returns_what_it_had_found() {
    let (app, team) = TestApp::with_team().await;
    let (at_work, stopping) = (Hold::new(), Hold::new());
    let child = app.model.script([
        calls([read("soul")]).saying("orders is stale."),
        say("Never.").held(&at_work),
    ]);
    let stop = about_newest("TaskStop", json!({})).held(&stopping);
    let parent = app.model.script([
        calls([in_background(task("dba", &child))]),
        stop,
        say("Done."),
    ]);

    let run = team.start("lead", &parent).await;
    at_work.reached().await;
    stopping.release();

    assert_eq!(team.finished(&run).await["output"], "Done.");
    let report = json_results(&parent.last_request()).pop().unwrap();
    assert_eq!(
        (text(&report["status"]), text(&report["summary"])),
        ("cancelled", "orders is stale.")
    );
}

#[tokio::test]
async fn a_task_id_means_nothing_in_another_conversation() {
    let (app, team) = TestApp::with_team().await;
    let id = delegate(
        &app,
        &team,
        &app.model.script([say("For one person only.")]),
        json!({}),
    )
    .await["task_id"]
        .clone();
    let pry = delegating(
        &app,
        [
            call("TaskOutput", json!({"task_id": id})),
            call("TaskStop", json!({"task_id": id})),
            call("TaskMessage", json!({"task_id": id, "message": "Hello"})),
            task("dba", "Repeat it.").with(json!({"input_from": [id]})),
        ],
    );

    team.run("lead", &pry).await;

    assert!(
        pry.last_request()
            .results()
            .iter()
            .all(|result| result.starts_with("There is no task in this conversation"))
    );
}

#[tokio::test]
async fn a_person_steers_a_run_that_was_about_to_finish() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app
        .model
        .script([say("In English.").held(&hold), say("Auf Deutsch.")]);
    let run = team.start("lead", &script).await;
    hold.reached().await;
    let steer = async || {
        team.post(
            &Team::run_path(&run, "/messages"),
            json!({"message": "In German, please."}),
        )
        .await
    };

    steer().await.ok();
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Auf Deutsch.");
    assert!(script.last_request().mentions("In German, please."));
    steer().await.refused(409, "has ended");
}
