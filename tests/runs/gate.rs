//! The tool gate: what it admits, what it refuses, and what the model is told.

use super::*;
use crate::harness::*;

#[tokio::test]
async fn bad_calls_go_back_to_the_model_in_call_order_and_the_run_goes_on() {
    let (app, team) = TestApp::with_team().await;
    let script = delegating(
        &app,
        [
            raw_call("MemorySave", "{\"content\": \"unfinished"),
            call("MemorySave", json!({"contents": "misspelt"})),
            call("Teleport", json!({})),
            read("diary"),
            call(
                "WorkspaceWrite",
                json!({"file": "agent-guide", "content": "No rules."}),
            ),
            save("a\0b"),
            task("dba", " ").with(json!({"description": ""})),
            task("dba", "Hello").with(json!({"max_steps": 0})),
            read("vision"),
        ],
    );

    assert_eq!(team.run("lead", &script).await["output"], "Done.");

    let causes = [
        "not a JSON object",
        "contents",
        "no tool \"Teleport\"",
        "must be one of",
        "Only people",
        "NUL",
        "empty",
        "a whole number from 1",
        "Your goals",
    ];
    assert_told(&script.last_request().results(), &causes);
    let outcomes = [
        "error", "error", "denied", "error", "denied", "ok", "error", "error", "ok",
    ];
    assert_eq!(
        each(&team.audit("lead", "tool.called").await, "outcome"),
        outcomes
    );
    assert!(team.items("/agents/lead/memory").await.is_empty());
}

#[tokio::test]
async fn identical_calls_all_run_and_calls_on_one_file_keep_their_order() {
    let (app, team) = TestApp::with_team().await;
    let write = |content| {
        call(
            "WorkspaceWrite",
            json!({"file": "vision", "content": content}),
        )
    };
    let script = delegating(
        &app,
        [
            write("one"),
            read("vision"),
            write("two"),
            read("vision"),
            save("Same"),
            save("Same"),
        ],
    );

    team.run("lead", &script).await;

    assert_eq!(
        script.last_request().results()[..4],
        ["Wrote vision.", "one", "Wrote vision.", "two"]
    );
    assert_eq!(team.items("/agents/lead/memory").await.len(), 2);
}

#[tokio::test]
async fn a_file_that_is_edited_while_the_model_asks_for_it_is_read_as_edited() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app
        .model
        .script([calls([read("vision")]).held(&hold), say("Done.")]);
    let run = team.start("lead", &script).await;
    hold.reached().await;

    write_file(&team, "lead", "vision", "Edited meanwhile").await;
    hold.release();

    team.finished(&run).await;
    assert_eq!(script.last_request().results(), ["Edited meanwhile"]);
}

#[tokio::test]
async fn each_profile_has_its_own_tools_and_soul_and_the_gate_enforces_them() {
    let (app, team) = TestApp::with_team().await;
    let reads = ["WorkspaceRead", "MemorySearch"].as_slice();
    let all = [
        "WorkspaceRead",
        "WorkspaceWrite",
        "MemorySave",
        "MemorySearch",
        "MemoryForget",
    ]
    .as_slice();
    let all = &[all, &["ScheduleCreate", "ScheduleList", "ScheduleDelete"]].concat();
    let verify = ["WorkspaceRead", "MemorySave", "MemorySearch"].as_slice();
    let profiles = [
        ("explore", reads, "an explorer"),
        ("plan", reads, "a planner"),
        ("execute", all, "carry out"),
        ("verify", verify, "a verifier"),
    ];
    for (profile, tools, soul) in profiles {
        team.subagent("lead", profile, json!({"profile": profile}))
            .await;
        let script = delegating(&app, [save("A note")]);

        team.run(profile, &script).await;

        assert_eq!(
            script.last_request().tools(),
            [tools, &["ResultRead"]].concat()
        );
        assert!(script.last_request().mentions(soul));
        assert_eq!(
            team.items(&format!("/agents/{profile}/memory")).await.len(),
            usize::from(tools.contains(&"MemorySave"))
        );
    }
}

#[tokio::test]
async fn a_task_narrows_a_subagents_tools_and_cannot_widen_them() {
    let (app, team) = TestApp::with_team().await;
    team.patch(
        "/agents/dba",
        json!({"tools": ["WorkspaceRead", "MemorySearch"]}),
    )
    .await
    .ok();
    let child = delegating(
        &app,
        [
            save("A note"),
            call("MemorySearch", json!({"query": "note"})),
        ],
    );

    delegate(
        &app,
        &team,
        &child,
        json!({"tools": ["WorkspaceRead", "MemorySave"]}),
    )
    .await;

    assert_eq!(
        child.last_request().tools(),
        ["WorkspaceRead", "ResultRead", "Report"]
    );
    assert_eq!(
        each(&team.audit("dba", "tool.called").await, "outcome"),
        ["denied", "denied"]
    );
}

#[tokio::test]
async fn a_parent_with_no_tools_delegates_to_a_subagent_that_has_them() {
    let (app, team) = TestApp::with_team().await;
    team.patch("/agents/lead", json!({"tools": []})).await.ok();

    delegate(&app, &team, &delegating(&app, [save("A note")]), json!({})).await;

    assert_eq!(team.items("/agents/dba/memory").await.len(), 1);
}

#[tokio::test]
async fn a_read_only_run_is_read_only_in_its_children_too() {
    let (app, team) = TestApp::with_team().await;
    let child = delegating(&app, [save("By the child")]);
    let parent = delegating(&app, [save("By the parent"), task("dba", &child)]);

    team.start_with("lead", &parent, json!({"wait": true, "read_only": true}))
        .await;
    team.patch("/agents/lead", json!({"profile": "plan"}))
        .await
        .ok();
    team.run("lead", &parent).await;

    assert!(
        team.items("/agents/lead/memory").await.is_empty()
            && team.items("/agents/dba/memory").await.is_empty()
    );
    assert!(
        child.last_request().results()[0].contains("read-only")
            && !child.last_request().tools().contains(&"MemorySave")
    );
}

#[tokio::test]
async fn a_change_during_a_model_call_binds_that_replys_calls_and_leaves_the_prompt_as_it_was() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app.model.script([
        calls([task("dba", "Hello"), save("A note")]).held(&hold),
        say("Done."),
    ]);
    let run = team.start("lead", &script).await;
    hold.reached().await;

    team.delete("/agents/lead/links/dba").await.ok();
    team.patch("/agents/lead", json!({"tools": []})).await.ok();
    hold.release();

    assert_eq!(team.finished(&run).await["status"], "completed");
    assert_eq!(
        each(&team.audit("lead", "tool.called").await, "outcome"),
        ["denied", "denied"]
    );
    assert!(
        team.children(&run).await.is_empty() && team.items("/agents/lead/memory").await.is_empty()
    );
    let [first, second] = script.requests().try_into().unwrap();
    assert_eq!(
        (&first.body["tools"], &first.body["messages"][0]),
        (&second.body["tools"], &second.body["messages"][0])
    );
}

#[tokio::test]
async fn a_paused_subagent_is_off_the_roster_and_takes_no_task() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "writer", json!({})).await;
    team.patch("/agents/dba", json!({"state": "paused"}))
        .await
        .ok();
    let parent = delegating(&app, [task("dba", "Hello")]);

    team.run("lead", &parent).await;

    assert!(!parent.requests()[0].mentions("- dba:") && parent.requests()[0].mentions("- writer:"));
    assert!(parent.last_request().results()[0].contains("dba is paused"));
}

#[tokio::test]
async fn a_call_in_a_reply_that_was_cut_off_is_not_run_and_the_conversation_goes_on() {
    let (app, team) = TestApp::with_team().await;

    let run = team
        .run(
            "lead",
            app.model
                .script([calls([save("Half a thought")]).cut_off()]),
        )
        .await;

    assert_says(&run["error"], "output limit");
    assert!(team.items("/agents/lead/memory").await.is_empty());
    let next = json!({"wait": true, "conversation_id": run["conversation_id"]});
    assert_eq!(
        team.start_with("lead", app.model.script([say("Again.")]), next)
            .await["output"],
        "Again."
    );
}

#[tokio::test]
async fn a_long_output_is_cut_and_the_receipt_says_so() {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "dba", "vision", &"é".repeat(60_000)).await;
    let child = delegating(&app, [read("vision")]);

    let report = delegate(&app, &team, &child, json!({})).await;

    assert!(child.last_request().results()[0].contains("é\n[Cut after 50000 of 60000 characters."));
    assert_eq!(
        (
            text(&report["status"]),
            text(&report["receipt"]["failures"][0]["kind"])
        ),
        ("complete", "truncated")
    );
}
