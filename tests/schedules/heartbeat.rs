//! The heartbeat, and the inbox in which results land.

use serde_json::json;

use super::{HOUR, app_at, come_due, fire, path, runs, schedule};
use crate::harness::wire::Answer;
use crate::harness::{MODEL, Service, Team, TestApp, each, say, text};

const HEARTBEAT: &str = "/agents/lead/heartbeat";

/// A heartbeat's message holds no script, so `lead` gets a model that says these things in turn.
async fn saying(team: &Team, replies: &'static [&'static str]) -> Service {
    let next = std::sync::atomic::AtomicUsize::new(0);
    let model = Service::start(move |request| {
        if request.body["messages"].is_null() {
            return Answer::error(404, "It tells nothing of its models.");
        }
        let reply = replies[next.fetch_add(1, std::sync::atomic::Ordering::SeqCst)];
        let choice = json!({"index": 0, "delta": {"role": "assistant", "content": reply}, "finish_reason": "stop"});
        Answer::events([json!({"choices": [choice]}), json!("[DONE]")])
    });
    team.patch(
        "/providers/main",
        json!({"base_url": model.url, "api_key": "another"}),
    )
    .await
    .ok();
    model
}

#[tokio::test]
async fn it_is_off_until_set_and_at_least_a_minute_apart() {
    let (_app, team) = TestApp::with_team().await;

    assert!(team.get(HEARTBEAT).await.ok()["next_run_at"].is_null());
    team.put(HEARTBEAT, json!({"every_seconds": 59}))
        .await
        .refused(422, "such as 1800");
    team.post(&format!("{HEARTBEAT}/run"), json!({}))
        .await
        .refused(409, "is off");
    team.member("member")
        .await
        .put(HEARTBEAT, json!({"every_seconds": 60}))
        .await
        .refused(403, "");
}

#[tokio::test]
async fn it_stays_quiet_unless_it_has_news_that_it_has_not_told_in_the_last_day() {
    let (app, team) = app_at("2040-01-01T00:00:00Z").await;
    let replies = &[
        "**HEARTBEAT_OK**",
        "The disk is full.",
        "the disk  is full.",
        "HEARTBEAT_OK, but hot",
        "The disk is full.",
    ];
    let model = saying(&team, replies).await;
    team.put(
        "/agents/lead/workspace/heartbeat",
        json!({"content": "Watch the disks."}),
    )
    .await
    .ok();
    team.put(HEARTBEAT, json!({"every_seconds": 10 * HOUR.as_secs()}))
        .await
        .ok();

    for _ in replies {
        fire(&app, &team, HEARTBEAT).await;
    }

    assert!(
        model
            .received()
            .pop()
            .unwrap()
            .body
            .to_string()
            .contains("Watch the disks.")
    );
    assert_eq!(
        each(&team.items("/inbox").await, "body"),
        [replies[1], replies[3], replies[4]]
    );
}

#[tokio::test]
async fn a_beat_is_skipped_when_the_budget_is_spent() {
    let (app, team) = app_at("2040-01-01T00:00:00Z").await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 100, "output": 100}),
    )
    .await
    .ok();
    team.run("lead", "Spend something.").await;
    team.put("/budget", json!({"daily_usd": 0.0001})).await.ok();
    team.put(HEARTBEAT, json!({"every_seconds": 60})).await.ok();

    let beat = come_due(&app, &team, HEARTBEAT).await;

    assert!(text(&beat["skipped_because"]).contains("budget"), "{beat}");
    assert_eq!(runs(&team).await.len(), 1);
}

#[tokio::test]
async fn results_and_failures_land_in_the_inbox_of_their_owner_and_of_admins() {
    let (app, team) = TestApp::with_team().await;
    let (owner, other) = (team.member("member").await, team.member("member").await);
    for (when, step) in [
        ("in 1 minute", say("All is well.")),
        ("in 2 minutes", say("").always_failing(400)),
    ] {
        fire(
            &app,
            &team,
            &path(&schedule(&owner, when, app.model.script([step]), json!({})).await),
        )
        .await;
    }
    team.run("lead", "A chat is no news.").await;

    let [result, failure] = owner.items("/inbox").await.try_into().unwrap();
    let notice = format!("/inbox/{}", text(&result["id"]));
    other.get(&notice).await.refused(404, "notice");
    owner.patch(&notice, json!({"read": true})).await.ok();

    assert_eq!(
        (text(&result["body"]), &failure["failed"]),
        ("All is well.", &json!(true))
    );
    assert_eq!(team.items("/inbox?read=false").await, [failure]);
    assert!(other.items("/inbox").await.is_empty());
}
