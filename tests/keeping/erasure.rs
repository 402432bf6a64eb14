//! Erasing a person, and handing them their own data.

use std::io::{Cursor, Read};

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

use super::*;
use crate::lives::write;
use crate::runs::{save, set_limits};

const MARKER: &str = "wryneck";
const EMAIL: &str = "wryneck@example.com";

async fn join(app: &TestApp, team: &Team, role: &str) -> Team {
    team.put(&format!("/members/{EMAIL}"), json!({"role": role}))
        .await
        .ok();
    team.with_token(&app.nobody.sign_in(EMAIL, PASSWORD).await.token.unwrap())
}

async fn erase(app: &TestApp) -> Response {
    app.operator
        .post(&format!("/users/{EMAIL}/erase"), json!({}))
        .await
}

async fn tables_with_the_marker(app: &TestApp) -> Vec<String> {
    let in_hex = hex::encode(MARKER);
    let has_it = |row: &String| {
        [MARKER, &in_hex]
            .iter()
            .any(|marker| row.to_lowercase().contains(marker))
    };
    app.database
        .tables()
        .await
        .into_iter()
        .filter(|(_, rows)| rows.iter().any(has_it))
        .map(|(name, _)| name)
        .collect()
}

/// Has a member put the marker into all that takes a member's own text. Gives them, and their first run.
async fn talk(app: &TestApp, team: &Team) -> (Team, Value) {
    team.patch("", json!({"audit_text": false})).await.ok();
    team.patch("/agents/lead", json!({"memory_scope": "personal"}))
        .await
        .ok();
    let person = join(app, team, "member").await;
    person.post("/api-keys", json!({"name": MARKER})).await.ok();
    person.upload(MARKER, "Never sent").await;
    let file = person.upload(&format!("{MARKER}.txt"), MARKER).await;
    let child = app
        .model
        .script([calls([write("vision", MARKER)]), say(MARKER)]);
    let handed = task("dba", format!("{MARKER} {child}")).with(json!({"description": MARKER}));
    let script = app.model.script([
        calls([
            save(MARKER),
            write("user-profile", MARKER),
            handed,
            task(MARKER, "Nobody's"),
        ]),
        say(MARKER),
    ]);
    let body = json!({"input": format!("{MARKER} {script}"), "wait": true, "files": [file["id"]]});
    let request = person
        .request(reqwest::Method::POST, "/agents/lead/runs")
        .header("idempotency-key", MARKER);
    let run = Response::to(request.json(&body)).await.ok();
    person
        .patch(
            &format!("/conversations/{}", text(&run["conversation_id"])),
            json!({"title": MARKER}),
        )
        .await
        .ok();

    // This one starts with their profile in its prompt.
    let schedule = json!({"name": MARKER, "when": "every 3 days", "instruction": format!("{MARKER} {}", app.model.script([say(MARKER)]))});
    person.post("/agents/lead/schedules", schedule).await.ok();
    person
        .finished(
            &person
                .post(&format!("/agents/lead/schedules/{MARKER}/run"), json!({}))
                .await
                .ok(),
        )
        .await;
    (person, run)
}

/// Has an admin put the marker into another admin's conversation, in each way that there is.
async fn interfere(app: &TestApp, team: &Team, person: &Team) -> Value {
    set_limits(team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    let child = delegating(app, [save("The other's own words")]);
    let run = team
        .start("lead", delegating(app, [task("dba", child)]))
        .await;
    let approval = until("the request", async || team.items("/approvals").await.pop()).await;
    person
        .post(
            &Team::run_path(&run, "/messages"),
            json!({"message": MARKER}),
        )
        .await
        .ok();
    person
        .post(
            &format!("/approvals/{}", text(&approval["id"])),
            json!({"decision": "deny", "reason": MARKER}),
        )
        .await
        .ok();
    team.finished(&run).await;
    team.patch("/agents/lead", json!({"memory_scope": "team"}))
        .await
        .ok();
    person
        .start_with(
            "lead",
            MARKER,
            json!({"wait": true, "conversation_id": run["conversation_id"]}),
        )
        .await;
    run
}

#[tokio::test]
async fn an_erased_persons_words_and_address_are_in_no_table_and_every_chain_is_whole() {
    let (app, team) = TestApp::with(|settings| settings.platform.scim_token = Some("token".into()))
        .await
        .staffed()
        .await;
    let left = app.staffed_team().await;
    app.operator.new_user(EMAIL).await;
    team.put(
        "/webhooks/down",
        json!({"url": format!("http://127.0.0.1:{}", free_port())}),
    )
    .await
    .ok();
    talk(&app, &left).await;
    left.delete(&format!("/members/{EMAIL}")).await.ok();
    left.post("/invitations", json!({"email": EMAIL, "role": "member"}))
        .await
        .ok();
    let (_, run) = talk(&app, &team).await;
    team.patch(
        "/agents/dba",
        json!({"owners": [EMAIL], "approvers": [EMAIL]}),
    )
    .await
    .ok();
    let task = team.children(&run).await.remove(0);
    team.post(&Team::run_path(&task, "/check"), json!({}))
        .await
        .ok();
    team.post("/agents/dba/check-runs", json!({"wait": true}))
        .await
        .ok();
    crate::trying::replay(&team, "dba", json!({})).await;
    let others_run = interfere(&app, &team, &join(&app, &team, "admin").await).await;
    let profile = json!({"userName": EMAIL, "displayName": MARKER});
    app.nobody
        .under("/scim/v2")
        .holding("token")
        .post("/Users", profile)
        .await
        .ok();
    insta::assert_snapshot!(tables_with_the_marker(&app).await.join(" "), @"agents approvals audit_entries checks content_pieces conversations deliveries directory_users file_revisions files inbox_messages invitations memories notices prompts proposals run_files runs schedules transcript_items trial_items users");

    let erasure = erase(&app).await.ok();

    assert_eq!(tables_with_the_marker(&app).await, [""; 0]);
    assert!(!app.database.holds(MARKER).await);
    // Being tied to the directory had ended their tokens already.
    let counts = json!({
        "accounts": 1, "memberships": 1, "tokens": 0, "invitations": 1, "conversations": 4, "runs": 9, "messages": 2,
        "files": 4, "memories": 2, "personal_files": 2, "proposals": 2, "checks": 1, "schedules": 2,
    });
    assert_eq!(erasure["erased"], counts);
    for team in [&team, &left] {
        assert_whole(team).await;
    }
    assert_eq!(app.operator.get("/audit/verify").await.ok()["whole"], true);
    assert!(
        json!(team.transcript(&team.children(&others_run).await[0]).await)
            .to_string()
            .contains("The other's own words")
    );
    team.start_with(
        "lead",
        "Go on",
        json!({"wait": true, "conversation_id": others_run["conversation_id"]}),
    )
    .await;
    assert!(!app.model.requests().last().unwrap().mentions(MARKER));
    let tab = Tab::of(&app, &team);
    tab.open("audit").await.says("an erased person");
    for page in [
        Team::run_path(&run, ""),
        "/runs".to_owned(),
        "/agents/dba/changes/checks".to_owned(),
    ] {
        tab.open(&page[1..]).await.with_status(200).lacks(MARKER);
    }
}

#[tokio::test]
async fn what_an_admins_shared_webhook_started_stays_with_the_team_without_their_address() {
    let (app, team) = TestApp::with_team().await;
    team.patch("", json!({"audit_text": false})).await.ok();
    app.operator.new_user(EMAIL).await;
    let person = join(&app, &team, "admin").await;
    let hook = person
        .put(
            "/agents/lead/webhook",
            json!({"instruction": "Look.", "shared": true}),
        )
        .await
        .ok();
    let sender = app
        .nobody
        .under(text(&hook["path"]))
        .holding(text(&hook["secret"]));
    let run = team
        .finished(
            &sender
                .post("", json!({"title": "The disk is full"}))
                .await
                .ok()["run_id"],
        )
        .await;
    person
        .start_with(
            "lead",
            MARKER,
            json!({"wait": true, "conversation_id": run["conversation_id"]}),
        )
        .await;

    erase(&app).await.ok();

    assert_eq!(tables_with_the_marker(&app).await, [""; 0]);
    let chat = format!("chat/{}", text(&run["conversation_id"]));
    Tab::of(&app, &team)
        .open(&chat)
        .await
        .says("The disk is full");
}

#[tokio::test]
async fn a_check_goes_with_the_person_whose_message_it_is_after_their_run_has_expired() {
    let (app, team) = TestApp::with_team().await;
    app.operator.new_user(EMAIL).await;
    let run = join(&app, &team, "member").await.run("dba", MARKER).await;
    team.post(&Team::run_path(&run, "/check"), json!({}))
        .await
        .ok();
    team.patch("", json!({"retention_days": 1})).await.ok();
    app.clock.advance(DAY * 3);
    until("the run to expire", async || {
        team.items("/runs").await.is_empty().then_some(())
    })
    .await;

    assert_eq!(erase(&app).await.ok()["erased"]["checks"], 1);
    assert_eq!(tables_with_the_marker(&app).await, [""; 0]);
}

#[tokio::test]
async fn the_statement_is_signed_and_says_what_could_not_be_reached() {
    let (app, team) = TestApp::with_team().await;
    app.operator.new_user(EMAIL).await;
    let person = join(&app, &team, "member").await;
    person
        .run("lead", delegating(&app, [save("A fact for everybody")]))
        .await;
    let hold = Hold::new();
    person
        .start("lead", app.model.script([say("Never.").held(&hold)]))
        .await;
    hold.reached().await;

    let mut erasure = erase(&app).await.ok();

    assert_eq!(app.operator.items("/erasures").await, [erasure.clone()]);
    let statement = erasure
        .as_object_mut()
        .unwrap()
        .remove("statement")
        .unwrap();
    let parts = Vec::from_iter(
        text(&statement)
            .split('.')
            .map(|part| BASE64.decode(part).unwrap()),
    );
    let [header, claims] =
        [&parts[0], &parts[1]].map(|part| serde_json::from_slice::<Value>(part).unwrap());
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
        .find(|key| key["kid"] == header["kid"])
        .unwrap();
    let signed = text(&statement).rsplit_once('.').unwrap().0;
    UnparsedPublicKey::new(&ED25519, BASE64.decode(text(&key["x"])).unwrap())
        .verify(signed.as_bytes(), &parts[2])
        .unwrap();
    assert_eq!((text(&header["typ"]), &claims), ("erasure+jwt", &erasure));
    assert_eq!(claims["erased"]["runs"], 2);
    for place in ["Backups", "1 were saved", "audit_text"] {
        assert!(claims["not_reached"].to_string().contains(place), "{place}");
    }
    erase(&app).await.refused(404, "no user");
    app.operator.new_user(EMAIL).await;
}

#[tokio::test]
async fn a_hold_and_the_want_of_an_admin_each_stop_an_erasure_before_it_changes_anything() {
    let (app, team) = TestApp::with_team().await;
    let path = format!("/users/{}/erase", team.email);
    let erase = async |query: &str| {
        app.operator
            .post(&format!("{path}{query}"), json!({}))
            .await
    };
    team.outside()
        .post(&path, json!({}))
        .await
        .refused(403, "operator");
    team.patch("", json!({"hold": true})).await.ok();
    erase("").await.refused(409, "hold");
    team.patch("", json!({"hold": false})).await.ok();
    erase("")
        .await
        .refused(409, "last admin of the team team-1");
    erase(&format!("?successor={}", team.email))
        .await
        .refused(422, "another user");
    team.get("/agents").await.ok();

    let tab = Tab::holding(&app, &app.operator);
    tab.submit(
        "/operator/users",
        "erase",
        &[("confirmation", "somebody@example.com")],
    )
    .await
    .blames("confirmation", "not their email");
    let page = tab
        .submit(
            "/operator/users",
            "erase",
            &[("confirmation", &team.email), ("successor", OPERATOR)],
        )
        .await;

    page.says("The person is erased")
        .says("Signed statement")
        .lacks(&team.email);
    assert_eq!(
        app.operator.get("/teams/team-1").await.ok()["role"],
        "admin"
    );
}

#[tokio::test]
async fn an_erasure_survives_a_crash_after_every_commit_and_counts_each_thing_once() {
    let erased = async |crashes: bool| {
        let (mut app, team) = TestApp::with_team().await;
        app.operator.new_user(EMAIL).await;
        talk(&app, &team).await;
        if crashes {
            app.database.allow_commits(1).await;
            erase(&app).await.refused(500, "");
            app.operator
                .patch(&format!("/users/{EMAIL}"), json!({"disabled": false}))
                .await
                .refused(409, "being erased");
            let is_done = async |database: &Database| {
                database
                    .count("erased_people WHERE finished_at IS NOT NULL")
                    .await
                    == 1
            };
            assert!(crashing_after_each_commit(&mut app, &team, is_done).await > 8);
        } else {
            erase(&app).await.ok();
        }
        assert_eq!(tables_with_the_marker(&app).await, [""; 0]);
        app.operator.items("/erasures").await[0]["erased"].clone()
    };

    assert_eq!(erased(true).await, erased(false).await);
}

#[tokio::test]
async fn a_person_downloads_their_own_data_and_nobody_elses() {
    let (app, team) = TestApp::with_team().await;
    app.operator.new_user(EMAIL).await;
    let (person, run) = talk(&app, &team).await;
    team.run("lead", delegating(&app, [save("The admin's secret")]))
        .await;
    lasting(&person)
        .await
        .outside()
        .get("/me/data")
        .await
        .refused(403, "");

    let mut zip =
        zip::ZipArchive::new(Cursor::new(person.outside().download("/me/data").await)).unwrap();

    let files = Vec::from_iter((0..zip.len()).map(|index| {
        let mut file = zip.by_index(index).unwrap();
        let mut content = String::new();
        file.read_to_string(&mut content).unwrap();
        (file.name().to_owned(), content)
    }));
    let content = |ending: &str| {
        &files
            .iter()
            .find(|(name, _)| name.ends_with(ending))
            .expect(ending)
            .1
    };
    let json = |ending: &str| serde_json::from_str::<Value>(content(ending)).unwrap();
    assert_eq!(json("account.json")["account"]["email"], EMAIL);
    assert_eq!(content("/wryneck.txt"), MARKER);
    let kept = json("team-1/kept.json");
    assert_eq!(
        [
            &kept["memories"][0]["memory"]["content"],
            &kept["personal_files"][0]["content"],
            &kept["schedules"][0]["name"]
        ],
        [MARKER; 3]
    );
    let turn = json(&format!("{}/turn-1.json", text(&run["conversation_id"])));
    assert_eq!(
        turn["messages"].as_array().unwrap().last().unwrap()["text"],
        MARKER
    );
    assert!(files.iter().all(|(_, content)| !content.contains("secret")));
}
