//! Calls that wait for an admin.

use std::time::Duration;

use super::*;
use crate::harness::{Hold, Response, Service, each, task, text, until};
use crate::runs::{delegating, only_child, save, set_limits, until_status};

async fn asking() -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    let key = team
        .post("/api-keys", json!({"name": "Lasting"}))
        .await
        .ok();
    let team = team.with_token(text(&key["token"]));
    (app, team)
}

async fn pending(team: &Team, count: usize) -> Vec<Value> {
    until("the requests", async || {
        Some(team.items("/approvals").await).filter(|open| open.len() == count)
    })
    .await
}

async fn decide(team: &Team, request: &Value, ruling: Value) -> Response {
    team.post(&format!("/approvals/{}", text(&request["id"])), ruling)
        .await
}

#[tokio::test]
async fn a_childs_requests_come_at_once_outlive_a_crash_and_repeat_no_siblings_work() {
    let (mut app, team) = asking().await;
    team.subagent("lead", "writer", json!({})).await;
    let (member, receiver) = (team.member("member").await, Service::agreeable());
    team.put("/webhooks/chat", json!({"url": receiver.url}))
        .await
        .ok();
    let child = app
        .model
        .script([calls([save("Allowed"), save("Refused")]), say("Done.")]);
    let sibling = app.model.script([say("Written.")]);
    let run = member
        .start(
            "lead",
            delegating(&app, [task("dba", &child), task("writer", &sibling)]),
        )
        .await;
    let requests = pending(&member, 2).await;
    until("the sibling", async || {
        team.items("/runs?agent=writer&status=completed")
            .await
            .pop()
    })
    .await;
    assert_eq!(
        (&requests[0]["conversation_id"], text(&requests[0]["agent"])),
        (&run["conversation_id"], "dba")
    );
    assert_eq!(receiver.nth(0).await.body["type"], "approval.requested");
    assert!(
        team.member("member")
            .await
            .items("/approvals")
            .await
            .is_empty()
    );

    app.crash().await;
    app.boot().await;
    decide(&member, &requests[0], json!({"decision": "approve"}))
        .await
        .refused(403, "");
    decide(
        &team,
        &requests[1],
        json!({"decision": "deny", "reason": "Not today."}),
    )
    .await
    .ok();
    decide(&team, &requests[0], json!({"decision": "approve"}))
        .await
        .ok();
    decide(&team, &requests[1], json!({"decision": "approve"}))
        .await
        .refused(409, "already denied");

    assert_eq!(team.finished(&run).await["status"], "completed");
    assert_eq!(
        each(&team.items("/agents/dba/memory").await, "content"),
        ["Allowed"]
    );
    assert!(child.last_request().results()[1].contains("Not today."));
    assert_eq!((sibling.requests().len(), child.requests().len()), (1, 2));
    let [approved] = team
        .audit("dba", "approval.approved")
        .await
        .try_into()
        .unwrap();
    let ids = [
        team.outside().get("/me").await.ok(),
        member.outside().get("/me").await.ok(),
    ];
    assert_eq!(
        (&approved["actor"]["id"], &approved["on_behalf_of"]),
        (&ids[0]["id"], &ids[1]["id"])
    );
    member
        .delete(&format!("/conversations/{}", text(&run["conversation_id"])))
        .await
        .refused(403, "only an admin");
    assert!(
        !team
            .items(&format!(
                "/agents/dba/audit?action=approval&q={}",
                team.email
            ))
            .await
            .is_empty()
    );
    let sheet = team.get("/agents/dba/audit/export?format=csv").await.text;
    let row = sheet
        .lines()
        .find(|row| row.contains("approval.approved"))
        .unwrap();
    assert!(
        row.contains(&team.email) && row.contains(&member.email),
        "{row}"
    );
}

#[tokio::test]
async fn waiting_counts_against_no_time_limit_and_an_unanswered_request_is_denied_after_a_day() {
    let (app, team) = asking().await;
    let child = app
        .model
        .script([calls([save("Late")]), say("I could not.")]);
    let run = team
        .start("lead", delegating(&app, [task("dba", &child)]))
        .await;
    let request = pending(&team, 1).await.remove(0);
    until_status(&team, &request["run_id"], "waiting").await;

    app.clock.advance(Duration::from_secs(24 * 3600));

    assert_eq!(team.finished(&run).await["status"], "completed");
    let report = &only_child(&team, &run).await["report"];
    assert_eq!(
        (text(&report["status"]), failures(report)),
        ("partial", vec!["denied"])
    );
    decide(&team, &request, json!({"decision": "approve"}))
        .await
        .refused(409, "expired");
    assert!(team.items("/agents/dba/memory").await.is_empty());
}

#[tokio::test]
async fn a_request_that_expires_during_an_outage_denies_its_call_and_the_run_goes_on() {
    let (mut app, team) = asking().await;
    let run = team
        .start(
            "lead",
            delegating(&app, [task("dba", delegating(&app, [save("Late")]))]),
        )
        .await;
    pending(&team, 1).await;
    app.shut_down().await;
    app.clock.advance(Duration::from_secs(72 * 3600));
    app.boot().await;
    assert_eq!(team.finished(&run).await["status"], "completed");
    let task = only_child(&team, &run).await;
    assert_eq!(
        (text(&task["status"]), failures(&task["report"])),
        ("completed", vec!["denied"])
    );
}

#[tokio::test]
async fn a_cancel_withdraws_the_request_and_the_conversation_goes_on() {
    let (app, team) = asking().await;
    let run = team.start("dba", delegating(&app, [save("Never")])).await;
    let request = pending(&team, 1).await.remove(0);

    team.cancel(&run).await;
    team.finished(&run).await;

    decide(&team, &request, json!({"decision": "approve"}))
        .await
        .refused(409, "withdrawn");
    let next = json!({"wait": true, "conversation_id": run["conversation_id"]});
    assert_eq!(
        team.start_with("dba", app.model.script([say("Here.")]), next)
            .await["output"],
        "Here."
    );
}

#[tokio::test]
async fn an_approval_does_not_outrank_a_policy_made_while_it_waited() {
    let (app, team) = asking().await;
    let run = team.start("dba", delegating(&app, [save("Never")])).await;
    let request = pending(&team, 1).await.remove(0);

    team.put(
        "/policies/calm",
        json!({"source": "forbid (principal, action, resource == Tool::\"MemorySave\");"}),
    )
    .await
    .ok();
    decide(&team, &request, json!({"decision": "approve"}))
        .await
        .ok();

    team.finished(&run).await;
    assert!(team.items("/agents/dba/memory").await.is_empty());
}

#[tokio::test]
async fn a_parents_model_call_outlasts_its_time_limit_while_a_child_waits() {
    let ((app, team), hold) = (asking().await, Hold::new());
    let background =
        task("dba", delegating(&app, [save("Later")])).with(json!({"run_in_background": true}));
    let parent = app.model.script([
        calls([background]),
        say("Waiting.").held(&hold),
        say("Done."),
    ]);
    let run = team.start("lead", &parent).await;
    let request = pending(&team, 1).await.remove(0);
    hold.reached().await;

    app.clock.advance(Duration::from_secs(3600));
    decide(&team, &request, json!({"decision": "approve"}))
        .await
        .ok();
    team.finished(&only_child(&team, &run).await).await;
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Done.");
}
