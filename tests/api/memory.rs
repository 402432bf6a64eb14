//! What an agent remembers.

use serde_json::json;

use crate::harness::{TestApp, each, text};

const MEMORY: &str = "/agents/dba/memory";

#[tokio::test]
async fn a_search_finds_other_forms_of_its_words_best_first() {
    let (_app, team) = TestApp::with_team().await;
    let memories = [
        "Backups run nightly.",
        "The cafeteria closes at three.",
        "The orders backup was restored in May.",
    ];
    for content in memories {
        team.post(MEMORY, json!({"content": content})).await.ok();
    }

    let found = team
        .items(&format!("{MEMORY}?q=restoring+orders+backups&limit=1"))
        .await;
    assert_eq!(each(&found, "content"), [memories[2], memories[0]]);
    assert!(
        team.items(&format!("{MEMORY}?q=%00%25+%F0%9F%90%98"))
            .await
            .is_empty()
    );
    assert_eq!(each(&team.items(MEMORY).await, "content"), memories);
}

#[tokio::test]
async fn a_memory_is_corrected_and_forgotten_and_the_audit_trail_never_holds_its_text() {
    let (app, team) = TestApp::with_team().await;
    let saved = team
        .post(MEMORY, json!({"content": "The replica is kestrel."}))
        .await
        .ok();
    let path = format!("{MEMORY}/{}", text(&saved["id"]));

    team.put(&path, json!({"content": "The replica is osprey."}))
        .await
        .ok();
    assert_eq!(
        team.get(&path).await.ok()["content"],
        "The replica is osprey."
    );
    team.delete(&path).await.ok();
    team.get(&path).await.refused(404, "memory");

    let entries = team.audit("dba", "memory").await;
    assert_eq!(
        each(&entries, "action"),
        ["memory.saved", "memory.corrected", "memory.forgotten"]
    );
    assert!(!app.database.holds("kestrel").await && !app.database.holds("osprey").await);
}

#[tokio::test]
async fn a_memory_cannot_be_reached_through_another_agent() {
    let (_app, team) = TestApp::with_team().await;
    let saved = team
        .post(MEMORY, json!({"content": "The replica is kestrel."}))
        .await
        .ok();
    let (lead, path) = (
        team.as_agent("lead").await,
        format!("/agents/lead/memory/{}", text(&saved["id"])),
    );

    lead.get(&path).await.refused(404, "memory");
    lead.put(&path, json!({"content": "Mine now."}))
        .await
        .refused(404, "memory");
    lead.delete(&path).await.refused(404, "memory");
    assert!(lead.items("/agents/lead/memory?q=kestrel").await.is_empty());
    assert_eq!(team.items(MEMORY).await, [saved]);
}

#[tokio::test]
async fn a_memory_is_neither_empty_nor_huge() {
    let (_app, team) = TestApp::with_team().await;

    team.post(MEMORY, json!({"content": " \n"}))
        .await
        .refused(422, "empty");
    team.post(MEMORY, json!({"content": "x".repeat(20_000)}))
        .await
        .refused(413, "16 KiB");
}

#[tokio::test]
async fn a_memory_in_a_script_without_spaces_is_found_by_a_word_within_it() {
    let (_app, team) = TestApp::with_team().await;
    let memories = [
        (
            "バックアップ",
            "データベースのバックアップはまいばんとっています",
        ),
        ("請求書", "毎月の請求書は経理部に送ります"),
        ("密码", "新服务器的密码在保险箱里"),
        ("猫", "办公室里有一只猫"),
        ("รหัสผ่าน", "รหัสผ่านของเซิร์ฟเวอร์อยู่ในตู้เซฟ"),
        ("백업", "데이터베이스 백업은 매일 밤 실행됩니다"),
        ("redis", "キャッシュにはRedisを使います"),
    ];
    for (_, content) in memories {
        team.post("/agents/dba/memory", json!({"content": content}))
            .await
            .ok();
    }

    for (word, content) in memories {
        assert_eq!(
            team.items(&format!("/agents/dba/memory?q={word}")).await[0]["content"],
            content
        );
    }
}
