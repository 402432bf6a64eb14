//! A person who is disabled is out at once, and can be let in again.

use super::*;

async fn set_disabled(app: &TestApp, email: &str, disabled: bool) -> Response {
    app.operator
        .patch(&format!("/users/{email}"), json!({"disabled": disabled}))
        .await
}

#[tokio::test]
async fn disabling_ends_logins_keys_runs_and_schedules_and_enabling_resumes_what_it_paused() {
    let (app, team) = TestApp::with_team().await;
    let person = team.member("member").await;
    let key = lasting(&person).await;
    for name in ["Going", "Paused"] {
        let schedule = json!({"name": name, "when": "every 3 days", "instruction": "Look."});
        person.post("/agents/lead/schedules", schedule).await.ok();
    }
    person
        .patch("/agents/lead/schedules/Paused", json!({"state": "paused"}))
        .await
        .ok();
    let hold = Hold::new();
    let run = person
        .start("lead", app.model.script([say("Never.").held(&hold)]))
        .await;
    hold.reached().await;

    assert_eq!(
        set_disabled(&app, &person.email, true).await.ok()["disabled"],
        true
    );

    for caller in [&person, &key] {
        caller.get("/agents").await.refused(401, "revoked");
    }
    app.nobody
        .try_sign_in(&person.email, PASSWORD)
        .await
        .refused(403, "disabled");
    app.nobody
        .try_sign_in(&person.email, "not their password")
        .await
        .refused(401, "wrong");
    assert!(text(&team.finished(&run).await["error"]).contains("disabled"));
    assert_eq!(
        each(&team.items("/schedules").await, "state"),
        ["paused", "paused"]
    );
    Tab::of(&app, &team).open("members").await.says("Disabled");

    set_disabled(&app, &person.email, false).await.ok();

    let back = app
        .nobody
        .sign_in(&person.email, PASSWORD)
        .await
        .under("/api/v1/teams/team-1");
    assert_eq!(
        each(&back.items("/schedules").await, "state"),
        ["active", "paused"]
    );
    key.get("/agents").await.refused(401, "revoked");
    assert_eq!(
        each(&team.items("/audit?action=member").await, "action")[2..],
        ["member.disabled", "member.enabled"]
    );
}

#[tokio::test]
async fn a_replay_of_other_peoples_runs_stops_when_the_admin_who_began_it_is_disabled() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let (holding, played) = (hold.clone(), std::sync::atomic::AtomicBool::new(false));
    let step = computed(
        move |_| match played.swap(true, std::sync::atomic::Ordering::SeqCst) {
            true => say("Never.").held(&holding),
            false => say("Done."),
        },
    );
    team.run("dba", app.model.script([step])).await;
    let other = team.member("admin").await;
    let replay = other.post("/agents/dba/replays", json!({})).await.ok();
    hold.reached().await;

    set_disabled(&app, &other.email, true).await.ok();

    let path = format!("/replays/{}", text(&replay["id"]));
    let ended = until("its end", async || {
        Some(team.get(&path).await.ok()).filter(|replay| replay["status"] != "running")
    })
    .await;
    assert!(
        text(&ended["stopped_because"]).contains("disabled"),
        "{ended}"
    );
}

#[tokio::test]
async fn a_disabled_admins_inbound_webhook_starts_nothing_and_they_do_not_count_as_a_teams_admin() {
    let (app, team) = TestApp::with_team().await;
    let other = team.member("admin").await;
    let hook = other
        .put("/agents/lead/webhook", json!({"instruction": "Look."}))
        .await
        .ok();
    let sender = app
        .nobody
        .under(text(&hook["path"]))
        .holding(text(&hook["secret"]));
    let alert = async |body| sender.post("", body).await;
    alert(json!({"n": 1})).await.ok();

    set_disabled(&app, &other.email, true).await.ok();

    assert_eq!(alert(json!({"n": 2})).await.status / 100, 4);
    team.delete(&format!("/members/{}", team.email))
        .await
        .refused(409, "needs an admin");
    set_disabled(&app, OPERATOR, true)
        .await
        .refused(409, "last operator");
}
