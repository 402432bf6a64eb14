//! A data folder as release 0.2.0 wrote it, with what that release answered about it. Its keys guard nothing.
//!
//! It is never rewritten. To freeze a later release's beside it, name a new folder in `DELEGANT_TEST_FREEZE` and run
//! `todays_folder_opens_whole`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use delegant_platform::kernel::clock::Clock;
use delegant_platform::model::time::{DAY, Time};
use delegant_platform::work::audit::verify_export;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::console::Busy;
use crate::harness::binary::{delegant, outcome};
use crate::harness::{Client, OPERATOR, PASSWORD, Team, TestApp, text, until};

const TEAM: &str = "/api/v1/teams/team-1";
const FILES: [&str; 2] = ["delegant.db", "secret.key"];
const SCIM_TOKEN: &str = "the directory's token";
const LISTS: &str = "agents links providers prices connections repositories policies webhooks schedules members inbox approvals \
    conversations runs?trials=true files libraries libraries/runbooks/documents skills api-keys usage audit agents/dba/memory \
    agents/dba/workspace agents/dba/versions agents/dba/checks agents/dba/replays agents/dba/check-runs";

#[derive(Serialize, Deserialize)]
struct Record {
    written: Time,
    admins_key: String,
    /// By path.
    answers: BTreeMap<String, Value>,
    /// Of a chain whose oldest entries have expired.
    export: String,
    keys: String,
}

#[tokio::test]
async fn the_frozen_folder_opens_whole() {
    opens_whole(Path::new("tests/release/format-2")).await;
}

#[tokio::test]
async fn todays_folder_opens_whole() {
    let scratch = tempfile::tempdir().unwrap();
    let folder =
        std::env::var_os("DELEGANT_TEST_FREEZE").map_or(scratch.path().join("new"), PathBuf::from);
    std::fs::create_dir(&folder).unwrap();
    write(&folder).await;
    opens_whole(&folder).await;
}

async fn write(folder: &Path) {
    let mut app = TestApp::with(|settings| {
        settings.platform.database_url = None;
        settings.platform.scim_token = Some(SCIM_TOKEN.into());
    })
    .await;
    let export = cut_chain(&mut app).await;
    let Busy { team, .. } = Busy::in_app(&app, "").await;
    team.patch("", json!({"audit_text": false, "retention_days": 900}))
        .await
        .ok();
    team.put("/member-budget", json!({"daily_usd": 50}))
        .await
        .ok();
    let erased = team.member("member").await;
    erased.run("dba", "Hello").await;
    app.operator
        .post(&format!("/users/{}/erase", erased.email), json!({}))
        .await
        .ok();
    let directory = app.nobody.under("/scim/v2").holding(SCIM_TOKEN);
    directory
        .post(
            "/Users",
            json!({"userName": "left@example.com", "active": false}),
        )
        .await
        .ok();
    let admins_key = text(
        &team
            .post("/api-keys", json!({"name": "Lasting"}))
            .await
            .ok()["token"],
    )
    .to_owned();

    let mut paths = Vec::from_iter(LISTS.split_whitespace().map(|list| format!("/{list}")));
    paths.extend(
        team.items("/runs")
            .await
            .iter()
            .map(|run| Team::run_path(run, "/transcript")),
    );
    let mut answers = BTreeMap::new();
    for path in paths {
        answers.insert(path.clone(), json!(team.items(&path).await));
    }
    // The erased person's run has no transcript left. Any other empty list would prove nothing.
    let empty = answers.values().filter(|items| items[0].is_null());
    assert_eq!(empty.count(), 1);
    let keys = app
        .nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text;
    let record = Record {
        written: app.clock.now(),
        admins_key,
        answers,
        export,
        keys,
    };
    std::fs::write(folder.join("record.json"), json!(record).to_string()).unwrap();
    let mut backup = delegant(&app.database, "backup saved --with-secret-key");
    outcome(backup.env_remove("DELEGANT_DATABASE_URL"), "").unwrap();
    for name in FILES {
        std::fs::copy(
            app.database.folder().join("saved").join(name),
            folder.join(name),
        )
        .unwrap();
    }
}

/// Adds the team `old`, and gives its export.
async fn cut_chain(app: &mut TestApp) -> String {
    app.operator
        .post("/teams", json!({"name": "old", "admin": OPERATOR}))
        .await
        .ok();
    app.operator
        .patch("/teams/old", json!({"audit_retention_days": 30}))
        .await
        .ok();
    app.clock.advance(DAY * 32);
    app.operator = app.nobody.sign_in(OPERATOR, PASSWORD).await;
    until("the cut", async || {
        app.operator.get("/teams/old/audit/verify").await.ok()["expired"].as_u64()
    })
    .await;
    app.operator.get("/teams/old/audit/export").await.text
}

async fn opens_whole(folder: &Path) {
    let record: Record =
        serde_json::from_slice(&std::fs::read(folder.join("record.json")).unwrap()).unwrap();
    let copy = tempfile::tempdir().unwrap();
    for name in FILES {
        std::fs::copy(folder.join(name), copy.path().join(name)).unwrap();
    }
    let data_dir = copy.path().to_owned();
    let clock = Clock::set_back_to(record.written);
    clock.advance(record.written.since(clock.now()));
    let app = TestApp::before_setup(move |settings| {
        settings.platform.data_dir.clone_from(&data_dir);
        settings.platform.database_url = None;
        settings.platform.scim_token = Some(SCIM_TOKEN.into());
        settings.platform.clock = clock.clone();
    })
    .await;
    let team = app.nobody.under(TEAM).holding(&record.admins_key);

    for (path, then) in &record.answers {
        let now = json!(team.items(path).await);
        assert!(has_all_of(&now, then), "{path} was {then} and is {now}");
    }
    for agent in team.items("/agents").await {
        let verdict = team
            .get(&format!("/agents/{}/audit/verify", text(&agent["name"])))
            .await;
        assert_eq!(verdict.ok()["whole"], true);
    }
    let operator = app.nobody.sign_in(OPERATOR, PASSWORD).await;
    let export = operator.get("/teams/old/audit/export").await.text;
    assert!(
        verify_export(export.as_bytes(), &record.keys, Some(&record.export))
            .unwrap()
            .cut
            .is_some()
    );
    assert!(operator.items("/erasures").await[0]["statement"].is_string());
    assert_eq!(
        app.nobody
            .under("/scim/v2")
            .holding(SCIM_TOKEN)
            .get("/Users")
            .await
            .ok()["totalResults"],
        1
    );
    assert_eq!(
        team.download(&format!(
            "/files/{}/content",
            text(&record.answers["/files"][0]["id"])
        ))
        .await,
        b"Backups run at two."
    );
    resumes(&app, &team).await;
}

/// A later release may add fields.
fn has_all_of(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, then)| has_all_of(&now[name], then))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len()
                && now
                    .iter()
                    .zip(then)
                    .all(|(now, then)| has_all_of(now, then))
        }
        _ => now == then,
    }
}

/// One run waits for an approval.
async fn resumes(app: &TestApp, team: &Client) {
    let provider = json!({"base_url": app.model.url, "api_key": "another"});
    team.patch("/providers/main", provider).await.ok();
    // The run's message names one of the scripts of the model that it began with.
    for _ in 0..50 {
        app.model.script([]);
    }
    let [request] = team.items("/approvals").await.try_into().unwrap();
    team.post(
        &format!("/approvals/{}", text(&request["id"])),
        json!({"decision": "approve"}),
    )
    .await
    .ok();
    let path = Team::run_path(&request["run_id"], "");
    let ended = until("the run", async || {
        Some(team.get(&path).await.ok()).filter(|run| !run["finished_at"].is_null())
    })
    .await;
    assert_eq!(ended["status"], "completed");
}
