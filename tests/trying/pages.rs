//! Trying a change in the console.

use super::*;
use crate::browser::Browser;
use crate::console::Tab;

const CHANGES: &str = "agents/dba/changes";

#[tokio::test]
async fn the_editors_save_to_the_draft_only_what_was_changed_and_say_which_they_edit() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    let live = team.items("/agents/dba/versions").await;

    tab.submit(
        "agents/dba/files/soul/draft",
        "save",
        &[("content", DRAFTED)],
    )
    .await
    .says("This is the draft")
    .says(DRAFTED);
    tab.submit("agents/dba/settings/draft", "limits", &[("max_steps", "7")])
        .await
        .says("Saved to the draft")
        .says("7 steps");

    tab.open("agents/dba/files/soul")
        .await
        .lacks(DRAFTED)
        .lacks("This is the draft");
    assert_eq!(team.items("/agents/dba/versions").await, live);
    let drafted = team.get("/agents/dba/draft").await.ok();
    assert_eq!(drafted["settings"], json!({"limits": {"max_steps": 7}}));
    tab.open(CHANGES)
        .await
        .says("Limit: max steps")
        .says(DRAFTED);
}

#[tokio::test]
async fn an_old_page_publishes_nothing_that_it_did_not_show_and_a_conflict_is_settled_by_hand() {
    let (app, team) = TestApp::with_team().await;
    let tab = Tab::of(&app, &team);
    draft(&team, "dba", json!({})).await;
    let old = tab.open(CHANGES).await;
    draft(&team, "dba", json!({"model": "other"})).await;

    tab.fill(&old, "publish", &[]).await.with_status(409);
    tab.fill(&old, "discard", &[]).await.with_status(409);

    write_file(&team, "dba", "soul", "Theirs").await;
    let conflict = tab.open(CHANGES).await;
    conflict.says("can't be published yet").says("Theirs");
    let settled = tab.fill(&conflict, "keep-live", &[]).await;
    tab.fill(&settled, "publish", &[])
        .await
        .says("Published as version 3");
    tab.fill(&settled, "publish", &[])
        .await
        .says("There is no draft");
    let published = team.get("/agents/dba/versions/3").await.ok();
    assert_eq!(
        [&published["files"]["soul"], &published["settings"]["model"]],
        ["Theirs", "other"]
    );
}

#[tokio::test]
async fn a_policy_is_tried_from_its_form_and_not_saved() {
    let (app, team) = TestApp::with_team().await;
    team.run("lead", delegating(&app, [save("A fact")])).await;
    let source = r#"forbid (principal, action, resource == Tool::"MemorySave");"#;

    let page = Tab::of(&app, &team)
        .submit("policies", "add", &[("source", source), ("try", "on")])
        .await;

    page.says("would have denied 1 of 1 call");
    assert_eq!(page.value("add", "source"), source);
    assert!(team.items("/policies").await.is_empty());
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn from_an_edit_to_a_published_version() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 3, "output": 15}),
    )
    .await
    .ok();
    let hold = Hold::new();
    let found = |summary: &str| calls([claim(summary, json!({}))]);
    let scripts = [
        (
            "Why is the orders query slow?",
            vec![either(
                found("It lacks an index on **customer_id**."),
                found("Add an index on **customer_id**.").held(&hold),
            )],
        ),
        (
            "Are the backups healthy?",
            vec![either(
                found("All ran last night."),
                calls([
                    save("Backups are unclear."),
                    claim("I could not tell.", json!({"status": "partial"})),
                ]),
            )],
        ),
    ];
    for (question, steps) in scripts {
        let prompt = format!("{question} {}", app.model.script(steps));
        team.run(
            "lead",
            delegating(
                &app,
                [task("dba", prompt).with(json!({"description": question}))],
            ),
        )
        .await;
    }

    Browser::of(&app, &team)
        .play_with_cues(
            "tests/browser/trying.js",
            json!({"soul": DRAFTED}),
            async |_: &str| hold.release(),
        )
        .await;

    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        DRAFTED
    );
}
