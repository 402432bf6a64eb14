//! Reading a run: its messages, its events and its progress.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    Event, Events, Hold, Response, Team, TestApp, call, calls, each, raw_call, say, task, text,
};

async fn follow(team: &Team, run: &Value, last_seen: Option<&str>) -> Events {
    let request = team.request(Method::GET, &Team::run_path(run, "/events"));
    Events::open(
        last_seen
            .into_iter()
            .fold(request, |request, id| request.header("Last-Event-ID", id)),
    )
    .await
}

fn data(event: &Event) -> Value {
    serde_json::from_str(&event.data).unwrap()
}

#[tokio::test]
async fn results_are_listed_in_call_order_whichever_came_first() {
    let (app, team) = TestApp::with_team().await;
    let slow = task("dba", app.model.script([say("Slow but sure.")]));
    let run = team
        .run(
            "lead",
            app.model
                .script([calls([slow, raw_call("MemorySave", "{oops")]), say("Done.")]),
        )
        .await;

    let messages = team.transcript(&run).await;
    assert_eq!(
        each(&messages, "role"),
        ["user", "assistant", "tool", "tool", "assistant"]
    );
    assert!(messages[2]["seq"].as_i64() > messages[3]["seq"].as_i64());
    let made = messages[1]["tool_calls"].as_array().unwrap();
    assert_eq!(each(made, "id"), each(&messages[2..4], "tool_call_id"));
    assert!(text(&messages[2]["content"]).contains("Slow but sure."));
    assert_eq!(
        (text(&made[1]["arguments"]), text(&messages[3]["failure"])),
        ("{oops", "malformed")
    );
    let listed = json!(messages).to_string();
    assert!(!listed.contains("native") && !listed.contains("origin"));
}

#[tokio::test]
async fn a_reply_streams_while_it_is_written_and_the_stream_ends_with_the_run() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let run = team
        .start(
            "lead",
            app.model
                .script([say("Line one\n\ndata: two").held_after_text(&hold)]),
        )
        .await;
    let mut events = follow(&team, &run, None).await;

    let delta = events.next_named("text").await;
    assert_eq!(
        (&delta.id, data(&delta)),
        (&None, json!({"text": "Line one\n\ndata: two"}))
    );
    hold.release();
    assert_eq!(
        data(&events.next_named("message").await),
        team.transcript(&run).await[1]
    );
    assert_eq!(
        data(&events.next_named("run.ended").await)["status"],
        "completed"
    );
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_stream_resumes_after_any_event_without_a_gap_or_a_repeat() {
    let (app, team) = TestApp::with_team().await;
    let run = team
        .run(
            "lead",
            app.model
                .script([calls([task("dba", "Look.")]), say("Done.")]),
        )
        .await;
    let all = follow(&team, &run, None).await.rest().await;
    let names: Vec<_> = all.iter().map(|event| event.name.as_str()).collect();
    assert_eq!(
        names.join(" "),
        "message run.started message tool.called task.started task.ended message message run.ended"
    );

    for (index, event) in all.iter().enumerate() {
        assert_eq!(event.id, Some((index + 1).to_string()));
        assert_eq!(
            follow(&team, &run, event.id.as_deref()).await.rest().await,
            all[index + 1..]
        );
    }
    let garbled = team
        .request(Method::GET, &Team::run_path(&run, "/events"))
        .header("Last-Event-ID", "latest");
    Response::to(garbled).await.refused(422, "Last-Event-ID");
}

#[tokio::test]
async fn a_stream_ends_when_its_reader_loses_access() {
    let (app, team) = TestApp::with_team().await;
    let (auditor, hold) = (team.member("auditor").await, Hold::new());
    let run = team
        .start("lead", app.model.script([say("Done.").held(&hold)]))
        .await;
    let mut events = follow(&auditor, &run, None).await;

    team.delete(&format!("/members/{}", auditor.email))
        .await
        .ok();
    assert_eq!(data(&events.next_named("error").await)["status"], 404);
    assert_eq!(events.next().await, None);
}

#[tokio::test]
async fn a_task_at_work_shows_its_progress_and_instructions_and_can_be_steered() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        "/agents/dba/workspace/vision",
        json!({"content": "No slow queries."}),
    )
    .await
    .ok();
    let hold = Hold::new();
    let child = app.model.script([
        calls([call("MemorySearch", json!({"query": "backups"}))]),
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
    let at_work = &team.children(&run).await[0];

    let progress = team.get(&Team::run_path(at_work, "/report")).await.ok();
    assert_eq!(
        (
            text(&progress["status"]),
            &progress["receipt"]["tool_calls"]
        ),
        ("running", &json!(1))
    );
    assert!(
        team.get(&Team::run_path(at_work, "/instructions"))
            .await
            .text
            .contains("No slow queries.")
    );
    team.get(&Team::run_path(&run, "/report"))
        .await
        .refused(404, "delegated run");

    let steer = async || {
        team.post(
            &Team::run_path(at_work, "/messages"),
            json!({"message": "Only orders."}),
        )
        .await
    };
    steer().await.ok();
    hold.release();
    team.finished(&run).await;
    assert!(child.last_request().mentions("Only orders."));
    assert!(
        team.transcript(at_work)
            .await
            .iter()
            .any(|message| message["source"] == "steering")
    );
    steer().await.refused(409, "has ended");
}

#[tokio::test]
async fn a_request_that_is_sent_again_with_its_key_starts_no_second_run() {
    let (_app, team) = TestApp::with_team().await;
    let start = async |input: &str| {
        let request = team
            .request(Method::POST, "/agents/lead/runs")
            .header("Idempotency-Key", "ticket-7");
        Response::to(request.json(&json!({"input": input}))).await
    };

    let (first, again) = tokio::join!(start("Hello"), start("Hello"));
    assert_eq!(first.ok()["id"], again.ok()["id"]);
    assert_eq!(start("Goodbye").await.status, 409);
    assert_eq!(team.items("/runs").await.len(), 1);
}
