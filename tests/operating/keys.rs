//! `delegant key`, beside a node that keeps running.

use std::time::Duration;

use delegant_platform::operating::keys;
use delegant_platform::work::audit::verify_export;
use delegant_platform::{Platform, Settings};
use serde_json::{Value, json};

use super::{export, jwks, must_extend, must_work};
use crate::harness::binary::{add_operator, delegant, must_fail, outcome};
use crate::harness::{Database, PASSWORD, PROVIDER_KEY, TestApp, each, text, until};

const SETTLING: Duration = Duration::from_secs(10);
const NEW_KEY: &str = "a new secret key that is long enough";

fn key(database: &Database, words: &str) -> String {
    outcome(&mut delegant(database, &format!("key {words}")), "").unwrap()
}

/// Waits until the node publishes so many keys, and gives their ids.
async fn published(app: &TestApp, count: usize) -> Vec<String> {
    until("the node to read the keys", async || {
        let set: Value = serde_json::from_str(&jwks(app).await).unwrap();
        let ids = each(set["keys"].as_array().unwrap(), "kid");
        (ids.len() == count).then(|| ids.into_iter().map(str::to_owned).collect())
    })
    .await
}

#[tokio::test]
async fn after_a_rotation_the_new_keys_are_used_and_what_the_old_ones_made_still_works() {
    let (mut app, team) = TestApp::with_team().await;
    let (agent, old_export, old_keys) = (
        team.as_agent("dba").await,
        export(&team).await,
        jwks(&app).await,
    );
    let sealed = async |app: &TestApp| {
        app.database
            .texts("SELECT sealed_key FROM providers")
            .await
            .remove(0)
    };

    let made = key(&app.database, "rotate");
    published(&app, 4).await;
    app.clock.advance(SETTLING);
    let fault = verify_export(export(&team).await.as_bytes(), &old_keys, None).unwrap_err();
    assert!(fault.detail.contains("not in the key set"), "{fault}");
    app.restart().await;

    agent.get("/agents/dba/memory").await.ok();
    verify_export(old_export.as_bytes(), &jwks(&app).await, None).unwrap();
    must_extend(&app, &team, &old_export).await;
    must_work(&app, &team).await;
    assert!(!made.contains(sealed(&app).await.split_once(':').unwrap().0));
    team.patch("/providers/main", json!({"api_key": PROVIDER_KEY}))
        .await
        .ok();
    assert!(made.contains(sealed(&app).await.split_once(':').unwrap().0));
    must_work(&app, &team).await;

    let entries = app.operator.items("/audit?action=key.rotated").await;
    let purposes: Vec<_> = entries
        .iter()
        .map(|entry| text(&entry["detail"]["purpose"]))
        .collect();
    assert_eq!(purposes, ["token", "checkpoint", "encryption"]);
}

#[tokio::test]
async fn a_new_key_is_published_before_it_signs() {
    let (mut app, team) = TestApp::with_team().await;
    let old_keys = jwks(&app).await;
    key(&app.database, "rotate checkpoint");
    // So that it is still waiting however slow this test is.
    app.database
        .execute("UPDATE keys SET created_at = created_at + 3600000")
        .await;
    app.restart().await;

    published(&app, 3).await;
    verify_export(export(&team).await.as_bytes(), &old_keys, None).unwrap();
    assert_eq!(key(&app.database, "list").matches(" next ").count(), 1);
}

#[tokio::test]
async fn a_retired_key_verifies_nothing_and_one_that_is_needed_cannot_be_retired() {
    let (app, team) = TestApp::with_team().await;
    let (old_token, first) = (team.as_agent("dba").await, key(&app.database, "list"));
    let id = |purpose: &str| {
        first
            .split_whitespace()
            .find(|word| word.starts_with(purpose))
            .unwrap()
    };
    let retire = |purpose: &str| delegant(&app.database, &format!("key retire {}", id(purpose)));
    must_fail(&mut retire("token"), "not replaced yet");

    key(&app.database, "rotate");
    published(&app, 4).await;
    app.clock.advance(SETTLING);
    let new_token = team.as_agent("lead").await;
    must_fail(&mut retire("encryption"), "Only token and checkpoint keys");
    must_fail(
        &mut delegant(&app.database, "key retire token-0"),
        "There is no key",
    );
    // As the command does, but by the clock that was advanced.
    let (data_dir, database_url) = (
        app.database.folder().to_owned(),
        app.database.postgres_url().map(Into::into),
    );
    let settings = Settings {
        data_dir,
        database_url,
        clock: app.clock.clone(),
        ..Settings::default()
    };
    keys::retire(
        &Platform::open_existing(settings).await.unwrap().system(),
        id("token"),
    )
    .await
    .unwrap();

    assert!(!published(&app, 3).await.contains(&id("token").to_owned()));
    old_token
        .get("/agents/dba/memory")
        .await
        .refused(401, "not in the key set");
    new_token.get("/agents/lead/memory").await.ok();
    assert_eq!(
        app.operator.items("/audit?action=key.retired").await[0]["detail"]["key_id"],
        id("token")
    );
}

#[tokio::test]
async fn a_new_secret_key_replaces_the_file_and_the_old_one_opens_nothing() {
    let (mut app, team) = TestApp::with_team().await;
    let (agent, earlier) = (team.as_agent("dba").await, export(&team).await);
    let old = std::fs::read_to_string(app.database.folder().join("secret.key")).unwrap();

    let said = key(&app.database, "rotate secret");
    let kept = said
        .split_whitespace()
        .find(|word| word.contains("secret.key.until-"))
        .unwrap();
    assert_eq!(std::fs::read_to_string(kept).unwrap(), old);
    must_fail(
        delegant(&app.database, "key list").env("DELEGANT_SECRET_KEY", old),
        "not the one",
    );
    key(&app.database, "rotate token");
    published(&app, 3).await;
    app.restart().await;

    agent.get("/agents/dba/memory").await.ok();
    must_work(&app, &team).await;
    must_extend(&app, &team, &earlier).await;
    assert_eq!(
        app.operator.items("/audit?action=key.rotated").await[0]["detail"],
        json!({"purpose": "secret"})
    );
}

#[tokio::test]
async fn a_secret_key_from_the_environment_changes_only_to_one_that_is_given() {
    let (database, old) = (Database::empty().await, "x".repeat(32));
    outcome(
        add_operator(&database).env("DELEGANT_SECRET_KEY", &old),
        PASSWORD,
    )
    .unwrap();
    let with = |secret: &str, words: &str| {
        let mut command = delegant(&database, words);
        command.env("DELEGANT_SECRET_KEY", secret);
        command
    };

    must_fail(
        &mut with(&old, "key rotate secret"),
        "DELEGANT_NEW_SECRET_KEY",
    );
    must_fail(
        &mut with(&old, "key rotate secret --new-secret-key short"),
        "shorter than 32",
    );
    must_fail(
        with(&old, "key rotate secret").env("DELEGANT_NEW_SECRET_KEY", &old),
        "the same",
    );
    must_fail(
        with(&old, "key rotate").env("DELEGANT_NEW_SECRET_KEY", NEW_KEY),
        "key rotate secret",
    );
    outcome(
        with(&old, "key rotate secret").env("DELEGANT_NEW_SECRET_KEY", NEW_KEY),
        "",
    )
    .unwrap();
    must_fail(&mut with(&old, "key list"), "not the one");
    assert_eq!(
        outcome(&mut with(NEW_KEY, "key list"), "")
            .unwrap()
            .matches("current")
            .count(),
        5
    );
    assert!(!database.folder().join("secret.key").exists());
}

#[tokio::test]
async fn a_rotation_that_fails_or_is_cut_short_loses_no_key() {
    let database = Database::empty().await;
    must_fail(&mut delegant(&database, "key rotate"), "no installation");
    outcome(&mut add_operator(&database), PASSWORD).unwrap();
    let (file, next) = (
        database.folder().join("secret.key"),
        database.folder().join("secret.key.new"),
    );
    let (old, before) = (
        std::fs::read_to_string(&file).unwrap(),
        key(&database, "list"),
    );

    database
        .execute("ALTER TABLE audit_entries RENAME TO out_of_reach")
        .await;
    must_fail(&mut delegant(&database, "key rotate"), "audit_entries");
    must_fail(
        &mut delegant(&database, "key rotate secret"),
        "audit_entries",
    );
    database
        .execute("ALTER TABLE out_of_reach RENAME TO audit_entries")
        .await;
    assert_eq!(key(&database, "list"), before);

    // The files as they are if the command dies just after its commit.
    key(&database, "rotate secret");
    std::fs::rename(&file, &next).unwrap();
    std::fs::write(&file, old).unwrap();
    must_fail(
        &mut delegant(&database, "serve"),
        "secret.key.new to secret.key",
    );
}
