//! Late renewals, crashes, and a database that takes no writes.

use std::time::Duration;

use crate::harness::binary::{delegant, must_fail};
use crate::harness::*;
use crate::runs::assert_says;

#[tokio::test]
async fn a_node_that_is_late_in_renewing_does_not_take_its_own_run_anew() {
    let app = TestApp::with(|settings| settings.worker.lease = Duration::from_secs(600));
    let (app, team) = app.await.staffed().await;
    let hold = Hold::new();
    let script = app.model.script([say("Once.").held(&hold)]);
    let run = team.start("lead", &script).await;
    hold.reached().await;

    app.database
        .execute("UPDATE runs SET leased_until = 2")
        .await;
    let renewed = "SELECT CAST(epoch AS text) FROM runs WHERE leased_until > 2";
    let epoch = until("the lease to be seen", async || {
        app.database.texts(renewed).await.pop()
    })
    .await;
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Once.");
    assert_eq!((epoch.as_str(), script.requests().len()), ("1", 1));
}

/// With twenty runs in the middle of a model call. It is on SQLite, where all leases end together with the crash.
async fn at_work() -> (TestApp, Team, Hold, Vec<serde_json::Value>) {
    let app = TestApp::with(|settings| settings.platform.database_url = None);
    let (app, team) = app.await.staffed().await;
    let hold = Hold::new();
    let script = app.model.script([say("Done.").held(&hold)]);
    let mut runs = Vec::new();
    for _ in 0..20 {
        runs.push(team.start("lead", &script).await);
    }
    hold.reached_by(20).await;
    (app, team, hold, runs)
}

async fn crash_and_expect(app: &mut TestApp, hold: &Hold, resumed: usize) {
    let earlier = hold.arrivals();
    app.crash().await;
    app.boot().await;
    hold.reached_by(earlier + resumed).await;
    assert_eq!(app.runtime().runs_held(), resumed);
}

#[tokio::test]
async fn fewer_runs_resume_after_each_crash_and_only_the_one_that_was_alone_is_failed() {
    let (mut app, team, hold, runs) = at_work().await;
    for resumed in [20, 16, 1, 1] {
        crash_and_expect(&mut app, &hold, resumed).await;
    }
    app.crash().await;
    hold.release();
    app.boot().await;

    let mut ended = Vec::new();
    for run in &runs {
        ended.push(team.finished(run).await);
    }
    assert_says(&ended[0]["error"], "lost 5 times");
    assert_eq!(each(&ended[1..], "status"), ["completed"; 19]);
}

#[tokio::test]
async fn a_resumed_run_that_does_no_harm_for_a_while_makes_way_and_is_cleared() {
    let (mut app, _, hold, _) = at_work().await;
    for resumed in [20, 16] {
        crash_and_expect(&mut app, &hold, resumed).await;
    }
    let earlier = hold.arrivals();
    app.clock.advance(Duration::from_secs(31));
    hold.reached_by(earlier + 4).await;

    crash_and_expect(&mut app, &hold, 16).await;
    hold.release();
}

#[tokio::test]
async fn a_node_that_can_read_but_not_write_is_not_ready() {
    let (app, team) = TestApp::with_team().await;
    let probes = app.nobody.under("");
    app.database.refuse_inserts("write_checks", "true").await;
    probes.get("/readyz").await.refused(503, "is full");
    team.get("/agents").await.ok();

    app.database.allow_inserts().await;
    app.clock.advance(Duration::from_secs(1));
    probes.get("/readyz").await.ok();
}

#[tokio::test]
async fn what_a_killed_backup_left_is_not_served_as_a_new_installation() {
    let database = Database::empty().await;
    std::fs::write(
        database.folder().join("delegant.db.unfinished"),
        "SQLite format 3",
    )
    .unwrap();
    for command in ["serve", "key list"] {
        must_fail(
            delegant(&database, command).env_remove("DELEGANT_DATABASE_URL"),
            "never finished",
        );
    }
    assert_eq!(database.folder().read_dir().unwrap().count(), 1);
}
