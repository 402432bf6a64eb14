//! Searching an agent's memory.

use super::*;
use crate::harness::{call, calls, say, text};

const MEMORY: &str = "/agents/lead/memory";

/// Gives the memory's path.
async fn remember(team: &Team, content: &str) -> String {
    format!(
        "{MEMORY}/{}",
        text(&team.post(MEMORY, json!({"content": content})).await.ok()["id"])
    )
}

async fn search(team: &Team, query: &str) -> Value {
    team.get(&format!("{MEMORY}?q={query}")).await.ok()
}

async fn by_meaning(team: &Team, query: &str) -> Value {
    let semantic = |found: &Value| found["method"] == "semantic";
    until("the vectors", async || {
        Some(search(team, query).await).filter(semantic)
    })
    .await["items"]
        .take()
}

#[tokio::test]
async fn a_search_sees_each_save_correction_and_deletion() {
    let (app, team) = without_model().await;
    let first = remember(&team, "The replica is kestrel.").await;
    let second = remember(&team, "The replica lags.").await;
    remember(&team, "The replica is in Oslo.").await;
    let found =
        async |query: &str| column(&search(&team, query).await["items"], "content").join(" ");
    assert_eq!(found("kestrel").await, "The replica is kestrel.");

    team.put(&first, json!({"content": "The replica is osprey."}))
        .await
        .ok();
    assert_eq!(
        (found("kestrel").await, found("osprey").await),
        (String::new(), "The replica is osprey.".to_owned())
    );
    team.delete(&second).await.ok();
    remember(&team, "The replica is idle.").await;
    assert_eq!(
        found("replica").await,
        "The replica is idle. The replica is osprey. The replica is in Oslo."
    );

    // As another node would, without this one being told.
    app.database
        .execute("DELETE FROM memories WHERE content LIKE '%idle%'")
        .await;
    let page = team.get(&format!("{MEMORY}?q=replica&limit=1")).await.ok();
    assert_eq!(
        column(&page["items"], "content"),
        ["The replica is osprey."]
    );
}

#[tokio::test]
async fn a_search_by_keywords_says_so_to_people_and_to_the_model() {
    let (app, team) = without_model().await;
    remember(&team, "The replica is kestrel.").await;
    let script = app.model.script([
        calls([call("MemorySearch", json!({"query": "replica"}))]),
        say("Done."),
    ]);

    team.run("lead", &script).await;

    assert!(script.last_request().results()[0].contains("by keywords only"));
    assert_eq!(search(&team, "replica").await["method"], "keywords");
    assert!(team.get(MEMORY).await.ok().get("method").is_none());
}

#[tokio::test]
#[ignore = "needs a download"]
async fn a_memory_is_found_by_meaning_or_by_an_exact_name_and_unrelated_ones_are_left_out() {
    let (_app, team) = with_model().await;
    let facts = [
        "The cafeteria closes at three",
        "Postgres falls over when the disk fills up",
        "Ask for zq7781 first",
    ];
    for fact in facts {
        remember(&team, fact).await;
    }

    assert_eq!(
        column(
            &by_meaning(&team, "database+outage+storage").await,
            "content"
        ),
        [facts[1]]
    );
    assert_eq!(
        column(&by_meaning(&team, "where+to+eat+lunch").await, "content"),
        [facts[0]]
    );
    assert_eq!(
        column(&by_meaning(&team, "zq7781").await, "content"),
        [facts[2]]
    );
}

#[tokio::test]
#[ignore = "needs a download"]
async fn a_vector_lasts_through_a_restart_and_is_erased_with_its_text() {
    let (mut app, team) = with_model().await;
    let path = remember(&team, "Postgres falls over when the disk fills up").await;
    let stored = async |app: &TestApp| {
        app.database
            .texts("SELECT 'one' FROM memory_vectors")
            .await
            .len()
    };
    by_meaning(&team, "outage").await;
    app.restart().await;
    assert_eq!(stored(&app).await, 1);
    assert_eq!(
        search(&team, "database+outage+storage").await["items"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    team.put(&path, json!({"content": "The cafeteria closes at three"}))
        .await
        .ok();
    assert_eq!(stored(&app).await, 0);
    assert_eq!(
        by_meaning(&team, "database+outage+storage").await,
        json!([])
    );
    assert_eq!(stored(&app).await, 1);
    team.delete(&path).await.ok();
    assert_eq!(stored(&app).await, 0);
}
