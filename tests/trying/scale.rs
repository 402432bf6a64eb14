//! A long replay: its pace, its cap, stopping it, and a restart.

use futures_util::future::join_all;

use super::*;

/// `lead` has so many past runs, and a draft under which each waits at the hold.
async fn with_past_runs(count: usize, hold: &Hold) -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 0, "output": 1000}),
    )
    .await
    .ok();
    let script = app
        .model
        .script([either(say("Before."), say("After.").held(hold))]);
    for _ in 0..count / 10 {
        join_all((0..10).map(|_| team.run("lead", &script))).await;
    }
    set_limits(&team, "lead", json!({"max_parallel": 3})).await;
    draft(&team, "lead", json!({})).await;
    (app, team)
}

fn compared(replay: &Value) -> usize {
    items(replay)
        .iter()
        .filter(|item| item["after"]["output"] == "After.")
        .count()
}

#[tokio::test]
async fn two_hundred_tasks_keep_to_max_parallel_and_the_cost_cap_and_let_live_runs_by() {
    let hold = Hold::new();
    let (_app, team) = with_past_runs(200, &hold).await;

    let whole = replay(&team, "lead", json!({"last": 200, "wait": false})).await;
    hold.reached_by(3).await;
    assert_eq!(team.run("lead", "Hello").await["status"], "completed");
    assert_eq!(hold.arrivals(), 3);
    hold.release();
    let whole = ended(&team, &whole).await;

    assert_eq!(compared(&whole), 200);
    let mut runs = team.items("/runs?trials=true").await;
    runs.retain(|run| !run["trial_id"].is_null());
    for run in &runs {
        let began = text(&run["created_at"]);
        let at_work = runs.iter().filter(|other| {
            text(&other["created_at"]) <= began && began < text(&other["finished_at"])
        });
        assert!(at_work.count() <= 3);
    }

    let cap = whole["cost_usd"].as_f64().unwrap() / 2.0;
    let capped = replay(&team, "lead", json!({"last": 200, "max_cost_usd": cap})).await;

    assert!(
        capped["cost_usd"].as_f64().unwrap() <= cap,
        "{}",
        capped["cost_usd"]
    );
    assert!(
        (1..=101).contains(&compared(&capped)),
        "{}",
        compared(&capped)
    );
    assert_eq!(
        (&capped["status"], &capped["verdict"]["lost"]),
        (&json!("cancelled"), &json!(0))
    );
}

#[tokio::test]
async fn it_survives_a_crash_and_keeps_the_draft_that_it_began_with() {
    let hold = Hold::new();
    let (mut app, team) = with_past_runs(10, &hold).await;
    let replay = replay(&team, "lead", json!({"wait": false})).await;
    hold.reached_by(3).await;
    team.delete("/agents/lead/draft").await.ok();

    app.crash().await;
    hold.release();
    app.boot().await;

    assert_eq!(compared(&ended(&team, &replay).await), 10);
    assert_eq!(team.items("/runs?trials=true").await.len(), 20);
}

#[tokio::test]
async fn stopping_it_or_pausing_its_agent_starts_no_further_task_and_blames_none_on_the_draft() {
    let hold = Hold::new();
    let (_app, team) = with_past_runs(10, &hold).await;
    for (round, path) in [None, Some("/agents/lead")].into_iter().enumerate() {
        let replay = replay(&team, "lead", json!({"wait": false})).await;
        hold.reached_by(3 * round + 3).await;

        match path {
            None => team
                .post(&format!("{}/cancel", replay_path(&replay)), json!({}))
                .await
                .ok(),
            Some(agent) => team.patch(agent, json!({"state": "paused"})).await.ok(),
        };

        let replay = ended(&team, &replay).await;
        assert_eq!(
            (&replay["status"], &replay["verdict"]["lost"]),
            (&json!("cancelled"), &json!(0))
        );
        assert!(
            items(&replay)
                .iter()
                .all(|item| item["skipped"].is_string()),
            "{replay}"
        );
        assert_eq!(hold.arrivals(), 3 * round + 3);
    }
}
