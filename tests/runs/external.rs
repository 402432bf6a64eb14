//! A parent that runs elsewhere and holds an agent's token.

use super::*;
use crate::harness::*;

const DELEGATIONS: &str = "/agents/lead/delegations";

#[tokio::test]
async fn a_delegation_from_outside_is_a_run_of_the_parent_that_calls_no_model_of_its_own() {
    let (app, team) = TestApp::with_team().await;
    let as_lead = team.as_agent("lead").await;
    let child = app
        .model
        .script([calls([read("soul")]), say("They restore.")]);

    let report = as_lead
        .post(DELEGATIONS, task("dba", &child).arguments())
        .await
        .ok();

    assert_eq!(
        (text(&report["status"]), text(&report["summary"])),
        ("complete", "They restore.")
    );
    assert_eq!(app.model.requests().len(), 2);
    let [run] = as_lead.items("/runs?agent=lead").await.try_into().unwrap();
    assert_eq!(
        (
            text(&run["status"]),
            &only_child(&as_lead, &run).await["report"]
        ),
        ("completed", &report)
    );
    assert_eq!(
        each(&team.audit("lead", "delegation").await, "run_id"),
        [text(&run["id"]); 2]
    );
    as_lead
        .get(&Team::run_path(&report["task_id"], "/transcript"))
        .await
        .refused(403, "may not");
}

#[tokio::test]
async fn a_background_delegation_answers_at_once_and_its_report_is_on_the_task() {
    let (app, team) = TestApp::with_team().await;
    let (as_lead, hold) = (team.as_agent("lead").await, Hold::new());
    let child = app.model.script([say("Later.").held(&hold)]);

    let started = as_lead
        .post(DELEGATIONS, in_background(task("dba", &child)).arguments())
        .await
        .ok();
    hold.release();

    assert_eq!(started["status"], "running");
    let ended = as_lead.finished(&started["task_id"]).await;
    assert_eq!(ended["report"]["summary"], "Later.");
    assert_eq!(
        as_lead.finished(&ended["parent_run_id"]).await["status"],
        "completed"
    );
}

#[tokio::test]
async fn no_subagent_or_auditor_delegates_and_nobody_without_a_link() {
    let (app, team) = TestApp::with_team().await;
    team.agent("loner", json!({"kind": "subagent"})).await;
    let (as_lead, as_dba, hello) = (
        team.as_agent("lead").await,
        team.as_agent("dba").await,
        task("dba", "Hello").arguments(),
    );

    as_dba
        .post("/agents/dba/delegations", hello.clone())
        .await
        .refused(403, "A subagent can't delegate");
    team.post("/agents/dba/delegations", hello.clone())
        .await
        .refused(403, "A subagent can't delegate");
    as_dba
        .post(DELEGATIONS, hello.clone())
        .await
        .refused(403, "may not");
    team.member("auditor")
        .await
        .post(DELEGATIONS, hello)
        .await
        .refused(403, "may not");
    as_lead
        .post(DELEGATIONS, json!({"description": "For nobody"}))
        .await
        .refused(422, "subagent_type");
    assert!(team.items("/runs").await.is_empty());
    as_lead
        .post(DELEGATIONS, task("loner", "Hello").arguments())
        .await
        .refused(403, "not one of your subagents");

    assert_eq!(
        each(&team.audit("lead", "tool.called").await, "outcome"),
        ["denied"]
    );
    assert!(app.model.requests().is_empty());
}
