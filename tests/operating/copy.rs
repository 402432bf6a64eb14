//! `delegant copy`: from SQLite to PostgreSQL.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sea_orm::{ConnectionTrait, Database};
use serde_json::json;

use super::{export, must_extend, must_work};
use crate::harness::binary::{delegant, must_fail, outcome};
use crate::harness::{Hold, TestApp, call, calls, say};

const COLUMNS: &str =
    "SELECT table_name::text FROM information_schema.columns WHERE table_schema = 'public'";

/// On SQLite, beside an empty PostgreSQL database on which it starts once the flag is set.
async fn before_the_move() -> (TestApp, Arc<AtomicBool>) {
    let moved = Arc::new(AtomicBool::new(false));
    let flag = moved.clone();
    let app = TestApp::with(move |settings| {
        drop(
            settings
                .platform
                .database_url
                .take_if(|_| !flag.load(Ordering::SeqCst)),
        )
    });
    let app = app.await;
    assert!(
        app.database.postgres_url().is_some(),
        "set DELEGANT_TEST_DATABASE_URL"
    );
    (app, moved)
}

async fn alter_sqlite(app: &TestApp, sql: &str) {
    let file = Database::connect(format!(
        "sqlite://{}/delegant.db",
        app.database.folder().display()
    ))
    .await
    .unwrap();
    assert!(file.execute_unprepared(sql).await.unwrap().rows_affected() > 0);
    file.close().await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_installation_moves_with_its_chains_tokens_secrets_and_unfinished_runs() {
    let (mut app, moved) = before_the_move().await;
    let (team, hold) = (app.staffed_team().await, Hold::new());
    let agent = team.as_agent("dba").await;
    must_work(&app, &team).await;
    // More entries than one statement holds.
    team.run(
        "dba",
        app.model.script([
            calls((0..300).map(|_| call("Absent", json!({})))),
            say("Done."),
        ]),
    )
    .await;
    let unfinished = team
        .start("lead", app.model.script([say("Resumed.").held(&hold)]))
        .await;
    hold.reached().await;
    let earlier = export(&team).await;
    let lists = [
        "/agents",
        "/links",
        "/agents/dba/memory",
        "/agents/dba/workspace",
        "/agents/dba/audit",
        "/runs?agent=dba",
    ];
    let state = async || futures_util::future::join_all(lists.map(|list| team.items(list))).await;
    let before = state().await;

    app.shut_down().await;
    assert!(
        outcome(&mut delegant(&app.database, "copy"), "")
            .unwrap()
            .contains("all 4 audit chains are whole")
    );
    must_fail(&mut delegant(&app.database, "copy"), "not empty");
    hold.release();
    moved.store(true, Ordering::SeqCst);
    std::fs::remove_file(app.database.folder().join("delegant.db")).unwrap();
    app.boot().await;

    assert_eq!(state().await, before);
    assert_eq!(agent.items("/agents/dba/memory").await.len(), 1);
    assert_eq!(team.finished(&unfinished).await["output"], "Resumed.");
    must_work(&app, &team).await;
    must_extend(&app, &team, &earlier).await;
    assert_eq!(
        app.operator
            .items("/audit?action=database.copied")
            .await
            .len(),
        1
    );
    assert!(
        app.database
            .try_execute("DELETE FROM agents")
            .await
            .unwrap_err()
            .contains("foreign key")
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_copy_that_is_refused_or_fails_leaves_the_target_empty() {
    let (mut app, _) = before_the_move().await;
    must_work(&app, &app.staffed_team().await).await;

    must_fail(&mut delegant(&app.database, "copy"), "in use");
    app.shut_down().await;
    must_fail(
        delegant(&app.database, "copy").env_remove("DELEGANT_DATABASE_URL"),
        "--database-url",
    );
    must_fail(
        delegant(&app.database, "copy").env("DELEGANT_SECRET_KEY", "x".repeat(32)),
        "not the one",
    );
    must_fail(
        &mut delegant(&app.database, "key rotate"),
        "no installation",
    );
    alter_sqlite(&app, "UPDATE users SET created_at = 'yesterday'").await;
    must_fail(&mut delegant(&app.database, "copy"), "table users");
    assert_eq!(app.database.texts(COLUMNS).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_chain_that_is_not_whole_is_named() {
    let (mut app, _) = before_the_move().await;
    app.shut_down().await;
    alter_sqlite(&app, "DELETE FROM audit_entries WHERE seq = 1").await;

    must_fail(
        &mut delegant(&app.database, "copy"),
        "is not whole. Entry 1 is missing",
    );
}
