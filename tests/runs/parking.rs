//! Runs that only wait, and so hold nothing on any node.

use std::time::Duration;

use super::*;
use crate::harness::*;

async fn until_parked(app: &TestApp) {
    until("the node to hold no run", async || {
        (app.runtime().runs_held() == 0).then_some(())
    })
    .await;
}

async fn requests(team: &Team, count: usize) -> Vec<Value> {
    until("the requests", async || {
        Some(team.items("/approvals").await).filter(|open| open.len() == count)
    })
    .await
}

async fn approve(team: &Team, request: &Value) {
    team.post(
        &format!("/approvals/{}", text(&request["id"])),
        json!({"decision": "approve"}),
    )
    .await
    .ok();
}

/// A parent whose child is about to wait for an admin.
async fn start_asking(app: &TestApp, team: &Team) -> Value {
    set_limits(team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    team.start(
        "lead",
        delegating(
            app,
            [task(
                "dba",
                app.model.script([calls([save("A fact")]), say("Saved.")]),
            )],
        ),
    )
    .await
}

#[tokio::test]
async fn trees_that_wait_for_an_admin_leave_their_places_to_others() {
    let (app, team) = TestApp::with(|settings| settings.worker.max_runs = 2)
        .await
        .staffed()
        .await;
    let mut runs = Vec::new();
    for _ in 0..3 {
        runs.push(start_asking(&app, &team).await);
    }
    let open = requests(&team, 3).await;
    until_parked(&app).await;

    assert_eq!(team.run("lead", "Hello").await["status"], "completed");
    for request in &open {
        approve(&team, request).await;
    }

    for run in &runs {
        assert_eq!(team.finished(run).await["status"], "completed");
        assert_eq!(only_child(&team, run).await["report"]["status"], "complete");
    }
}

#[tokio::test]
async fn stopping_a_parked_child_wakes_its_parent() {
    let (app, team) = TestApp::with_team().await;
    let run = start_asking(&app, &team).await;
    requests(&team, 1).await;
    until_parked(&app).await;

    let child = team
        .post(
            &Team::run_path(&only_child(&team, &run).await, "/cancel"),
            json!({}),
        )
        .await
        .ok();

    assert_eq!(
        [&child["status"], &team.finished(&run).await["status"]],
        ["cancelled", "completed"]
    );
}

#[tokio::test]
async fn a_long_wait_for_a_retry_is_parked_and_ends_on_time() {
    let app = TestApp::with(|settings| {
        settings.worker.retry_wait = Duration::from_secs(20);
        settings.worker.retry_for = Duration::from_secs(180);
    });
    let (app, team) = app.await.staffed().await;
    let script = app.model.script([say("At last.").failing([503])]);
    let run = team.start("lead", &script).await;
    until_parked(&app).await;
    assert_eq!(script.requests().len(), 1);

    app.clock.advance(Duration::from_secs(30));

    assert_eq!(team.finished(&run).await["output"], "At last.");
}

#[tokio::test]
async fn a_parked_runs_children_wait_their_turn_as_before() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_parallel": 1})).await;
    set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    let child = app.model.script([calls([save("A fact")]), say("Saved.")]);
    let run = team
        .start(
            "lead",
            delegating(&app, [task("dba", &child), task("dba", &child)]),
        )
        .await;

    for _ in 0..2 {
        let open = requests(&team, 1).await;
        until_parked(&app).await;
        approve(&team, &open[0]).await;
    }

    team.finished(&run).await;
    assert_eq!(each(&team.children(&run).await, "status"), ["completed"; 2]);
}
