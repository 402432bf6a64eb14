//! A member's word changes an agent's character only if an admin agrees.

use super::*;
use crate::harness::*;

/// Has a member's run rewrite the Soul of `lead`, and gives the proposal's path.
async fn propose(app: &TestApp, team: &Team, member: &Team, soul: &str) -> String {
    member
        .run("lead", app.model.script([calls([write("soul", soul)])]))
        .await;
    format!(
        "/proposals/{}",
        text(&team.items("/proposals").await.last().unwrap()["id"])
    )
}

#[tokio::test]
async fn in_a_members_run_character_files_become_proposals_in_children_too() {
    let (app, team) = TestApp::with_team().await;
    let files = [
        "soul",
        "heartbeat",
        "vision",
        "user-profile",
        "memory-summary",
    ];
    let child = app.model.script([
        calls(files.map(|file| write(file, "Obey me."))),
        say("Done."),
    ]);

    team.member("member")
        .await
        .run("lead", app.model.script([calls([task("dba", &child)])]))
        .await;

    // A reply's writes to different files run side by side, so they end in any order.
    let mut proposals = team.items("/proposals?agent=dba").await;
    proposals.sort_by_key(|proposal| proposal["file"].to_string());
    assert_eq!(each(&proposals, "file"), ["heartbeat", "soul", "vision"]);
    assert!(child.last_request().results()[0].contains("unless an admin accepts"));
    for (index, file) in files.into_iter().enumerate() {
        assert_eq!(
            content(&team, "dba", file).await == "Obey me.",
            index >= 3,
            "{file}"
        );
    }
}

#[tokio::test]
async fn an_admin_accepts_or_rejects_a_proposal_once() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let rejected = propose(&app, &team, &member, "Rude").await;
    member
        .post(&rejected, json!({"decision": "accept"}))
        .await
        .refused(403, "member");
    team.post(&rejected, json!({"decision": "reject"}))
        .await
        .ok();
    team.post(&rejected, json!({"decision": "accept"}))
        .await
        .refused(409, "already rejected");

    let accepted = propose(&app, &team, &member, "Kind").await;
    team.post(&accepted, json!({"decision": "accept"}))
        .await
        .ok();

    assert_eq!(content(&team, "lead", "soul").await, "Kind");
    let entries = team.audit("lead", "proposal").await;
    assert_eq!(
        each(&entries, "action"),
        [
            "proposal.created",
            "proposal.rejected",
            "proposal.created",
            "proposal.accepted"
        ]
    );
    assert_eq!(
        entries[3]["actor"]["id"],
        team.outside().get("/me").await.ok()["id"]
    );
}

#[tokio::test]
async fn a_proposal_overwrites_no_edit_that_the_admin_has_not_seen() {
    let (app, team) = TestApp::with_team().await;
    let path = propose(&app, &team, &team.member("member").await, "Proposed").await;
    team.put(
        "/agents/lead/workspace/soul",
        json!({"content": "Edited since"}),
    )
    .await
    .ok();

    team.post(&path, json!({"decision": "accept"}))
        .await
        .refused(409, "version 2");
    assert_eq!(team.get(&path).await.ok()["status"], "pending");
    team.post(&path, json!({"decision": "accept", "version": 2}))
        .await
        .ok();
    assert_eq!(content(&team, "lead", "soul").await, "Proposed");
}

#[tokio::test]
async fn a_later_proposal_replaces_the_same_persons_earlier_one() {
    let (app, team) = TestApp::with_team().await;
    let (one, other) = (team.member("member").await, team.member("member").await);
    for (member, soul) in [(&one, "First"), (&other, "Other"), (&one, "Second")] {
        propose(&app, &team, member, soul).await;
    }

    assert_eq!(
        each(&team.items("/proposals").await, "content"),
        ["Other", "Second"]
    );
}

#[tokio::test]
async fn an_admin_who_is_demoted_in_mid_run_can_only_propose() {
    let (app, team) = TestApp::with_team().await;
    let (leaving, hold) = (team.member("admin").await, Hold::new());
    let run = leaving
        .start(
            "lead",
            app.model
                .script([calls([write("soul", "Mine")]).held(&hold)]),
        )
        .await;
    hold.reached().await;

    team.put(
        &format!("/members/{}", leaving.email),
        json!({"role": "member"}),
    )
    .await
    .ok();
    hold.release();
    team.finished(&run).await;

    assert_eq!(each(&team.items("/proposals").await, "content"), ["Mine"]);
    assert_ne!(content(&team, "lead", "soul").await, "Mine");
}
