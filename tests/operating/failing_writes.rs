//! When its entry can't be written, an action does not happen. `api::tampering` has the same for the API's changes.

use serde_json::json;

use crate::harness::{Team, TestApp, call, calls, say, task, until};

/// Makes the database refuse the entries of one action, and returns the statement that undoes that.
async fn refuse(app: &TestApp, action: &str) -> &'static str {
    if app.database.postgres_url().is_some() {
        app.database
            .execute(&format!(
                "ALTER TABLE audit_entries ADD CONSTRAINT refuse CHECK (action <> '{action}')"
            ))
            .await;
        return "ALTER TABLE audit_entries DROP CONSTRAINT refuse";
    }
    let when = format!("WHEN new.action = '{action}' BEGIN SELECT RAISE(ABORT, 'refused'); END");
    app.database
        .execute(&format!(
            "CREATE TRIGGER refuse BEFORE INSERT ON audit_entries {when}"
        ))
        .await;
    "DROP TRIGGER refuse"
}

async fn with_short_leases() -> (TestApp, Team) {
    let app =
        TestApp::with(|settings| settings.worker.lease = std::time::Duration::from_secs(1)).await;
    let team = app.staffed_team().await;
    (app, team)
}

/// Waits until a worker has given the run up and taken it again, so it has met the refusal.
async fn tried_again(app: &TestApp) {
    let retaken = "SELECT status FROM runs WHERE epoch > 1";
    until("the run to be tried again", async || {
        app.database.texts(retaken).await.pop()
    })
    .await;
}

#[tokio::test]
async fn a_tool_does_not_act_until_its_intent_and_its_effect_can_be_recorded() {
    for action in ["tool.called", "memory.saved"] {
        let (app, team) = with_short_leases().await;
        let mend = refuse(&app, action).await;
        let script = app.model.script([
            calls([call("MemorySave", json!({"content": "A fact"}))]),
            say("Done."),
        ]);
        let run = team.start("dba", &script).await;
        tried_again(&app).await;
        assert!(team.items("/agents/dba/memory").await.is_empty());

        app.database.execute(mend).await;
        assert_eq!(team.finished(&run).await["output"], "Done.");
        assert_eq!(
            (
                team.items("/agents/dba/memory").await.len(),
                team.audit("dba", action).await.len()
            ),
            (1, 1)
        );
    }
}

#[tokio::test]
async fn a_subagent_does_not_start_until_its_delegation_can_be_recorded() {
    let (app, team) = with_short_leases().await;
    let (mend, child) = (
        refuse(&app, "delegation.started").await,
        app.model.script([say("Found.")]),
    );
    let run = team
        .start(
            "lead",
            app.model
                .script([calls([task("dba", &child)]), say("Done.")]),
        )
        .await;
    tried_again(&app).await;
    assert!(child.requests().is_empty() && team.children(&run).await.is_empty());

    app.database.execute(mend).await;
    assert_eq!(team.finished(&run).await["output"], "Done.");
    assert_eq!(child.requests().len(), 1);
}

#[tokio::test]
async fn no_run_is_accepted_and_nothing_is_exported_off_the_record() {
    let (app, team) = TestApp::with_team().await;

    let mend = refuse(&app, "run.requested").await;
    team.post("/agents/lead/runs", json!({"input": "Hello", "wait": true}))
        .await
        .refused(500, "");
    assert!(team.items("/runs").await.is_empty() && app.model.requests().is_empty());
    app.database.execute(mend).await;
    refuse(&app, "audit.exported").await;
    team.get("/agents/dba/audit/export").await.refused(500, "");
}

/// A limit of 0 on the size of the server's files makes each write fail, as a full disk does, and needs no root.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn on_a_full_disk_nothing_happens_and_with_room_again_all_goes_on() {
    use std::process::{Command, Stdio};

    use crate::harness::binary::{Serving, add_operator, delegant, outcome};
    use crate::harness::{Database, Model, OPERATOR, PASSWORD};

    let (database, model) = (Database::empty().await, Model::start());
    outcome(
        add_operator(&database).env_remove("DELEGANT_DATABASE_URL"),
        PASSWORD,
    )
    .unwrap();
    let mut serve = Command::new("/bin/sh");
    // Unless it is ignored, the limit's signal ends the process.
    serve.args([
        "-c",
        r#"trap '' XFSZ; exec "$0" --listen 127.0.0.1:0 --allow-hosts 127.0.0.1 --data-dir ."#,
    ]);
    serve
        .arg(delegant(&database, "").get_program())
        .current_dir(database.folder())
        .env_clear()
        .stdout(Stdio::piped());
    // The log is on the same disk.
    let server = Serving::logging_to(tempfile::tempfile().unwrap(), &mut serve);
    let limit = |bytes| {
        let limits = Some((bytes, rlimit::INFINITY));
        rlimit::prlimit(
            server.process.id().cast_signed(),
            rlimit::Resource::FSIZE,
            limits,
            None,
        )
        .unwrap();
    };
    let team = Team::found(&server.api.sign_in(OPERATOR, PASSWORD).await, "ops", &model).await;
    team.agent("lead", json!({})).await;
    let (fact, run) = (
        json!({"content": "A fact"}),
        json!({"input": "Hello", "wait": true}),
    );
    let entries = team.audit("lead", "").await;

    limit(0);
    team.post("/agents/lead/memory", fact.clone())
        .await
        .refused(500, "");
    team.post("/agents/lead/runs", run.clone())
        .await
        .refused(500, "");
    assert!(
        team.items("/agents/lead/memory").await.is_empty() && team.items("/runs").await.is_empty()
    );
    assert!(model.requests().is_empty());
    assert_eq!(team.audit("lead", "").await, entries);

    limit(rlimit::INFINITY);
    team.post("/agents/lead/memory", fact).await.ok();
    assert_eq!(
        team.post("/agents/lead/runs", run).await.ok()["status"],
        "completed"
    );
    assert_eq!(team.items("/agents/lead/memory").await.len(), 1);
    assert_eq!(
        team.get("/agents/lead/audit/verify").await.ok()["whole"],
        true
    );
}
