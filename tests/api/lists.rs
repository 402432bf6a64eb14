//! Paging, order and filters.

use serde_json::json;

use crate::harness::{TestApp, calls, each, say, task, text};

#[tokio::test]
async fn pages_cover_a_list_once_in_either_order() {
    let app = TestApp::start().await;
    let (team, mut names) = (app.team().await, ["e", "a", "d", "b", "c"]);
    for name in names {
        team.agent(name, json!({})).await;
    }

    assert_eq!(each(&team.items("/agents?limit=2").await, "name"), names);
    assert_eq!(
        team.get("/agents?limit=5").await.ok()["next_cursor"],
        json!(null)
    );
    names.reverse();
    assert_eq!(
        each(&team.items("/agents?limit=2&order=desc").await, "name"),
        names
    );
}

#[tokio::test]
async fn a_cursor_keeps_its_place_while_the_list_changes() {
    let (_app, team) = TestApp::with_team().await;
    let first = team.get("/agents?limit=1&order=desc").await.ok();
    team.agent("newer", json!({})).await;

    let next = team
        .get(&format!(
            "/agents?order=desc&cursor={}",
            text(&first["next_cursor"])
        ))
        .await
        .ok();
    assert_eq!(each(next["items"].as_array().unwrap(), "name"), ["lead"]);
}

#[tokio::test]
async fn agents_and_runs_are_filtered() {
    let (app, team) = TestApp::with_team().await;
    let run = team
        .run(
            "lead",
            app.model
                .script([calls([task("dba", "Look.")]), say("Done.")]),
        )
        .await;
    team.run("dba", app.model.script([say("").always_failing(401)]))
        .await;
    team.patch("/agents/lead", json!({"state": "paused"}))
        .await
        .ok();

    assert_eq!(
        each(&team.items("/agents?kind=subagent").await, "name"),
        ["dba"]
    );
    assert_eq!(
        each(&team.items("/agents?state=paused").await, "name"),
        ["lead"]
    );
    assert_eq!(
        each(&team.items("/runs?agent=dba").await, "status"),
        ["completed", "failed"]
    );
    assert_eq!(
        each(
            &team.items("/runs?status=completed&delegated=false").await,
            "agent"
        ),
        ["lead"]
    );
    let in_conversation = format!("/runs?conversation_id={}", text(&run["conversation_id"]));
    assert_eq!(
        each(&team.items(&in_conversation).await, "agent"),
        ["lead", "dba"]
    );
    assert_eq!(
        each(&team.items("/conversations?agent=dba").await, "agent"),
        ["dba"]
    );
}

#[tokio::test]
async fn a_bad_query_is_refused_with_its_parameter() {
    let (_app, team) = TestApp::with_team().await;

    for (path, field, cause) in [
        ("/runs?stauts=failed", "stauts", "expected agent, status"),
        ("/runs?status=done", "status", "completed"),
        ("/runs?parent_run_id=7", "parent_run_id", "UUID"),
        ("/runs?limit=0", "limit", "at least 1"),
        ("/runs?limit=-1", "limit", "invalid digit"),
        ("/runs?order=newest", "order", "desc"),
        ("/audit?since=yesterday", "since", "not a time"),
        ("/audit/export?format=xlsx", "format", "csv"),
        ("/agents/lead?verbose=1", "verbose", "no parameters"),
    ] {
        assert_eq!(team.get(path).await.refused(422, cause)["field"], field);
    }
    team.get("/runs?limit=1&limit=2")
        .await
        .refused(422, "duplicate field `limit`");
    team.get("/runs?agent=absent").await.refused(404, "absent");
}
