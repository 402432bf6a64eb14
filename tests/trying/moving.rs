//! From staging to production: checks, budgets, connections and webhooks as files.

use super::*;

const LISTS: [&str; 4] = [
    "budgets.yaml",
    "checks.yaml",
    "connections.yaml",
    "webhooks.yaml",
];

async fn export(team: &Team) -> Value {
    team.get("/export").await.ok()["files"].clone()
}

async fn equipped(service: &Service) -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    connect(&team, "dba", service).await;
    team.put("/budget", json!({"daily_usd": 5})).await.ok();
    team.put(
        &format!("/prices/{MODEL}"),
        json!({"input": 1, "output": 1}),
    )
    .await
    .ok();
    team.put("/agents/dba/budget", json!({"monthly_usd": 2.5}))
        .await
        .ok();
    team.put(
        "/webhooks/chat",
        json!({"url": format!("{}/secret-path", service.url), "events": ["failure"]}),
    )
    .await
    .ok();
    let check = json!({"input": "no: yes\n  - 1", "expect": {"contains": ["null"], "never_calls": ["api__post"]}});
    team.put("/agents/dba/checks/calm", check).await.ok();
    (app, team)
}

#[tokio::test]
async fn they_arrive_without_their_secrets_and_what_is_left_to_do_is_said() {
    let (app, staging) = equipped(&Service::agreeable()).await;
    let production = app.team().await;
    // Its grant of the other method stays behind.
    let narrowed = json!({"kind": "http", "address": staging.get("/connections/api").await.ok()["address"], "methods": ["GET"]});
    staging.put("/connections/api", narrowed).await.ok();
    let files = export(&staging).await;

    let outcome = production
        .post("/apply", json!({"files": files}))
        .await
        .ok();

    assert!(
        !files.to_string().contains("staging-key") && !files.to_string().contains("secret-path")
    );
    assert_says(&outcome["warnings"][0], "api has no secret");
    assert_says(&outcome["warnings"][1], "chat was not made");
    let arrived = export(&production).await;
    for list in ["budgets.yaml", "checks.yaml"] {
        assert_eq!(arrived[list], files[list]);
    }
    assert_eq!(
        production.get("/agents/dba").await.ok()["connections"],
        json!({"api": ["get"]})
    );
    assert_eq!(
        production
            .post("/apply", json!({"files": files}))
            .await
            .ok()["changes"],
        json!([])
    );
}

#[tokio::test]
async fn pruning_touches_a_kind_only_if_the_folder_has_its_file_and_stored_secrets_stay() {
    let service = Service::agreeable();
    let (app, team) = equipped(&service).await;
    let whole = export(&team).await;
    let prune = async |files: &Value| {
        team.post("/apply", json!({"files": files, "prune": true}))
            .await
            .ok()
    };

    let mut of_the_first_release = whole.clone();
    of_the_first_release
        .as_object_mut()
        .unwrap()
        .retain(|path, _| !LISTS.contains(&path.as_str()));
    assert_eq!(prune(&of_the_first_release).await["changes"], json!([]));
    assert_eq!(export(&team).await, whole);

    let mut edited = whole.clone();
    edited["connections.yaml"] = text(&whole["connections.yaml"])
        .replace("kind: http", "kind: http\n  description: Pods")
        .into();
    edited["webhooks.yaml"] = text(&whole["webhooks.yaml"])
        .replace("failure", "result")
        .into();
    edited["checks.yaml"] = "".into();
    assert_eq!(prune(&edited).await["changes"].as_array().unwrap().len(), 3);

    assert!(team.items("/agents/dba/checks").await.is_empty());
    team.run("dba", delegating(&app, [get("/pods")])).await;
    assert_eq!(
        service.nth(0).await.headers["authorization"],
        "Bearer staging-key"
    );
    team.post("/webhooks/chat/test", json!({})).await.ok();
    assert_eq!(service.nth(1).await.path, "/secret-path");
}
