//! Links, and the database's own rules about them.

use serde_json::json;

use crate::harness::{TestApp, each, text};

#[tokio::test]
async fn a_link_is_made_changed_and_removed_and_the_subagent_stays() {
    let (_app, team) = TestApp::with_team().await;
    team.agent("writer", json!({"kind": "subagent"})).await;
    let path = "/agents/lead/links/writer";

    let made = team
        .put(
            path,
            json!({"capability": "Runbooks", "examples": ["Write up the outage"]}),
        )
        .await
        .ok();
    let changed = team
        .put(path, json!({"capability": "Runbooks and guides"}))
        .await
        .ok();
    assert_eq!(changed["examples"], json!(["Write up the outage"]));
    assert!(changed["revision"].as_i64() > made["revision"].as_i64());
    assert_eq!(team.get(path).await.ok(), changed);
    assert_eq!(
        each(&team.items("/agents/lead/links").await, "subagent"),
        ["dba", "writer"]
    );

    team.delete(path).await.ok();
    team.get(path).await.refused(404, "writer");
    assert_eq!(team.get("/agents/writer").await.ok()["state"], "active");
    assert_eq!(
        each(&team.audit("writer", "link").await, "action"),
        ["link.created", "link.updated", "link.removed"]
    );
}

#[tokio::test]
async fn a_subagent_can_serve_several_parents() {
    let (_app, team) = TestApp::with_team().await;
    team.agent("on-call", json!({})).await;
    team.put(
        "/agents/on-call/links/dba",
        json!({"capability": "Failovers"}),
    )
    .await
    .ok();
    team.subagent("on-call", "pager", json!({})).await;

    assert_eq!(
        each(&team.items("/agents/dba/parents").await, "parent"),
        ["lead", "on-call"]
    );
    assert_eq!(
        each(&team.items("/links").await, "subagent"),
        ["dba", "dba", "pager"]
    );
}

#[tokio::test]
async fn a_link_joins_a_parent_to_a_subagent_and_nothing_else() {
    let (_app, team) = TestApp::with_team().await;
    team.agent("peer", json!({})).await;
    team.agent("writer", json!({"kind": "subagent"})).await;
    let terms = || json!({"capability": "Anything"});

    team.put("/agents/dba/links/writer", terms())
        .await
        .refused(422, "a subagent can't delegate");
    team.put("/agents/lead/links/peer", terms())
        .await
        .refused(422, "peer is a parent");
    team.put("/agents/lead/links/lead", terms())
        .await
        .refused(422, "lead is a parent");
    team.patch("/agents/dba", json!({"kind": "agent"}))
        .await
        .refused(422, "kind");
}

#[tokio::test]
async fn a_capability_has_one_to_a_thousand_characters() {
    let (_app, team) = TestApp::with_team().await;
    let link = async |capability: String| {
        team.put("/agents/lead/links/dba", json!({"capability": capability}))
            .await
    };

    link("🐘".repeat(1000)).await.ok();
    link("x".repeat(1001))
        .await
        .refused(422, "the limit is 1000");
    link("  ".into()).await.refused(422, "empty");
}

#[tokio::test]
async fn a_subagent_whose_first_link_fails_is_not_made() {
    let (_app, team) = TestApp::with_team().await;
    let new = json!({"name": "writer", "kind": "subagent", "link": {"parent": "dba", "capability": "Guides"}});

    team.post("/agents", new)
        .await
        .refused(422, "a subagent can't delegate");
    team.get("/agents/writer").await.refused(404, "writer");
}

#[tokio::test]
async fn the_roster_shows_active_subagents_only() {
    let (_app, team) = TestApp::with_team().await;
    let roster = async || text(&team.get("/agents/lead/roster").await.ok()["text"]).to_owned();
    assert!(roster().await.contains("The work of a dba"));

    team.patch("/agents/dba", json!({"state": "paused"}))
        .await
        .ok();
    assert_eq!(roster().await, "");
}

#[tokio::test]
async fn the_database_refuses_links_across_teams_or_between_the_wrong_kinds() {
    let (app, team) = TestApp::with_team().await;
    team.agent("peer", json!({})).await;
    team.agent("writer", json!({"kind": "subagent"})).await;
    app.team()
        .await
        .agent("outsider", json!({"kind": "subagent"}))
        .await;
    let link = async |parent: &str, subagent: &str, team_of: &str, kinds: &str| {
        let insert = format!(
            "INSERT INTO links (id, team_id, parent_id, subagent_id, parent_kind, subagent_kind,
                                capability, examples, shares_directory, revision, created_at)
             SELECT s.id, {team_of}.team_id, p.id, s.id, {kinds}, 'Anything', '[]', false, 1, 0
             FROM agents p, agents s WHERE p.name = '{parent}' AND s.name = '{subagent}'"
        );
        app.database
            .try_execute(&insert)
            .await
            .map_err(|error| error.to_lowercase())
    };
    let (claimed, real) = ("'agent', 'subagent'", "p.kind, s.kind");

    assert!(
        link("lead", "outsider", "p", claimed)
            .await
            .unwrap_err()
            .contains("foreign key")
    );
    assert!(
        link("lead", "outsider", "s", claimed)
            .await
            .unwrap_err()
            .contains("foreign key")
    );
    assert!(
        link("dba", "writer", "p", claimed)
            .await
            .unwrap_err()
            .contains("foreign key")
    );
    assert!(
        link("lead", "peer", "p", claimed)
            .await
            .unwrap_err()
            .contains("foreign key")
    );
    assert!(
        link("dba", "writer", "p", real)
            .await
            .unwrap_err()
            .contains("check constraint")
    );
    assert!(
        link("lead", "peer", "p", real)
            .await
            .unwrap_err()
            .contains("check constraint")
    );
    assert_eq!(link("lead", "writer", "p", real).await, Ok(1));
}

#[tokio::test]
async fn the_database_refuses_to_change_an_agents_kind_or_team() {
    let app = TestApp::start().await;
    app.team()
        .await
        .agent("loner", json!({"kind": "subagent"}))
        .await;
    app.team().await;

    for change in [
        "kind = 'agent'",
        "team_id = (SELECT id FROM teams WHERE name = 'team-2')",
    ] {
        let refusal = app
            .database
            .try_execute(&format!("UPDATE agents SET {change}"))
            .await
            .unwrap_err();
        assert!(refusal.contains("never change"), "{refusal}");
    }
}
