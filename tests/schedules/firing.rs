//! Each firing happens once, whatever happens to the servers.

use delegant_platform::automation::schedules::firing;
use delegant_platform::model::time::Time;
use futures_util::future::join_all;
use serde_json::json;

use super::{HOUR, SCHEDULES, come_due, fire, let_the_scheduler_look, path, runs, schedule};
use crate::harness::{Hold, TestApp, say, text, until};

#[tokio::test]
async fn a_schedule_for_one_time_fires_once_and_its_run_says_what_started_it() {
    let (mut app, team) = TestApp::with_team().await;
    let made = schedule(
        &team,
        "in 20 minutes",
        app.model.script([say("Checked.")]),
        json!({"name": "Soon"}),
    )
    .await;

    let run = fire(&app, &team, &path(&made)).await;
    app.restart().await;
    let_the_scheduler_look(&app, &team).await;

    assert_eq!(
        (runs(&team).await.len(), &run["output"]),
        (1, &json!("Checked."))
    );
    assert_eq!(
        run["trigger"],
        json!({"type": "schedule", "id": made["id"], "name": "Soon", "may_delegate": false})
    );
    assert_eq!(
        team.get(&format!("{SCHEDULES}/soon")).await.ok()["state"],
        "finished"
    );
    let [requested] = team
        .audit("lead", "run.requested")
        .await
        .try_into()
        .unwrap();
    assert_eq!(
        (&requested["actor"]["type"], &requested["on_behalf_of"]),
        (&json!("system"), &made["owner_id"])
    );
}

#[tokio::test]
async fn firings_missed_in_an_outage_become_one_and_the_rhythm_is_kept() {
    let (mut app, team) = TestApp::with_team().await;
    let made = schedule(&team, "every 2 hours", "Look.", json!({})).await;

    app.crash().await;
    app.clock.advance(HOUR * 25);
    app.boot().await;
    let_the_scheduler_look(&app, &team).await;

    assert_eq!(runs(&team).await.len(), 1);
    let first: Time = text(&made["next_run_at"]).parse().unwrap();
    assert_eq!(
        team.get(&path(&made)).await.ok()["next_run_at"],
        (first + HOUR * 24).to_string()
    );
}

#[tokio::test]
async fn a_node_without_a_worker_fires_nothing_and_of_many_that_find_a_schedule_due_one_fires_it() {
    let app = TestApp::with(|settings| settings.worker.max_runs = 0).await;
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    schedule(&team, "in 1 hour", "Look.", json!({})).await;
    app.clock.advance(HOUR * 2);
    assert!(runs(&team).await.is_empty());

    let [due] = firing::due(app.platform(), app.clock.now()).await.unwrap()[..] else {
        panic!("one is due")
    };
    join_all((0..6).map(|_| firing::fire(app.platform(), due)))
        .await
        .into_iter()
        .for_each(Result::unwrap);

    assert_eq!(runs(&team).await.len(), 1);
}

#[tokio::test]
async fn a_firing_whose_run_cannot_be_written_stays_due() {
    let (app, team) = TestApp::with_team().await;
    let made = schedule(&team, "in 1 hour", "Look.", json!({})).await;
    app.database
        .execute("ALTER TABLE transcript_items RENAME TO elsewhere")
        .await;
    app.clock.advance(HOUR);

    let due = firing::due(app.platform(), app.clock.now()).await.unwrap()[0];
    firing::fire(app.platform(), due).await.unwrap_err();
    assert_eq!(team.get(&path(&made)).await.ok(), made);
    app.database
        .execute("ALTER TABLE elsewhere RENAME TO transcript_items")
        .await;

    let_the_scheduler_look(&app, &team).await;
    assert_eq!(runs(&team).await.len(), 1);
}

#[tokio::test]
async fn a_schedule_does_not_overlap_itself() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let made = path(
        &schedule(
            &team,
            "every minute",
            app.model.script([say("Slow.").held(&hold)]),
            json!({}),
        )
        .await,
    );
    let first = come_due(&app, &team, &made).await;
    hold.reached().await;

    for _ in 0..2 {
        assert_eq!(
            come_due(&app, &team, &made).await["skipped_because"],
            "Its last run has not ended."
        );
    }
    team.post(&format!("{made}/run"), json!({}))
        .await
        .refused(409, "has not ended");
    hold.release();
    team.finished(&first["last_run_id"]).await;
    fire(&app, &team, &made).await;

    assert_eq!(
        (
            runs(&team).await.len(),
            team.audit("lead", "schedule.skipped").await.len()
        ),
        (2, 1)
    );
}

#[tokio::test]
async fn a_paused_schedule_misses_its_times_and_a_paused_agent_catches_up_once() {
    let (app, team) = TestApp::with_team().await;
    let made = path(&schedule(&team, "every hour", "Look.", json!({})).await);

    team.patch(&made, json!({"state": "paused"})).await.ok();
    app.clock.advance(HOUR * 3);
    team.patch(&made, json!({"state": "active"})).await.ok();
    team.patch("/agents/lead", json!({"state": "paused"}))
        .await
        .ok();
    app.clock.advance(HOUR * 3);
    let_the_scheduler_look(&app, &team).await;
    assert!(runs(&team).await.is_empty());

    team.patch("/agents/lead", json!({"state": "active"}))
        .await
        .ok();
    app.clock.advance(HOUR / 60);
    until("the run", async || runs(&team).await.pop()).await;
    let_the_scheduler_look(&app, &team).await;
    assert_eq!(runs(&team).await.len(), 1);
}

#[tokio::test]
async fn running_one_by_hand_leaves_its_next_time_and_deleting_it_ends_its_runs() {
    let (app, team) = TestApp::with_team().await;
    let made = schedule(&team, "every hour", "Look.", json!({})).await;

    let run = team
        .post(&format!("{}/run", path(&made)), json!({}))
        .await
        .ok();
    assert_eq!(team.finished(&run).await["status"], "completed");
    assert_eq!(
        team.get(&path(&made)).await.ok()["next_run_at"],
        made["next_run_at"]
    );
    team.delete(&path(&made)).await.ok();
    app.clock.advance(HOUR);
    let_the_scheduler_look(&app, &team).await;

    assert_eq!(runs(&team).await.len(), 1);
}
