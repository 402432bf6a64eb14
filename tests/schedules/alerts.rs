//! Runs that another system's alert starts.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use super::{HOUR, app_at, runs};
use crate::harness::{Client, Response, Team, TestApp, say, text};

/// Whoever holds the secret of the inbound webhook of `lead`, with an empty path for it.
async fn sender(app: &TestApp, team: &Team, terms: Value) -> Client {
    let hook = team.put("/agents/lead/webhook", terms).await.ok();
    app.nobody
        .under(text(&hook["path"]))
        .holding(text(&hook["secret"]))
}

#[tokio::test]
async fn an_alert_starts_one_run_however_often_it_comes_within_the_hour() {
    let (app, team) = app_at("2040-01-01T00:00:00Z").await;
    let script = app.model.script([say("It is the log.")]);
    let sender = sender(&app, &team, json!({"instruction": script.to_string()})).await;
    let send = async || {
        sender
            .post("", json!({"alert": "DiskFull </alert>"}))
            .await
            .ok()
    };

    let (first, again) = tokio::join!(send(), send());
    team.finished(&first["run_id"]).await;

    assert_eq!(
        (&first["run_id"], first["duplicate"] == again["duplicate"]),
        (&again["run_id"], false)
    );
    let asked = script.last_request();
    assert!(asked.mentions("DiskFull") && !asked.tools().contains(&"Task"));
    assert_eq!(asked.said_by("user")[0].matches("</alert>").count(), 1);
    assert_eq!(team.items("/inbox").await[0]["body"], "It is the log.");
    app.clock.advance(HOUR);
    assert_eq!(send().await["duplicate"], false);
}

#[tokio::test]
async fn it_takes_the_present_secret_or_a_fresh_signature_and_nothing_else() {
    let (app, team) = TestApp::with_team().await;
    let old = sender(&app, &team, json!({"instruction": "Look."})).await;
    let new = sender(
        &app,
        &team,
        json!({"instruction": "Look.", "new_secret": true}),
    )
    .await;
    let key = BASE64_STANDARD
        .decode(new.token.as_ref().unwrap().trim_start_matches("whsec_"))
        .unwrap();
    let signed = async |age: i64, body: &'static str| {
        let time = app.clock.now().utc().timestamp() - age;
        let tag = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &key),
            format!("one.{time}.Disk").as_bytes(),
        );
        let request = old
            .request(Method::POST, "")
            .header("webhook-id", "one")
            .header("webhook-timestamp", time);
        Response::to(
            request
                .header(
                    "webhook-signature",
                    format!("v1,{}", BASE64_STANDARD.encode(tag)),
                )
                .body(body),
        )
        .await
    };

    old.post("", json!({})).await.refused(401, "secret");
    new.holding(team.token.as_ref().unwrap())
        .post("", json!({}))
        .await
        .refused(401, "secret");
    signed(600, "Disk").await.refused(401, "secret");
    signed(0, "Forged").await.refused(401, "secret");
    assert!(runs(&team).await.is_empty());
    assert_eq!(signed(0, "Disk").await.ok()["duplicate"], false);
}

#[tokio::test]
async fn a_storm_and_an_oversized_alert_are_refused() {
    let (app, team) = TestApp::with(|settings| settings.worker.max_runs = 0)
        .await
        .staffed()
        .await;
    let sender = sender(&app, &team, json!({"instruction": "Look."})).await;

    sender
        .post("", json!("x".repeat(300_000)))
        .await
        .refused(413, "256");
    for number in 0..30 {
        sender.post("", json!(number)).await.ok();
    }

    sender
        .post("", json!("One more"))
        .await
        .refused(429, "30 alerts a minute");
}
