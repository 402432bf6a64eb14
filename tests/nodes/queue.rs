//! Runs that wait for a place, requests that are sent twice, and a node that is told to stop.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// A node with two places for each team, and room for two more to wait.
async fn small_node() -> (TestApp, Team) {
    let app =
        TestApp::with(|settings| (settings.worker.max_runs, settings.worker.max_queued) = (4, 2))
            .await;
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    (app, team)
}

#[tokio::test]
async fn a_team_that_floods_the_queue_is_refused_and_holds_up_no_other() {
    let (app, flooding) = small_node().await;
    let quiet = app.team().await;
    quiet.agent("lead", json!({})).await;
    let hold = Hold::new();
    let slow = app.model.script([say("Slow.").held(&hold)]);
    let mut accepted = Vec::new();
    for _ in 0..4 {
        accepted.push(flooding.start("lead", &slow).await);
    }

    let refusal = flooding
        .post("/agents/lead/runs", json!({"input": "One more"}))
        .await
        .refused(429, "2 runs waiting");
    assert_eq!(refusal["code"], "queue_full");
    assert_eq!(
        quiet.run("lead", app.model.script([say("At once.")])).await["output"],
        "At once."
    );
    hold.reached_by(2).await;
    assert_eq!(flooding.items("/runs?status=queued").await.len(), 2);

    hold.release();
    for run in &accepted {
        assert_eq!(flooding.finished(run).await["output"], "Slow.");
    }
}

#[tokio::test]
async fn waiting_parents_leave_room_for_their_children() {
    let (app, team) = small_node().await;
    team.subagent("lead", "dba", json!({})).await;
    let hold = Hold::new();
    let child = app.model.script([say("Fine.").held(&hold)]);
    let parent = app
        .model
        .script([calls((0..3).map(|_| task("dba", &child))), say("Done.")]);
    let runs = [
        team.start("lead", &parent).await,
        team.start("lead", &parent).await,
    ];

    hold.reached_by(6).await;
    hold.release();
    for run in &runs {
        assert_eq!(team.finished(run).await["output"], "Done.");
    }
}

#[tokio::test]
async fn requests_with_one_idempotency_key_make_one_run_and_another_body_is_refused() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([say("Once.")]);
    let send = |input: String| {
        let request = team
            .request(Method::POST, "/agents/lead/runs")
            .header("Idempotency-Key", "nightly-42");
        Response::to(request.json(&json!({"input": input, "wait": true})))
    };

    let answers = futures_util::future::join_all((0..5).map(|_| send(script.to_string()))).await;

    let [run] = team.items("/runs").await.try_into().unwrap();
    for answer in answers {
        assert_eq!(answer.ok(), run);
    }
    assert_eq!(script.requests().len(), 1);
    send("Something else".to_owned())
        .await
        .refused(409, "another request");
}

#[tokio::test]
async fn a_shutdown_keeps_the_reply_in_flight_and_hands_the_run_back() {
    let adjust = |settings: &mut delegant::ServerSettings| {
        // Only a run that was handed back can resume within the test's patience.
        (settings.worker.drain, settings.worker.lease) =
            (Duration::from_secs(60), Duration::from_secs(3600));
    };
    let mut app = TestApp::with(adjust).await;
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    let hold = Hold::new();
    let script = app.model.script([
        calls([call("MemorySave", json!({"content": "Paid for"}))]).held(&hold),
        say("Done."),
    ]);
    let run = team.start("lead", &script).await;
    hold.reached().await;

    let runtime = app.runtime().clone();
    let release = async {
        until("the drain to begin", async || {
            runtime.is_draining().then_some(())
        })
        .await;
        hold.release();
    };
    tokio::join!(app.shut_down(), release);
    assert_eq!(script.requests().len(), 1);
    app.boot().await;

    assert_eq!(team.finished(&run).await["output"], "Done.");
    assert_eq!(
        script
            .requests()
            .iter()
            .map(|request| request.step)
            .collect::<Vec<_>>(),
        [0, 1]
    );
}
