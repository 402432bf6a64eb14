//! A team's own policies.

use super::*;
use crate::harness::{Hold, Response, call, each, task, text, until};
use crate::runs::{delegating, save, set_limits};

const NO_PASSWORDS: &str = r#"@reason("Keep them in the vault.")
forbid (principal, action == Action::"useTool", resource == Tool::"MemorySave")
when { context.arguments.hasTag("content") && context.arguments.getTag("content") like "*password*" };"#;

async fn enact(team: &Team, name: &str, source: &str) -> Response {
    team.put(&format!("/policies/{name}"), json!({"source": source}))
        .await
}

#[tokio::test]
async fn a_policy_over_arguments_binds_parent_and_subagent_and_the_denial_names_it() {
    let (app, team) = TestApp::with_team().await;
    enact(&team, "secrets", NO_PASSWORDS).await.ok();

    let (told, report) = attempt(&app, &team, [save("Fine"), save("The password is 1234")]).await;
    team.run("lead", delegating(&app, [save("My password")]))
        .await;

    assert!(
        told[1].contains("\"secrets\". Keep them in the vault."),
        "{told:?}"
    );
    assert_eq!(failures(&report), ["denied"]);
    assert_eq!(
        each(&team.items("/agents/dba/memory").await, "content"),
        ["Fine"]
    );
    assert!(team.items("/agents/lead/memory").await.is_empty());
    let denial = team
        .items("/agents/lead/audit?outcome=denied")
        .await
        .remove(0);
    assert!(
        text(&denial["detail"]["reason"]).contains("\"secrets\""),
        "{denial}"
    );
}

#[tokio::test]
async fn a_policy_can_forbid_a_delegation_by_who_it_is_for() {
    let (app, team) = TestApp::with_team().await;
    let source = r#"forbid (principal, action == Action::"delegate", resource == Agent::"dba")
                    unless { context has person && context.person.role == "admin" };"#;
    enact(&team, "admins-only", source).await.ok();
    let (script, member) = (
        delegating(&app, [task("dba", "Look.")]),
        team.member("member").await,
    );

    let (refused, allowed) = (
        member.run("lead", &script).await,
        team.run("lead", &script).await,
    );

    assert_eq!(
        (
            team.children(&refused).await.len(),
            team.children(&allowed).await.len()
        ),
        (0, 1)
    );
    let question = json!({"agent": "lead", "tool": "Task", "arguments": {"subagent_type": "dba"}, "person": member.email});
    let answer = team.post("/policy-questions", question).await.ok();
    assert_eq!(
        (&answer["allowed"], text(&answer["policy"])),
        (&json!(false), "admins-only")
    );
}

#[tokio::test]
async fn only_a_valid_prohibition_is_saved_and_every_revision_is_kept() {
    let (app, team) = TestApp::with_team().await;
    let deep = format!(
        "forbid (principal, action, resource) when {{ {}true{} }};",
        "(".repeat(2000),
        ")".repeat(2000)
    );
    for (source, cause) in [
        ("permit (principal, action, resource);", "no `permit`"),
        ("forbid (", "not valid"),
        (
            "forbid (principal, action, resource) when { principal.colour == 1 };",
            "colour",
        ),
        (&deep, "opening brackets"),
    ] {
        enact(&team, "bad", source).await.refused(422, cause);
    }

    for source in [
        "forbid (principal, action, resource);",
        NO_PASSWORDS,
        NO_PASSWORDS,
    ] {
        enact(&team, "secrets", source).await.ok();
    }
    team.run("dba", "Hello").await;
    team.delete("/policies/secrets").await.ok();

    assert_eq!(team.items("/policies/secrets/revisions").await.len(), 2);
    assert_eq!(
        team.audit("dba", "run.started").await[0]["detail"]["revisions"]["policies"],
        json!({"secrets": 2})
    );
    assert!(failures(&attempt(&app, &team, [save("A password")]).await.1).is_empty());
}

#[tokio::test]
async fn a_policy_that_errors_denies() {
    let (app, team) = TestApp::with_team().await;
    let overflowing = "forbid (principal, action, resource == Tool::\"MemorySave\") when { 9223372036854775807 + 1 < 0 };";
    enact(&team, "faulty", overflowing).await.ok();

    let (told, report) = attempt(&app, &team, [save("Anything")]).await;

    assert_told(&told, &["\"faulty\" failed"]);
    assert_eq!(failures(&report), ["denied"]);
}

#[tokio::test]
async fn a_batch_meets_the_policies_and_approvals_of_task() {
    let (app, team) = TestApp::with_team().await;
    let stage = json!({"id": "only", "subagent_type": "dba", "prompt": "Look."});
    let script = delegating(
        &app,
        [call(
            "TaskBatch",
            json!({"description": "Look", "stages": [stage]}),
        )],
    );
    enact(
        &team,
        "alone",
        r#"forbid (principal, action, resource == Tool::"Task");"#,
    )
    .await
    .ok();

    assert!(
        team.children(&team.run("lead", &script).await)
            .await
            .is_empty()
    );

    team.delete("/policies/alone").await.ok();
    set_limits(&team, "lead", json!({"ask_before": ["Task"]})).await;
    team.start("lead", &script).await;
    assert_eq!(
        until("the request", async || team.items("/approvals").await.pop()).await["tool"],
        "TaskBatch"
    );
}

#[tokio::test]
async fn a_parents_token_steers_and_stops_a_task_only_as_its_tools_could() {
    let ((app, team), hold) = (TestApp::with_team().await, Hold::new());
    enact(
        &team,
        "patient",
        r#"forbid (principal, action, resource == Tool::"TaskStop");"#,
    )
    .await
    .ok();
    set_limits(&team, "lead", json!({"ask_before": ["TaskMessage"]})).await;
    let (lead, child) = (
        team.as_agent("lead").await,
        app.model.script([say("Done.").held(&hold)]),
    );
    let order = task("dba", child)
        .with(json!({"run_in_background": true}))
        .arguments();
    let path = format!(
        "/runs/{}",
        text(&lead.post("/agents/lead/delegations", order).await.ok()["task_id"])
    );

    lead.post(&format!("{path}/messages"), json!({"message": "Hurry."}))
        .await
        .refused(403, "approval");
    lead.post(&format!("{path}/cancel"), json!({}))
        .await
        .refused(403, "patient");
    hold.release();
}
