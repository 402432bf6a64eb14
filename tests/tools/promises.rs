//! The promises at their edges: guards, edits, fairness and privacy.

use super::*;
use crate::console::Tab;
use crate::harness::{Hold, call, each, text, until};
use crate::runs::{read, save, set_limits};

fn forbid(tool: &str) -> Value {
    json!({"source": format!(r#"forbid(principal, action == Action::"useTool", resource == Tool::"{tool}");"#)})
}

async fn results(team: &Team, run: &Value) -> Vec<Value> {
    let mut transcript = team.items(&Team::run_path(run, "/transcript")).await;
    transcript.retain(|message| message["role"] == "tool");
    transcript
}

async fn how_each_failed(team: &Team, run: &Value) -> Value {
    results(team, run)
        .await
        .iter()
        .map(|result| result["failure"].clone())
        .collect()
}

#[tokio::test]
async fn a_call_behind_an_approval_meets_the_settings_of_the_moment_at_which_it_acts() {
    for takes_tool_away in [false, true] {
        let (app, team) = TestApp::with_team().await;
        set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
        let old = team
            .post("/agents/dba/memory", json!({"content": "Old"}))
            .await
            .ok();
        let made = [save("New"), call("MemoryForget", json!({"id": old["id"]}))];
        let run = team
            .start("dba", app.model.script([calls(made), say("Done.")]))
            .await;
        let request = until("the request", async || team.items("/approvals").await.pop()).await;

        match takes_tool_away {
            true => team
                .patch("/agents/dba", json!({"tools": ["MemorySave"]}))
                .await
                .ok(),
            false => team
                .put("/policies/keep", forbid("MemoryForget"))
                .await
                .ok(),
        };
        team.post(
            &format!("/approvals/{}", text(&request["id"])),
            json!({"decision": "approve"}),
        )
        .await
        .ok();

        team.finished(&run).await;
        assert_eq!(how_each_failed(&team, &run).await, json!([null, "denied"]));
        assert_eq!(
            each(&team.items("/agents/dba/memory").await, "content"),
            ["Old", "New"]
        );
    }
}

#[tokio::test]
async fn an_agent_is_shown_an_edit_that_it_has_not_seen_and_may_then_replace_it() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let write = |content: &str| {
        call(
            "WorkspaceWrite",
            json!({"file": "vision", "content": content}),
        )
    };
    let blind = calls([read("vision"), write("Blind")]).held(&hold);
    let script = app.model.script([
        blind,
        calls([write("Merged"), write("Again")]),
        say("Done."),
    ]);
    let run = team.start("dba", &script).await;
    hold.reached().await;

    team.put(
        "/agents/dba/workspace/vision",
        json!({"content": "The admin's"}),
    )
    .await
    .ok();
    hold.release();

    team.finished(&run).await;
    assert_eq!(
        how_each_failed(&team, &run).await,
        json!([null, "failed", null, null])
    );
    assert!(script.last_request().results()[1].ends_with("The admin's"));
    let revisions = team.items("/agents/dba/workspace/vision/revisions").await;
    assert_eq!(
        each(&revisions[1..], "content"),
        ["The admin's", "Merged", "Again"]
    );
}

#[tokio::test]
async fn the_surplus_of_a_replys_calls_is_refused() {
    let (app, team) = TestApp::with_team().await;

    let run = team
        .run(
            "dba",
            app.model
                .script([calls(vec![read("vision"); 258]), say("Done.")]),
        )
        .await;

    let failures = how_each_failed(&team, &run).await;
    assert_eq!(
        failures.as_array().unwrap()[255..],
        [json!(null), json!("truncated"), json!("truncated")]
    );
}

#[tokio::test]
async fn a_guard_that_names_nothing_is_pointed_out_wherever_it_is_shown() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        "/connections/api",
        json!({"kind": "http", "address": "https://api.example.com"}),
    )
    .await
    .ok();
    let warning =
        |name: &str| format!("The team has no tool {name:?}, so that name guards nothing.");
    let guarded =
        json!({"limits": {"ask_before": ["Shell", "api__get", "api__*", "api__got", "apo__*"]}});

    let agent = team.patch("/agents/dba", guarded).await.ok();
    let right = team.put("/policies/right", forbid("api__get")).await.ok();
    let wrong = team.put("/policies/wrong", forbid("Shel")).await.ok();

    assert_eq!(
        agent["warnings"],
        json!([warning("api__got"), warning("apo__*")])
    );
    assert_eq!(
        [&right["warnings"], &wrong["warnings"]],
        [&json!([]), &json!([warning("Shel")])]
    );
    for path in ["agents/dba/settings", "policies", "policies/wrong"] {
        Tab::of(&app, &team)
            .open(path)
            .await
            .says("so that name guards nothing");
    }
}

#[tokio::test]
async fn sharing_a_conversation_shares_nothing_of_the_agents_memory() {
    let (app, team) = TestApp::with_team().await;
    team.patch("/agents/dba", json!({"memory_scope": "personal"}))
        .await
        .ok();
    let (owner, reader) = (team.member("member").await, team.member("member").await);
    let steps = [
        calls([save("Dentist on Friday")]),
        calls([call("MemorySearch", json!({"query": "dentist"}))]),
        say("Noted."),
    ];
    let run = owner.run("dba", app.model.script(steps)).await;

    owner
        .patch(
            &format!("/conversations/{}", text(&run["conversation_id"])),
            json!({"shared": true}),
        )
        .await
        .ok();

    for part in ["/transcript", "/events"] {
        let path = Team::run_path(&run, part);
        let (own, shared) = (owner.get(&path).await.text, reader.get(&path).await.text);
        assert!(
            own.contains("Friday") && shared.contains("Noted.") && !shared.contains("Friday"),
            "{shared}"
        );
    }
}

#[tokio::test]
async fn failed_sign_ins_are_recorded_ever_more_seldom() {
    let app = TestApp::start().await;
    let guess = async |email: &str| {
        app.nobody
            .post(
                "/auth/login",
                json!({"email": email, "password": "a wrong guess"}),
            )
            .await
    };

    for number in 0..5 {
        guess(crate::harness::OPERATOR).await.refused(401, "");
        guess(&format!("nobody-{number}@example.com"))
            .await
            .refused(401, "");
    }

    let entries = app
        .operator
        .items("/audit?action=login.failed&outcome=denied")
        .await;
    let counts = Vec::from_iter(entries.iter().map(|entry| {
        json!([
            entry["detail"]["user_id"].is_null(),
            entry["detail"]["failures"]
        ])
    }));
    assert_eq!(
        json!(counts),
        json!([
            [false, 1],
            [true, 1],
            [false, 2],
            [true, 2],
            [false, 4],
            [true, 4]
        ])
    );
}
