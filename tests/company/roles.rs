//! Owners and approvers.

use super::*;

async fn owner_of_dba(team: &Team) -> Team {
    let owner = team.member("member").await;
    let dba = team
        .patch(
            "/agents/dba",
            json!({"owners": [owner.email.to_uppercase()]}),
        )
        .await
        .ok();
    assert_eq!(dba["owners"], json!([owner.email]));
    owner
}

async fn answer(who: &Team, request: &Value, decision: &str) -> Response {
    who.post(
        &format!("/approvals/{}", text(&request["id"])),
        json!({"decision": decision}),
    )
    .await
}

#[tokio::test]
async fn an_owner_drafts_checks_and_publishes_in_the_console() {
    let (app, team) = TestApp::with_team().await;
    let owner = owner_of_dba(&team).await;
    let tab = Tab::of(&app, &owner);

    tab.submit(
        "agents/dba/files/soul/draft",
        "save",
        &[("content", "Careful.")],
    )
    .await
    .with_status(200);
    tab.submit(
        "agents/dba/changes/checks",
        "add",
        &[("name", "greets"), ("input", "Hello")],
    )
    .await
    .with_status(200);
    let checked = owner
        .post(
            "/agents/dba/check-runs",
            json!({"draft": true, "wait": true}),
        )
        .await
        .ok();
    tab.open(&format!("trials/{}", text(&checked["id"])))
        .await
        .says("1 of 1 check passed");
    tab.submit("agents/dba/changes", "publish", &[])
        .await
        .says("Published");

    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        "Careful."
    );
    for link in tab.open("agents/dba").await.links() {
        tab.open(&link).await.with_status(200);
    }
    tab.open("agents/lead/files/soul").await.with_status(403);
    let entries = json!(team.audit("dba", "agent.updated").await).to_string();
    assert!(entries.contains("owners") && !entries.contains(&owner.email));
}

#[tokio::test]
async fn an_owner_neither_makes_nor_uses_nor_undoes_a_draft_that_widens_the_agent() {
    let (_app, team) = TestApp::with_team().await;
    let owner = owner_of_dba(&team).await;
    let wider = json!({"settings": {"limits": {"max_steps": 500}}});
    owner
        .put("/agents/dba/draft", wider.clone())
        .await
        .refused(403, "limits.max_steps");
    owner
        .put("/agents/dba/checks/greets", json!({"input": "Hello"}))
        .await
        .ok();
    let draft = team.put("/agents/dba/draft", wider).await.ok();

    let attempts = [
        owner.post("/agents/dba/draft/publish", json!({})).await,
        owner
            .post("/agents/dba/runs", json!({"input": "Go", "draft": true}))
            .await,
        owner
            .post("/agents/dba/check-runs", json!({"draft": true}))
            .await,
        owner
            .put("/agents/dba/draft", json!({"files": {"soul": "Mine."}}))
            .await,
        owner.delete("/agents/dba/draft").await,
    ];

    for attempt in attempts {
        attempt.refused(403, "limits.max_steps");
    }
    assert_eq!(team.get("/agents/dba/draft").await.ok(), draft);
    owner
        .post("/agents/dba/replays", json!({}))
        .await
        .refused(403, "");
}

#[tokio::test]
async fn an_owners_run_changes_a_file_where_another_members_proposes_it() {
    let (app, team) = TestApp::with_team().await;
    let rewrite = |content| {
        delegating(
            &app,
            [call(
                "WorkspaceWrite",
                json!({"file": "vision", "content": content}),
            )],
        )
    };

    owner_of_dba(&team)
        .await
        .run("dba", rewrite("The owner's"))
        .await;
    team.member("member")
        .await
        .run("dba", rewrite("Another's"))
        .await;

    assert_eq!(
        team.get("/agents/dba/workspace/vision").await.ok()["content"],
        "The owner's"
    );
    assert_eq!(team.items("/proposals").await.len(), 1);
}

#[tokio::test]
async fn only_members_are_appointed_and_leaving_ends_it_for_good() {
    let (_app, team) = TestApp::with_team().await;
    let (owner, auditor) = (owner_of_dba(&team).await, team.member("auditor").await);
    team.patch("/agents/dba", json!({"approvers": [auditor.email]}))
        .await
        .refused(422, "auditor");
    team.patch("/agents/dba", json!({"owners": ["nobody@example.com"]}))
        .await
        .refused(422, "no member");
    let membership = format!("/members/{}", owner.email);

    team.delete(&membership).await.ok();
    team.put(&membership, json!({"role": "member"})).await.ok();

    assert_eq!(team.get("/agents/dba").await.ok()["owners"], json!([]));
    owner
        .get("/agents/dba/workspace/soul")
        .await
        .refused(403, "");
}

#[tokio::test]
async fn an_approver_sees_the_request_and_not_the_run_and_its_person_sees_whom_it_waits_for() {
    let (app, team) = TestApp::with_team().await;
    let (asker, approver, other) = (
        team.member("member").await,
        team.member("member").await,
        team.member("member").await,
    );
    team.patch(
        "/agents/dba",
        json!({"approvers": [asker.email, approver.email]}),
    )
    .await
    .ok();
    set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
    let run = asker.start("dba", delegating(&app, [save("A fact")])).await;
    let request = pending(&approver).await;

    assert_eq!(
        json!([request["may_answer"], request["arguments"]["content"]]),
        json!([true, "A fact"])
    );
    approver
        .get(&Team::run_path(&run, ""))
        .await
        .refused(404, "run");
    answer(&other, &request, "approve")
        .await
        .refused(404, "approval");
    answer(&asker, &request, "approve")
        .await
        .refused(403, "whom the run is not for");
    let chat = Tab::of(&app, &asker)
        .open(&format!("chat/{}", text(&run["conversation_id"])))
        .await;
    chat.says(&format!("It waits for an admin or {}.", approver.email));
    let inbox = Tab::of(&app, &approver);
    let (address, _) = inbox.open("inbox").await.form("decide");
    let token = inbox.open("inbox").await.value("decide", "csrf");
    inbox
        .send(inbox.post(
            &address,
            &[("csrf", &token), ("approve", text(&request["id"]))],
        ))
        .await
        .with_status(303);

    assert_eq!(asker.finished(&run).await["status"], "completed");
    assert_eq!(team.items("/agents/dba/memory").await.len(), 1);
}

#[tokio::test]
async fn an_owners_run_of_a_draft_gets_nothing_that_an_admin_drafts_meanwhile() {
    let ((app, team), hold) = (TestApp::with_team().await, Hold::new());
    let owner = owner_of_dba(&team).await;
    owner
        .put("/agents/dba/draft", json!({"files": {"soul": "Mine."}}))
        .await
        .ok();
    let script = app
        .model
        .script([calls([save("A fact")]).held(&hold), say("Done.")]);
    let request = json!({"input": script.to_string(), "draft": true});
    let run = owner.post("/agents/dba/runs", request).await.ok();
    until("the first call", async || {
        (!app.model.requests().is_empty()).then_some(())
    })
    .await;

    let costly = json!({"settings": {"model": "costly"}});
    team.put("/agents/dba/draft", costly).await.ok();
    hold.release();

    assert_eq!(owner.finished(&run).await["output"], "Done.");
    let calls = json!(team.audit("dba", "model.called").await).to_string();
    assert!(calls.contains("model.called") && !calls.contains("costly"));
}
