//! Set-up, accounts and logins.

use delegant_platform::model::time::{DAY, MINUTE};
use delegant_platform::people::logins::LIFETIME;
use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{OPERATOR, PASSWORD, Response, TestApp, each, text};

async fn set_up(app: &TestApp, token: &str, email: &str) -> Response {
    app.nobody
        .post(
            "/setup",
            json!({"token": token, "email": email, "password": PASSWORD}),
        )
        .await
}

#[tokio::test]
async fn the_setup_link_makes_one_operator_who_gets_the_sample_team() {
    let mut app = TestApp::before_setup(|settings| settings.sample = true).await;
    let link = app.setup_token().unwrap().to_owned();
    set_up(&app, "guessed", OPERATOR)
        .await
        .refused(404, "set-up link");
    set_up(&app, &link, "not an address")
        .await
        .refused(422, "not an email address");

    let operator = app
        .nobody
        .holding(text(&set_up(&app, &link, OPERATOR).await.ok()["token"]));
    assert_eq!(operator.get("/me").await.ok()["operator"], true);
    assert_eq!(operator.get("/teams/sample").await.ok()["role"], "admin");
    set_up(&app, &link, "second@example.com")
        .await
        .refused(404, "set-up link");

    app.restart().await;
    assert_eq!(app.setup_token(), None);
    assert_eq!(operator.items("/teams/sample/agents").await.len(), 6);
}

#[tokio::test]
async fn a_setup_link_expires_and_the_next_start_gives_a_new_one() {
    let mut app = TestApp::before_setup(|_| {}).await;
    app.clock.advance(DAY);
    set_up(&app, app.setup_token().unwrap(), OPERATOR)
        .await
        .refused(404, "expired");

    app.restart().await;
    set_up(&app, app.setup_token().unwrap(), OPERATOR)
        .await
        .ok();
}

#[tokio::test]
async fn of_two_people_who_open_the_setup_link_at_once_only_one_becomes_operator() {
    let app = TestApp::before_setup(|_| {}).await;
    let link = app.setup_token().unwrap();

    let (one, other) = tokio::join!(
        set_up(&app, link, "one@example.com"),
        set_up(&app, link, "other@example.com")
    );
    assert_eq!(
        [one.status.min(other.status), one.status.max(other.status)],
        [201, 404]
    );
}

#[tokio::test]
async fn a_login_survives_a_restart_and_ends_with_its_lifetime() {
    let mut app = TestApp::start().await;
    app.restart().await;
    app.clock.advance(LIFETIME - DAY);
    let me = app.operator.get("/me").await.ok();
    assert_eq!((text(&me["type"]), text(&me["name"])), ("user", OPERATOR));

    app.clock.advance(DAY);
    app.operator.get("/me").await.refused(401, "expired");
}

#[tokio::test]
async fn signing_out_ends_that_login_and_no_other() {
    let app = TestApp::start().await;
    let elsewhere = app.nobody.sign_in(OPERATOR, PASSWORD).await;

    app.operator.post("/auth/logout", json!({})).await.ok();
    app.operator.get("/me").await.refused(401, "revoked");
    elsewhere.get("/me").await.ok();
}

#[tokio::test]
async fn a_wrong_password_and_an_unknown_email_get_the_same_answer() {
    let app = TestApp::start().await;
    let wrong = app
        .nobody
        .try_sign_in(OPERATOR, "not the password")
        .await
        .refused(401, "wrong");

    for email in ["stranger@example.com", "no address", "nul\0@example.com"] {
        assert_eq!(
            app.nobody
                .try_sign_in(email, PASSWORD)
                .await
                .refused(401, "wrong"),
            wrong
        );
    }
}

#[tokio::test]
async fn guesses_are_throttled_even_in_parallel_and_only_for_that_account() {
    let app = TestApp::start().await;
    app.operator.new_user("other@example.com").await;

    let guesses =
        join_all((0..14).map(|_| app.nobody.try_sign_in(OPERATOR, "a wrong guess"))).await;
    assert_eq!(
        guesses.iter().filter(|guess| guess.status == 401).count(),
        10
    );
    app.nobody
        .try_sign_in(" Operator@Example.com", PASSWORD)
        .await
        .refused(429, "Try again in");
    app.nobody
        .try_sign_in("other@example.com", PASSWORD)
        .await
        .ok();

    app.clock.advance(MINUTE * 5);
    app.nobody.try_sign_in(OPERATOR, PASSWORD).await.ok();
}

#[tokio::test]
async fn an_email_is_one_account_in_any_case() {
    let app = TestApp::start().await;
    app.operator.new_user(" Zoë.Ops+Alerts@Example.COM ").await;

    app.nobody
        .sign_in("ZOË.OPS+ALERTS@example.com", PASSWORD)
        .await;
    let stored = app
        .operator
        .get("/users/ZOË.ops%2Balerts@example.com")
        .await
        .ok();
    assert_eq!(stored["email"], "zoë.ops+alerts@example.com");
    let again = json!({"email": "zoë.ops+alerts@EXAMPLE.com", "password": PASSWORD});
    app.operator
        .post("/users", again)
        .await
        .refused(409, "already has an account");
}

#[tokio::test]
async fn changing_a_password_takes_the_old_one_and_ends_other_logins() {
    let app = TestApp::start().await;
    let elsewhere = app.nobody.sign_in(OPERATOR, PASSWORD).await;
    let change = async |current: &str, new: &str| {
        app.operator
            .put(
                "/me/password",
                json!({"current_password": current, "new_password": new}),
            )
            .await
    };

    change("a wrong guess", "a new password")
        .await
        .refused(422, "not your current password");
    change(PASSWORD, "short")
        .await
        .refused(422, "8 to 1024 characters");
    change(PASSWORD, "a new password").await.ok();

    app.operator.get("/me").await.ok();
    elsewhere.get("/me").await.refused(401, "revoked");
    app.nobody
        .try_sign_in(OPERATOR, PASSWORD)
        .await
        .refused(401, "wrong");
    app.nobody.sign_in(OPERATOR, "a new password").await;
}

#[tokio::test]
async fn an_operators_reset_ends_the_persons_logins_and_keys() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let key = team.with_token(text(
        &team.post("/api-keys", json!({"name": "CI"})).await.ok()["token"],
    ));

    app.operator
        .patch(
            &format!("/users/{}", team.email),
            json!({"password": "a new password"}),
        )
        .await
        .ok();
    team.get("").await.refused(401, "revoked");
    key.get("").await.refused(401, "revoked");
    app.nobody.sign_in(&team.email, "a new password").await;
}

#[tokio::test]
async fn only_operators_manage_users_and_teams_and_one_of_them_must_stay() {
    let app = TestApp::start().await;
    let user = app.operator.new_user("user@example.com").await;
    let new_team = || json!({"name": "ops", "admin": "user@example.com"});
    user.get("/users").await.refused(403, "operator");
    user.get("/audit").await.refused(403, "operator");
    user.post("/teams", new_team())
        .await
        .refused(403, "operator");
    user.patch("/users/user@example.com", json!({"operator": true}))
        .await
        .refused(403, "operator");

    let own = format!("/users/{OPERATOR}");
    app.operator
        .patch(&own, json!({"operator": false}))
        .await
        .refused(409, "last operator");
    app.operator
        .patch("/users/user@example.com", json!({"operator": true}))
        .await
        .ok();
    app.operator
        .patch(&own, json!({"operator": false}))
        .await
        .ok();
    user.post("/teams", new_team()).await.ok();
    assert_eq!(
        each(&user.items("/users").await, "email"),
        [OPERATOR, "user@example.com"]
    );
    assert_eq!(user.items("/audit?action=user.updated").await.len(), 2);
}

#[tokio::test]
async fn no_password_or_bearer_token_is_stored_in_clear() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let key = team.post("/api-keys", json!({"name": "CI"})).await.ok();
    let invitation = team
        .post(
            "/invitations",
            json!({"email": "new@example.com", "role": "member"}),
        )
        .await
        .ok();
    let agent = team.agent("lead", json!({})).await;

    assert!(app.database.holds("new@example.com").await);
    let tokens = [&key, &invitation, &agent].map(|made| text(&made["token"]));
    for secret in [PASSWORD, team.token.as_deref().unwrap()]
        .into_iter()
        .chain(tokens)
    {
        assert!(!app.database.holds(secret).await, "{secret}");
    }
}
