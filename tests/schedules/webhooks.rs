//! Messages to other systems.

use std::time::Duration;

use serde_json::{Value, json};

use super::{advance_to, fire, path, schedule};
use crate::harness::wire::Answer;
use crate::harness::{Service, Team, TestApp, merged, python, say, text, until};

async fn listen(team: &Team, receiver: &Service, more: Value) -> Value {
    team.put(
        "/webhooks/chat",
        merged(
            json!({"url": format!("{}/a-secret-path", receiver.url)}),
            more,
        ),
    )
    .await
    .ok()
}

/// The only delivery, once this attempt has an outcome.
async fn after_attempt(app: &TestApp, team: &Team, attempt: i64) -> Value {
    let settled = async || {
        let delivery = team.items("/webhooks/chat/deliveries").await.pop()?;
        let is_this_one = delivery["error"]
            .as_str()
            .is_none_or(|error| error.contains(&(500 + attempt).to_string()));
        let has_outcome = delivery["status"] != "pending" || delivery["error"].is_string();
        app.clock.advance(Duration::from_millis(20));
        (delivery["attempts"] == attempt && is_this_one && has_outcome).then_some(delivery)
    };
    until("the attempt", settled).await
}

/// It fails this often, each time with the next status from 501.
fn failing(times: u16) -> Service {
    let count = std::sync::atomic::AtomicU16::new(1);
    Service::start(move |_| {
        let attempt = count.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        Answer::json(
            if attempt <= times { 500 + attempt } else { 200 },
            json!({}),
        )
    })
}

#[tokio::test]
async fn a_result_is_sent_until_it_is_taken_under_one_id_and_across_a_restart() {
    let (mut app, team) = TestApp::with_team().await;
    let receiver = failing(1);
    let secret = listen(&team, &receiver, json!({})).await["secret"].clone();
    let made = schedule(
        &team,
        "in 1 minute",
        app.model.script([say("All is well.")]),
        json!({}),
    )
    .await;
    let run = fire(&app, &team, &path(&made)).await;

    let retry = after_attempt(&app, &team, 1).await["next_attempt_at"].clone();
    app.restart().await;
    advance_to(&app, &retry);

    assert_eq!(after_attempt(&app, &team, 2).await["status"], "delivered");
    let [first, second] = receiver.received().try_into().unwrap();
    assert_eq!(
        (&first.headers["webhook-id"], &first.body),
        (&second.headers["webhook-id"], &second.body)
    );
    let data = &second.body["data"];
    assert_eq!(
        (
            text(&second.body["type"]),
            &data["run_id"],
            text(&data["output"])
        ),
        ("run.result", &run["id"], "All is well.")
    );
    assert!(!app.database.holds(text(&secret)).await && !app.database.holds("a-secret-path").await);
}

#[tokio::test]
async fn a_message_that_is_never_taken_is_given_up_on_and_can_be_sent_again() {
    let (app, team) = TestApp::with_team().await;
    let receiver = failing(8);
    listen(&team, &receiver, json!({})).await;
    team.post("/webhooks/chat/test", json!({})).await.ok();

    for attempt in 1..8 {
        advance_to(
            &app,
            &after_attempt(&app, &team, attempt).await["next_attempt_at"],
        );
    }

    assert_eq!(after_attempt(&app, &team, 8).await["status"], "failed");

    let tab = crate::console::Tab::of(&app, &team);
    let failed = tab.open("webhooks").await.link("1 message failed");
    tab.submit(&failed, "resend", &[])
        .await
        .says("on its way again");
    app.clock.advance(Duration::from_secs(2));
    let again = receiver.nth(8).await;
    let first = receiver.nth(0).await;
    assert_eq!(
        (&again.headers["webhook-id"], &again.body),
        (&first.headers["webhook-id"], &first.body)
    );
    until("its arrival", async || {
        team.items("/webhooks/chat/deliveries?status=delivered")
            .await
            .pop()
    })
    .await;
}

#[tokio::test]
async fn slack_gets_text_in_which_a_model_can_mention_nobody() {
    let (app, team) = TestApp::with_team().await;
    let receiver = Service::agreeable();
    listen(&team, &receiver, json!({"format": "slack"})).await;
    let made = schedule(
        &team,
        "in 1 minute",
        app.model.script([say("<!channel> look")]),
        json!({"name": "Disks"}),
    )
    .await;

    fire(&app, &team, &path(&made)).await;

    assert_eq!(
        receiver.nth(0).await.body,
        json!({"text": "*lead: Disks*\n&lt;!channel&gt; look"})
    );
}

#[tokio::test]
async fn only_the_chosen_events_are_sent_and_only_to_an_allowed_address() {
    let (app, team) = TestApp::with_team().await;
    let receiver = Service::agreeable();
    listen(&team, &receiver, json!({"events": ["failure"]})).await;

    fire(
        &app,
        &team,
        &path(&schedule(&team, "in 1 minute", "Fine.", json!({})).await),
    )
    .await;
    team.run("lead", app.model.script([say("").always_failing(400)]))
        .await;

    assert_eq!(receiver.nth(0).await.body["type"], "run.failed");
    assert_eq!(team.items("/webhooks/chat/deliveries").await.len(), 1);
    team.put("/webhooks/inside", json!({"url": "http://127.0.0.2/"}))
        .await
        .refused(422, "private");
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_standard_webhooks_library_accepts_the_signature() {
    let (_app, team) = TestApp::with_team().await;
    let receiver = Service::agreeable();
    let secret = listen(&team, &receiver, json!({})).await["secret"].clone();
    team.post("/webhooks/chat/test", json!({})).await.ok();
    let message = receiver.nth(0).await;

    let given = json!({"secret": secret, "headers": message.headers, "body": String::from_utf8(message.bytes).unwrap()});

    assert_eq!(
        python("tests/schedules/verify_signature.py", given).await["type"],
        "webhook.test"
    );
}

#[tokio::test]
async fn deleting_a_conversation_withdraws_its_messages_that_have_not_arrived() {
    let (app, team) = TestApp::with_team().await;
    listen(&team, &failing(99), json!({})).await;
    let made = schedule(
        &team,
        "in 1 minute",
        app.model.script([say("The zebra is well.")]),
        json!({}),
    )
    .await;
    let run = fire(&app, &team, &path(&made)).await;

    team.delete(&format!("/conversations/{}", text(&run["conversation_id"])))
        .await
        .ok();

    assert!(!app.database.holds("zebra").await);
}
