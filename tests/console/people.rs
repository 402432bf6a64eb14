//! Invitations, roles, API keys, passwords, and an operator's pages.

use serde_json::json;

use super::Tab;
use crate::harness::{OPERATOR, PASSWORD, TestApp};

async fn invite(app: &TestApp, admin: &Tab, email: &str) -> String {
    let page = admin
        .submit(
            "members",
            "invite",
            &[("email", email), ("role", "auditor")],
        )
        .await;
    page.secret()
        .unwrap()
        .strip_prefix(&app.url(""))
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn an_invitation_is_shown_once_and_works_once() {
    let (app, team) = TestApp::with_team().await;
    let admin = Tab::of(&app, &team);
    let link = invite(&app, &admin, "New@Example.com").await;
    assert_eq!(
        admin
            .open("members")
            .await
            .says("new@example.com Invited as auditor")
            .secret(),
        None
    );

    let home = Tab::of_guest(&app)
        .submit(&link, "join", &[("password", PASSWORD)])
        .await;

    assert_eq!(home.says("new@example.com").path, "/t/team-1");
    admin
        .open("members")
        .await
        .says("new@example.com Auditor")
        .lacks("Invited as");
    Tab::of_guest(&app).open(&link).await.with_status(404);
}

#[tokio::test]
async fn an_invitation_opens_an_existing_account_only_with_its_password_and_can_be_revoked() {
    let (app, team) = TestApp::with_team().await;
    let (admin, guest) = (Tab::of(&app, &team), Tab::of_guest(&app));
    let link = invite(&app, &admin, OPERATOR).await;
    guest
        .submit(&link, "join", &[("password", "a guess of mine")])
        .await
        .blames("password", "not this account's");

    admin
        .submit("members", "revoke", &[])
        .await
        .says("The invitation is revoked.");

    guest.open(&link).await.with_status(404).says("revoked");
}

#[tokio::test]
async fn the_last_admin_stays() {
    let (app, team) = TestApp::with_team().await;
    let (tab, other) = (Tab::of(&app, &team), team.member("admin").await);
    let while_there_were_two = tab.open("members").await;
    team.delete(&format!("/members/{}", other.email)).await.ok();

    tab.fill(&while_there_were_two, "role", &[("role", "member")])
        .await
        .with_status(409)
        .says("admin");
    let page = tab.fill(&while_there_were_two, "remove", &[]).await;

    page.with_status(409)
        .says("The last admin can't be removed");
    assert!(page.forms().iter().all(|form| !form.contains("do=remove")));
    assert_eq!(team.items("/members").await[0]["role"], "admin");
}

#[tokio::test]
async fn an_admin_who_steps_down_lands_on_a_page_that_they_may_see() {
    let (app, team) = TestApp::with_team().await;
    team.member("admin").await;
    let page = Tab::of(&app, &team)
        .submit("members", "role", &[("role", "member")])
        .await;
    page.with_status(200)
        .says("is now member")
        .lacks("Providers");
}

#[tokio::test]
async fn removing_a_member_ends_their_access_and_keys_at_once() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let tab = Tab::of(&app, &member);
    let key = team.with_token(
        &tab.submit("keys", "create", &[("name", "Laptop")])
            .await
            .secret()
            .unwrap(),
    );
    key.get("/agents").await.ok();

    let theirs = format!("remove&of={}", member.email.replace('@', "%40"));
    Tab::of(&app, &team)
        .submit("members", &theirs, &[])
        .await
        .says("Removed");

    tab.open("agents").await.with_status(404);
    tab.open("/").await.says("You are in no team yet");
    assert_eq!(key.get("/agents").await.status, 401);
}

#[tokio::test]
async fn an_api_key_is_shown_once_and_can_be_revoked() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let key = tab
        .submit("keys", "create", &[("name", "Deploys")])
        .await
        .secret()
        .unwrap();
    assert!(
        !tab.open("keys")
            .await
            .says("Deploys")
            .says("valid until")
            .html
            .contains(&key)
    );

    tab.submit("keys", "revoke", &[]).await.says("No API keys");

    assert_eq!(team.with_token(&key).get("/agents").await.status, 401);
}

#[tokio::test]
async fn changing_a_password_takes_the_old_one_and_signs_out_elsewhere() {
    let app = TestApp::start().await;
    let (tab, elsewhere) = (
        Tab::holding(&app, &app.operator),
        app.nobody.sign_in(OPERATOR, PASSWORD).await,
    );
    let change = async |current| {
        tab.submit(
            "/account",
            "password",
            &[
                ("current_password", current),
                ("new_password", "a newer password"),
            ],
        )
        .await
    };

    change("a guess")
        .await
        .blames("current_password", "not your current password");
    change(PASSWORD).await.says("Your password is changed.");

    assert_eq!(elsewhere.get("/me").await.status, 401);
    app.nobody.sign_in(OPERATOR, "a newer password").await;
}

#[tokio::test]
async fn an_operator_adds_a_user_gives_them_a_team_and_resets_their_password() {
    let app = TestApp::start().await;
    let (tab, email) = (Tab::holding(&app, &app.operator), "first@example.com");
    let team = [("name", "payments"), ("admin", email)];
    tab.submit("/", "create", &team)
        .await
        .blames("admin", "No user has the email");

    tab.submit(
        "/operator/users",
        "add",
        &[("email", email), ("password", PASSWORD)],
    )
    .await
    .says("Added first@");
    tab.submit("/operator/teams", "create", &team)
        .await
        .says("You are not a member");
    let theirs = Tab::holding(&app, &app.nobody.sign_in(email, PASSWORD).await);
    theirs.open("/").await.says("Get to the first delegation");
    tab.open("/t/payments").await.with_status(404);

    tab.submit(
        "/operator/users",
        "reset&of=first%40example.com",
        &[("password", "a newer password")],
    )
    .await;
    assert_eq!(theirs.open("/").await.path, "/sign-in");
    tab.open("/operator/audit")
        .await
        .says("operator@example.com reset the password of first@example.com");
}

#[tokio::test]
async fn a_key_in_the_environment_is_offered_to_operators_only_and_never_shown() {
    let app = TestApp::with(|settings| {
        settings.console.offered_keys = vec![("ANTHROPIC_API_KEY", "sk-env".into())]
    })
    .await;
    let team = app.team().await;
    team.put(&format!("/members/{OPERATOR}"), json!({"role": "admin"}))
        .await
        .ok();
    let (admin, operator) = (Tab::of(&app, &team), Tab::holding(&app, &app.operator));
    let csrf = admin
        .open("providers")
        .await
        .lacks("ANTHROPIC_API_KEY")
        .value("sign-out", "csrf");
    admin
        .send(admin.post(
            "providers?do=offer&of=ANTHROPIC_API_KEY",
            &[("csrf", &csrf)],
        ))
        .await
        .with_status(409);
    let page = operator.open("/t/team-1/providers").await;

    assert!(
        page.forms()
            .iter()
            .any(|form| form.ends_with("do=offer&of=ANTHROPIC_API_KEY"))
    );
    assert!(!page.html.contains("sk-env"));
}
