//! Versions, and the draft that becomes one.

use super::*;

async fn newest(team: &Team, agent: &str) -> Value {
    team.items(&format!("/agents/{agent}/versions"))
        .await
        .pop()
        .unwrap()
}

#[tokio::test]
async fn each_change_of_settings_files_or_links_is_one_version_and_nothing_else_is() {
    let (_app, team) = TestApp::with_team().await;
    let count = async || team.items("/agents/lead/versions").await.len();
    let at_first = count().await;

    set_limits(&team, "lead", json!({"max_steps": 7})).await;
    write_file(&team, "lead", "soul", "Be brief.").await;
    team.put("/agents/lead/links/dba", json!({"capability": "Indexes"}))
        .await
        .ok();
    assert_eq!(count().await, at_first + 3);

    set_limits(&team, "lead", json!({"max_steps": 7})).await;
    team.post("/agents/lead/memory", json!({"content": "A fact"}))
        .await
        .ok();
    team.post("/agents/lead/token", json!({})).await.ok();
    draft(&team, "lead", json!({})).await;
    team.patch("/agents/lead", json!({"state": "paused"}))
        .await
        .ok();
    assert_eq!(count().await, at_first + 3);

    let changes = team
        .get(&format!(
            "/agents/lead/versions/{}/changes?against={at_first}",
            at_first + 3
        ))
        .await
        .ok();
    assert_eq!(
        each(changes["changes"].as_array().unwrap(), "part"),
        ["files.soul", "limits.max_steps", "links.dba"]
    );
}

#[tokio::test]
async fn restoring_makes_one_version_equal_to_the_old_and_keeps_memory_and_token() {
    let (_app, team) = TestApp::with_team().await;
    let old = newest(&team, "lead").await;
    let itself = team.as_agent("lead").await;
    team.subagent("lead", "writer", json!({})).await;
    team.delete("/agents/lead/links/dba").await.ok();
    team.patch(
        "/agents/lead",
        json!({"model": "other", "tools": ["MemorySearch"], "limits": {"max_cost_usd": 1}}),
    )
    .await
    .ok();
    write_file(&team, "lead", "vision", "Grow.").await;
    team.post("/agents/lead/memory", json!({"content": "A fact"}))
        .await
        .ok();
    let last = newest(&team, "lead").await["version"].as_i64().unwrap();

    let new = team
        .post(
            &format!("/agents/lead/versions/{}/restore", old["version"]),
            json!({}),
        )
        .await
        .ok();

    assert_eq!(new["version"], last + 1);
    for part in ["settings", "files", "links"] {
        assert_eq!(new[part], old[part]);
    }
    assert_eq!(
        each(&team.items("/agents/lead/links").await, "subagent"),
        ["dba"]
    );
    assert_eq!(itself.items("/agents/lead/memory").await.len(), 1);
}

#[tokio::test]
async fn a_run_names_its_version_and_outcomes_are_counted_by_it() {
    let (app, team) = TestApp::with_team().await;
    let partial = app
        .model
        .script([calls([claim("Some.", json!({"status": "partial"}))])]);
    delegate(&app, &team, &partial, json!({})).await;
    write_file(&team, "dba", "soul", "Try harder.").await;
    let run = team.run("dba", "Hello").await;
    replay(&team, "dba", json!({})).await;

    assert_eq!(run["agent_version"], 2);
    let outcomes = Vec::from_iter(
        team.items("/agents/dba/version-outcomes")
            .await
            .into_iter()
            .map(|line| line["outcomes"].clone()),
    );
    assert_eq!(outcomes, [json!({"partial": 1}), json!({"complete": 1})]);
}

#[tokio::test]
async fn a_draft_reaches_only_an_admin_who_asks_for_it_until_it_is_published() {
    let (app, team) = TestApp::with_team().await;
    draft(&team, "lead", json!({"limits": {"max_steps": 3}})).await;
    let script = app.model.script([either(say("live"), say("drafted"))]);
    let with_draft = json!({"input": script.to_string(), "draft": true, "wait": true});

    assert_eq!(team.run("lead", &script).await["output"], "live");
    let tried = team
        .post("/agents/lead/runs", with_draft.clone())
        .await
        .ok();
    assert_eq!(
        (&tried["output"], &tried["agent_version"]),
        (&json!("drafted"), &Value::Null)
    );
    for other in [team.member("member").await, team.as_agent("lead").await] {
        other
            .post("/agents/lead/runs", with_draft.clone())
            .await
            .refused(403, "");
    }

    let before = newest(&team, "lead").await["version"].as_i64().unwrap();
    let published = team
        .post("/agents/lead/draft/publish", json!({}))
        .await
        .ok();
    assert_eq!(published["version"], before + 1);
    assert_eq!(published["settings"]["limits"]["max_steps"], 3);
    assert_eq!(team.run("lead", &script).await["output"], "drafted");
    team.get("/agents/lead/draft").await.refused(404, "draft");
}

#[tokio::test]
async fn publishing_keeps_edits_of_other_parts_and_refuses_to_undo_one_of_its_own() {
    let (_app, team) = TestApp::with_team().await;
    draft(&team, "dba", json!({"limits": {"max_steps": 3}})).await;
    set_limits(&team, "dba", json!({"timeout_seconds": 9})).await;
    let limits =
        &team.post("/agents/dba/draft/publish", json!({})).await.ok()["settings"]["limits"];
    assert_eq!(
        (&limits["max_steps"], &limits["timeout_seconds"]),
        (&json!(3), &json!(9))
    );

    team.put("/agents/dba/draft", json!({"files": {"soul": "Mine"}}))
        .await
        .ok();
    write_file(&team, "dba", "soul", "Theirs").await;
    // Saving the draft again must not make it forget what it was drafted over.
    team.put("/agents/dba/draft", json!({"files": {"soul": "Mine, too"}}))
        .await
        .ok();

    team.post("/agents/dba/draft/publish", json!({}))
        .await
        .refused(409, "files.soul");
    assert_eq!(newest(&team, "dba").await["files"]["soul"], "Theirs");
}

#[tokio::test]
async fn a_draft_is_held_to_the_rules_of_the_live_agent() {
    let (_app, team) = TestApp::with_team().await;
    for (settings, status, cause) in [
        (json!({"provider": "absent"}), 422, "absent"),
        (json!({"limits": {"max_steps": 0}}), 422, "max_steps"),
        (json!({"state": "paused"}), 422, "state"),
        (json!({"network": true}), 403, "operator"),
    ] {
        team.put("/agents/dba/draft", json!({"settings": settings}))
            .await
            .refused(status, cause);
    }
    team.get("/agents/dba/draft").await.refused(404, "draft");
}

#[tokio::test]
async fn a_draft_does_not_keep_a_network_that_an_operator_took_away() {
    let (app, team) = TestApp::with_team().await;
    let operator = team.member("admin").await;
    app.operator
        .patch(
            &format!("/users/{}", operator.email),
            json!({"operator": true}),
        )
        .await
        .ok();
    operator
        .patch("/agents/dba", json!({"network": true}))
        .await
        .ok();
    draft(&team, "dba", json!({"network": true})).await;

    operator
        .patch("/agents/dba", json!({"network": false}))
        .await
        .ok();

    team.post("/agents/dba/runs", json!({"input": "Hello", "draft": true}))
        .await
        .refused(403, "operator");
    team.post("/agents/dba/draft/publish", json!({}))
        .await
        .refused(409, "network");
}
