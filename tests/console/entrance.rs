//! Set-up, signing in and out, and what protects a login.

use delegant_platform::model::addresses::SUBAGENT_MARKER;
use reqwest::Method;
use reqwest::header::{LOCATION, SET_COOKIE};
use serde_json::json;

use super::tab::LOGIN_COOKIE;
use super::{Page, Tab};
use crate::harness::{OPERATOR, PASSWORD, TestApp, text};

const RIGHT: &[(&str, &str)] = &[("email", OPERATOR), ("password", PASSWORD)];

async fn signing_in(app: &TestApp, path: &str) -> Page {
    let tab = Tab::of_guest(app);
    tab.send(tab.filled(&tab.open(path).await, "sign-in", RIGHT))
        .await
}

#[tokio::test]
async fn the_set_up_link_leads_into_the_sample_team_and_works_once() {
    let app = TestApp::before_setup(|settings| settings.sample = true).await;
    let (tab, link) = (
        Tab::of_guest(&app),
        format!("/setup?token={}", app.setup_token().unwrap()),
    );
    tab.open("/").await.says("There is no operator yet");
    tab.open("/setup?token=guess").await.with_status(404);

    let refused = tab
        .submit(
            &link,
            "set-up",
            &[("email", OPERATOR), ("password", "short")],
        )
        .await;
    refused.blames("password", "characters");
    let home = tab
        .fill(&refused, "set-up", &[("password", PASSWORD)])
        .await;

    home.says("1 parent and 5 subagents")
        .says("This team is rehearsing")
        .says(OPERATOR);
    Tab::of_guest(&app)
        .open(&link)
        .await
        .with_status(404)
        .says("wrong, used or expired");
}

#[tokio::test]
async fn a_wrong_password_keeps_the_email_and_never_the_password() {
    let app = TestApp::start().await;
    let page = Tab::of_guest(&app)
        .submit(
            "/",
            "sign-in",
            &[("email", OPERATOR), ("password", "not this one")],
        )
        .await;

    page.with_status(401)
        .says("The email or the password is wrong.");
    assert_eq!(page.value("sign-in", "email"), OPERATOR);
    assert!(!page.html.contains("not this one"));
}

#[tokio::test]
async fn guessing_is_throttled() {
    let app = TestApp::start().await;
    let tab = Tab::of_guest(&app);
    for _ in 0..10 {
        tab.submit(
            "/sign-in",
            "sign-in",
            &[("email", OPERATOR), ("password", "guess")],
        )
        .await
        .with_status(401);
    }
    tab.submit("/sign-in", "sign-in", RIGHT)
        .await
        .with_status(429)
        .says("Try again in");
}

#[tokio::test]
async fn the_login_cookie_is_kept_from_scripts_and_other_sites_and_is_secure_behind_https() {
    for (public_url, is_secure) in [(None, false), (Some("https://agents.example.com"), true)] {
        let app = TestApp::with(move |settings| {
            settings.console.public_url = public_url.map(|url| url.parse().unwrap())
        });
        let answer = signing_in(&app.await, "/sign-in").await;

        let cookie: Vec<_> = answer.headers[SET_COOKIE]
            .to_str()
            .unwrap()
            .split("; ")
            .collect();
        assert!(
            cookie[0].starts_with(LOGIN_COOKIE)
                && cookie.contains(&"HttpOnly")
                && cookie.contains(&"SameSite=Lax")
        );
        assert_eq!(cookie.contains(&"Secure"), is_secure);
    }
}

#[tokio::test]
async fn signing_in_leads_back_to_the_wanted_page_and_never_off_the_site() {
    let app = TestApp::start().await;
    assert_eq!(
        signing_in(&app, "/operator/audit?q=a%26b").await.headers[LOCATION],
        "/operator/audit?q=a%26b"
    );
    for next in [
        "https://example.com",
        "//example.com",
        "/%5Cexample.com",
        "/%09/example.com",
    ] {
        assert_eq!(
            signing_in(&app, &format!("/sign-in?next={next}"))
                .await
                .headers[LOCATION],
            "/",
            "{next}"
        );
    }
}

#[tokio::test]
async fn signing_out_ends_the_login_on_the_server() {
    let app = TestApp::start().await;
    let tab = Tab::of_guest(&app);
    let page = tab.submit("/sign-in", "sign-in", RIGHT).await;
    let copied = app.nobody.holding(&tab.cookie(LOGIN_COOKIE).unwrap());
    tab.open("/account?do=sign-out").await;
    assert_eq!(
        Tab::holding(&app, &copied).open("/account").await.path,
        "/account",
        "a link must not sign out"
    );

    assert_eq!(tab.fill(&page, "sign-out", &[]).await.path, "/sign-in");

    assert!(
        Tab::holding(&app, &copied)
            .open("/account")
            .await
            .path
            .starts_with("/sign-in")
    );
    assert_eq!(copied.get("/me").await.status, 401);
}

#[tokio::test]
async fn only_a_login_opens_the_console_and_a_cookie_never_opens_the_api() {
    let (app, team) = TestApp::with_team().await;
    let key = team.post("/api-keys", json!({"name": "script"})).await.ok();
    for holder in [
        team.with_token(text(&key["token"])),
        team.as_agent("dba").await,
    ] {
        assert!(
            Tab::of(&app, &holder)
                .open("agents")
                .await
                .path
                .starts_with("/sign-in")
        );
    }
    let tab = Tab::of(&app, &team);
    tab.open("/api/v1/me").await.with_status(401);
    tab.send(
        tab.request(Method::GET, "agents")
            .header(SUBAGENT_MARKER, "1"),
    )
    .await
    .with_status(403);
}

#[tokio::test]
async fn a_form_is_refused_without_this_login_s_token_or_from_another_site() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let page = tab.open("agents/dba").await;
    let foreign = Tab::of(&app, &team.member("admin").await)
        .open("agents/dba")
        .await
        .value("archive", "csrf");

    for forged in [
        tab.post("agents/dba?do=archive", &[]),
        tab.post("agents/dba?do=archive", &[("csrf", &foreign)]),
        tab.filled(&page, "archive", &[])
            .header("sec-fetch-site", "same-site"),
        Tab::of_guest(&app).post("/sign-in?do=sign-in", RIGHT),
    ] {
        tab.send(forged)
            .await
            .with_status(403)
            .says("nothing was changed");
    }

    assert_eq!(team.get("/agents/dba").await.ok()["state"], "active");
    tab.fill(&page, "archive", &[])
        .await
        .says("dba is archived.");
}
