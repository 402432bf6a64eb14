//! A run with a provider that is busy, small, or refuses.

use std::time::Duration;

use super::*;
use crate::console::Tab;
use crate::harness::wire::Answer;
use crate::harness::*;

/// A server that waits 20 seconds before its first retry, and goes on for three minutes.
async fn patient() -> (TestApp, Team) {
    let adjust = |settings: &mut delegant::ServerSettings| {
        settings.worker.retry_wait = Duration::from_secs(20);
        settings.worker.retry_for = Duration::from_secs(180);
    };
    TestApp::with(adjust).await.staffed().await
}

async fn until_failures(team: &Team, agent: &str, count: usize) {
    until("a failed call", async || {
        (team
            .audit(agent, "model.called")
            .await
            .iter()
            .filter(|entry| entry["outcome"] == "error")
            .count()
            == count)
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_run_outlasts_an_overload_and_a_restart_and_the_chat_shows_why_it_waits() {
    let (mut app, team) = patient().await;
    let child = app.model.script([say("At last.").failing([529; 4])]);
    let parent = app
        .model
        .script([calls([task("dba", &child)]).failing([503]), say("Done.")]);
    let run = team.start("lead", parent).await;
    let chat = format!("chat/{}", text(&run["conversation_id"]));

    for (agent, failures) in [("lead", 1), ("dba", 1), ("dba", 2), ("dba", 3), ("dba", 4)] {
        until_failures(&team, agent, failures).await;
        Tab::of(&app, &team)
            .open(&chat)
            .await
            .says("Trying again")
            .says("overloaded or unavailable");
        if failures == 2 {
            app.restart().await;
        }
        app.clock.advance(Duration::from_secs(40));
    }

    team.finished(&run).await;
    let report = &only_child(&team, &run).await["report"];
    assert_eq!(
        (
            text(&report["status"]),
            &report["receipt"]["steps"],
            child.requests().len()
        ),
        ("complete", &json!(1), 5)
    );
}

#[tokio::test]
async fn retries_end_with_the_patience_or_the_runs_time_and_name_the_cause() {
    let (app, team) = patient().await;
    let failing = app.model.script([say("Never.").always_failing(529)]);
    let run = team.start("dba", &failing).await;
    until_failures(&team, "dba", 1).await;
    app.clock.advance(Duration::from_secs(181));
    set_limits(&team, "lead", json!({"timeout_seconds": 15})).await;

    for ended in [team.finished(&run).await, team.run("lead", &failing).await] {
        assert_says(&ended["error"], "overloaded or unavailable");
    }
    assert_eq!(failing.requests().len(), 3);
}

#[tokio::test]
async fn a_window_that_the_provider_tells_binds_and_is_shown_by_its_test() {
    let (app, team) = TestApp::with_team().await;
    app.model.tell(
        "/v1/models",
        json!({"data": [{"id": MODEL, "max_model_len": 9000}]}),
    );
    write_file(&team, "dba", "vision", &"word ".repeat(2000)).await;
    let child = delegating(&app, [read("vision")]);

    delegate(&app, &team, &child, json!({})).await;

    assert!(child.last_request().results()[0].contains("[Cut after 9000 of"));
    assert_eq!(
        team.post("/providers/main/test", json!({})).await.ok()["context_tokens"],
        9000
    );
}

#[tokio::test]
async fn a_turn_that_was_refused_is_not_sent_again() {
    let (_app, team) = TestApp::with_team().await;
    let provider = Service::start(|request| {
        let finish = if request.body.to_string().contains("forbidden-topic") {
            "content_filter"
        } else {
            "stop"
        };
        let choice = json!({"index": 0, "delta": {"content": "Well."}, "finish_reason": finish});
        Answer::events([json!({"choices": [choice]}), json!("[DONE]")])
    });
    team.patch(
        "/providers/main",
        json!({"base_url": provider.url, "api_key": ""}),
    )
    .await
    .ok();
    let first = team.run("lead", "earlier-topic").await;
    let next = json!({"wait": true, "conversation_id": first["conversation_id"]});

    let refused = team
        .start_with("lead", "forbidden-topic", next.clone())
        .await;
    let after = team.start_with("lead", "Hello", next).await;

    assert_eq!(
        [&refused["status"], &after["status"]],
        ["failed", "completed"]
    );
    assert!(
        provider
            .received()
            .pop()
            .unwrap()
            .body
            .to_string()
            .contains("earlier-topic")
    );
}

#[tokio::test]
async fn an_agents_own_model_settings_reach_its_calls_and_its_files() {
    let (app, team) = TestApp::with_team().await;
    team.patch(
        "/agents/dba",
        json!({"temperature": 0.2, "effort": "low", "max_output_tokens": 900}),
    )
    .await
    .ok();
    team.patch("/agents/dba", json!({"temperature": 3}))
        .await
        .refused(422, "from 0 to 2");
    let child = app.model.script([say("Fine.")]);

    delegate(&app, &team, &child, json!({})).await;

    let sent = |request: ChatRequest| {
        ["temperature", "reasoning_effort", "max_tokens"].map(|field| request.body[field].clone())
    };
    assert_eq!(
        sent(child.last_request()),
        [json!(0.2), json!("low"), json!(900)]
    );
    assert_eq!(
        sent(app.model.requests().remove(0)),
        [Value::Null, Value::Null, Value::Null]
    );
    assert!(team.get("/export").await.text.contains("effort: low"));
    assert_eq!(
        team.patch("/agents/dba", json!({"effort": null}))
            .await
            .ok()["effort"],
        Value::Null
    );
}

#[tokio::test]
async fn a_providers_headers_are_as_secret_as_its_key_and_its_query_is_kept() {
    let (app, team) = TestApp::with_team().await;
    let base_url = format!("{}?api-version=2026-01-01", app.model.url);
    let headers = json!({"api-key": "header-heron", "anthropic-workspace-id": " "});

    let provider = team
        .patch(
            "/providers/main",
            json!({"base_url": base_url, "headers": headers}),
        )
        .await
        .ok();
    team.run("lead", "Hello").await;

    assert_eq!(
        (&provider["header_names"], &provider["base_url"]),
        (&json!(["api-key"]), &json!(base_url))
    );
    assert_eq!(app.model.requests()[0].headers["api-key"], "header-heron");
    assert!(!app.database.holds("header-heron").await);
    let elsewhere = json!({"base_url": "https://elsewhere.invalid", "api_key": ""});
    team.patch("/providers/main", elsewhere)
        .await
        .refused(422, "headers are not sent to another host");
    team.patch("/providers/main", json!({"headers": {"Host": "x"}}))
        .await
        .refused(422, "HTTP itself");
}
