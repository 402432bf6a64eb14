//! The routes for prices, budgets and usage.

use delegant_platform::model::time::DAY;
use serde_json::json;

use crate::harness::{MODEL, TestApp, calls, each, say, task};

#[tokio::test]
async fn a_models_name_may_hold_slashes_escaped_or_not() {
    let app = TestApp::start().await;
    let team = app.team().await;

    let price = team
        .put(
            "/prices/vendor/big-1.5:free",
            json!({"input": 3, "output": 15, "cache_read": 0.3}),
        )
        .await
        .ok();
    assert_eq!(
        price,
        json!({"model": "vendor/big-1.5:free", "input": 3.0, "output": 15.0, "cache_read": 0.3, "cache_write": 3.0})
    );
    assert_eq!(
        team.get("/prices/vendor%2Fbig-1.5%3Afree").await.ok(),
        price
    );
    team.delete("/prices/vendor/big-1.5:free").await.ok();
    assert!(team.items("/prices").await.is_empty());
}

#[tokio::test]
async fn an_amount_is_a_number_of_dollars_within_reason() {
    let (_app, team) = TestApp::with_team().await;

    team.put("/prices/big", json!({"input": -1, "output": 1}))
        .await
        .refused(422, "input");
    team.put("/prices/big", json!({"input": 1, "output": 2e6}))
        .await
        .refused(422, "at most 1,000,000");
    team.put("/budget", json!({"daily_usd": "$5"}))
        .await
        .refused(422, "daily_usd");
    team.put("/budget", json!({"monthly_usd": 1e300}))
        .await
        .refused(422, "monthly_usd");
}

#[tokio::test]
async fn usage_and_budgets_add_up_to_what_the_runs_cost() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 3, "output": 15}),
    )
    .await
    .ok();
    team.put("/agents/lead/budget", json!({"daily_usd": 50}))
        .await
        .ok();
    let run = team
        .run(
            "lead",
            app.model
                .script([calls([task("dba", "Look.")]), say("Done.")]),
        )
        .await;
    let (total, child) = (
        &run["usage"]["cost_usd"],
        &team.children(&run).await[0]["usage"]["cost_usd"],
    );
    assert!(total.as_f64() > child.as_f64() && child.as_f64() > Some(0.0));

    let usage = async |by: &str| {
        team.items(&format!("/usage?by={by}&since=2000-01-01"))
            .await
    };
    assert_eq!(&usage("team").await[0]["cost_usd"], total);
    assert_eq!(&usage("link").await[0]["cost_usd"], child);
    assert_eq!(each(&usage("agent").await, "agent"), ["dba", "lead"]);
    assert_eq!(each(&usage("model").await, "model"), [MODEL]);
    assert_eq!(&team.items("/link-outcomes").await[0]["cost_usd"], child);

    let budget = team.get("/agents/lead/budget").await.ok();
    assert_eq!(
        (&budget["daily_usd"], &budget["spent_today_usd"]),
        (&json!(50.0), total)
    );
    assert_eq!(team.get("/budget").await.ok()["daily_usd"], json!(null));
    app.clock.advance(DAY);
    assert_eq!(
        team.get("/agents/lead/budget").await.ok()["spent_today_usd"],
        0.0
    );
}

#[tokio::test]
async fn a_price_of_ones_own_has_other_rates_for_long_prompts_and_from_a_date() {
    let (app, team) = TestApp::with_team().await;
    let tomorrow = app.clock.now() + DAY;
    let variants = json!([{"above_tokens": 10_000, "input": 2, "output": 0}, {"from": tomorrow, "input": 3, "output": 0}]);
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 1, "output": 0, "variants": variants}),
    )
    .await
    .ok();

    let mut rates = vec![input_rate(&team, 0).await, input_rate(&team, 10_000).await];
    app.clock.advance(DAY);
    rates.push(input_rate(&team, 0).await);

    assert_eq!(rates, [1.0, 2.0, 3.0]);
    let always = json!({"input": 1, "output": 1, "variants": [{"input": 2, "output": 2}]});
    team.put("/prices/big", always)
        .await
        .refused(422, "from which date");
}

/// The dollars for a million input tokens that a run with a prompt of so many words was charged.
async fn input_rate(team: &crate::harness::Team, words: usize) -> f64 {
    let usage = &team
        .run("lead", format!("Hello {}", "word ".repeat(words)))
        .await["usage"];
    (usage["cost_usd"].as_f64().unwrap() / usage["input_tokens"].as_f64().unwrap() * 1e7).round()
        / 10.0
}

#[tokio::test]
async fn a_list_price_is_offered_and_follows_the_catalogues_tiers() {
    let (_app, team) = TestApp::with_team().await;
    team.patch("/agents/lead", json!({"model": "claude-haiku-5-5"}))
        .await
        .ok();

    let offers = team.items("/price-offers").await;
    let price = team
        .post("/price-offers/claude-haiku-5-5", json!({}))
        .await
        .ok();

    assert_eq!(each(&offers, "model"), ["claude-haiku-5-5", MODEL]);
    assert_eq!(
        (&offers[0]["price"], offers[1]["price"].is_null()),
        (&price, true)
    );
    let listed = json!({
        "model": "claude-haiku-5-5", "input": 0.1, "output": 0.5, "cache_read": 0.01, "cache_write": 0.125, "catalog": "anthropic",
    });
    assert_eq!(price, listed);
    assert_eq!(
        [input_rate(&team, 0).await, input_rate(&team, 90_000).await],
        [0.1, 0.5]
    );
    team.post(&format!("/price-offers/{MODEL}"), json!({}))
        .await
        .refused(404, "catalogue");
}
