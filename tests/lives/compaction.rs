//! Conversations that outgrow the model's window.

use super::*;
use crate::harness::*;

fn is_compaction(request: &ChatRequest) -> bool {
    request.system().contains("has grown too long")
}

/// A model whose window holds this many bytes of conversation. It plays `step` for whatever fits and is no compaction.
fn with_window(bytes: usize, step: impl Fn(&ChatRequest) -> Step + Send + Sync + 'static) -> Step {
    let reply = move |request: &ChatRequest| match ["user", "assistant", "tool"]
        .map(|role| request.said_by(role).concat())
    {
        said if said.concat().len() > bytes => overflow(),
        _ if is_compaction(request) => say("GIST"),
        _ => step(request),
    };
    computed(reply).repeated()
}

#[tokio::test]
async fn older_turns_are_compacted_before_the_window_fills_and_the_transcript_stays_whole() {
    let (app, team) = TestApp::with_team().await;
    team.patch(
        "/agents/lead",
        json!({"limits": {"context_tokens": 20_000}}),
    )
    .await
    .ok();
    let script = app.model.script([with_window(80_000, |_| say("Noted."))]);
    let first = team
        .run("lead", format!("{script} {}", "early ".repeat(7000)))
        .await;
    team.start_with(
        "lead",
        format!("{script} {}", "later ".repeat(5000)),
        after(&first),
    )
    .await;

    let last = team
        .start_with("lead", format!("{script} And now?"), after(&first))
        .await;

    assert_eq!(last["output"], "Noted.");
    let [compaction] = Vec::from_iter(script.requests().into_iter().filter(is_compaction))
        .try_into()
        .unwrap();
    assert!(compaction.mentions("early early") && compaction.tools().is_empty());
    let said = script.last_request().said_by("user").concat();
    assert!(said.contains("GIST") && said.contains("And now?") && !said.contains("early"));
    assert_eq!(
        text(&team.transcript(&first).await[0]["content"])
            .matches("early")
            .count(),
        7000
    );
    let calls = team.audit("lead", "model.called").await;
    assert!(calls.iter().all(|entry| entry["outcome"] == "ok"));
    assert_eq!(
        calls
            .iter()
            .filter(|entry| entry["detail"]["purpose"] == "compaction")
            .count(),
        1
    );
}

#[tokio::test]
async fn a_turn_is_sent_the_same_past_whether_or_not_the_node_has_read_it_before() {
    let (mut app, team) = TestApp::with_team().await;
    team.patch(
        "/agents/lead",
        json!({"limits": {"context_tokens": 20_000}}),
    )
    .await
    .ok();
    let script = app.model.script([with_window(80_000, |_| say("Noted."))]);
    let first = team.run("lead", format!("{script} first")).await;
    let past_at = async |turn: String| {
        team.start_with("lead", format!("{script} {turn}"), after(&first))
            .await;
        let said = script.last_request().said_by("user");
        Vec::from_iter(
            said.iter()
                .filter_map(|text| text.split_whitespace().last().map(str::to_owned)),
        )
        .join(" ")
    };

    past_at("second".into()).await;
    assert_eq!(past_at("third".into()).await, "first second third");
    assert_eq!(
        past_at("early ".repeat(7000)).await,
        "first second third early"
    );
    let compacted = past_at("later ".repeat(5000)).await;
    assert!(!compacted.contains("first"), "{compacted}");
    past_at("sixth".into()).await;
    assert_eq!(
        past_at("seventh".into()).await,
        format!("{compacted} sixth seventh")
    );
    app.restart().await;
    assert_eq!(
        past_at("eighth".into()).await,
        format!("{compacted} sixth seventh eighth")
    );
}

#[tokio::test]
async fn after_an_overflow_a_child_goes_on_from_a_summary_and_its_evidence_still_verifies() {
    let (app, team) = TestApp::with_team().await;
    let vision = format!("orders 9d {}", "filler ".repeat(1000));
    team.put("/agents/dba/workspace/vision", json!({"content": vision}))
        .await
        .ok();
    let child = app.model.script([with_window(20_000, |request| {
        match request.mentions("GIST") {
            false => calls([call("WorkspaceRead", json!({"file": "vision"}))]),
            true => {
                let found =
                    json!([{"claim": "It is stale", "evidence": "e1", "quote": "orders 9d"}]);
                calls([call(
                    "Report",
                    json!({"status": "complete", "summary": "Stale.", "found": found}),
                )])
            }
        }
    })]);

    let run = team
        .run("lead", app.model.script([calls([task("dba", &child)])]))
        .await;

    let report = &team.children(&run).await[0]["report"];
    assert_eq!(
        (&report["status"], &report["found"][0]["verified"]),
        (&json!("complete"), &json!(true))
    );
    assert_eq!(report["receipt"]["steps"], 4);
    let said = child.last_request().sent_as("user").concat();
    assert!(said.starts_with(&child.to_string()) && said.contains("[e3] orders 9d"));
}

#[tokio::test]
async fn a_message_that_overflows_by_itself_fails_with_that_cause_and_the_conversation_goes_on() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([with_window(1000, |_| say("Noted."))]);

    let run = team
        .run("lead", format!("{script} {}", "long ".repeat(1000)))
        .await;

    assert!(text(&run["error"]).contains("overflows the model's context window"));
    assert_eq!(script.requests().len(), 1);
    assert_eq!(
        team.start_with("lead", &script, after(&run)).await["output"],
        "Noted."
    );
}

#[tokio::test]
async fn a_compaction_that_keeps_failing_ends_the_run_after_three_attempts() {
    let (app, team) = TestApp::with_team().await;
    let first = team.run("lead", "Hello").await;
    let before = app.model.requests().len();

    let script = app.model.script([overflow().repeated()]);
    let run = team
        .start_with(
            "lead",
            format!("{script} {}", "again ".repeat(1000)),
            after(&first),
        )
        .await;

    assert!(text(&run["error"]).contains("overflows"));
    assert_eq!(app.model.requests().len() - before, 4);
}
