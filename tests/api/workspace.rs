//! An agent's six files and their revisions.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{TestApp, each};

const SOUL: &str = "/agents/dba/workspace/soul";

#[tokio::test]
async fn a_new_agent_has_six_files_that_say_something() {
    let (_app, team) = TestApp::with_team().await;

    let files = team.items("/agents/dba/workspace").await;
    assert_eq!(
        each(&files, "file"),
        [
            "soul",
            "user-profile",
            "memory-summary",
            "heartbeat",
            "vision",
            "agent-guide"
        ]
    );
    assert!(
        each(&files, "content")
            .iter()
            .all(|content| !content.trim().is_empty())
    );
    team.get("/agents/dba/workspace/SOUL.md")
        .await
        .refused(404, "The files are soul,");
}

#[tokio::test]
async fn every_revision_is_kept_exactly_as_it_was_written() {
    let (_app, team) = TestApp::with_team().await;
    let contents = ["  Größe 数据 🐘\r\n\t'; DROP TABLE agents; --\n", ""];
    for content in contents {
        team.put(SOUL, json!({"content": content})).await.ok();
    }

    assert_eq!(
        each(&team.items(&format!("{SOUL}/revisions")).await, "content")[1..],
        contents
    );
    assert_eq!(
        team.get(&format!("{SOUL}/revisions/2")).await.ok()["content"],
        contents[0]
    );
    assert_eq!(team.get(SOUL).await.ok()["version"], 3);
    team.get(&format!("{SOUL}/revisions/4"))
        .await
        .refused(404, "version");
}

#[tokio::test]
async fn of_several_edits_to_one_version_only_one_is_taken() {
    let (_app, team) = TestApp::with_team().await;

    let edits = join_all(
        (0..6).map(|n| team.put(SOUL, json!({"content": format!("Edit {n}"), "version": 1}))),
    )
    .await;
    let (mut taken, stale): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|edit| edit.status == 200);
    assert_eq!(team.get(SOUL).await.ok(), taken.pop().unwrap().json);
    assert_eq!(stale.len(), 5);
    for edit in stale {
        assert_eq!(edit.refused(409, "at version 2")["code"], "stale_version");
    }
}

#[tokio::test]
async fn a_file_holds_at_most_256_kib() {
    let (_app, team) = TestApp::with_team().await;

    team.put(SOUL, json!({"content": "x".repeat(256 * 1024)}))
        .await
        .ok();
    team.put(SOUL, json!({"content": "x".repeat(256 * 1024 + 1)}))
        .await
        .refused(413, "256 KiB");
}
