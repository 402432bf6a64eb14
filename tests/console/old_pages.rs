//! A page that was opened before somebody else's change.

use futures_util::future::join_all;
use serde_json::json;

use super::admin;
use crate::harness::text;

#[tokio::test]
async fn ticked_boxes_and_examples_are_merged_one_by_one() {
    let (_app, team, tab) = admin().await;
    let link = "/agents/lead/links/dba";
    let set_examples = async |examples| {
        team.put(link, json!({"capability": "Data", "examples": examples}))
            .await
            .ok()
    };
    team.patch(
        "/agents/dba",
        json!({"tools": ["Shell", "MemorySave", "FileRead"]}),
    )
    .await
    .ok();
    set_examples(json!([
        "One\r\nof two lines",
        "Dropped by me",
        "Dropped by them"
    ]))
    .await;
    let settings = tab.open("agents/dba/settings").await;
    let links = tab.open("agents/lead/links").await;
    team.patch(
        "/agents/dba",
        json!({"tools": ["MemorySave", "FileRead", "FileEdit"]}),
    )
    .await
    .ok();
    set_examples(json!(["One\r\nof two lines", "Dropped by me", "Theirs"])).await;

    tab.fill(
        &settings,
        "tools",
        &["Shell", "FileRead", "MemorySearch"].map(|tool| ("tools", tool)),
    )
    .await;
    tab.fill(
        &links,
        "edit",
        &["One\nof two lines", "", "Dropped by them", "Mine"].map(|example| ("examples", example)),
    )
    .await;
    assert_eq!(
        team.get("/agents/dba").await.ok()["tools"],
        json!(["FileRead", "FileEdit", "MemorySearch"])
    );
    assert_eq!(
        team.get(link).await.ok()["examples"],
        json!(["One\r\nof two lines", "Theirs", "Mine"])
    );
}

#[tokio::test]
async fn forms_that_are_sent_at_the_same_moment_all_count() {
    let (_app, team, tab) = admin().await;
    let page = tab.open("agents/dba/settings").await;
    let edits = [
        [("max_steps", "7")],
        [("timeout_seconds", "70")],
        [("max_tokens", "700")],
        [("max_cost_usd", "7.5")],
    ];
    for answer in join_all(edits.iter().map(|edit| tab.fill(&page, "limits", edit))).await {
        answer.with_status(200);
    }
    let limits = &team.get("/agents/dba").await.ok()["limits"];
    assert_eq!(
        edits.map(|[(name, _)]| limits[name].to_string()),
        edits.map(|[(_, value)]| value)
    );
}

#[tokio::test]
async fn a_button_does_not_erase_or_replace_what_its_page_has_not_shown() {
    let (_app, team, tab) = admin().await;
    let memory = team
        .post("/agents/dba/memory", json!({"content": "Old"}))
        .await
        .ok();
    let memory = format!("/agents/dba/memory/{}", text(&memory["id"]));
    let soul = "/agents/dba/workspace/soul";
    team.put(soul, json!({"content": "Old"})).await.ok();
    for (page, action, path) in [
        ("agents/dba/memory", "forget", &*memory),
        ("agents/dba/files/soul/history?version=1", "restore", soul),
    ] {
        let old = tab.open(page).await;
        team.put(path, json!({"content": "New"})).await.ok();
        tab.fill(&old, action, &[])
            .await
            .with_status(409)
            .says("Nothing was changed.");
        assert_eq!(team.get(path).await.ok()["content"], "New");
    }
}

#[tokio::test]
async fn linking_what_somebody_has_just_linked_replaces_nothing_and_links_no_other() {
    let (_app, team, tab) = admin().await;
    for name in ["writer", "analyst"] {
        team.agent(name, json!({"kind": "subagent"})).await;
    }
    let old = tab.open("agents/lead/links").await;
    team.put("/agents/lead/links/writer", json!({"capability": "Theirs"}))
        .await
        .ok();
    let refused = tab.fill(&old, "link", &[("capability", "Mine")]).await;
    refused.with_status(409).says("Somebody has linked writer");
    assert_eq!(
        [
            refused.value("link", "subagent"),
            refused.value("link", "capability")
        ],
        ["writer", "Mine"]
    );
    assert_eq!(
        team.get("/agents/lead/links/writer").await.ok()["capability"],
        "Theirs"
    );
}

#[tokio::test]
async fn a_secret_outlasts_a_refusal_without_reaching_the_page() {
    let (app, team, tab) = admin().await;
    let typed = [
        ("name", "Not a name"),
        ("base_url", &*app.model.url),
        ("default_model", "scripted"),
        ("api_key", "sk-typed-once"),
    ];
    let refused = tab
        .submit("new-provider?preset=other", "save", &typed)
        .await;
    refused
        .blames("name", "is not one")
        .says("What you entered is kept");
    assert!(!refused.html.contains("sk-typed-once"));
    tab.fill(&refused, "save", &[("name", "second")])
        .await
        .says("Added second");

    team.patch("/agents/lead", json!({"provider": "second"}))
        .await
        .ok();
    team.run("lead", "Hello").await;
    assert_eq!(
        app.model.requests()[0].headers["authorization"],
        "Bearer sk-typed-once"
    );
}

#[tokio::test]
async fn a_secret_goes_to_no_address_that_its_page_did_not_show() {
    let (app, team, tab) = admin().await;
    let old = tab.open("providers/main").await;
    let moved = json!({"base_url": "https://elsewhere.example.com/v1", "api_key": "sk-theirs"});
    team.patch("/providers/main", moved).await.ok();
    let conflict = tab.fill(&old, "save", &[("api_key", "sk-mine")]).await;
    conflict
        .blames("base_url", "somebody changed this")
        .says("elsewhere.example.com");
    tab.fill(&conflict, "save", &[]).await.with_status(200);
    team.run("lead", "Hello").await;
    assert_eq!(
        app.model.requests()[0].headers["authorization"],
        "Bearer sk-mine"
    );
}

#[tokio::test]
async fn creating_a_token_replaces_none() {
    let (_app, team, tab) = admin().await;
    team.delete("/agents/dba/token").await.ok();
    let old = tab.open("agents/dba/identity").await;
    team.post("/agents/dba/token", json!({})).await.ok();
    tab.fill(&old, "rotate", &[])
        .await
        .says("Nothing was changed");
}
