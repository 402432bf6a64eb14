//! What people come to the console to do.

use std::process::Command;

use serde_json::json;

use super::Browser;
use crate::console::Busy;
use crate::harness::{Hold, TestApp, call, calls, each, say, task};
use crate::harness::{text, until};
use crate::runs::{delegating, save, set_limits};

#[tokio::test]
#[ignore = "needs Chromium"]
async fn configuring_a_subagent() {
    let app = TestApp::before_setup(|settings| settings.sample = true).await;
    let given = json!({"setup": format!("/setup?token={}", app.setup_token().unwrap())});
    Browser::of_guest(&app)
        .play("tests/browser/configuring.js", given)
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn linking_capabilities() {
    let (app, team) = TestApp::with_team().await;
    team.agent("writer", json!({"kind": "subagent"})).await;

    Browser::of(&app, &team)
        .play("tests/browser/linking.js", json!({}))
        .await;

    assert_eq!(
        each(&team.items("/agents/lead/links").await, "capability"),
        ["Runbooks and release notes"]
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn reviewing_an_audit_log() {
    let app = TestApp::start().await;
    let (team, folder) = (
        Busy::in_app(&app, "").await.team,
        tempfile::tempdir().unwrap(),
    );
    let on_cue = async |cue: &str| match cue {
        "save a memory" => drop(
            team.post("/agents/dba/memory", json!({"content": "News"}))
                .await
                .ok(),
        ),
        _ => {
            let third = "chain_id = (SELECT id FROM agents WHERE name = 'dba') AND seq = 3";
            let sql = format!(
                "UPDATE audit_entries SET entry = replace(entry, 'digest', 'digesu') WHERE {third}"
            );
            assert_eq!(app.database.execute(&sql).await, 1);
        }
    };

    let browser = Browser::of(&app, &team.member("auditor").await);
    browser
        .play_with_cues(
            "tests/browser/reviewing.js",
            json!({"folder": folder.path()}),
            on_cue,
        )
        .await;

    let mut verify = Command::new(env!("CARGO_BIN_EXE_delegant"));
    let verdict = verify
        .current_dir(&folder)
        .args(["audit", "verify", "dba.jsonl", "--keys", "jwks.json"])
        .output();
    assert!(verdict.as_ref().unwrap().status.success(), "{verdict:?}");
}

#[tokio::test]
#[ignore = "needs Chromium and bubblewrap"]
async fn handing_over_a_spreadsheet_and_downloading_what_comes_back() {
    let (app, team) = crate::tools::shell::sandboxed().await;
    let child = app.model.script([
        calls([crate::tools::shell::shell(
            "echo 'Object storage,1234.5' >largest.csv",
        )]),
        calls([call("FileShare", json!({"path": "largest.csv"}))]),
        say("Object storage costs the most."),
    ]);
    let parent = delegating(
        &app,
        [task("dba", &child).with(json!({"files": ["costs.xlsx"]}))],
    );

    Browser::of(&app, &team)
        .play(
            "tests/browser/attaching.js",
            json!({"input": parent.to_string()}),
        )
        .await;

    assert!(
        child
            .last_request()
            .mentions("| Object storage | November | 1234.5 |")
    );
    assert_eq!(
        each(&team.items("/files").await, "name"),
        ["costs.xlsx", "pasted.txt", "dropped.txt", "largest.csv"]
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn watching_a_delegation() {
    let (app, team) = TestApp::with_team().await;
    team.post(
        "/agents/dba/memory",
        json!({"content": "The backup is nine days old."}),
    )
    .await
    .ok();
    let (delegating, reporting) = (Hold::new(), Hold::new());
    let found = json!([{"claim": "It is old.", "evidence": "e1", "quote": "nine days old"}]);
    let child = app.model.script([
        calls([call("MemorySearch", json!({"query": "backup"}))]),
        calls([call(
            "Report",
            json!({"status": "complete", "summary": "Stale.", "found": found}),
        )])
        .held(&reporting),
    ]);
    let asking = calls([task("dba", child)])
        .saying("Asking **dba**.")
        .held_after_text(&delegating);
    let parent = app.model.script([asking, say("The backup is stale.")]);
    let endless = app
        .model
        .script([say("Thinking").held_after_text(&Hold::new())]);

    let given = json!({"delegating": parent.to_string(), "endless": endless.to_string()});
    let on_cue = async |cue: &str| {
        if cue == "delegate" {
            delegating.release()
        } else {
            reporting.release()
        }
    };
    Browser::of(&app, &team)
        .play_with_cues("tests/browser/chatting.js", given, on_cue)
        .await;

    assert!(parent.last_request().mentions("Only the orders database"));
    assert_eq!(
        each(&team.items("/runs?agent=lead").await, "status"),
        ["completed", "cancelled"]
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn two_admins_with_old_pages_back_and_a_login_that_ends() {
    let (app, team) = TestApp::with_team().await;
    let colleague = team.member("admin").await;
    let given = json!({"email": team.email, "colleague": colleague.token});
    let on_cue = async |cue: &str| {
        if cue == "archive the parent" {
            team.delete("/agents/lead").await.ok();
        } else {
            team.patch("/agents/lead", json!({"state": "active"}))
                .await
                .ok();
            team.outside().post("/auth/logout", json!({})).await.ok();
        }
    };
    Browser::of(&app, &team)
        .play_with_cues("tests/browser/together.js", given, on_cue)
        .await;
    let limits = &colleague.get("/agents/dba").await.ok()["limits"];
    assert_eq!(
        json!([
            limits["max_steps"],
            limits["max_cost_usd"],
            limits["timeout_seconds"]
        ]),
        json!([7, 2.0, 90])
    );
    assert_eq!(
        colleague.get("/agents/dba/workspace/soul").await.ok()["content"],
        "Typed before the login ended."
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn approving_with_a_double_click_or_enter() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    team.start("dba", delegating(&app, ["One", "Two", "Three"].map(save)))
        .await;
    until("the requests", async || {
        (team.items("/approvals").await.len() == 3).then_some(())
    })
    .await;
    Browser::of(&app, &team)
        .play("tests/browser/approving.js", json!({}))
        .await;
    assert_eq!(team.items("/approvals?status=approved").await.len(), 1);
    assert_eq!(
        each(&team.items("/approvals?status=denied").await, "reason"),
        ["Not now.\nAsk tomorrow."]
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn twenty_tabs_follow_one_run_and_say_when_the_server_is_away() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let run = team
        .start(
            "lead",
            app.model
                .script([say("Thinking it over").held_after_text(&hold)]),
        )
        .await;
    let given = json!({"chat": format!("/t/team-1/chat/{}", text(&run["conversation_id"]))});
    Browser::of(&app, &team)
        .play_with_cues("tests/browser/tabs.js", given, async |_| hold.release())
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn finding_things_and_drafting_a_link() {
    let app = TestApp::start().await;
    let team = Busy::in_app(&app, "").await.team;
    let draft = app.model.script([say(
        "Capability: Indexes and plans\n- Why is it slow?\n- Add an index",
    )]);
    team.put(
        "/agents/lead/links/dba",
        json!({"capability": format!("Databases {draft}")}),
    )
    .await
    .ok();
    Browser::of(&app, &team)
        .play("tests/browser/finding.js", json!({}))
        .await;
    assert_eq!(
        team.get("/agents/lead/links/dba").await.ok()["capability"],
        "Indexes and plans"
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn without_scripts_or_a_mouse() {
    let (app, team) = TestApp::with_team().await;
    let given = json!({"script": app.model.script([say("All is well.")]).to_string()});
    Browser::of(&app, &team)
        .without_scripts()
        .play("tests/browser/plain.js", given)
        .await;
    assert!(team.items("/agents/lead/links").await.is_empty());
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn bootstrapping_a_subagent_linking_it_and_delegating_to_it() {
    let (app, team) = TestApp::with_team().await;
    let (writing, hold) = (Hold::new(), Hold::new());
    let learning = app.model.script([
        calls([call(
            "WorkspaceWrite",
            json!({"file": "soul", "content": "You sort incidents."}),
        )])
        .held(&writing),
        calls([call(
            "FinishBootstrap",
            json!({"capability": "Sorting incidents by urgency"}),
        )])
        .held(&hold),
        say("I am ready."),
    ]);
    let child = app.model.script([say("It is urgent.")]);
    let parent = app
        .model
        .script([calls([task("triage", &child)]), say("Wake somebody.")]);

    let given = json!({"learning": learning.to_string(), "delegating": parent.to_string()});
    let on_cue = async |cue: &str| {
        if cue == "write" {
            writing.release()
        } else {
            hold.release()
        }
    };
    Browser::of(&app, &team)
        .play_with_cues("tests/browser/bootstrapping.js", given, on_cue)
        .await;

    assert!(
        parent
            .last_request()
            .system()
            .contains("triage: Sorting incidents by urgency")
    );
    assert!(
        child
            .last_request()
            .system()
            .contains("You sort incidents.")
    );
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn importing_files_and_trying_the_routing() {
    let (app, team) = TestApp::with_team().await;

    Browser::of(&app, &team)
        .play("tests/browser/importing.js", json!({}))
        .await;

    assert_eq!(
        each(&team.items("/agents/lead/links").await, "subagent"),
        ["dba", "bee-keeper"]
    );
    assert_eq!(
        team.get("/agents/bee-keeper/workspace/soul").await.ok()["content"],
        "Keep bees.\nCalmly.\n"
    );
}
