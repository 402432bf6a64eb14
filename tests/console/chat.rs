//! Conversations and runs, as they work without scripts.

use reqwest::Method;
use serde_json::json;

use super::{Busy, Tab};
use crate::harness::{Hold, Team, TestApp, call, calls, each, say, text};

#[tokio::test]
async fn a_delegation_s_card_has_its_report_checked_quotes_and_receipt() {
    let app = TestApp::start().await;
    let busy = Busy::in_app(&app, "").await;
    let tab = Tab::of(&app, &busy.team);

    let page = tab
        .open(&format!("chat/{}", text(&busy.run["conversation_id"])))
        .await;
    page.says("1 of 2 quotes verified")
        .says("Not verified: the quote is not in result e1")
        .says("Tool errors3");
    page.says("Partial")
        .says("Failed")
        .says("Could not")
        .says("Looked at");

    let run = tab.open(&Team::run_path(&busy.children[0], "")[1..]).await;
    assert!(
        run.says("Step 2")
            .says("nobody has tried to restore it")
            .tags()
            .any(|tag| tag.is("id", "e1"))
    );
}

#[tokio::test]
async fn a_form_that_is_sent_twice_starts_one_run_and_an_empty_one_none() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let start = tab.open("chat").await;
    tab.fill(&start, "send", &[("input", " \n")])
        .await
        .blames("input", "empty");

    let typed = [("input", "Hello"), ("read_only", "on")];
    let (first, second) = (
        tab.fill(&start, "send", &typed).await,
        tab.fill(&start, "send", &typed).await,
    );

    let [run] = team.items("/runs").await.try_into().unwrap();
    assert_eq!(
        (&first.path, &run["read_only"]),
        (&second.path, &json!(true))
    );
    assert_eq!(second.value("send", "read_only"), "on");
}

#[tokio::test]
async fn a_conversation_is_private_until_it_is_shared_and_can_be_renamed_and_deleted() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let (owner, other) = (
        Tab::of(&app, &member),
        Tab::of(&app, &team.member("member").await),
    );
    let path = format!(
        "chat/{}",
        text(&member.run("lead", "A private matter").await["conversation_id"])
    );
    other.open(&path).await.with_status(404);
    other.open("chat").await.lacks("private matter");

    owner
        .submit(&path, "rename", &[("title", "Worth sharing")])
        .await;
    owner
        .submit(&path, "share", &[])
        .await
        .says("shared with the team");

    other
        .open("chat?whose=shared")
        .await
        .says("Worth sharing")
        .says(&member.email);
    other
        .open(&path)
        .await
        .says("A private matter")
        .says("You can read this conversation, and not continue it.");
    owner
        .submit(&path, "delete", &[])
        .await
        .says("The conversation is deleted.")
        .lacks("Worth sharing");
    other.open(&path).await.with_status(404);
}

#[tokio::test]
async fn stop_ends_the_run_and_the_message_behind_it() {
    let (app, team) = TestApp::with_team().await;
    let (tab, hold) = (Tab::of(&app, &team), Hold::new());
    let script = app.model.script([say("Never.").held(&hold)]).to_string();
    let page = tab.submit("chat", "send", &[("input", &script)]).await;
    hold.reached().await;
    let queued = tab.fill(&page, "send", &[("input", "And then this")]).await;
    assert!(
        queued
            .says("Queued")
            .html
            .contains(r#"<noscript><meta http-equiv="refresh""#)
    );

    tab.fill(&queued, "stop", &[]).await;

    for run in team.items("/runs").await {
        assert_eq!(team.finished(&run).await["status"], "cancelled");
    }
    assert_eq!(app.model.requests().len(), 1);
    assert!(
        !tab.open(&page.path)
            .await
            .says("Stopped.")
            .html
            .contains("http-equiv")
    );
}

#[tokio::test]
async fn a_run_is_steered_from_its_page_and_steering_that_comes_too_late_is_kept() {
    let (app, team) = TestApp::with_team().await;
    let (tab, hold) = (Tab::of(&app, &team), Hold::new());
    let script = app.model.script([
        calls([call("MemorySearch", json!({"query": "x"}))]).held(&hold),
        say("Done."),
    ]);
    let run = team.start("lead", &script).await;
    hold.reached().await;
    let page = tab.open(&Team::run_path(&run, "")[1..]).await;

    tab.fill(&page, "steer", &[("message", "Only staging")])
        .await
        .says("before its next step");
    hold.release();
    team.finished(&run).await;
    assert!(script.last_request().mentions("Only staging"));

    let late = tab
        .fill(&page, "steer", &[("message", "Production too")])
        .await;
    late.with_status(409)
        .says("Steered by a person")
        .says("The run has ended")
        .says("Production too");
}

#[tokio::test]
async fn a_large_batch_is_a_tally_with_its_failures_first() {
    let (app, team) = TestApp::with_team().await;
    let mut items = vec![app.model.script([say("Fine.")]).to_string(); 8];
    items.push(app.model.script([say("")]).to_string());
    let stages =
        json!([{"id": "each", "subagent_type": "dba", "prompt": "{item}", "items": items}]);
    let batch = call(
        "TaskBatch",
        json!({"description": "Check each", "stages": stages}),
    );
    let run = team
        .run("lead", app.model.script([calls([batch]), say("Done.")]))
        .await;

    let page = Tab::of(&app, &team)
        .open(&format!("chat/{}", text(&run["conversation_id"])))
        .await;

    page.says("9 tasks").says("8 complete").says("1 failed");
    let cards: Vec<_> = page
        .tags()
        .filter(|tag| tag.is("class", "task"))
        .filter_map(|tag| tag.get("id"))
        .collect();
    let failed = team.items("/runs?status=failed").await;
    assert_eq!((cards.len(), &cards[0][5..]), (6, each(&failed, "id")[0]));
}

#[tokio::test]
async fn bad_addresses_get_a_page_that_names_the_cause() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    for (path, status, cause) in [
        ("nowhere", 404, "no page at this address"),
        ("agents/nobody", 404, "nobody"),
        ("chat/17", 404, "17"),
        ("agents/dba/files/diary", 404, "diary"),
        ("agents/dba/files/soul/history?version=99", 404, "99"),
        ("runs?status=asleep", 422, "asleep"),
        ("audit?since=yesterday", 422, "a time such as"),
    ] {
        tab.open(path).await.with_status(status).says(cause);
    }
    tab.send(tab.request(Method::DELETE, "agents/dba"))
        .await
        .with_status(400)
        .says("GET and POST");
}
