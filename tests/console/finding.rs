//! Finding agents, conversations, runs and pages, and the words for a link.

use serde_json::json;

use super::{Tab, admin};
use crate::harness::{each, say, text};

#[tokio::test]
async fn a_few_letters_find_what_the_viewer_may_see_and_nothing_else() {
    let (app, team, tab) = admin().await;
    team.agent("keeper", json!({"title": "Zebra keeper"})).await;
    let run = team.run("lead", "Count the ZEBRAS, 100% of them").await;
    let found = tab.open("find?q=zebra").await;
    found
        .says("Zebra keeper")
        .says("Chat with lead")
        .says("Run of lead");
    tab.open(&format!("find?q={}", text(&run["id"])))
        .await
        .says("Count the ZEBRAS");
    tab.open("find?q=0%25+of").await.says("Run of lead");
    tab.open("find?q=z%25a").await.says("Nothing has that");
    tab.open("find?q=impo").await.says("Import agent files");
    tab.open("agents?q=ZEB")
        .await
        .says("Zebra keeper")
        .lacks("dba");

    let member = Tab::of(&app, &team.member("member").await);
    member
        .open("find?q=zebra")
        .await
        .says("Zebra keeper")
        .lacks("Count the");
    member.open("find?q=impo").await.says("Nothing has that");
}

#[tokio::test]
async fn conversations_are_listed_by_their_last_activity() {
    let (_app, team, tab) = admin().await;
    let older = team.run("lead", "Older").await;
    team.run("lead", "Newer").await;
    team.start_with(
        "lead",
        "More",
        json!({"conversation_id": older["conversation_id"], "wait": true}),
    )
    .await;
    let page = tab.open("chat").await.text();
    assert!(page.find("Older").unwrap() < page.find("Newer").unwrap());
    assert_eq!(
        each(
            &team.items("/conversations?by_activity=true&limit=1").await,
            "title"
        ),
        ["Newer", "Older"]
    );
    tab.open("chat?q=newe").await.says("Newer").lacks("Older");
    tab.open("chat?q=lead+newe")
        .await
        .says("Newer")
        .lacks("Older");
}

#[tokio::test]
async fn the_model_drafts_a_link_without_tools_and_an_admin_accepts_it() {
    let (app, team, tab) = admin().await;
    let link = "/agents/lead/links/dba";
    let script = app.model.script([say(
        "Capability: Indexes and plans\n- Why is it slow?\n- Add an index",
    )]);
    let terms = json!({"capability": format!("Data {script}"), "examples": ["Kept"]});
    team.put(link, terms.clone()).await.ok();
    let page = tab.submit("agents/lead/links", "draft", &[]).await;
    assert!(script.last_request().tools().is_empty() && script.last_request().mentions("- Kept"));
    assert_eq!(team.get(link).await.ok()["capability"], terms["capability"]);

    tab.fill(&page, "accept-draft", &[("examples", "Why is it slow?")])
        .await
        .says("is saved")
        .lacks("Drafted by");
    let saved = team.get(link).await.ok();
    assert_eq!(
        json!([saved["capability"], saved["examples"]]),
        json!(["Indexes and plans", ["Kept", "Why is it slow?"]])
    );
    team.member("member")
        .await
        .post(&format!("{link}/drafts"), json!({}))
        .await
        .refused(403, "may not");
}
