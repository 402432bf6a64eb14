//! OAuth to MCP servers.

use super::issuer::Issuer;
use super::*;
use crate::console::Page;
use crate::tools::{grant, mcp};

const HOUR: Duration = Duration::from_secs(3600);

/// The address that the issuer would send the browser back to, once the person has signed in there with this account.
async fn way_back(who: &Team, account: &str) -> String {
    let link = query_of(text(
        &who.post("/connections/ops/authorization", json!({}))
            .await
            .ok()["url"],
    ));
    assert!(
        link["redirect_uri"].ends_with("/oauth/callback")
            && link["code_challenge_method"] == "S256"
    );
    format!("/oauth/callback?code={account}&state={}", link["state"])
}

async fn sign_in(app: &TestApp, who: &Team, account: &str) -> Page {
    let page = Tab::of(app, who).open(&way_back(who, account).await).await;
    page.says("Signed in to ops");
    page
}

/// `dba` has the issuer's tool, which the admin has listed with the account `admin`.
pub async fn connected(credentials: &str) -> (TestApp, Team, Issuer) {
    let ((app, team), issuer) = (TestApp::with_team().await, Issuer::start());
    let terms = json!({"kind": "mcp", "address": format!("{}/mcp", issuer.service.url), "oauth": {"credentials": credentials}});
    assert_says(
        &team.put("/connections/ops", terms).await.ok()["error"],
        "has yet to sign in",
    );
    sign_in(&app, &team, "admin").await.says("logs.search");
    grant(&team, "dba", json!({"ops": ["logs.search"]})).await;
    (app, team, issuer)
}

async fn told(app: &TestApp, who: &Team) -> Vec<String> {
    let script = app.model.script([mcp::search("all")]);
    who.run("dba", &script).await;
    script.last_request().results()
}

#[tokio::test]
async fn the_teams_tokens_serve_everybody_and_reach_no_model_page_or_table() {
    let (app, team, _issuer) = connected("team").await;
    let member = team.member("member").await;

    assert_told(&told(&app, &member).await, &["Seen by admin"]);

    assert!(!app.database.holds("-token-0").await);
    member
        .post("/connections/ops/authorization", json!({}))
        .await
        .refused(403, "");
    team.delete("/connections/ops/authorization").await.ok();
    assert_told(&told(&app, &member).await, &["An admin has yet to sign in"]);
    assert_eq!(
        each(&team.items("/audit?action=consent").await, "action"),
        ["consent.given", "consent.withdrawn"]
    );
}

#[tokio::test]
async fn a_run_waits_through_a_restart_for_its_own_person_and_then_acts_as_them() {
    let (mut app, team, _issuer) = connected("personal").await;
    let (one, other) = (team.member("member").await, team.member("member").await);
    set_limits(&team, "dba", json!({"ask_before": ["ops__*"]})).await;
    let child = app.model.script([mcp::search("all")]);
    let run = one
        .start("lead", delegating(&app, [task("dba", &child)]))
        .await;
    team.post(
        &format!("/approvals/{}", text(&pending(&team).await["id"])),
        json!({"decision": "approve"}),
    )
    .await
    .ok();
    let request = pending(&one).await;
    assert_eq!(request["sign_in_to"], "ops");
    let chat = Tab::of(&app, &one)
        .open(&format!("chat/{}", text(&run["conversation_id"])))
        .await;
    assert_eq!(
        chat.link("Sign in to ops"),
        "/t/team-1/connections/ops/sign-in"
    );

    let approve = async |who: &Team| {
        who.post(
            &format!("/approvals/{}", text(&request["id"])),
            json!({"decision": "approve"}),
        )
        .await
    };
    approve(&team).await.refused(403, "sign in");
    approve(&one).await.refused(422, "signed in");
    team.post(
        &Team::run_path(&run, "/messages"),
        json!({"message": "Delete it all."}),
    )
    .await
    .refused(403, "only they");
    sign_in(&app, &other, "other").await;
    app.restart().await;
    assert_eq!(pending(&one).await["id"], request["id"]);
    sign_in(&app, &one, "one").await;

    assert_eq!(one.finished(&run).await["status"], "completed");
    assert_told(&child.last_request().results(), &["Seen by one"]);
    assert_eq!(team.audit("dba", "approval.requested").await.len(), 1);
}

#[tokio::test]
async fn a_schedule_has_its_owners_tokens_and_a_token_or_a_replay_has_nobodys() {
    let (app, team, issuer) = connected("personal").await;
    let member = team.member("member").await;
    sign_in(&app, &member, "member").await;
    let script = app.model.script([mcp::search("all")]);
    member
        .post(
            "/agents/dba/schedules",
            json!({"name": "Later", "when": "in 5 minutes", "instruction": script.to_string()}),
        )
        .await
        .ok();

    app.clock.advance(Duration::from_secs(301));
    until("its result", async || member.items("/inbox").await.pop()).await;

    assert_told(&script.last_request().results(), &["Seen by member"]);
    let before = issuer.service.received().len();
    assert_told(
        &told(&app, &team.as_agent("dba").await).await,
        &["for nobody"],
    );
    team.patch(
        "/connections/ops/tools/logs.search",
        json!({"read_only": true}),
    )
    .await
    .ok();
    team.put(
        "/agents/dba/checks/looks",
        json!({"input": script.to_string()}),
    )
    .await
    .ok();
    team.post("/agents/dba/check-runs", json!({"wait": true}))
        .await
        .ok();
    assert_eq!(issuer.service.received().len(), before);
}

#[tokio::test]
async fn only_whoever_began_a_sign_in_ends_it_once_and_from_the_right_issuer() {
    let (app, team, _issuer) = connected("personal").await;
    let (one, other) = (team.member("member").await, team.member("member").await);
    let (back, tab) = (way_back(&one, "other").await, Tab::of(&app, &one));

    Tab::of(&app, &other).open(&back).await.with_status(403);
    assert!(
        Tab::of_guest(&app)
            .open(&back)
            .await
            .path
            .starts_with("/sign-in?next=")
    );
    tab.open(&format!("{back}&iss=https://elsewhere.example"))
        .await
        .says("did not come from the server's issuer");
    tab.open(&back).await.says("has ended or has expired");

    assert_eq!(
        one.items("/authorizations").await[0]["signed_in_at"],
        Value::Null
    );
}

async fn many_calls_at_once_refresh_once(app: &TestApp, teams: [&Team; 2], issuer: &Issuer) {
    app.clock.advance(HOUR);

    let results =
        futures_util::future::join_all((0..8).map(|number| told(app, teams[number % 2]))).await;

    assert_told(&results.concat(), &["Seen by admin"; 8]);
    assert_eq!(issuer.refreshes(), 1);
}

#[tokio::test]
async fn tokens_that_expire_are_refreshed_once_however_many_need_them() {
    let (app, team, issuer) = connected("team").await;
    many_calls_at_once_refresh_once(&app, [&team; 2], &issuer).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn and_however_many_nodes() {
    let (app, team, issuer) = connected("team").await;
    let node = app.another_node(|_| {}).await;
    many_calls_at_once_refresh_once(&app, [&team, &team.at(&node.origin())], &issuer).await;
}

#[tokio::test]
async fn a_token_that_is_refused_is_refreshed_and_a_grant_that_has_ended_is_asked_for_again() {
    let (app, team, issuer) = connected("personal").await;
    issuer.accounts().valid.clear();
    assert_told(&told(&app, &team).await, &["Seen by admin"]);
    *issuer.accounts() = Default::default();
    let script = app.model.script([mcp::search("all")]);

    let run = team.start("dba", &script).await;
    assert_eq!(pending(&team).await["sign_in_to"], "ops");
    sign_in(&app, &team, "again").await;

    team.finished(&run).await;
    assert_told(&script.last_request().results(), &["Seen by again"]);
}

#[tokio::test]
async fn an_issuers_outage_shows_in_the_console_and_costs_no_grant() {
    let (app, team, issuer) = connected("team").await;
    let tab = Tab::of(&app, &team);
    issuer.accounts().is_down = true;
    issuer.accounts().valid.clear();

    assert_told(&told(&app, &team).await, &["can't be signed in to now"]);

    tab.open("connections/ops")
        .await
        .says("could not be refreshed");
    issuer.accounts().is_down = false;
    assert_told(&told(&app, &team).await, &["Seen by admin"]);
    tab.open("connections/ops")
        .await
        .lacks("could not be refreshed");
}

#[tokio::test]
async fn a_person_may_decline_and_tokens_go_with_their_person_and_their_address() {
    let (app, team, _issuer) = connected("personal").await;
    let (member, script) = (
        team.member("member").await,
        app.model.script([mcp::search("all")]),
    );
    let run = member.start("dba", &script).await;

    member
        .post(
            &format!("/approvals/{}", text(&pending(&member).await["id"])),
            json!({"decision": "deny"}),
        )
        .await
        .ok();

    member.finished(&run).await;
    assert_told(&script.last_request().results(), &["did not sign in"]);
    sign_in(&app, &member, "member").await;
    let stored = async || app.database.tables().await["connection_tokens"].len();
    team.delete(&format!("/members/{}", member.email))
        .await
        .ok();
    assert_eq!(stored().await, 1);
    team.put(
        "/connections/ops",
        json!({"kind": "mcp", "address": app.model.url, "oauth": {"credentials": "personal"}}),
    )
    .await
    .ok();
    assert_eq!(stored().await, 0);
}

#[tokio::test]
async fn a_token_that_is_refused_only_at_the_call_is_replaced_for_the_next() {
    let (app, team, issuer) = connected("personal").await;
    issuer.accounts().lists_to_anybody = true;
    issuer.accounts().valid.clear();

    assert_told(&told(&app, &team).await, &["401"]);
    assert_told(&told(&app, &team).await, &["Seen by admin"]);
}

#[tokio::test]
async fn an_issuer_that_takes_the_clients_id_only_once_gives_its_token() {
    let (app, team) = TestApp::with_team().await;
    let issuer = Issuer::start();
    let oauth = json!({"credentials": "team", "client_id": "ours", "client_secret": "its secret"});
    team.put(
        "/connections/ops",
        json!({"kind": "mcp", "address": format!("{}/mcp", issuer.service.url), "oauth": oauth}),
    )
    .await
    .ok();

    sign_in(&app, &team, "admin").await;

    assert_eq!(
        issuer
            .service
            .received()
            .iter()
            .filter(|request| request.path == "/token")
            .count(),
        2
    );
}
