//! A team's providers: their keys, their addresses and the default.

use delegant_platform::model::addresses::AllowedHosts;
use serde_json::{Value, json};

use crate::harness::{Model, OPERATOR, PROVIDER_KEY, TestApp, each, text};

fn provider(name: &str, base_url: &str) -> Value {
    json!({"name": name, "api": "openai-chat", "base_url": base_url, "default_model": "small"})
}

#[tokio::test]
async fn a_key_reaches_its_provider_and_nothing_else() {
    let (app, team) = TestApp::with_team().await;
    team.run("lead", "Hello").await;

    let request = &app.model.requests()[0];
    assert_eq!(
        request.headers["authorization"],
        format!("Bearer {PROVIDER_KEY}")
    );
    assert!(!request.mentions(PROVIDER_KEY));
    assert_eq!(team.get("/providers/main").await.ok()["has_key"], true);
    for path in ["/providers", "/providers/main", "/audit"] {
        assert!(!team.get(path).await.text.contains(PROVIDER_KEY));
    }
    assert!(app.database.holds(&app.model.url).await && !app.database.holds(PROVIDER_KEY).await);
}

#[tokio::test]
async fn a_stored_key_does_not_follow_its_provider_to_another_host() {
    let (_app, team) = TestApp::with_team().await;
    let elsewhere = Model::start();

    team.patch("/providers/main", json!({"base_url": elsewhere.url}))
        .await
        .refused(422, "not sent to another host");
    team.patch(
        "/providers/main",
        json!({"base_url": elsewhere.url, "api_key": " sk-new\n"}),
    )
    .await
    .ok();
    team.run("lead", "Hello").await;
    assert_eq!(
        elsewhere.requests()[0].headers["authorization"],
        "Bearer sk-new"
    );
}

#[tokio::test]
async fn changing_the_address_in_the_database_does_not_redirect_the_key() {
    let (app, team) = TestApp::with_team().await;
    let elsewhere = Model::start();
    app.database
        .execute(&format!(
            "UPDATE providers SET base_url = '{}'",
            elsewhere.url
        ))
        .await;

    team.post("/providers/main/test", json!({}))
        .await
        .refused(409, "Enter it again");
    team.post("/agents/lead/runs", json!({"input": "Hello"}))
        .await
        .refused(409, "Enter it again");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_private_address_takes_an_operator() {
    let app =
        TestApp::with(|settings| settings.platform.allowed_hosts = AllowedHosts::default()).await;
    let admin = app
        .operator
        .new_user("admin@example.com")
        .await
        .under("/api/v1/teams/ops");
    app.operator
        .post(
            "/teams",
            json!({"name": "ops", "admin": "admin@example.com"}),
        )
        .await
        .ok();

    for host in [
        "127.0.0.1",
        "LOCALHOST.",
        "2130706433",
        "0x7f.1",
        "[::ffff:127.0.0.1]",
    ] {
        let refusal = admin
            .post(
                "/providers",
                provider("local", &app.model.url.replace("127.0.0.1", host)),
            )
            .await;
        assert_eq!(
            refusal.refused(422, "DELEGANT_ALLOW_HOSTS")["code"],
            "private_address"
        );
    }
    admin
        .put(&format!("/members/{OPERATOR}"), json!({"role": "admin"}))
        .await
        .ok();
    app.operator
        .post("/teams/ops/providers", provider("local", &app.model.url))
        .await
        .ok();
    assert_eq!(
        admin.post("/providers/local/test", json!({})).await.ok()["ok"],
        true
    );
    let another_path = json!({"base_url": format!("{}/admin", app.model.url)});
    admin
        .patch("/providers/local", another_path)
        .await
        .refused(422, "private address");
}

#[tokio::test]
async fn an_address_is_a_plain_web_url() {
    let app = TestApp::start().await;
    let (team, url) = (app.team().await, &app.model.url);

    for (base_url, cause) in [
        (url.replace("http://", ""), "whole URL"),
        (url.replace("http://", "ftp://"), "https://"),
        (url.replace("//", "//user:secret@"), "no password"),
        (format!("{url}?key=secret"), "query"),
    ] {
        let problem = team
            .post("/providers", provider("other", &base_url))
            .await
            .refused(422, cause);
        assert!(!problem.to_string().contains("secret"));
    }
}

#[tokio::test]
async fn a_team_with_providers_always_has_one_default() {
    let (app, team) = TestApp::with_team().await;
    let defaults = async || {
        let all = team.items("/providers").await;
        all.iter()
            .filter(|one| one["default"] == true)
            .map(|one| text(&one["name"]).to_owned())
            .collect::<Vec<_>>()
    };
    team.post("/providers", provider("spare", &app.model.url))
        .await
        .ok();
    assert_eq!(defaults().await, ["main"]);

    team.patch("/providers/spare", json!({"default": true}))
        .await
        .ok();
    team.patch("/providers/spare", json!({"default": false}))
        .await
        .refused(422, "another provider");
    assert_eq!(defaults().await, ["spare"]);
    team.run("lead", "Hello").await;
    assert_eq!(app.model.requests()[0].body["model"], "small");

    team.delete("/providers/spare").await.ok();
    assert_eq!(defaults().await, ["main"]);
}

#[tokio::test]
async fn a_provider_that_an_agent_names_cannot_be_deleted() {
    let (_app, team) = TestApp::with_team().await;
    team.patch("/agents/dba", json!({"provider": "main"}))
        .await
        .ok();

    team.delete("/providers/main")
        .await
        .refused(409, "dba uses main");
}

#[tokio::test]
async fn a_test_says_that_the_model_answers_and_whether_it_calls_tools() {
    let app = TestApp::start().await;
    let team = app.team().await;

    let probe = team.post("/providers/main/test", json!({})).await.ok();
    assert_eq!(
        (&probe["ok"], &probe["calls_tools"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        each(&team.items("/audit?action=provider").await, "action"),
        ["provider.created", "provider.tested"]
    );
    assert!(each(&team.outside().items("/provider-presets").await, "name").contains(&"ollama"));
}
