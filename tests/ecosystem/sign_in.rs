//! One-time codes, and single sign-on.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use delegant_platform::lifecycle::group_roles::sign_in;
use delegant_platform::people::single_sign_on::Vouched;
use delegant_runtime::single_sign_on::OpenIdSettings;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::console::Tab;
use crate::harness::wire::{Answer, Listening, read_request, write_answer};
use crate::harness::{PASSWORD, Program, TestApp, free_port, merged, text};

fn provider_at(issuer: String) -> OpenIdSettings {
    OpenIdSettings {
        issuer,
        client_id: "delegant".to_owned(),
        client_secret: Some("its secret".into()),
        scopes: vec!["email".to_owned()],
        groups_claim: "groups".to_owned(),
        other_audiences: Vec::new(),
        trusts_emails: false,
    }
}

fn map_groups(settings: &mut delegant::ServerSettings) {
    let rules = ["on-call=team-1:member", "leads=team-1:admin"];
    settings.platform.group_roles = rules.map(|rule| rule.parse().unwrap()).into();
}

#[tokio::test]
async fn with_codes_on_a_sign_in_takes_one_and_each_works_once() {
    let (app, team) = TestApp::with_team().await;
    let me = team.outside();
    let authenticator =
        totp_rs::Totp::from_url(text(&me.post("/me/totp", json!({})).await.ok()["url"])).unwrap();
    let code = || {
        authenticator
            .generate(app.clock.now().utc().timestamp().unsigned_abs())
            .to_string()
    };
    let sign_in = async |code: &str| {
        app.nobody
            .post(
                "/auth/login",
                json!({"email": team.email, "password": PASSWORD, "code": code}),
            )
            .await
    };
    sign_in("").await.ok();
    me.put("/me/totp", json!({"enabled": true, "code": "wrong"}))
        .await
        .refused(422, "wrong");
    me.put("/me/totp", json!({"enabled": true, "code": code()}))
        .await
        .ok();
    app.clock.advance(Duration::from_secs(30));
    let fresh = code();

    assert_eq!(
        sign_in("").await.refused(401, "code")["code"],
        "code_required"
    );
    sign_in(&format!("{} {}", &fresh[..3], &fresh[3..]))
        .await
        .ok();
    sign_in(&fresh).await.refused(401, "already used");
    assert_eq!(
        me.get("/me/totp").await.ok(),
        json!({"enabled": true, "url": null})
    );
}

#[tokio::test]
async fn a_person_is_known_by_issuer_and_subject_and_has_the_roles_of_their_present_groups() {
    let (app, team) = TestApp::with(map_groups).await.staffed().await;
    let vouch = async |subject: &str, email: &str, email_verified, groups: &[&str]| {
        let (issuer, groups) = (
            "https://id.invalid".to_owned(),
            Some(groups.iter().map(ToString::to_string).collect()),
        );
        let vouched = Vouched {
            issuer,
            subject: subject.to_owned(),
            email: Some(email.to_owned()),
            email_verified,
            groups,
        };
        sign_in(app.platform(), vouched)
            .await
            .map(drop)
            .map_err(|error| error.detail)
    };
    let role = async || team.get("/members/first@example.com").await.json["role"].clone();

    vouch("1", "First@Example.com", None, &["on-call", "leads"])
        .await
        .unwrap();
    assert_eq!(role().await, "admin");
    vouch("1", "renamed@example.com", None, &["on-call"])
        .await
        .unwrap();
    assert_eq!(role().await, "member");
    vouch("1", "first@example.com", None, &[]).await.unwrap();
    assert!(role().await.is_null());

    for (email, verified) in [("first@example.com", Some(true)), (&team.email, None)] {
        assert!(
            vouch("2", email, verified, &[])
                .await
                .unwrap_err()
                .contains("can't be shown to own")
        );
    }
    vouch("2", &team.email, Some(true), &["leads"])
        .await
        .unwrap();
    app.nobody
        .try_sign_in(&team.email, PASSWORD)
        .await
        .refused(401, "");
}

#[tokio::test]
async fn with_passwords_off_none_is_taken_and_a_callback_that_nobody_began_is_refused() {
    let (app, team) = TestApp::with_team().await;
    let strict = |settings: &mut delegant::ServerSettings| {
        (settings.platform.no_passwords, settings.console.openid) =
            (true, Some(provider_at(app.model.url.clone())));
    };
    let node = app.another_node(strict).await;
    let stranger = crate::harness::Client::at(&node.origin());

    stranger
        .try_sign_in(&team.email, PASSWORD)
        .await
        .refused(403, "single sign-on");
    let page = stranger.get("/sign-in").await.text;
    assert!(page.contains("Continue with single sign-on") && !page.contains("type=\"password\""));
    assert_eq!(
        stranger
            .get("/sign-in/oidc/callback?code=a&state=b")
            .await
            .status,
        403
    );
    Tab::of_guest(&app)
        .open("/sign-in")
        .await
        .lacks("single sign-on");
}

/// Signs in through a provider whose ID token has these claims beside the usual ones.
async fn sign_on_with(
    app: &TestApp,
    claims: Value,
    adjust: impl Fn(&mut OpenIdSettings),
) -> Result<(), String> {
    let token = Arc::new(OnceLock::<String>::new());
    let issued = token.clone();
    let provider = Listening::start(move |mut connection| {
        let Some(request) = read_request(&connection) else {
            return;
        };
        let own = format!("http://{}", request.headers["host"]);
        let body = match request.path.as_str() {
            "/token" if request.headers.contains_key("authorization") => {
                json!({"error": "invalid_client"})
            }
            "/token" => {
                json!({"access_token": "unused", "token_type": "Bearer", "id_token": issued.get()})
            }
            "/keys" => json!({"keys": []}),
            _ => json!({
                "issuer": own, "authorization_endpoint": format!("{own}/authorize"),
                "token_endpoint": format!("{own}/token"), "jwks_uri": format!("{own}/keys"),
                "token_endpoint_auth_methods_supported": ["client_secret_post"], "response_types_supported": ["code"], "subject_types_supported": ["public"],
                "id_token_signing_alg_values_supported": ["HS256"],
            }),
        };
        write_answer(&mut connection, &Answer::json(200, body), || ());
    });
    let (mut settings, callback) = (
        provider_at(format!("http://{}", provider.address)),
        "http://localhost/callback".to_owned(),
    );
    adjust(&mut settings);

    let (url, flow) = app
        .runtime()
        .begin_sign_on(&settings, callback.clone())
        .await
        .unwrap();
    let asked: HashMap<_, _> = url.query_pairs().collect();
    let usual = json!({
        "iss": settings.issuer, "sub": "1", "aud": "delegant", "nonce": asked["nonce"], "iat": 0, "exp": u32::MAX,
        "email": "sso@example.com", "groups": [],
    });
    let signed = [json!({"alg": "HS256"}), merged(usual, claims)]
        .map(|part| BASE64.encode(part.to_string()))
        .join(".");
    let signature = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, b"its secret"),
        signed.as_bytes(),
    );
    token
        .set(format!("{signed}.{}", BASE64.encode(signature)))
        .unwrap();
    let login = app
        .runtime()
        .finish_sign_on(
            &settings,
            callback,
            flow,
            &asked["state"],
            "code".to_owned(),
        )
        .await;
    login.map(drop).map_err(|error| error.detail)
}

#[tokio::test]
async fn a_person_with_too_many_groups_for_entras_token_keeps_their_role() {
    let (app, team) = TestApp::with(map_groups).await.staffed().await;
    let role = async || team.get("/members/sso@example.com").await.json["role"].clone();
    let first = json!({"email_verified": true, "groups": ["on-call"]});
    sign_on_with(&app, first, |_| ()).await.unwrap();
    // Each of these providers has an address of its own, and so is another issuer.
    let again = |more| merged(json!({"email_verified": true, "groups": null}), more);

    sign_on_with(
        &app,
        again(json!({"_claim_names": {"groups": "src1"}})),
        |_| (),
    )
    .await
    .unwrap();
    assert_eq!(role().await, "member");

    sign_on_with(&app, again(json!({})), |_| ()).await.unwrap();
    assert!(role().await.is_null());
}

#[tokio::test]
async fn auth0s_time_of_the_last_update_does_not_fail_a_sign_in() {
    let app = TestApp::start().await;
    let claims = json!({"updated_at": "2026-03-01T09:30:00.123Z"});
    assert_eq!(sign_on_with(&app, claims, |_| ()).await, Ok(()));
}

#[tokio::test]
async fn an_id_token_that_is_for_others_too_is_taken_only_if_the_operator_named_them() {
    let (app, _team) = TestApp::with_team().await;
    let claims = json!({"aud": ["delegant", "project"]});

    assert!(
        sign_on_with(&app, claims.clone(), |_| ())
            .await
            .unwrap_err()
            .contains("audience")
    );
    sign_on_with(&app, claims, |settings| {
        settings.other_audiences = vec!["project".to_owned()]
    })
    .await
    .unwrap();
}

#[tokio::test]
async fn an_email_that_is_not_said_to_be_verified_opens_an_account_only_if_the_operator_trusts_the_provider()
 {
    let (app, team) = TestApp::with_team().await;
    let (silent, denied) = (
        json!({"email": team.email}),
        json!({"email": team.email, "email_verified": false}),
    );
    let trust = |settings: &mut OpenIdSettings| settings.trusts_emails = true;

    assert!(
        sign_on_with(&app, silent.clone(), |_| ())
            .await
            .unwrap_err()
            .contains("can't be shown to own")
    );
    sign_on_with(&app, denied, trust).await.unwrap_err();
    sign_on_with(&app, silent, trust).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Python and Chromium"]
async fn a_real_provider_signs_a_person_in_through_the_browser() {
    let (port, claims) = (
        free_port(),
        json!({"sub": "pat", "email": "sso@example.com", "email_verified": true, "groups": ["on-call"]}),
    );
    let mut provider = Command::new("oidc-provider-mock");
    provider.args([
        "--port",
        &port.to_string(),
        "--require-nonce",
        "true",
        "--user-claims",
        &claims.to_string(),
    ]);
    let (_provider, issuer) = (
        Program::listening_on(port, &mut provider).await,
        format!("http://127.0.0.1:{port}"),
    );
    let openid = provider_at(issuer.clone());
    let (app, team) = TestApp::with(move |settings| {
        settings.console.openid = Some(openid.clone());
        map_groups(settings);
    })
    .await
    .staffed()
    .await;

    Browser::of_guest(&app)
        .play("tests/browser/signing_on.js", json!({"issuer": issuer}))
        .await;

    assert_eq!(
        team.get("/members/sso@example.com").await.ok()["role"],
        "member"
    );
}
