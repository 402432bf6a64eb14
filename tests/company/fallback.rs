//! An agent's fallback, and Vertex's service accounts.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair as RsaKey, KeySize};
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use delegant_platform::model::endpoint::Api;

use super::*;
use crate::providers::turns::fine;

/// `lead` has a provider that answers so, and falls back to the scripted one.
async fn failing_with(status: u16) -> (TestApp, Team, Service) {
    let (app, team) = TestApp::with_team().await;
    let down = Service::start(move |request| {
        Answer::error(if request.method == "GET" { 404 } else { status }, "Down.")
    });
    team.post("/providers", json!({"name": "first", "api": "openai-chat", "base_url": down.url, "default_model": "big"})).await.ok();
    team.patch(
        "/agents/lead",
        json!({"provider": "first", "fallback": {"provider": "main", "model": "small"}}),
    )
    .await
    .ok();
    (app, team, down)
}

fn calls_to(service: &Service) -> usize {
    service
        .received()
        .iter()
        .filter(|request| request.method == "POST")
        .count()
}

#[tokio::test]
async fn after_three_tries_the_rest_of_the_run_is_the_fallbacks_and_is_priced_as_that() {
    let (app, team, down) = failing_with(503).await;
    team.put("/prices/big", json!({"input": 1000, "output": 1000}))
        .await
        .ok();
    team.put("/prices/small", json!({"input": 1, "output": 1}))
        .await
        .ok();
    let script = delegating(&app, [save("A fact")]);

    let run = team.run("lead", &script).await;

    assert_eq!((&run["output"], calls_to(&down)), (&json!("Done."), 3));
    let entries = team.audit("lead", "model.called").await;
    let called = Vec::from_iter(
        entries
            .iter()
            .map(|entry| json!([entry["detail"]["model"], entry["detail"]["fallback"]])),
    );
    assert_eq!(
        json!(called),
        json!([
            ["big", null],
            ["big", null],
            ["big", null],
            ["small", "main"],
            ["small", "main"]
        ])
    );
    let tokens =
        ["input_tokens", "output_tokens"].map(|count| run["usage"][count].as_f64().unwrap());
    assert_eq!(
        (run["usage"]["cost_usd"].as_f64().unwrap() * 1e6).round(),
        tokens[0] + tokens[1]
    );
    team.run("lead", &script).await;
    assert_eq!(calls_to(&down), 6);
}

#[tokio::test]
async fn a_failure_that_no_retry_mends_falls_back_at_once_and_a_fallback_that_fails_ends_the_run() {
    let (app, team, down) = failing_with(401).await;

    let run = team
        .run("lead", app.model.script([say("").always_failing(400)]))
        .await;

    assert_says(&run["error"], "the script fails here");
    assert_eq!(calls_to(&down), 1);
    team.delete("/providers/main").await.refused(409, "lead");
    team.patch("/agents/lead", json!({"fallback": {"provider": "absent"}}))
        .await
        .refused(422, "absent");
}

#[tokio::test]
async fn a_service_account_signs_for_one_token_that_serves_many_calls_of_claude_on_vertex() {
    let (_app, team) = TestApp::with_team().await;
    let key = RsaKey::generate(KeySize::Rsa2048).unwrap();
    let google = Service::start(
        |request| match (request.method.as_str(), request.path.as_str()) {
            (_, "/token") => Answer::json(
                200,
                json!({"access_token": "ya29.token", "expires_in": 3599}),
            ),
            ("POST", _) => fine(Api::Anthropic),
            _ => Answer::error(404, "no such route"),
        },
    );
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(key.as_der().unwrap().as_ref())
    );
    let account = json!({"type": "service_account", "client_email": "agents@example.com", "private_key": pem, "token_uri": format!("{}/token", google.url)});
    let base_url = format!(
        "{}/v1/projects/p/locations/global/publishers/anthropic",
        google.url
    );
    let provider = |key: String| json!({"name": "vertex", "api": "anthropic", "base_url": base_url, "api_key": key, "default_model": "claude"});
    team.post("/providers", provider("{\"type\": \"serv".to_owned()))
        .await
        .refused(422, "key file");
    team.post("/providers", provider(format!("{account:#}\r\n")))
        .await
        .ok();
    team.patch("/agents/lead", json!({"provider": "vertex"}))
        .await
        .ok();

    for _ in 0..2 {
        assert_eq!(team.run("lead", "Hello").await["status"], "completed");
    }

    let (exchanges, calls): (Vec<_>, Vec<_>) = google
        .received()
        .into_iter()
        .partition(|request| request.path == "/token");
    assert_eq!(exchanges.len(), 1);
    let assertion = fields_of(&exchanges[0].bytes).remove("assertion").unwrap();
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref());
    public
        .verify(
            signed.as_bytes(),
            &BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap(),
        )
        .unwrap();
    let last = calls.last().unwrap();
    assert!(
        last.path
            .ends_with("/publishers/anthropic/models/claude:streamRawPredict"),
        "{}",
        last.path
    );
    assert_eq!(
        (
            last.headers["authorization"].as_str(),
            last.headers.get("x-api-key")
        ),
        ("Bearer ya29.token", None)
    );
    assert!(last.body["model"].is_null() && last.body["anthropic_version"].is_string());
}
