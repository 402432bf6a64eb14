//! Cancel, pause, unlink and revoke: each binds before the next step.

use super::*;
use crate::harness::*;

#[tokio::test]
async fn cancel_reaches_running_and_queued_children_and_the_conversation_goes_on() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_parallel": 2})).await;
    let hold = Hold::new();
    let child = app
        .model
        .script([calls([save("Too late")]).held(&hold).repeated()]);
    let run = team
        .start("lead", delegating(&app, vec![task("dba", &child); 4]))
        .await;
    hold.reached_by(2).await;

    assert_eq!(team.cancel(&run).await["status"], "cancelled");
    assert_eq!(each(&team.children(&run).await, "status"), ["cancelled"; 4]);
    hold.release();

    let next = app.model.script([say("Hello again.")]);
    let after = team
        .start_with(
            "lead",
            &next,
            json!({"wait": true, "conversation_id": run["conversation_id"]}),
        )
        .await;
    assert_eq!(after["output"], "Hello again.");
    assert_eq!(
        each(&json_results(&next.last_request()), "status"),
        ["cancelled"; 4]
    );
    assert_eq!(child.requests().len(), 2);
    assert!(team.items("/agents/dba/memory").await.is_empty());
}

#[tokio::test]
async fn a_call_that_a_cancel_leaves_open_gets_an_error_that_says_its_outcome_is_unknown() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let summary = task("dba", "Hello").with(json!({"context": "summary"}));
    let is_summary = |request: &ChatRequest| request.tools().is_empty();
    let held = hold.clone();
    let step = computed(move |request| {
        if is_summary(request) {
            say("Never.").held(&held)
        } else {
            calls([summary.clone()])
        }
    });
    let run = team.start("lead", app.model.script([step])).await;
    hold.reached().await;

    team.cancel(&run).await;

    let result = team.transcript(&run).await.pop().unwrap();
    assert_eq!(
        (text(&result["role"]), text(&result["failure"])),
        ("tool", "interrupted")
    );
    assert_says(&result["content"], "outcome is unknown");
}

#[tokio::test]
async fn a_reply_that_is_stopped_in_mid_sentence_keeps_its_words() {
    let (app, team) = TestApp::with_team().await;
    let run = team
        .start(
            "lead",
            app.model
                .script([say("The cause is").held_after_text(&Hold::new())]),
        )
        .await;
    let mut events =
        Events::open(team.request(reqwest::Method::GET, &Team::run_path(&run, "/events"))).await;
    while !events.next().await.unwrap().data.contains("The cause is") {}

    let stopped = team.cancel(&run).await;

    assert_eq!(
        (text(&stopped["status"]), text(&stopped["output"])),
        ("cancelled", "The cause is")
    );
    assert!(stopped["usage"]["input_tokens"].as_u64() > Some(0));
}

#[tokio::test]
async fn a_queued_message_can_be_cancelled_without_touching_the_one_ahead() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let first = team
        .start("lead", app.model.script([say("First.").held(&hold)]))
        .await;
    let never = app.model.script([say("Never.")]);
    let second = team
        .start_with(
            "lead",
            &never,
            json!({"conversation_id": first["conversation_id"]}),
        )
        .await;

    assert_eq!(team.cancel(&second).await["status"], "cancelled");
    hold.release();

    assert_eq!(team.finished(&first).await["output"], "First.");
    assert!(never.requests().is_empty());
}

#[tokio::test]
async fn stopping_pausing_or_unlinking_a_child_ends_it_and_not_its_parent() {
    for cause in ["cancelled", "paused", "unlinked"] {
        let (app, team) = TestApp::with_team().await;
        let hold = Hold::new();
        let run = team
            .start(
                "lead",
                delegating(
                    &app,
                    [task("dba", app.model.script([say("Never.").held(&hold)]))],
                ),
            )
            .await;
        hold.reached().await;

        match cause {
            "cancelled" => team.cancel(&only_child(&team, &run).await).await,
            "paused" => team
                .patch("/agents/dba", json!({"state": "paused"}))
                .await
                .ok(),
            _ => team.delete("/agents/lead/links/dba").await.ok(),
        };

        assert_eq!(team.finished(&run).await["status"], "completed");
        let report = only_child(&team, &run).await["report"].clone();
        assert_eq!(report["status"], "cancelled");
        assert_says(&report["incomplete_because"], cause);
    }
}

#[tokio::test]
async fn revoking_a_token_or_removing_a_person_stops_the_runs_that_they_started() {
    let (app, team) = TestApp::with_team().await;
    let (as_lead, member, hold) = (
        team.as_agent("lead").await,
        team.member("member").await,
        Hold::new(),
    );
    let script = app.model.script([say("Fine.").held(&hold)]);
    let runs = [
        as_lead.start("lead", &script).await,
        member.start("lead", &script).await,
        team.start("lead", &script).await,
    ];
    hold.reached_by(3).await;

    team.delete("/agents/lead/token").await.ok();
    team.delete(&format!("/members/{}", member.email))
        .await
        .ok();

    assert_says(&team.finished(&runs[0]).await["error"], "revoked");
    assert_says(&team.finished(&runs[1]).await["error"], "no longer");
    hold.release();
    assert_eq!(team.finished(&runs[2]).await["status"], "completed");
}

#[tokio::test]
async fn a_turn_behind_a_cancelled_one_still_waits_for_the_one_at_work() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let first = team
        .start("lead", app.model.script([say("First.").held(&hold)]))
        .await;
    hold.reached().await;
    let same = json!({"conversation_id": first["conversation_id"]});
    let second = team.start_with("lead", "Never mind", same.clone()).await;
    team.post(&Team::run_path(&second, "/cancel"), json!({}))
        .await
        .ok();
    assert_eq!(team.finished(&second).await["status"], "cancelled");

    let script = app.model.script([say("Third.")]);
    let third = team.start_with("lead", &script, same).await;
    team.run("lead", app.model.script([say("Elsewhere.")]))
        .await;
    assert!(script.requests().is_empty());
    hold.release();

    assert_eq!(team.finished(&third).await["output"], "Third.");
    assert!(script.last_request().body.to_string().contains("First."));
}
