//! Trying a policy on past calls.

use super::*;

#[tokio::test]
async fn it_names_the_calls_that_the_saved_policy_then_denies_and_needs_no_model() {
    let (app, team) = TestApp::with_team().await;
    let member = team.member("member").await;
    let script = delegating(
        &app,
        [save("A password"), save("A fact"), task("dba", "Look.")],
    );
    let past = member.run("lead", &script).await;
    replay(&team, "lead", json!({})).await;
    let source = r#"forbid (principal, action, resource == Tool::"MemorySave")
        when { context.argumentsJson like "*password*" };"#;
    let asked = app.model.requests().len();

    let trial = team
        .post("/policy-trials", json!({"source": source}))
        .await
        .ok();

    let [denied] = trial["denied"].as_array().unwrap().as_slice() else {
        panic!("{trial}")
    };
    assert_eq!(trial["calls"], 3);
    assert_eq!(
        (&denied["run_id"], &denied["call"]),
        (&past["id"], &json!(1))
    );
    assert!(app.model.requests().len() == asked && team.items("/policies").await.is_empty());
    let later = team
        .post(
            "/policy-trials",
            json!({"source": source, "since": "2100-01-01T00:00:00Z"}),
        )
        .await
        .ok();
    assert_eq!(later["calls"], 0);
    team.post("/policy-trials", json!({"source": "forbid ("}))
        .await
        .refused(422, "");

    team.put("/policies/tried", json!({"source": source}))
        .await
        .ok();
    member.run("lead", &script).await;
    assert_eq!(
        team.items("/audit?action=tool.called&outcome=denied")
            .await
            .len(),
        1
    );
}
