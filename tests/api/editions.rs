//! Writes that depend on what their writer has read.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Response, Team, TestApp};

async fn tag(team: &Team, path: &str) -> String {
    team.get(path).await.headers["etag"]
        .to_str()
        .unwrap()
        .to_owned()
}

async fn write_if(
    team: &Team,
    method: Method,
    path: &str,
    (name, tag): (&str, &str),
    body: Value,
) -> Response {
    Response::to(team.request(method, path).header(name, tag).json(&body)).await
}

#[tokio::test]
async fn of_writers_who_read_the_same_one_wins_and_edits_elsewhere_hinder_nobody() {
    let (_app, team) = TestApp::with_team().await;
    let mut writes = Vec::new();
    for path in ["/agents/dba", "/agents/lead"] {
        let tag = tag(&team, path).await;
        writes.extend((0..4).map(|number| (path, tag.clone(), number)));
    }
    let sent = writes.iter().map(|(path, tag, number)| {
        write_if(
            &team,
            Method::PATCH,
            path,
            ("if-match", tag),
            json!({"title": format!("Title {number}")}),
        )
    });
    let mut statuses = Vec::from_iter(join_all(sent).await.iter().map(|answer| answer.status));
    statuses.chunks_mut(4).for_each(<[u16]>::sort);
    assert_eq!(statuses, [200, 412, 412, 412, 200, 412, 412, 412]);
}

#[tokio::test]
async fn a_write_can_insist_on_editing_or_on_creating() {
    let (_app, team) = TestApp::with_team().await;
    let link = "/agents/lead/links/dba";
    let put = async |condition| {
        write_if(
            &team,
            Method::PUT,
            link,
            condition,
            json!({"capability": "Again"}),
        )
        .await
    };
    let seen = tag(&team, link).await;
    put(("if-none-match", "*")).await.refused(412, "exists");
    team.delete(link).await.ok();
    put(("if-match", &seen)).await.refused(412, "is gone");
    put(("if-match", "*")).await.refused(412, "is gone");
    put(("if-none-match", "*")).await.ok();
}

#[tokio::test]
async fn spending_does_not_change_a_budgets_tag() {
    let (_app, team) = TestApp::with_team().await;
    team.put("/prices/scripted", json!({"input": 3, "output": 15}))
        .await
        .ok();
    let before = tag(&team, "/budget").await;
    team.run("lead", "Hello").await;
    assert_ne!(team.get("/budget").await.ok()["spent_today_usd"], 0.0);
    assert_eq!(tag(&team, "/budget").await, before);
}
