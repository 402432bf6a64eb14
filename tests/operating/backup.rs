//! `delegant backup`, and restoring what it made.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use serde_json::json;
use tokio::task::spawn_blocking;

use super::{export, must_extend, must_work};
use crate::harness::binary::{delegant, must_fail, outcome};
use crate::harness::{Hold, TestApp, say};

/// On SQLite, whatever the other tests are on. Once the cell is set, it starts from that data folder.
async fn on_sqlite() -> (TestApp, Arc<OnceLock<PathBuf>>) {
    let restored = Arc::new(OnceLock::<PathBuf>::new());
    let folder = restored.clone();
    let app = TestApp::with(move |settings| {
        settings.platform.database_url = None;
        folder
            .get()
            .into_iter()
            .for_each(|folder| settings.platform.data_dir.clone_from(folder));
    });
    (app.await, restored)
}

fn backup(app: &TestApp, words: &str) -> Command {
    let mut command = delegant(&app.database, &format!("backup {words}"));
    command.env_remove("DELEGANT_DATABASE_URL");
    command
}

#[tokio::test]
async fn a_backup_taken_during_writes_restores_to_one_moment_and_its_runs_resume() {
    let (mut app, restored) = on_sqlite().await;
    let (team, hold) = (app.staffed_team().await, Hold::new());
    let agent = team.as_agent("dba").await;
    must_work(&app, &team).await;
    let earlier = export(&team).await;
    let unfinished = team
        .start("lead", app.model.script([say("Resumed.").held(&hold)]))
        .await;
    hold.reached().await;

    let mut command = backup(&app, "saved --with-secret-key");
    let copying = spawn_blocking(move || outcome(&mut command, ""));
    while !copying.is_finished() {
        team.post("/agents/dba/memory", json!({"content": "Meanwhile"}))
            .await
            .ok();
    }
    copying.await.unwrap().unwrap();
    team.agent("too-late", json!({})).await;
    app.crash().await;
    hold.release();
    restored.set(app.database.folder().join("saved")).unwrap();
    app.boot().await;

    team.get("/agents/too-late").await.refused(404, "no agent");
    assert_eq!(
        agent.items("/agents/dba/memory").await.len(),
        team.audit("dba", "memory.saved").await.len()
    );
    assert_eq!(team.finished(&unfinished).await["output"], "Resumed.");
    must_work(&app, &team).await;
    must_extend(&app, &team, &earlier).await;
}

#[tokio::test]
async fn after_a_shutdown_the_file_is_closed_and_holds_every_commit() {
    let (mut app, _) = on_sqlite().await;
    let team = app.staffed_team().await;
    must_work(&app, &team).await;
    let earlier = export(&team).await;
    // As a task would that has not ended yet.
    let _still_held = app.platform().clone();

    app.shut_down().await;

    // SQLite removes its log when the last connection closes.
    assert!(!app.database.folder().join("delegant.db-wal").exists());
    app.boot().await;
    must_work(&app, &team).await;
    must_extend(&app, &team, &earlier).await;
}

#[tokio::test]
async fn a_backup_is_private_and_leaves_the_secret_key_out_unless_asked() {
    let (app, _) = on_sqlite().await;
    assert!(
        outcome(&mut backup(&app, "backups/today?"), "")
            .unwrap()
            .contains("secret key is not in it")
    );

    let folder = app.database.folder().join("backups/today?");
    let files: Vec<_> = folder.read_dir().unwrap().map(Result::unwrap).collect();
    assert_eq!(
        files
            .iter()
            .map(|file| file.file_name())
            .collect::<Vec<_>>(),
        ["delegant.db"]
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&files[0].metadata().unwrap()) & 0o777,
        0o600
    );
    let mut serve = delegant(&app.database, "serve --data-dir backups/today?");
    must_fail(
        serve.env_remove("DELEGANT_DATABASE_URL"),
        "secret key is missing",
    );
}

#[tokio::test]
async fn a_backup_overwrites_nothing_and_is_never_of_nothing() {
    let (app, _) = on_sqlite().await;

    must_fail(&mut backup(&app, "."), "not empty");
    must_fail(
        &mut backup(&app, "saved --data-dir mistyped"),
        "no installation",
    );
    must_fail(
        &mut backup(&app, "saved --database-url postgres://db.invalid/delegant"),
        "pg_dump",
    );
    must_fail(
        backup(&app, "saved --with-secret-key").env("DELEGANT_SECRET_KEY", "x".repeat(32)),
        "not the one",
    );
    assert!(
        !["mistyped", "saved/delegant.db"].iter().any(|name| app
            .database
            .folder()
            .join(name)
            .exists())
    );
}
