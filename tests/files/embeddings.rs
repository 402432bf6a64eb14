//! A provider's embeddings in place of the built-in model.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::harness::wire::Answer;

/// It knows that two words of different languages mean the same, and nothing else.
async fn embedder(team: &Team, is_down: Arc<AtomicBool>) -> Service {
    let service = Service::start(move |request| {
        let Some(texts) = request.body["input"]
            .as_array()
            .filter(|_| !is_down.load(Ordering::SeqCst))
        else {
            return Answer::error(503, "overloaded");
        };
        let vector = |text: &str| match text.contains("snapshot") || text.contains("Sicherung") {
            true => [1.0, 0.0],
            false => [0.0, 1.0],
        };
        let data = texts
            .iter()
            .enumerate()
            .map(|(index, input)| json!({"index": index, "embedding": vector(text(input))}));
        Answer::json(200, json!({"data": Vec::from_iter(data.rev())}))
    });
    let provider = json!({"name": "vectors", "api": "openai-chat", "base_url": service.url, "api_key": "key", "default_model": "m"});
    team.post("/providers", provider).await.ok();
    service
}

async fn choose(team: &Team) -> Response {
    team.put(
        "/embeddings",
        json!({"provider": "vectors", "model": "bilingual"}),
    )
    .await
}

async fn by_meaning(ask: impl AsyncFn() -> Value) -> Value {
    until("a ranking by meaning", async || {
        Some(ask().await).filter(|found| found["method"] == "semantic")
    })
    .await["items"][0]
        .clone()
}

#[tokio::test]
async fn libraries_memory_and_routing_all_go_by_the_chosen_model() {
    let (_app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    put_document(&team, "pager.md", "Answer the pager.")
        .await
        .ok();
    for fact in ["Lunch is at noon.", "The snapshot is old."] {
        team.post("/agents/dba/memory", json!({"content": fact}))
            .await
            .ok();
    }
    team.subagent("lead", "snapshotter", json!({})).await;
    let service = embedder(&team, Arc::default()).await;
    assert_eq!(search(&team, "Sicherung").await["items"], json!([]));

    choose(&team).await.ok();

    assert_eq!(
        by_meaning(async || search(&team, "Sicherung").await).await["document"],
        "restore.md"
    );
    let memory = by_meaning(async || team.get("/agents/dba/memory?q=Sicherung").await.ok()).await;
    assert_eq!(memory["content"], "The snapshot is old.");
    let routed = by_meaning(async || {
        team.post("/agents/lead/match", json!({"task": "Sicherung"}))
            .await
            .ok()
    })
    .await;
    assert_eq!(routed["subagent"], "snapshotter");
    let last = service.received().pop().unwrap();
    assert_eq!(
        (last.path.as_str(), last.headers["authorization"].as_str()),
        ("/embeddings", "Bearer key")
    );
    team.delete("/providers/vectors")
        .await
        .refused(409, "embed");
}

#[tokio::test]
async fn a_provider_that_is_down_is_not_chosen_and_one_that_goes_down_leaves_keywords() {
    let (_app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    let is_down = Arc::new(AtomicBool::new(true));
    let _service = embedder(&team, is_down.clone()).await;

    assert_says(&choose(&team).await.json["detail"], "overloaded");
    assert_eq!(team.get("/embeddings").await.ok()["provider"], Value::Null);
    is_down.store(false, Ordering::SeqCst);
    choose(&team).await.ok();
    is_down.store(true, Ordering::SeqCst);
    put_document(&team, "pager.md", "Answer the pager.")
        .await
        .ok();

    let found = search(&team, "pager").await;
    assert_eq!(
        json!([found["method"], found["items"][0]["document"]]),
        json!(["keywords", "pager.md"])
    );
    assert!(found["note"].is_string());
}
