//! HTTP APIs as tools.

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

use super::*;
use crate::harness::wire::Answer;
use crate::harness::{Hold, Service, call, merged, task, text};
use crate::runs::{delegating, only_child};

const SECRET: &str = "kept-by-the-server";

/// `dba` is granted both methods of the connection `api`.
async fn connected(service: &Service, more: Value) -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    let terms = json!({"kind": "http", "address": format!("{}/v1", service.url), "methods": ["GET", "POST"], "secret": format!("Bearer {SECRET}")});
    team.put("/connections/api", merged(terms, more)).await.ok();
    grant(&team, "dba", json!({"api": ["get", "post"]})).await;
    (app, team)
}

fn get(path: &str) -> Call {
    call("api__get", json!({"path": path}))
}

fn post() -> Call {
    call(
        "api__post",
        json!({"path": "pods", "body": {"name": "web"}}),
    )
}

#[tokio::test]
async fn the_secret_reaches_the_api_and_nothing_else_even_when_it_is_echoed() {
    let service = Service::start(|request| {
        Answer::json(200, json!({"you sent": request.headers["authorization"]}))
    });
    let (app, team) = connected(&service, json!({})).await;

    let (told, _) = attempt(
        &app,
        &team,
        [
            get("/pods").with(json!({"query": {"label": "a&b=c"}})),
            post(),
        ],
    )
    .await;

    let [read, written] = service.received().try_into().unwrap();
    assert_eq!(
        (read.path.as_str(), &read.headers["authorization"]),
        ("/v1/pods?label=a%26b%3Dc", &format!("Bearer {SECRET}"))
    );
    assert_eq!(
        (written.method.as_str(), &written.body),
        ("POST", &json!({"name": "web"}))
    );
    assert_told(&told, &["Bearer [secret]"; 2]);
    assert!(
        !app.database.holds(SECRET).await
            && !team.get("/connections/api").await.text.contains(SECRET)
    );
    let elsewhere = json!({"kind": "http", "address": "https://elsewhere.invalid"});
    team.put("/connections/api", elsewhere)
        .await
        .refused(422, "another host");
}

#[tokio::test]
async fn an_agent_reaches_only_what_it_is_granted_and_only_under_the_base() {
    let service = Service::agreeable();
    let (app, team) = connected(&service, json!({})).await;
    grant(&team, "dba", json!({"api": ["get"]})).await;

    let (_, report) = attempt(
        &app,
        &team,
        [post(), get("../admin"), get("a?b"), get("%2e%2e/admin")],
    )
    .await;
    team.run("lead", delegating(&app, [get("pods")])).await;

    assert_eq!(failures(&report), ["denied", "malformed", "malformed"]);
    let [only] = service.received().try_into().unwrap();
    assert_eq!(only.path, "/v1/%252e%252e/admin");
}

#[tokio::test]
async fn a_read_only_run_is_read_only_in_its_childrens_connections() {
    let service = Service::agreeable();
    let (app, team) = connected(&service, json!({})).await;
    let child = delegating(&app, [get("pods"), post()]);

    team.start_with(
        "lead",
        delegating(&app, [task("dba", &child)]),
        json!({"wait": true, "read_only": true}),
    )
    .await;

    assert!(
        child.last_request().tools().contains(&"api__get")
            && !child.last_request().tools().contains(&"api__post")
    );
    let [only] = service.received().try_into().unwrap();
    assert_eq!(only.method, "GET");
}

#[tokio::test]
async fn a_redirect_is_followed_under_the_base_and_guarded_beyond_it() {
    let inside = Service::agreeable();
    let target = inside.url.clone();
    let service = Service::start(move |request| match request.path.as_str() {
        "/v1/moved" => Answer::json(302, json!({})).header("location", "/v1/here"),
        "/v1/away" => Answer::json(302, json!({})).header("location", &target),
        "/v1/named" => Answer::json(302, json!({}))
            .header("location", target.replace("127.0.0.1", "localhost")),
        "/v1/loop" => Answer::json(302, json!({})).header("location", "/v1/loop"),
        _ => Answer::json(200, json!("Arrived")),
    });
    let (app, team) = connected(&service, json!({})).await;

    let (told, _) = attempt(&app, &team, ["moved", "away", "named", "loop"].map(get)).await;

    assert_told(
        &told,
        &[
            "Arrived",
            "private or loopback",
            "private or loopback",
            "too many times",
        ],
    );
    assert!(inside.received().is_empty());
}

#[tokio::test]
async fn a_call_can_carry_a_token_that_names_the_agent_its_parent_and_the_person() {
    let service = Service::agreeable();
    let (app, team) = connected(&service, json!({"sends_identity": true})).await;

    attempt(&app, &team, [get("pods")]).await;

    let token = &service.nth(0).await.headers["delegant-identity"];
    let (signed, signature) = token.rsplit_once('.').unwrap();
    let [head, claims] =
        [0, 1].map(|part| BASE64.decode(signed.split('.').nth(part).unwrap()).unwrap());
    let [head, claims] = [head, claims].map(|json| serde_json::from_slice::<Value>(&json).unwrap());
    let keys = app
        .nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .ok();
    let key = keys["keys"]
        .as_array()
        .unwrap()
        .iter()
        .find(|key| key["kid"] == head["kid"])
        .unwrap();
    let key = UnparsedPublicKey::new(&ED25519, BASE64.decode(text(&key["x"])).unwrap());
    key.verify(signed.as_bytes(), &BASE64.decode(signature).unwrap())
        .unwrap();
    let named = ["aud", "agent", "parent", "email"].map(|claim| text(&claims[claim]));
    assert_eq!(
        named,
        [&format!("{}/v1", service.url), "dba", "lead", &team.email]
    );
    team.with_token(token)
        .get("/agents/dba/memory")
        .await
        .refused(401, "");
}

#[tokio::test]
async fn a_call_that_a_crash_interrupts_is_of_unknown_outcome_and_is_not_repeated() {
    let hold = Hold::new();
    let slow = hold.clone();
    let service = Service::start(move |_| {
        slow.wait();
        Answer::json(200, json!({}))
    });
    let (mut app, team) = connected(&service, json!({})).await;
    let child = delegating(&app, [post()]);
    let run = team
        .start("lead", delegating(&app, [task("dba", &child)]))
        .await;
    hold.reached().await;

    app.crash().await;
    hold.release();
    app.boot().await;

    team.finished(&run).await;
    assert_told(&child.last_request().results(), &["unknown"]);
    assert_eq!(
        (
            failures(&only_child(&team, &run).await["report"]),
            service.received().len()
        ),
        (vec!["interrupted"], 1)
    );
}

#[tokio::test]
async fn a_link_shows_what_it_reaches_and_can_pass_on_the_parents_grants() {
    let (_app, team) = connected(&Service::agreeable(), json!({})).await;
    grant(&team, "lead", json!({"api": ["get"]})).await;
    team.agent("writer", json!({"kind": "subagent"})).await;

    let link = team
        .put(
            "/agents/lead/links/writer",
            json!({"capability": "Prose", "grant_connections": true}),
        )
        .await
        .ok();

    assert_eq!(link["connections"], json!(["api"]));
    assert_eq!(
        team.get("/agents/writer").await.ok()["connections"],
        json!({"api": ["get"]})
    );
    team.delete("/connections/api").await.ok();
    assert_eq!(team.get("/agents/dba").await.ok()["connections"], json!({}));
}

#[tokio::test]
async fn a_policy_meets_a_path_and_a_body_however_they_are_spelt() {
    let service = Service::agreeable();
    let (app, team) = connected(&service, json!({})).await;
    let has = |tag, value| {
        format!(
            r#"context.arguments.hasTag("{tag}") && context.arguments.getTag("{tag}") == "{value}""#
        )
    };
    let (path, body) = (has("path", "/secrets"), has("body.replicas", "0"));
    let source = format!(
        r#"forbid (principal, action == Action::"useTool", resource) when {{ ({path}) || ({body}) }};"#
    );
    team.put("/policies/careful", json!({"source": source}))
        .await
        .ok();
    let scaling = call(
        "api__post",
        json!({"path": "scale", "body": r#"{"replicas": 0}"#}),
    );

    let (_, report) = attempt(
        &app,
        &team,
        [get("secrets"), get("/secrets"), scaling, get("pods")],
    )
    .await;

    assert_eq!(
        (failures(&report), service.received().len()),
        (vec!["denied"; 3], 1)
    );
}
