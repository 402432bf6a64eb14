//! Budgets above and below a team's own, and the warning before one is spent.

use std::time::Duration;

use super::*;
use crate::runs::read;

/// A token costs a micro-dollar.
async fn priced(team: Team) -> Team {
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 1, "output": 1}),
    )
    .await
    .ok();
    team
}

async fn spend_all(app: &TestApp, caller: &Team) -> Value {
    caller
        .run("lead", app.model.script([calls([read("soul")]).repeated()]))
        .await
}

#[tokio::test]
async fn an_operators_cap_binds_a_team_whatever_its_admin_sets() {
    let (app, team) = TestApp::with_team().await;
    let team = priced(team).await;
    team.put("/budget", json!({"daily_usd": 100})).await.ok();
    team.run("lead", "Before the cap").await;
    team.outside()
        .put("/budgets/team-1", json!({}))
        .await
        .refused(403, "operator");
    app.operator
        .put("/budgets/team-1", json!({"daily_usd": 0.015}))
        .await
        .ok();

    let run = spend_all(&app, &team).await;

    assert_eq!(
        run["error"],
        "Stopped at the daily cost budget of $0.015 that an operator has set for the team."
    );
    assert_eq!(
        app.operator.get("/budgets/team-1").await.ok()["spent_today_usd"],
        team.get("/budget").await.ok()["spent_today_usd"]
    );
    Tab::of(&app, &team)
        .open("settings")
        .await
        .says("An operator holds the team to $0.015 a day");
    assert_eq!(team.items("/audit?action=cap").await.len(), 1);
    assert_eq!(
        priced(app.staffed_team().await)
            .await
            .run("lead", "Hello")
            .await["status"],
        "completed"
    );
}

#[tokio::test]
async fn teams_at_work_side_by_side_cannot_overspend_the_installations_cap() {
    let app = TestApp::start().await;
    let mut teams = Vec::new();
    for _ in 0..4 {
        teams.push(priced(app.staffed_team().await).await);
        teams.last().unwrap().run("lead", "Before the cap").await;
    }
    app.operator
        .put("/budget", json!({"monthly_usd": 0.04}))
        .await
        .ok();

    let runs = futures_util::future::join_all(teams.iter().map(|team| spend_all(&app, team))).await;

    assert_eq!(
        each(&runs, "error"),
        ["Stopped at the monthly cost budget of the installation."; 4]
    );
    let spent = app.operator.get("/budget").await.ok()["spent_this_month_usd"]
        .as_f64()
        .unwrap();
    assert!((0.03..0.0405).contains(&spent), "{spent}");
}

#[tokio::test]
async fn each_person_has_a_budget_of_their_own_which_covers_their_tasks() {
    let (app, team) = TestApp::with_team().await;
    let team = priced(team).await;
    let [first, second, trusted] = [
        team.member("member").await,
        team.member("member").await,
        team.member("member").await,
    ];
    let budget = |person: &Team| format!("/members/{}/budget", person.email);
    team.put("/member-budget", json!({"daily_usd": 0.012}))
        .await
        .ok();
    team.put(&budget(&trusted), json!({"daily_usd": 0.03}))
        .await
        .ok();
    first
        .put(&budget(&first), json!({"daily_usd": 9}))
        .await
        .refused(403, "");
    first.get(&budget(&second)).await.refused(403, "");

    let endless = app.model.script([calls([read("soul")]).repeated()]);
    let run = first
        .run("lead", delegating(&app, [task("dba", endless)]))
        .await;

    assert_eq!(
        run["error"],
        "Stopped at the daily cost budget of $0.012 for the person whom this run is for."
    );
    assert_eq!(
        first.get(&budget(&first)).await.ok()["spent_today_usd"],
        run["usage"]["cost_usd"]
    );
    assert_eq!(second.run("lead", "Hello").await["status"], "completed");
    assert!(
        spend_all(&app, &trusted).await["usage"]["cost_usd"]
            .as_f64()
            .unwrap()
            > 0.012
    );
    Tab::of(&app, &team)
        .open("members")
        .await
        .says("at most $0.03 a day");
}

#[tokio::test]
async fn four_fifths_of_a_budget_bring_one_warning_to_the_inbox_and_the_webhook() {
    let (app, team) = TestApp::with_team().await;
    let team = priced(team).await;
    let receiver = Service::agreeable();
    team.put("/webhooks/chat", json!({"url": receiver.url}))
        .await
        .ok();
    let person = team.member("member").await;
    let other = team.member("member").await;
    app.clock
        .advance(DAY - app.clock.now().since(app.clock.now().start_of_day()));
    let cost = person.run("lead", "Hello").await["usage"]["cost_usd"]
        .as_f64()
        .unwrap();
    team.put("/budget", json!({"daily_usd": cost / 0.79}))
        .await
        .ok();
    team.put("/member-budget", json!({"daily_usd": cost / 0.81}))
        .await
        .ok();
    let look_again = || app.clock.advance(Duration::from_secs(31));

    look_again();
    let sent = receiver.nth(0).await.body;

    assert_eq!(
        (&sent["type"], &sent["data"]["name"]),
        (&json!("budget.warning"), &json!(person.email))
    );
    assert_eq!(
        each(&team.items("/budget-warnings").await, "holder"),
        ["person"]
    );
    Tab::of(&app, &person)
        .open("inbox")
        .await
        .says("At least 80% of the daily budget");
    assert_eq!(other.items("/budget-warnings").await, [""; 0]);

    Tab::of(&app, &team)
        .submit("inbox", "dismiss", &[])
        .await
        .lacks("At least 80%");
    app.operator
        .put("/budget", json!({"daily_usd": cost}))
        .await
        .ok();
    look_again();
    let sent = receiver.nth(1).await.body;
    assert_eq!(
        (&sent["data"]["holder"], &sent["data"]["cap_usd"]),
        (&json!("installation"), &Value::Null)
    );
    assert_eq!(
        each(&team.items("/budget-warnings").await, "holder"),
        ["installation"]
    );

    app.clock.advance(DAY);
    assert_eq!(team.items("/budget-warnings").await, [""; 0]);
}
