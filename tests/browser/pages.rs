//! Every page, empty and full, in both themes and at both widths.

use serde_json::json;

use super::Browser;
use crate::company::clients::McpClient;
use crate::company::{alerts, sign_ins, slack};
use crate::console::{Busy, HOSTILE};
use crate::harness::{OPERATOR, TestApp, text};

#[tokio::test]
#[ignore = "needs Chromium"]
async fn of_a_busy_team() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    busy.team.member("member").await;
    Browser::of(&app, &busy.team).inspect(busy.pages()).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn with_hostile_and_unbreakable_text() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, &HOSTILE.replace(' ', "/")).await;
    Browser::of(&app, &busy.team).inspect(busy.pages()).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn of_an_empty_team() {
    let app = TestApp::start().await;
    app.operator
        .post("/teams", json!({"name": "new", "admin": OPERATOR}))
        .await
        .ok();
    let pages = [
        "",
        "/agents",
        "/new-agent",
        "/chat",
        "/runs",
        "/audit?q=x-x",
        "/usage",
        "/providers",
        "/keys",
        "/inbox",
        "/connections",
        "/policies",
    ];
    Browser::of_operator(&app)
        .inspect(pages.map(|page| format!("/t/new{page}")))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn of_a_new_agent() {
    let app = TestApp::start().await;
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    let tabs = ["", "/links", "/memory", "/runs"];
    Browser::of(&app, &team)
        .inspect(tabs.map(|tab| format!("/t/team-1/agents/lead{tab}")))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn of_fifty_subagents() {
    let (app, team) = TestApp::with_team().await;
    for number in 2..=50 {
        team.subagent("lead", &format!("specialist-{number}"), json!({}))
            .await;
    }
    Browser::of(&app, &team)
        .play("tests/browser/map.js", json!({"agents": 51}))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn as_an_auditor_sees_them() {
    let (app, team) = TestApp::with_team().await;
    let auditor = team.member("auditor").await;
    let pages = [
        "/chat",
        "/settings",
        "/agents/dba/settings",
        "/agents/dba/files/soul",
    ];
    Browser::of(&app, &auditor)
        .inspect(pages.map(|page| format!("/t/team-1{page}")))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn with_slack_an_alert_and_a_sign_in() {
    let (app, team, _issuer) = sign_ins::connected("personal").await;
    let _slack = slack::connect(&team).await;
    let hook = alerts::hook(&team, "prometheus", json!({})).await;
    let run = alerts::alert(&team, &hook, alerts::from_alertmanager("disk", "firing")).await;
    let consent = McpClient::registered(&app)
        .await
        .asking("lead", "http://localhost/callback");
    let connection = team.items("/connections").await.remove(0);

    let pages = [
        "slack".to_owned(),
        "keys".to_owned(),
        "agents/lead/schedules".to_owned(),
        format!("connections/{}", text(&connection["name"])),
        format!("chat/{}", text(&run["conversation_id"])),
    ];
    let pages = pages.map(|page| format!("/t/team-1/{page}"));
    Browser::of(&app, &team)
        .inspect(pages.into_iter().chain([consent]))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn outside_teams() {
    let (app, team) = TestApp::with(|settings| {
        settings.platform.scim_token = Some("token".into());
        settings.platform.group_roles = vec!["Engineers=team-1:member".parse().unwrap()];
    })
    .await
    .staffed()
    .await;
    let directory = app.nobody.under("/scim/v2").holding("token");
    directory
        .post("/Groups", json!({"displayName": "Engineers"}))
        .await
        .ok();
    directory
        .post(
            "/Users",
            json!({"userName": "left@example.com", "active": false}),
        )
        .await
        .ok();
    let erased = team.member("member").await;
    erased.run("lead", "Hello").await;
    app.operator
        .post(&format!("/users/{}/erase", erased.email), json!({}))
        .await
        .ok();
    app.operator
        .put("/budgets/team-1", json!({"monthly_usd": 800}))
        .await
        .ok();
    let invitation = team
        .post(
            "/invitations",
            json!({"email": "new@example.com", "role": "member"}),
        )
        .await
        .ok();
    Browser::of_guest(&app)
        .inspect(["/sign-in", &format!("/join/{}", text(&invitation["token"]))])
        .await;
    Browser::of_operator(&app)
        .inspect([
            "/account",
            "/reference",
            "/operator/teams",
            "/operator/users",
            "/operator/erasures",
            "/operator/audit",
        ])
        .await;
}
