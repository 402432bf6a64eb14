//! Teams, their members, invitations and API keys.

use delegant_platform::model::time::DAY;
use serde_json::{Value, json};

use crate::harness::{Hold, OPERATOR, PASSWORD, Team, TestApp, each, say, text};

async fn invite(team: &Team, email: &str, role: &str) -> (Value, String) {
    let invitation = team
        .post("/invitations", json!({"email": email, "role": role}))
        .await
        .ok();
    let link = format!("/invitations/{}", text(&invitation["token"]));
    (invitation, link)
}

async fn api_key(owner: &Team, settings: Value) -> (Value, Team) {
    let key = owner.post("/api-keys", settings).await.ok();
    let holder = owner.with_token(text(&key["token"]));
    (key, holder)
}

#[tokio::test]
async fn a_team_needs_a_free_name_and_an_existing_admin() {
    let app = TestApp::start().await;
    let found = async |name: &str, admin: &str| {
        app.operator
            .post("/teams", json!({"name": name, "admin": admin}))
            .await
    };

    found("ops", "nobody@example.com")
        .await
        .refused(422, "nobody@example.com");
    found("Ops Team", OPERATOR).await.refused(422, "lowercase");
    found("ops", OPERATOR).await.ok();
    found("ops", OPERATOR).await.refused(409, "already a team");
    assert_eq!(
        app.operator
            .patch("/teams/ops", json!({"title": "Operations"}))
            .await
            .ok()["title"],
        "Operations"
    );
}

#[tokio::test]
async fn an_operator_sees_that_a_team_exists_but_cannot_enter_it() {
    let app = TestApp::start().await;
    let (team, _other) = (app.team().await, app.team().await);

    assert_eq!(
        each(&app.operator.items("/teams").await, "name"),
        ["team-1", "team-2"]
    );
    app.operator
        .get("/teams/team-1/agents")
        .await
        .refused(404, "no team");
    assert_eq!(
        each(&team.outside().items("/teams").await, "name"),
        ["team-1"]
    );
}

#[tokio::test]
async fn the_last_admin_can_neither_leave_nor_step_down() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let own = format!("/members/{}", team.email);

    team.delete(&own).await.refused(409, "needs an admin");
    team.put(&own, json!({"role": "member"}))
        .await
        .refused(409, "needs an admin");
    let heir = team.member("admin").await;
    team.delete(&own).await.ok();
    assert_eq!(each(&heir.items("/members").await, "email"), [&heir.email]);
}

#[tokio::test]
async fn two_admins_who_step_down_at_once_leave_one() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let other = team.member("admin").await;
    let step_down = async |admin: &Team| {
        admin
            .put(
                &format!("/members/{}", admin.email),
                json!({"role": "auditor"}),
            )
            .await
    };

    tokio::join!(step_down(&team), step_down(&other));
    let members = team.items("/members").await;
    assert_eq!(
        members
            .iter()
            .filter(|member| member["role"] == "admin")
            .count(),
        1
    );
}

#[tokio::test]
async fn removing_a_member_ends_their_access_keys_and_runs_at_once() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let (_, key) = api_key(&member, json!({"name": "Laptop"})).await;
    let hold = Hold::new();
    let run = key
        .start("lead", app.model.script([say("Too late.").held(&hold)]))
        .await;
    hold.reached().await;

    let membership = format!("/members/{}", member.email);
    team.delete(&membership).await.ok();
    member.get("/agents").await.refused(404, "no team");
    assert_eq!(team.finished(&run).await["status"], "cancelled");
    team.put(&membership, json!({"role": "member"})).await.ok();
    key.get("/agents").await.refused(401, "revoked");
}

#[tokio::test]
async fn an_invitation_makes_an_account_and_works_once() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let (_, link) = invite(&team, "New@Example.com", "auditor").await;
    let offer = app.nobody.get(&link).await.ok();
    assert_eq!(
        (text(&offer["team"]), &offer["has_account"]),
        ("team-1", &json!(false))
    );
    assert_eq!(team.items("/invitations").await[0].get("token"), None);

    app.nobody
        .post(&link, json!({"password": "short"}))
        .await
        .refused(422, "characters");
    let login = app
        .nobody
        .post(&link, json!({"password": PASSWORD}))
        .await
        .ok();
    assert_eq!(
        team.with_token(text(&login["token"])).get("").await.ok()["role"],
        "auditor"
    );
    app.nobody
        .post(&link, json!({"password": PASSWORD}))
        .await
        .refused(404, "invitation");
    team.post(
        "/invitations",
        json!({"email": "new@example.com", "role": "admin"}),
    )
    .await
    .refused(409, "already");
}

#[tokio::test]
async fn an_invitation_does_not_open_an_existing_account() {
    let app = TestApp::start().await;
    let (_, link) = invite(&app.team().await, OPERATOR, "member").await;

    app.nobody
        .post(&link, json!({"password": "chosen by the admin"}))
        .await
        .refused(422, "not this account's password");
    app.nobody
        .post(&link, json!({"password": PASSWORD}))
        .await
        .ok();
    assert_eq!(
        app.operator.get("/teams/team-1").await.ok()["role"],
        "member"
    );
}

#[tokio::test]
async fn an_invitation_ends_when_it_is_revoked_or_old_or_its_admin_is_demoted() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let other_admin = team.member("admin").await;
    let (revoked, revoked_link) = invite(&team, "a@example.com", "member").await;
    let (_, orphaned_link) = invite(&other_admin, "b@example.com", "admin").await;
    let (_, old_link) = invite(&team, "c@example.com", "member").await;

    team.delete(&format!("/invitations/{}", text(&revoked["id"])))
        .await
        .ok();
    team.put(
        &format!("/members/{}", other_admin.email),
        json!({"role": "member"}),
    )
    .await
    .ok();
    assert_eq!(
        each(&team.items("/invitations").await, "email"),
        ["c@example.com"]
    );
    app.clock.advance(DAY * 7);
    for link in [revoked_link, orphaned_link, old_link] {
        app.nobody.get(&link).await.refused(404, "invitation");
    }
}

#[tokio::test]
async fn a_removed_member_cannot_come_back_by_an_unused_invitation() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let (_, link) = invite(&team, OPERATOR, "admin").await;

    team.put(&format!("/members/{OPERATOR}"), json!({"role": "member"}))
        .await
        .ok();
    team.delete(&format!("/members/{OPERATOR}")).await.ok();
    app.nobody
        .post(&link, json!({"password": PASSWORD}))
        .await
        .refused(404, "invitation");
}

#[tokio::test]
async fn an_api_key_acts_as_its_owner_in_one_team_and_is_named_in_the_audit_trail() {
    let app = TestApp::start().await;
    let (team, other) = (app.team().await, app.team().await);
    other
        .put(
            &format!("/members/{}", team.email),
            json!({"role": "admin"}),
        )
        .await
        .ok();
    app.operator
        .patch(&format!("/users/{}", team.email), json!({"operator": true}))
        .await
        .ok();
    let (key, holder) = api_key(&team, json!({"name": "CI"})).await;

    holder.agent("lead", json!({})).await;
    let actor = &team.audit("lead", "agent.created").await[0]["actor"];
    assert_eq!(
        actor,
        &json!({"type": "user", "id": key["user_id"], "api_key": key["id"]})
    );
    holder
        .outside()
        .get("/teams/team-2")
        .await
        .refused(404, "no team");
    holder
        .outside()
        .get("/users")
        .await
        .refused(403, "operator");
    holder
        .post("/api-keys", json!({"name": "Another"}))
        .await
        .refused(403, "API keys");
}

#[tokio::test]
async fn an_api_key_ends_when_it_expires_or_its_owner_or_an_admin_revokes_it() {
    let app = TestApp::start().await;
    let team = app.team().await;
    let member = team.member("member").await;
    let (admins, for_a_day) = api_key(&team, json!({"name": "Trial", "expires_in_days": 1})).await;
    let (first, first_holder) = api_key(&member, json!({"name": "First"})).await;
    let (second, second_holder) = api_key(&member, json!({"name": "Second"})).await;
    let path = |key: &Value| format!("/api-keys/{}", text(&key["id"]));
    assert_eq!(
        each(&member.items("/api-keys").await, "name"),
        ["First", "Second"]
    );

    member.delete(&path(&admins)).await.refused(404, "API key");
    member.delete(&path(&first)).await.ok();
    team.delete(&path(&second)).await.ok();
    for_a_day.get("").await.ok();
    app.clock.advance(DAY);
    for holder in [for_a_day, first_holder, second_holder] {
        holder.get("").await.refused(401, "revoked or expired");
    }
}
