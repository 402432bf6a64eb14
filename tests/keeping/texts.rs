//! Texts that are kept beside audit entries, and finding entries that are stored in parts.

use super::*;

#[tokio::test]
async fn without_audit_text_entries_have_digests_and_the_log_reads_the_same_while_the_run_exists() {
    let (app, team) = TestApp::with_team().await;
    let delegate = async |description: &str| {
        let failing = app.model.script([say("").always_failing(400)]);
        team.run(
            "lead",
            delegating(
                &app,
                [task("dba", failing).with(json!({"description": description}))],
            ),
        )
        .await
    };
    delegate("Count the herons").await;
    team.patch("", json!({"audit_text": false})).await.ok();
    let run = delegate("Count the egrets").await;

    let [with, without] = team
        .audit("lead", "delegation.started")
        .await
        .try_into()
        .unwrap();
    assert_eq!(with["detail"]["description"], "Count the herons");
    assert!(
        without["detail"]["description"].is_null()
            && without["detail"]["description_digest"].is_string()
    );
    let [with, without] = team.audit("dba", "run.finished").await.try_into().unwrap();
    assert!(with["detail"]["error"].is_string() && without["detail"]["error"].is_null());
    assert!(
        !team
            .get("/agents/lead/audit/export")
            .await
            .text
            .contains("egrets")
    );

    let tab = Tab::of(&app, &team);
    tab.open("audit")
        .await
        .says("delegated “Count the egrets” to dba");
    assert_eq!(team.items("/audit?q=egrets").await.len(), 1);
    assert!(team.get("/audit/extract").await.text.contains("egrets"));

    team.delete(&format!("/conversations/{}", text(&run["conversation_id"])))
        .await
        .ok();
    tab.open("audit")
        .await
        .says("delegated a task to dba")
        .lacks("egrets");
    assert!(!app.database.holds("egrets").await);
    assert_whole(&team).await;
}

#[tokio::test]
async fn a_team_starts_without_audit_text_in_the_console_and_with_it_through_the_api() {
    let (app, team) = TestApp::with_team().await;
    Tab::holding(&app, &app.operator)
        .submit(
            "/operator/teams",
            "create",
            &[("name", "new"), ("admin", OPERATOR)],
        )
        .await;

    assert_eq!(
        app.operator.get("/teams/new").await.ok()["audit_text"],
        false
    );
    assert_eq!(team.get("").await.ok()["audit_text"], true);
}

#[tokio::test]
async fn a_search_finds_an_entry_by_any_of_its_values() {
    let (_app, team) = TestApp::with_team().await;
    team.run("lead", "Hello").await;
    let entry = team.audit("lead", "run.finished").await.remove(0);
    let field = |name| text(&entry[name]);

    let parts = [
        "N.FINISH",
        "completed",
        "ok",
        field("run_id"),
        &field("run_id")[20..],
        field("on_behalf_of"),
        field("hash"),
        &field("prev_hash")[..12],
        field("time"),
        &field("time")[..13],
    ];
    for part in parts {
        assert!(
            team.items(&format!("/audit?q={part}"))
                .await
                .contains(&entry),
            "{part}"
        );
    }
    for other in ["denied", "abcdefabcdef", "1999-01-01"] {
        assert_eq!(team.items(&format!("/audit?q={other}")).await, [""; 0]);
    }
}
