//! Strangers' guesses, and the people whose accounts they are aimed at.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use crate::console::Tab;
use crate::harness::*;

const PASSES: &str = "delegant_browser";

async fn attempt(app: &TestApp, forwarded_for: &str, email: &str, password: &str) -> Response {
    let request = app
        .nobody
        .request(Method::POST, "/auth/login")
        .header("x-forwarded-for", forwarded_for);
    Response::to(request.json(&json!({"email": email, "password": password}))).await
}

/// A hundred failures, each for another email. A password that is too long to be one is not hashed.
async fn spray(app: &TestApp, source: impl Fn(usize) -> String) {
    for number in 0..100 {
        let email = format!("guess-{number}@example.com");
        attempt(app, &source(number), &email, &"x".repeat(2000))
            .await
            .refused(401, "wrong");
    }
}

#[tokio::test]
async fn behind_a_trusted_proxy_a_source_is_throttled_whatever_it_claims_to_be() {
    let proxies = ["127.0.0.1/32", "10.0.0.0/8"].map(|network| network.parse().unwrap());
    let app =
        TestApp::with(move |settings| settings.platform.trusted_proxies = proxies.into()).await;
    spray(&app, |number| {
        format!("198.51.100.{number}, [2001:db8::{number}]:4000, 10.1.2.3")
    })
    .await;

    attempt(&app, "2001:db8::ffff", OPERATOR, PASSWORD)
        .await
        .refused(429, "from your address");
    attempt(&app, "2001:db8:1::1", OPERATOR, PASSWORD)
        .await
        .ok();
    app.clock.advance(Duration::from_secs(300));
    attempt(&app, "2001:db8::ffff", OPERATOR, PASSWORD)
        .await
        .ok();
}

#[tokio::test]
async fn a_proxy_that_was_not_stated_is_neither_believed_nor_locked_out_with_all_behind_it() {
    let app = TestApp::start().await;
    spray(&app, |_| "198.51.100.7".to_owned()).await;
    attempt(&app, "198.51.100.7", OPERATOR, PASSWORD).await.ok();
}

#[tokio::test]
async fn a_strangers_guesses_lock_out_neither_a_known_browser_nor_a_change_of_password() {
    let (app, team) = TestApp::with_team().await;
    let sign_in = async |tab: &Tab, email: &str, password: &str| {
        let page = tab.open("/sign-in").await;
        tab.send(tab.filled(
            &page,
            "sign-in",
            &[("email", email), ("password", password)],
        ))
        .await
        .status
    };
    let known = Tab::of_guest(&app);
    let colleagues = Tab::of_guest(&app);
    assert_eq!(sign_in(&known, &team.email, PASSWORD).await, 303);
    assert_eq!(sign_in(&known, OPERATOR, PASSWORD).await, 303);
    assert_eq!(sign_in(&colleagues, OPERATOR, PASSWORD).await, 303);
    for _ in 0..10 {
        app.nobody
            .try_sign_in(&team.email, "a wrong guess")
            .await
            .refused(401, "wrong");
    }

    assert_eq!(sign_in(&colleagues, &team.email, PASSWORD).await, 429);
    assert_eq!(sign_in(&known, &team.email, PASSWORD).await, 303);
    app.nobody
        .try_sign_in(&team.email, PASSWORD)
        .await
        .refused(429, "for this email");
    let other_browser = Tab::of_guest(&app);
    other_browser.set_cookie(PASSES, &known.cookie(PASSES).unwrap());
    let change = [
        ("current_password", PASSWORD),
        ("new_password", "another long password"),
    ];
    known
        .submit("/account", "password", &change)
        .await
        .says("Your password is changed.");
    assert_eq!(
        sign_in(&other_browser, &team.email, "another long password").await,
        429
    );

    let mut statuses = Vec::new();
    for _ in 0..11 {
        statuses.push(sign_in(&known, &team.email, "a wrong guess").await);
    }
    assert_eq!(statuses, [[401; 10].as_slice(), &[429]].concat());
}
