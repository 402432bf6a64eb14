//! The conversation in which a new agent writes its own files.

use super::*;
use crate::harness::*;

async fn newcomer() -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "triage", json!({"bootstrap": true}))
        .await;
    (app, team)
}

async fn begin(team: &Team) -> Value {
    team.finished(&team.post("/agents/triage/bootstrap", json!({})).await.ok())
        .await
}

#[tokio::test]
async fn a_new_subagent_speaks_first_writes_its_files_and_proposes_its_capability() {
    let (app, team) = newcomer().await;
    let greeting = begin(&team).await;
    assert_eq!(team.transcript(&greeting).await[0]["source"], "bootstrap");
    assert!(app.model.requests()[0].system().contains("# Bootstrap"));

    let finish = call(
        "FinishBootstrap",
        json!({"capability": "Sorting incidents by urgency"}),
    );
    let script = app.model.script([
        calls([write("soul", "You sort incidents."), finish]),
        say("Ready."),
    ]);
    assert_eq!(
        team.start_with("triage", script, after(&greeting)).await["output"],
        "Ready."
    );

    let agent = team.get("/agents/triage").await.ok();
    assert_eq!(
        (text(&agent["state"]), text(&agent["proposed_capability"])),
        ("active", "Sorting incidents by urgency")
    );
    assert_eq!(
        team.audit("triage", "bootstrap.finished").await[0]["actor"]["name"],
        "triage"
    );
    let later = app.model.script([say("Hello.")]);
    team.run("triage", &later).await;
    assert!(
        later
            .last_request()
            .system()
            .contains("You sort incidents.")
    );
    assert!(!later.last_request().mentions("FinishBootstrap"));
}

#[tokio::test]
async fn an_agent_bootstraps_unless_it_has_a_template_or_is_told_not_to() {
    let (_app, team) = TestApp::with_team().await;
    let state = async |new: Value| {
        team.post("/agents", merged(json!({"kind": "subagent"}), new))
            .await
            .ok()["state"]
            .clone()
    };

    assert_eq!(state(json!({"name": "blank"})).await, "bootstrapping");
    assert_eq!(
        state(json!({"name": "ready", "bootstrap": false})).await,
        "active"
    );
    assert_eq!(
        state(json!({"name": "costs", "template": "cost-analyst"})).await,
        "active"
    );
}

#[tokio::test]
async fn a_bootstrap_is_resumed_skipped_and_run_again() {
    let (_app, team) = newcomer().await;
    let first = begin(&team).await;
    assert_eq!(begin(&team).await["id"], first["id"]);

    team.patch("/agents/triage", json!({"state": "active"}))
        .await
        .ok();
    assert_ne!(
        begin(&team).await["conversation_id"],
        first["conversation_id"]
    );

    assert_eq!(
        team.get("/agents/triage").await.ok()["state"],
        "bootstrapping"
    );
    assert_eq!(
        each(&team.audit("triage", "bootstrap").await, "action"),
        ["bootstrap.skipped", "bootstrap.started"]
    );
}

#[tokio::test]
async fn a_bootstrapping_subagent_is_off_the_roster_and_takes_no_task() {
    let (app, team) = newcomer().await;
    let script = app
        .model
        .script([calls([task("triage", "Sort these.")]), say("Done.")]);

    team.run("lead", &script).await;

    assert!(
        script.last_request().system().contains("- dba:")
            && !script.last_request().system().contains("triage")
    );
    assert!(script.last_request().results()[0].contains("triage is bootstrapping"));
}

#[tokio::test]
async fn a_member_can_neither_begin_nor_finish_a_bootstrap() {
    let (app, team) = newcomer().await;
    let member = team.member("member").await;
    member
        .post("/agents/triage/bootstrap", json!({}))
        .await
        .refused(403, "member");

    let script = app
        .model
        .script([calls([call("FinishBootstrap", json!({}))]), say("Tried.")]);
    member.run("triage", &script).await;

    assert!(!script.last_request().system().contains("# Bootstrap"));
    assert_eq!(
        team.audit("triage", "tool.called").await[0]["outcome"],
        "denied"
    );
    assert_eq!(
        team.get("/agents/triage").await.ok()["state"],
        "bootstrapping"
    );
}
