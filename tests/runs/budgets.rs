//! Tokens and money: reserved before each call, and shared between a parent and its children.

use super::*;
use crate::harness::*;

/// A dollar for every million tokens, so that a token costs a micro-dollar.
async fn priced_team() -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 1, "output": 1}),
    )
    .await
    .ok();
    (app, team)
}

fn tokens(usage: &Value) -> u64 {
    usage["input_tokens"].as_u64().unwrap() + usage["output_tokens"].as_u64().unwrap()
}

fn endless(app: &TestApp) -> Script {
    app.model.script([calls([read("soul")]).repeated()])
}

#[tokio::test]
async fn a_runs_usage_includes_its_childrens_and_the_teams_counts_each_call_once() {
    let (app, team) = priced_team().await;

    let run = team
        .run(
            "lead",
            delegating(&app, [task("dba", "One"), task("dba", "Two")]),
        )
        .await;

    let sent: usize = app
        .model
        .requests()
        .iter()
        .map(|request| request.body.to_string().len().div_ceil(4))
        .sum();
    assert_eq!(run["usage"]["input_tokens"], sent);
    assert_eq!(run["usage"]["cost_usd"], tokens(&run["usage"]) as f64 / 1e6);
    assert_eq!(
        team.items("/usage").await[0]["cost_usd"],
        run["usage"]["cost_usd"]
    );
    let by_agent = team.items("/usage?by=agent").await;
    assert_eq!(
        (each(&by_agent, "agent"), &by_agent[0]["calls"]),
        (vec!["dba", "lead"], &json!(2))
    );
    let [link] = team.items("/usage?by=link").await.try_into().unwrap();
    assert_eq!(
        (text(&link["parent"]), tokens(&link)),
        ("lead", tokens(&by_agent[0]))
    );
    assert_eq!(each(&team.items("/usage?by=model").await, "model"), [MODEL]);
    assert_eq!(
        team.get("/agents/lead/budget").await.ok()["spent_today_usd"],
        run["usage"]["cost_usd"]
    );
}

#[tokio::test]
async fn a_budget_crossed_inside_a_child_ends_the_parent_with_that_cause() {
    let budgets = [
        (
            "/agents/lead",
            json!({"limits": {"max_tokens": 12_000}}),
            "12000 tokens",
        ),
        (
            "/agents/lead",
            json!({"limits": {"max_cost_usd": 0.012}}),
            "cost limit of $0.012",
        ),
        (
            "/agents/lead/budget",
            json!({"monthly_usd": 0.012}),
            "monthly cost budget of $0.012 for lead",
        ),
        (
            "/budget",
            json!({"daily_usd": 0.012}),
            "daily cost budget of $0.012 for the team",
        ),
    ];
    for (path, budget, cause) in budgets {
        let (app, team) = priced_team().await;
        if path.ends_with("budget") {
            team.put(path, budget).await.ok()
        } else {
            team.patch(path, budget).await.ok()
        };
        let child = endless(&app);

        let run = team
            .run("lead", delegating(&app, [task("dba", &child)]))
            .await;

        assert_eq!(run["status"], "failed");
        assert_says(&run["error"], cause);
        let report = only_child(&team, &run).await["report"].clone();
        assert_eq!(report["status"], "partial");
        assert_says(&report["incomplete_because"], cause);
        assert!(
            child
                .last_request()
                .mentions("close to a limit (the budget)")
        );
    }
}

#[tokio::test]
async fn a_subagents_own_budget_stops_it_and_not_its_parent() {
    let (app, team) = priced_team().await;
    team.put("/agents/dba/budget", json!({"daily_usd": 0.005}))
        .await
        .ok();

    let report = delegate(&app, &team, &endless(&app), json!({})).await;

    assert_says(
        &report["incomplete_because"],
        "daily cost budget of $0.005 for dba",
    );
}

#[tokio::test]
async fn a_daily_budget_starts_again_the_next_day() {
    let (app, team) = priced_team().await;
    team.put("/budget", json!({"daily_usd": 0.01})).await.ok();
    let spent = team.run("lead", endless(&app)).await["usage"]["cost_usd"].clone();
    team.put("/budget", json!({"daily_usd": spent})).await.ok();
    assert_says(&team.run("lead", "Hello").await["error"], "daily");

    app.clock
        .advance(std::time::Duration::from_secs(24 * 60 * 60));

    assert_eq!(team.run("lead", "Hello").await["status"], "completed");
}

#[tokio::test]
async fn a_model_without_a_price_is_refused_under_a_cost_cap() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_cost_usd": 100})).await;

    let run = team.run("lead", "Hello").await;

    assert_says(&run["error"], "The model scripted has no price");
    assert!(app.model.requests().is_empty());
}

#[tokio::test]
async fn the_output_cap_is_lowered_to_what_is_left_and_the_budget_is_named_when_it_bites() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "dba", json!({"max_tokens": 3000})).await;
    let script = app.model.script([say("word ".repeat(10_000))]);

    let run = team.run("dba", &script).await;

    assert!(script.last_request().output_cap() < Some(3000));
    assert_says(&run["error"], "3000 tokens");
}

#[tokio::test]
async fn sixteen_children_cannot_overspend_by_more_than_the_error_of_one_estimate_each() {
    const BUDGET: u64 = 150_000;
    let (app, team) = priced_team().await;
    set_limits(&team, "lead", json!({"max_cost_usd": BUDGET as f64 / 1e6})).await;
    // Left alone, each would spend more than a quarter of the budget.
    let hold = Hold::new();
    let child = app.model.script([calls([read("soul")])
        .saying("word ".repeat(3000))
        .held(&hold)
        .repeated()]);

    let run = team
        .start("lead", delegating(&app, vec![task("dba", &child); 16]))
        .await;
    hold.reached_by(8).await;
    hold.release();

    let run = team.finished(&run).await;
    assert_says(&run["error"], "cost limit");
    // The estimate leaves out the JSON around the text, which is under 500 tokens here.
    assert!(
        (BUDGET / 2..BUDGET + 16 * 500).contains(&tokens(&run["usage"])),
        "{}",
        run["usage"]
    );
}

#[tokio::test]
async fn children_that_fit_a_budget_only_one_after_another_wait_and_all_complete() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_tokens": 22_000})).await;
    let parent = delegating(&app, vec![task("dba", app.model.script([say("Fine.")])); 8]);

    assert_eq!(team.run("lead", &parent).await["status"], "completed");

    assert_eq!(
        each(&json_results(&parent.last_request()), "status"),
        ["complete"; 8]
    );
}
