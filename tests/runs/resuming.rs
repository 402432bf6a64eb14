//! Accepted work outlives the process that accepted it.

use super::*;
use crate::harness::*;

#[tokio::test]
async fn after_a_crash_each_child_resumes_without_repeating_a_step_and_its_parent_is_told_once() {
    let (mut app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let child = app
        .model
        .script([calls([save("Saved once")]), say("Restorable.").held(&hold)]);
    let parent = app.model.script([
        calls([task("dba", &child), in_background(task("dba", &child))]),
        say("Done.").repeated(),
    ]);
    let run = team.start("lead", &parent).await;
    hold.reached_by(2).await;

    app.crash().await;
    hold.release();
    app.boot().await;

    assert_eq!(team.finished(&run).await["output"], "Done.");
    assert_eq!(team.items("/agents/dba/memory").await.len(), 2);
    assert_eq!(team.audit("lead", "delegation.finished").await.len(), 2);
    assert_eq!(
        child
            .requests()
            .iter()
            .filter(|request| request.step == 0)
            .count(),
        2
    );
    assert_eq!(
        parent
            .last_request()
            .body
            .to_string()
            .matches("Restorable.")
            .count(),
        2
    );
}

#[tokio::test]
async fn a_resumed_run_keeps_the_prompt_that_it_started_with() {
    let (mut app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app.model.script([say("Fine.").held(&hold)]);
    let run = team.start("lead", &script).await;
    hold.reached().await;
    write_file(&team, "lead", "soul", "A new soul").await;

    app.restart().await;
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Fine.");
    let [before, after] = script.requests().try_into().unwrap();
    assert_eq!(before.body, after.body);
}

#[tokio::test]
async fn a_worker_whose_lease_was_taken_writes_nothing() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let script = app
        .model
        .script([calls([save("Saved once")]).held(&hold), say("Done.")]);
    let run = team.start("lead", &script).await;
    hold.reached().await;

    app.database
        .execute("UPDATE runs SET epoch = epoch + 1, leased_until = 1")
        .await;
    hold.release();

    assert_eq!(team.finished(&run).await["output"], "Done.");
    assert_eq!(
        script
            .requests()
            .iter()
            .filter(|request| request.step == 0)
            .count(),
        2
    );
    assert_eq!(team.items("/agents/lead/memory").await.len(), 1);
}

#[tokio::test]
async fn a_run_that_keeps_losing_its_worker_is_given_up() {
    let (mut app, team) = TestApp::with_team().await;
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

    for life in 1..=5 {
        hold.reached_by(life).await;
        app.crash().await;
        app.database
            .execute("UPDATE runs SET leased_until = 1 WHERE parent_run_id IS NULL")
            .await;
        app.boot().await;
    }

    assert_says(&team.finished(&run).await["error"], "given up");
    assert_eq!(only_child(&team, &run).await["status"], "cancelled");
}

#[tokio::test]
async fn a_delegation_that_is_interrupted_at_any_commit_has_one_result_and_repeats_no_recorded_step()
 {
    let (mut app, team) = TestApp::with_team().await;
    let count = "SELECT count(*) FROM transcript_items";
    let stored = async |app: &TestApp| -> usize {
        app.database
            .texts(&format!("SELECT CAST(({count}) AS text)"))
            .await[0]
            .parse()
            .unwrap()
    };
    let play = |app: &TestApp| {
        let child = app.model.script([
            calls([save("Saved once"), read("vision")]),
            calls([claim("Restorable.", json!({}))]),
        ]);
        (delegating(app, [task("dba", &child)]), child)
    };
    team.run("lead", play(&app).0).await;
    let items = stored(&app).await;

    let refuse_after = async |app: &TestApp, kept: usize| {
        let condition = format!("({count}) >= {}", stored(app).await + kept);
        app.database
            .refuse_inserts("transcript_items", &condition)
            .await;
    };
    // The first commit has the request and the run's start. Without it, nothing was accepted.
    refuse_after(&app, 1).await;
    assert_eq!(
        team.post("/agents/lead/runs", json!({"input": "Hello"}))
            .await
            .status,
        500
    );
    app.database.allow_inserts().await;

    // Every commit of a run adds items, so failing at each item in turn fails each commit.
    for kept in 2..items {
        let ((parent, child), earlier_runs) = (play(&app), kept - 1);
        refuse_after(&app, kept).await;
        let run = team.start("lead", &parent).await;
        until("the commit to fail", async || {
            (app.runtime().runs_held() == 0).then_some(())
        })
        .await;
        let recorded = team.items("/audit?action=model.called").await.len() - 4 * earlier_runs;
        let asked = parent.requests().len() + child.requests().len();
        app.crash().await;
        app.database.allow_inserts().await;
        app.database
            .execute("UPDATE runs SET leased_until = 1 WHERE parent_run_id IS NULL")
            .await;
        app.boot().await;

        assert_eq!(
            team.finished(&run).await["output"],
            "Done.",
            "after {kept} items"
        );
        assert_eq!(
            only_child(&team, &run).await["report"]["status"],
            "complete"
        );
        assert_eq!(
            parent
                .last_request()
                .body
                .to_string()
                .matches("Restorable.")
                .count(),
            1
        );
        assert_eq!(
            parent.requests().len() + child.requests().len() - asked,
            4 - recorded,
            "after {kept} items"
        );
        assert_eq!(
            team.items("/agents/dba/memory").await.len(),
            earlier_runs + 1
        );
    }
    assert_eq!(stored(&app).await, items * (items - 1));
    assert_eq!(
        team.audit("lead", "delegation.finished").await.len(),
        items - 1
    );
    for agent in ["lead", "dba"] {
        assert_eq!(
            team.get(&format!("/agents/{agent}/audit/verify"))
                .await
                .ok()["whole"],
            true
        );
    }
}
