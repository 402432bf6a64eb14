//! What a subagent is told of its parent's conversation.

use super::*;
use crate::harness::*;

/// The first message of a task with this `context`, and the requests that had no tools, which are for summaries.
async fn told_with(context: Value) -> (String, Vec<ChatRequest>) {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "lead", "vision", "private-file").await;
    team.post(
        "/agents/lead/memory",
        json!({"content": "private-memory about orders"}),
    )
    .await
    .ok();
    let earlier_task = task("dba", app.model.script([say("an earlier report")]));
    let private = [
        read("vision"),
        call("MemorySearch", json!({"query": "orders"})),
        save("private-argument"),
    ];
    let first = app.model.script([
        calls(private),
        calls([earlier_task]),
        say("an earlier answer"),
    ]);
    let run = team
        .run("lead", format!("{first} an earlier question"))
        .await;
    let child = app.model.script([say("Fine.")]);
    let delegation = calls(vec![
        task("dba", &child).with(json!({"context": context}));
        2
    ]);
    let second = app.model.script([delegation, say("Done.")]);

    team.start_with(
        "lead",
        &second,
        json!({"wait": true, "conversation_id": run["conversation_id"]}),
    )
    .await;

    let summaries = app
        .model
        .requests()
        .into_iter()
        .filter(|request| request.tools().is_empty())
        .collect();
    (child.last_request().said_by("user").concat(), summaries)
}

#[tokio::test]
async fn by_default_a_subagent_is_told_only_its_prompt() {
    let (told, summaries) = told_with(Value::Null).await;

    assert!(!told.contains("earlier") && summaries.is_empty());
}

#[tokio::test]
async fn the_full_context_has_the_conversation_and_nothing_private() {
    let (told, summaries) = told_with(json!("full")).await;

    assert!(
        [
            "an earlier question",
            "an earlier report",
            "an earlier answer"
        ]
        .iter()
        .all(|words| told.contains(words))
    );
    assert!(!told.contains("private-") && summaries.is_empty());
}

#[tokio::test]
async fn one_summary_serves_a_replys_tasks_and_is_made_from_nothing_private() {
    let (told, summaries) = told_with(json!("summary")).await;

    let [summary] = summaries.try_into().unwrap();
    assert!(summary.mentions("an earlier question") && !summary.mentions("private-"));
    assert!(!told.contains("an earlier question"));
}

#[tokio::test]
async fn the_summary_reaches_the_subagent_and_is_not_a_step() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_steps": 2})).await;
    let child = app.model.script([say("Fine.")]);
    let delegation = calls([task("dba", &child).with(json!({"context": "summary"}))]);
    let step = computed(move |request| {
        if request.tools().is_empty() {
            say("They want a restore.")
        } else {
            delegation.clone()
        }
    });

    let run = team
        .run("lead", app.model.script([step, say("Done.")]))
        .await;

    assert_eq!(run["output"], "Done.");
    assert!(child.last_request().mentions("They want a restore."));
    assert_eq!(team.audit("lead", "model.called").await.len(), 3);
}
