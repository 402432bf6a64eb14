//! Nodes that share one PostgreSQL database.

use delegant::Role;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// A node that only serves, with a team in which `lead` is linked to `dba`.
async fn web_node() -> (TestApp, Team) {
    TestApp::with(|settings| settings.role = Role::Web)
        .await
        .staffed()
        .await
}

async fn worker(app: &TestApp) -> OtherNode {
    app.another_node(|settings| settings.role = Role::Worker)
        .await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_web_node_leaves_runs_to_a_worker_which_serves_only_its_health() {
    let (app, team) = web_node().await;
    let run = team
        .start(
            "lead",
            app.model
                .script([calls([task("dba", "Check.")]), say("Done.")]),
        )
        .await;
    assert_eq!(app.runtime().runs_held(), 0);

    let worker = worker(&app).await;

    assert_eq!(team.finished(&run).await["output"], "Done.");
    let stranger = Client::at(&worker.origin());
    assert_eq!(stranger.get("/readyz").await.status, 200);
    assert_eq!(stranger.get("/api/v1/openapi.json").await.status, 404);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reply_streams_from_another_node_and_a_cancel_reaches_it() {
    let (app, team) = web_node().await;
    let _worker = worker(&app).await;
    let hold = Hold::new();
    let run = team
        .start(
            "lead",
            app.model
                .script([say("Half a thought").held_after_text(&hold)]),
        )
        .await;

    let mut events =
        Events::open(team.request(Method::GET, &Team::run_path(&run, "/events"))).await;
    assert!(events.next_named("text").await.data.contains("Half"));

    team.cancel(&run).await;
    assert_eq!(team.finished(&run).await["status"], "cancelled");
    hold.release();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn another_node_finishes_the_run_of_one_that_died() {
    let (app, team) = web_node().await;
    let first = worker(&app).await;
    let hold = Hold::new();
    let child = app.model.script([
        calls([call("MemorySave", json!({"content": "Once"}))]),
        say("Fine.").held(&hold),
    ]);
    let run = team
        .start(
            "lead",
            app.model
                .script([calls([task("dba", &child)]), say("Done.")]),
        )
        .await;
    hold.reached().await;
    let _second = worker(&app).await;

    drop(first);
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Done.");
    assert_eq!(team.items("/agents/dba/memory").await.len(), 1);
    assert_eq!(team.audit("lead", "delegation.finished").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nodes_that_start_together_migrate_once_and_agree_on_their_keys() {
    let mut app = TestApp::before_setup(|_| {}).await;
    app.shut_down().await;
    app.database
        .execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        .await;

    let nodes = futures_util::future::join_all((0..3).map(|_| worker(&app))).await;

    let mut keys = Vec::new();
    for node in &nodes {
        keys.push(
            Client::at(&node.origin())
                .get("/.well-known/jwks.json")
                .await
                .ok(),
        );
    }
    assert!(keys.iter().all(|own| *own == keys[0]));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_outage_turns_readiness_red_and_work_goes_on_when_it_ends() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let run = team
        .start("lead", app.model.script([say("Kept.").held(&hold)]))
        .await;
    hold.reached().await;
    let probes = app.nobody.under("");

    app.database.set_reachable(false).await;
    hold.release();
    assert_eq!(probes.get("/readyz").await.status, 503);
    assert_eq!(probes.get("/healthz").await.status, 200);
    assert_eq!(team.get("/agents").await.status, 503);
    app.database.set_reachable(true).await;

    until("readiness", async || {
        (probes.get("/readyz").await.status == 200).then_some(())
    })
    .await;
    assert_eq!(team.finished(&run).await["output"], "Kept.");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn two_nodes_that_contend_for_the_same_runs_take_each_step_once() {
    let (app, team) = web_node().await;
    let hold = Hold::new();
    let script = app
        .model
        .script([calls([task("dba", "Check.")]).held(&hold), say("Done.")]);
    let mut runs = Vec::new();
    for _ in 0..24 {
        runs.push(team.start("lead", &script).await);
    }
    let small = |settings: &mut delegant::ServerSettings| {
        settings.role = Role::Worker;
        settings.worker.max_runs = 8;
    };

    let _workers = tokio::join!(app.another_node(small), app.another_node(small));
    // One node has four places for a team, so both are at work.
    until("eight runs to be at work", async || {
        (hold.arrivals() == 8).then_some(())
    })
    .await;
    hold.release();

    for run in &runs {
        assert_eq!(team.finished(run).await["output"], "Done.");
    }
    assert_eq!(
        [
            script.requests().len(),
            team.audit("lead", "delegation.finished").await.len()
        ],
        [48, 24]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn another_node_wakes_a_run_that_a_dead_one_had_parked() {
    let (app, team) = web_node().await;
    team.patch("/agents/lead", json!({"limits": {"ask_before": ["Task"]}}))
        .await
        .ok();
    let first = worker(&app).await;
    let run = team
        .start(
            "lead",
            app.model
                .script([calls([task("dba", "Check.")]), say("Done.")]),
        )
        .await;
    until("the run to be parked", async || {
        app.database
            .texts("SELECT status FROM runs WHERE wakes_at > 0")
            .await
            .pop()
    })
    .await;
    drop(first);
    let _second = worker(&app).await;

    let request = team.items("/approvals").await.remove(0);
    team.post(
        &format!("/approvals/{}", text(&request["id"])),
        json!({"decision": "approve"}),
    )
    .await
    .ok();

    assert_eq!(team.finished(&run).await["output"], "Done.");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_lock_on_one_teams_row_holds_up_no_other_team() {
    let (app, stalled) = TestApp::with_team().await;
    let other = app.staffed_team().await;
    let lock = app
        .database
        .holding("SELECT 1 FROM ledgers l JOIN teams t ON t.id = l.team_id WHERE t.name = 'team-1' FOR UPDATE OF l")
        .await;
    // More than the node has connections.
    let writes = (0..12).map(|_| stalled.post("/agents/dba/memory", json!({"content": "A fact"})));
    let held_up = async {
        tokio::join!(
            stalled.run("lead", "Hello"),
            futures_util::future::join_all(writes)
        )
        .0
    };

    let (late, ()) = tokio::join!(held_up, async {
        let waiting = "SELECT state FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        until("a commit to wait", async || {
            app.database.texts(waiting).await.pop()
        })
        .await;
        for _ in 0..3 {
            assert_eq!(other.run("lead", "Hello").await["status"], "completed");
        }
        lock.rollback().await.unwrap();
    });

    assert_eq!(late["status"], "completed");
}
