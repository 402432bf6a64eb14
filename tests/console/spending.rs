//! Providers, prices, budgets, usage, and what the home page makes of them.

use serde_json::json;

use super::{Busy, Tab};
use crate::harness::{PROVIDER_KEY, TestApp, text};

#[tokio::test]
async fn a_provider_is_added_tested_made_the_default_and_deleted() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let typed = [
        ("name", "second"),
        ("base_url", "localhost"),
        ("default_model", "small"),
        ("api_key", "sk-typed"),
    ];
    let refused = tab
        .submit("new-provider?preset=other", "save", &typed)
        .await;
    assert!(
        !refused
            .blames("base_url", "whole URL")
            .html
            .contains("sk-typed")
    );

    let list = tab
        .fill(&refused, "save", &[("base_url", &app.model.url)])
        .await;

    tab.fill(&list, "test&of=second", &[])
        .await
        .says("It answers, but called no tool.");
    tab.fill(&list, "default&of=second", &[])
        .await
        .says("second Default");
    tab.fill(&list, "delete&of=second", &[])
        .await
        .says("main Default");
}

#[tokio::test]
async fn editing_a_provider_keeps_its_key() {
    let (app, team) = TestApp::with_team().await;
    Tab::of(&app, &team)
        .submit("providers/main", "save", &[("default_model", "larger")])
        .await
        .says("Saved main.");
    team.run("lead", "Hello").await;

    let request = &app.model.requests()[0];
    assert_eq!(request.body["model"], "larger");
    assert!(request.headers["authorization"].ends_with(PROVIDER_KEY));
}

#[tokio::test]
async fn a_price_and_a_budget_are_set_and_a_spent_budget_needs_attention() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    tab.open("settings").await.says("scripted No price");
    let refused = tab
        .submit(
            "settings",
            "add-price",
            &[("input", "-3"), ("output", "15")],
        )
        .await;
    tab.fill(
        refused.blames("input", "Out of range"),
        "add-price",
        &[("input", "3")],
    )
    .await
    .lacks("No price");
    assert!(
        team.run("lead", "Hello").await["usage"]["cost_usd"]
            .as_f64()
            .unwrap()
            > 0.0
    );

    tab.submit("settings", "budget", &[("daily_usd", "0.000001")])
        .await
        .says("The budget is saved.");

    tab.open("/t/team-1").await.says("Today's budget is spent");
    assert_eq!(team.get("/budget").await.ok()["monthly_usd"], json!(null));
}

#[tokio::test]
async fn a_providers_headers_are_sent_and_never_shown_again() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    tab.submit("providers/main", "save", &[("headers", "X-Gateway hush")])
        .await
        .blames("headers", "no colon");

    tab.submit(
        "providers/main",
        "save",
        &[("headers", "X-Gateway: hush-hush")],
    )
    .await
    .says("Saved main.");
    tab.submit("providers/main", "save", &[])
        .await
        .says("Saved main.");

    team.run("lead", "Hello").await;
    assert_eq!(app.model.requests()[0].headers["x-gateway"], "hush-hush");
    assert!(
        !tab.open("providers/main")
            .await
            .says("Stored: X-Gateway")
            .html
            .contains("hush-hush")
    );
}

#[tokio::test]
async fn a_list_price_is_taken_with_one_click_and_a_price_of_ones_own_gets_other_rates() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    team.patch("/agents/dba", json!({"model": "claude-haiku-5-5"}))
        .await
        .ok();
    team.put("/prices/scripted", json!({"input": 1, "output": 2}))
        .await
        .ok();

    tab.submit("settings", "list-price&of=claude-haiku-5-5", &[])
        .await
        .says("claude-haiku-5-5 List price");
    tab.submit(
        "settings",
        "vary&of=scripted",
        &[("above_tokens", "9000"), ("input", "3"), ("output", "4")],
    )
    .await;

    assert_eq!(
        team.get("/prices/scripted").await.ok()["variants"][0]["above_tokens"],
        9000
    );
    tab.submit("settings", "unvary&of=scripted", &[]).await;
    assert_eq!(
        team.get("/prices/scripted").await.ok().get("variants"),
        None
    );
}

#[tokio::test]
async fn home_and_usage_tell_how_the_delegations_went() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team);

    let home = tab.open("/t/team-1").await;
    home.says("analyst failed")
        .says("auditor reported only a part")
        .says("writer is paused");
    home.says("Not linked to a parent")
        .says("lead Are our backups safe?")
        .says("admin@team-1.example.com Complete");

    let verdict = busy
        .team
        .items("/link-outcomes?subagent=dba")
        .await
        .remove(0)["verdict"]
        .clone();
    for path in ["usage?by=link", "agents/lead/links", "agents/dba"] {
        tab.open(path).await.says("1 complete").says(text(&verdict));
    }
}
