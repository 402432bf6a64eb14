//! A team's audit entries, sent to another system.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::binary::{delegant, must_fail, outcome};
use crate::harness::wire::Answer;
use crate::harness::{Service, TestApp, text, until};

/// What the receiver was sent under `field`, without the messages that came twice.
fn kept(receiver: &Service, field: &str) -> Vec<Value> {
    let mut messages = receiver.received();
    messages.dedup_by_key(|message| message.headers["webhook-id"].clone());
    messages
        .iter()
        .flat_map(|message| message.body["data"][field].as_array().unwrap().clone())
        .collect()
}

#[tokio::test]
async fn entries_arrive_in_order_despite_a_failure_and_their_checkpoint_catches_a_rollback() {
    let (app, team) = TestApp::with_team().await;
    let has_failed = AtomicBool::new(false);
    let receiver = Service::start(move |_| {
        Answer::json(
            if has_failed.swap(true, Ordering::SeqCst) {
                200
            } else {
                503
            },
            json!({}),
        )
    });
    let save = |name: &str, content: &str| {
        std::fs::write(app.database.folder().join(name), content).unwrap()
    };
    team.put(
        "/webhooks/archive",
        json!({"url": receiver.url, "events": ["audit"]}),
    )
    .await
    .ok();
    // What a database that was put back would export.
    save(
        "rolled-back.jsonl",
        &team.get("/agents/dba/audit/export").await.text,
    );
    receiver.nth(0).await;
    let dba = team.get("/agents/dba").await.ok()["id"].clone();
    team.run("dba", "Hello").await;

    let written = team.items("/audit").await;
    until("every entry", async || {
        app.clock.advance(Duration::from_millis(200));
        (kept(&receiver, "entries").len() >= written.len()).then_some(())
    })
    .await;

    assert_eq!(kept(&receiver, "entries"), written);
    let checkpoint = kept(&receiver, "checkpoints")
        .into_iter()
        .rfind(|checkpoint| checkpoint["agent_id"] == dba)
        .unwrap();
    save("checkpoint", text(&checkpoint["checkpoint"]));
    save(
        "keys.json",
        &app.nobody
            .under("")
            .get("/.well-known/jwks.json")
            .await
            .text,
    );
    save(
        "present.jsonl",
        &team.get("/agents/dba/audit/export").await.text,
    );
    let verify = |file: &str| {
        delegant(
            &app.database,
            &format!("audit verify {file} --keys keys.json --against checkpoint"),
        )
    };
    assert!(
        outcome(&mut verify("present.jsonl"), "")
            .unwrap()
            .contains("extends")
    );
    must_fail(&mut verify("rolled-back.jsonl"), "earlier checkpoint");
}
