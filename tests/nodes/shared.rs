//! Nodes that share one PostgreSQL database.

use delegant::Role;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// A node that only serves, with a team in which `lead` is linked to `dba`.
async fn web_node() -> (TestApp, Team) {
    TestApp::with(|settings| settings.role = Role::Web).await.staffed().await
}

async fn worker(app: &TestApp) -> OtherNode {
    app.another_node(|settings| settings.role = Role::Worker).await
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_web_node_leaves_runs_to_a_worker_which_serves_only_its_health() {
    let (app, team) = web_node().await;
    let run = team.start("lead", app.model.script([calls([task("dba", "Check.")]), say("Done.")])).await;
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
    let run = team.start("lead", app.model.script([say("Half a thought").held_after_text(&hold)])).await;

    let mut events = Events::open(team.request(Method::GET, &Team::run_path(&run, "/events"))).await;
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
    let child = app.model.script([calls([call("MemorySave", json!({"content": "Once"}))]), say("Fine.").held(&hold)]);
    let run = team.start("lead", app.model.script([calls([task("dba", &child)]), say("Done.")])).await;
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
    app.database.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public").await;

    let nodes = futures_util::future::join_all((0..3).map(|_| worker(&app))).await;

    let mut keys = Vec::new();
    for node in &nodes {
        keys.push(Client::at(&node.origin()).get("/.well-known/jwks.json").await.ok());
    }
    assert!(keys.iter().all(|own| *own == keys[0]));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_outage_turns_readiness_red_and_work_goes_on_when_it_ends() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let run = team.start("lead", app.model.script([say("Kept.").held(&hold)])).await;
    hold.reached().await;
    let probes = app.nobody.under("");

    app.database.set_reachable(false).await;
    hold.release();
    assert_eq!(probes.get("/readyz").await.status, 503);
    assert_eq!(probes.get("/healthz").await.status, 200);
    assert_eq!(team.get("/agents").await.status, 503);
    app.database.set_reachable(true).await;

    until("readiness", async || (probes.get("/readyz").await.status == 200).then_some(())).await;
    assert_eq!(team.finished(&run).await["output"], "Kept.");
}
