//! The routes for prices, budgets and usage.

use delegant_platform::time::DAY;
use serde_json::json;

use crate::harness::{MODEL, TestApp, calls, each, say, task};

#[tokio::test]
async fn a_models_name_may_hold_slashes_escaped_or_not() {
    let app = TestApp::start().await;
    let team = app.team().await;

    let price =
        team.put("/prices/vendor/big-1.5:free", json!({"input": 3, "output": 15, "cache_read": 0.3})).await.ok();
    assert_eq!(
        price,
        json!({"model": "vendor/big-1.5:free", "input": 3.0, "output": 15.0, "cache_read": 0.3, "cache_write": 3.0})
    );
    assert_eq!(team.get("/prices/vendor%2Fbig-1.5%3Afree").await.ok(), price);
    team.delete("/prices/vendor/big-1.5:free").await.ok();
    assert!(team.items("/prices").await.is_empty());
}

#[tokio::test]
async fn an_amount_is_a_number_of_dollars_within_reason() {
    let (_app, team) = TestApp::with_team().await;

    team.put("/prices/big", json!({"input": -1, "output": 1})).await.refused(422, "input");
    team.put("/prices/big", json!({"input": 1, "output": 2e6})).await.refused(422, "at most 1,000,000");
    team.put("/budget", json!({"daily_usd": "$5"})).await.refused(422, "daily_usd");
    team.put("/budget", json!({"monthly_usd": 1e300})).await.refused(422, "monthly_usd");
}

#[tokio::test]
async fn usage_and_budgets_add_up_to_what_the_runs_cost() {
    let (app, team) = TestApp::with_team().await;
    team.put(&format!("/prices/{MODEL}"), json!({"input": 3, "output": 15})).await.ok();
    team.put("/agents/lead/budget", json!({"daily_usd": 50})).await.ok();
    let run = team.run("lead", app.model.script([calls([task("dba", "Look.")]), say("Done.")])).await;
    let (total, child) = (&run["usage"]["cost_usd"], &team.children(&run).await[0]["usage"]["cost_usd"]);
    assert!(total.as_f64() > child.as_f64() && child.as_f64() > Some(0.0));

    let usage = async |by: &str| team.items(&format!("/usage?by={by}&since=2000-01-01")).await;
    assert_eq!(&usage("team").await[0]["cost_usd"], total);
    assert_eq!(&usage("link").await[0]["cost_usd"], child);
    assert_eq!(each(&usage("agent").await, "agent"), ["dba", "lead"]);
    assert_eq!(each(&usage("model").await, "model"), [MODEL]);
    assert_eq!(&team.items("/link-outcomes").await[0]["cost_usd"], child);

    let budget = team.get("/agents/lead/budget").await.ok();
    assert_eq!((&budget["daily_usd"], &budget["spent_today_usd"]), (&json!(50.0), total));
    assert_eq!(team.get("/budget").await.ok()["daily_usd"], json!(null));
    app.clock.advance(DAY);
    assert_eq!(team.get("/agents/lead/budget").await.ok()["spent_today_usd"], 0.0);
}
