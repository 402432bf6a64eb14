//! Agents' settings, states and identity tokens.

use serde_json::json;

use crate::harness::{Hold, TestApp, call, calls, each, say, text};

#[tokio::test]
async fn a_change_keeps_what_it_leaves_out_and_null_clears() {
    let app = TestApp::start().await;
    let team = app.team().await;
    team.agent(
        "lead",
        json!({"title": "Lead", "model": "big", "tools": [], "limits": {"max_steps": 5, "max_tokens": 900}}),
    )
    .await;

    let change = json!({"model": null, "limits": {"max_steps": null, "max_cost_usd": 0.25}});
    let agent = team.patch("/agents/lead", change).await.ok();
    assert_eq!(
        (&agent["title"], &agent["model"], &agent["tools"]),
        (&json!("Lead"), &json!(null), &json!([]))
    );
    assert_eq!(
        agent["limits"],
        json!({"max_steps": 50, "timeout_seconds": 1800, "max_parallel": 16, "context_tokens": 128_000, "max_tokens": 900, "max_cost_usd": 0.25, "ask_before": []})
    );
    let recorded = &team.audit("lead", "agent.updated").await[0]["detail"];
    assert_eq!(
        recorded,
        &json!({"model": null, "max_steps": 50, "max_cost_micros": 250_000})
    );
}

#[tokio::test]
async fn a_setting_that_cannot_work_is_refused_and_changes_nothing() {
    let (_app, team) = TestApp::with_team().await;
    let before = team.get("/agents/lead").await.ok();

    for (change, cause) in [
        (
            json!({"title": "New", "provider": "absent"}),
            "no provider \"absent\"",
        ),
        (
            json!({"title": "New", "tools": ["Bash"]}),
            "\"Bash\" is no tool",
        ),
        (
            json!({"title": "New", "limits": {"max_steps": 0}}),
            "max_steps is from 1",
        ),
        (
            json!({"limits": {"max_cost_usd": -1}}),
            "limits.max_cost_usd",
        ),
        (json!({"state": "asleep"}), "`active`, `paused`, `archived`"),
        (json!({"name": "chief"}), "unknown field `name`"),
    ] {
        team.patch("/agents/lead", change).await.refused(422, cause);
    }
    assert_eq!(team.get("/agents/lead").await.ok(), before);
}

#[tokio::test]
async fn a_name_is_a_slug_that_is_free_in_its_team() {
    let (app, team) = TestApp::with_team().await;
    let create = async |name: &str| {
        team.post("/agents", json!({"name": name, "kind": "agent"}))
            .await
    };

    for name in [
        "",
        "Lead",
        "a b",
        "-a",
        "a/b",
        "größe",
        "nul\0",
        &"a".repeat(65),
    ] {
        assert_eq!(
            create(name).await.refused(422, "lowercase")["field"],
            "name"
        );
    }
    create("import").await.refused(422, "reserved");
    create("dba").await.refused(409, "already an agent");
    app.team().await.agent("dba", json!({})).await;
}

#[tokio::test]
async fn a_template_supplies_the_files_title_and_profile() {
    let app = TestApp::start().await;
    let team = app.team().await;
    assert!(each(&team.outside().items("/templates").await, "name").contains(&"cost-analyst"));

    let agent = team
        .agent(
            "costs",
            json!({"kind": "subagent", "template": "cost-analyst"}),
        )
        .await;
    assert_eq!(
        (text(&agent["title"]), text(&agent["profile"])),
        ("Cost analyst", "explore")
    );
    assert!(text(&team.get("/agents/costs/workspace/soul").await.ok()["content"]).contains("cost"));
    assert!(team.items("/agents/costs/memory").await.is_empty());
}

#[tokio::test]
async fn a_duplicate_has_the_settings_and_files_but_its_own_identity_and_memory() {
    let (_app, team) = TestApp::with_team().await;
    let original = team
        .patch("/agents/dba", json!({"profile": "verify"}))
        .await
        .ok();
    team.put(
        "/agents/dba/workspace/vision",
        json!({"content": "No slow queries."}),
    )
    .await
    .ok();
    team.post(
        "/agents/dba/memory",
        json!({"content": "The replica lags on Mondays."}),
    )
    .await
    .ok();

    let copy = team
        .post("/agents/dba/duplicate", json!({"name": "dba-eu"}))
        .await
        .ok();
    assert_eq!(
        (text(&copy["kind"]), text(&copy["profile"])),
        ("subagent", "verify")
    );
    assert_ne!(
        team.outside()
            .holding(text(&copy["token"]))
            .get("/me")
            .await
            .ok()["id"],
        original["id"]
    );
    assert_eq!(
        team.get("/agents/dba-eu/workspace/vision").await.ok()["content"],
        "No slow queries."
    );
    assert!(team.items("/agents/dba-eu/memory").await.is_empty());
    assert!(team.items("/agents/dba-eu/parents").await.is_empty());
}

#[tokio::test]
async fn a_paused_agent_takes_no_run_until_it_is_resumed() {
    let (_app, team) = TestApp::with_team().await;

    team.patch("/agents/lead", json!({"state": "paused"}))
        .await
        .ok();
    team.post("/agents/lead/runs", json!({"input": "Hello"}))
        .await
        .refused(409, "paused");
    team.patch("/agents/lead", json!({"state": "active"}))
        .await
        .ok();
    assert_eq!(team.run("lead", "Hello").await["status"], "completed");
}

#[tokio::test]
async fn an_archived_agent_is_frozen_and_keeps_its_audit_trail() {
    let (_app, team) = TestApp::with_team().await;
    let dba = team.as_agent("dba").await;

    assert_eq!(team.delete("/agents/dba").await.ok()["state"], "archived");
    dba.get("/agents/dba").await.refused(401, "revoked");
    team.put("/agents/dba/workspace/soul", json!({"content": "New"}))
        .await
        .refused(409, "archived");
    team.patch("/agents/dba", json!({"title": "New"}))
        .await
        .refused(409, "archived");
    team.post("/agents/dba/token", json!({}))
        .await
        .refused(409, "archived");
    assert_eq!(
        team.audit("dba", "").await.last().unwrap()["action"],
        "agent.archived"
    );

    assert_eq!(
        team.patch("/agents/dba", json!({"state": "active"}))
            .await
            .ok()["has_token"],
        false
    );
    dba.get("/agents/dba").await.refused(401, "revoked");
}

#[tokio::test]
async fn a_token_is_shown_once_and_stops_working_when_replaced_or_revoked() {
    let mut app = TestApp::start().await;
    let team = app.team().await;
    let agent = team.agent("lead", json!({})).await;
    let first = team.with_token(text(&agent["token"]));
    app.restart().await;
    let me = first.outside().get("/me").await.ok();
    assert_eq!(
        (text(&me["type"]), &me["id"], text(&me["name"])),
        ("agent", &agent["id"], "lead")
    );
    assert_eq!(team.get("/agents/lead").await.ok().get("token"), None);

    let second = team.as_agent("lead").await;
    first.get("/agents/lead").await.refused(401, "revoked");
    second.get("/agents/lead").await.ok();
    team.delete("/agents/lead/token").await.ok();
    second.get("/agents/lead").await.refused(401, "revoked");
}

#[tokio::test]
async fn revoking_a_token_stops_the_runs_that_it_started() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app.model.script([
        calls([call("MemorySave", json!({"content": "Late"}))]).held(&hold),
        say("Done."),
    ]);
    let run = team.as_agent("lead").await.start("lead", script).await;
    hold.reached().await;

    team.delete("/agents/lead/token").await.ok();
    hold.release();
    assert_eq!(team.finished(&run).await["status"], "cancelled");
    assert!(team.items("/agents/lead/memory").await.is_empty());
}

#[tokio::test]
async fn nothing_but_a_token_that_this_server_signed_is_taken_for_one() {
    let ((_app, team), (_elsewhere, foreign)) =
        tokio::join!(TestApp::with_team(), TestApp::with_team());
    let (lead, dba) = (
        team.as_agent("lead").await.token.clone().unwrap(),
        team.as_agent("dba").await.token.clone().unwrap(),
    );
    let ((lead_claims, _), (_, dba_signature)) = (
        lead.rsplit_once('.').unwrap(),
        dba.rsplit_once('.').unwrap(),
    );
    let export = team.get("/agents/lead/audit/export").await.text;
    let checkpoint = export.rsplit('"').nth(1).unwrap();

    for (token, cause) in [
        (checkpoint, "typ"),
        (&format!("{lead_claims}.{dba_signature}"), "signature"),
        (&format!("{lead_claims}."), "signature"),
        (
            foreign.as_agent("lead").await.token.as_deref().unwrap(),
            "not in the key set",
        ),
        ("a.b.c", "not a JWT"),
    ] {
        team.outside()
            .holding(token)
            .get("/me")
            .await
            .refused(401, cause);
    }
}
