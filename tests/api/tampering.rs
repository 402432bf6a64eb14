//! What happens when somebody who can write to the database, but lacks the secret key, changes the audit trail.

use aws_lc_rs::digest::{SHA256, digest};
use delegant_platform::work::audit::verify_export;
use serde_json::{Value, json};

use crate::harness::{Team, TestApp, call, say, task, text};
use crate::runs::delegating;

const CHAIN: &str = "(SELECT id FROM agents WHERE name = 'dba')";

/// The chain of `dba` has four entries, of which the last two saved memories.
async fn with_history() -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    for content in ["First", "Second"] {
        team.post("/agents/dba/memory", json!({"content": content}))
            .await
            .ok();
    }
    (app, team)
}

async fn must_show(team: &Team, seq: i64, cause: &str) {
    let verdict = team.get("/agents/dba/audit/verify").await.ok();
    assert_eq!(
        (&verdict["whole"], &verdict["fault"]["seq"]),
        (&json!(false), &json!(seq)),
        "{verdict}"
    );
    assert!(
        text(&verdict["fault"]["detail"]).contains(cause),
        "{verdict}"
    );
    team.get("/agents/dba/audit/export")
        .await
        .refused(409, cause);
    team.get("/agents/dba/audit/export?format=csv")
        .await
        .refused(409, cause);
    assert_eq!(
        team.get("/agents/lead/audit/verify").await.ok()["whole"],
        true
    );
}

/// The entry with another detail and the hash that goes with it, as SQL that stores it as a whole line.
fn forged(mut entry: Value) -> (String, String) {
    entry["detail"] = json!({"forged": true});
    entry.as_object_mut().unwrap().remove("hash");
    let hash = hex::encode(digest(
        &SHA256,
        &serde_json_canonicalizer::to_vec(&entry).unwrap(),
    ));
    entry["hash"] = json!(hash);
    (
        format!(
            "UPDATE audit_entries SET entry = '{entry}', hashes = NULL WHERE chain_id = {CHAIN} AND seq = {}",
            entry["seq"]
        ),
        hash,
    )
}

macro_rules! each_shows {
    ($($name:ident: $sql:literal => $seq:literal, $cause:literal;)*) => {$(
        #[tokio::test]
        async fn $name() {
            let (app, team) = with_history().await;
            assert!(app.database.execute(&$sql.replace("{chain}", CHAIN)).await > 0);
            must_show(&team, $seq, $cause).await;
        }
    )*};
}

each_shows! {
    an_edited_entry_shows:
        "UPDATE audit_entries SET entry = replace(entry, 'digest', 'digesu') WHERE chain_id = {chain} AND seq = 3"
        => 3, "does not match its hash";
    an_unreadable_entry_shows:
        "UPDATE audit_entries SET entry = 'gone' WHERE chain_id = {chain} AND seq = 3" => 3, "can't be read";
    an_entry_that_is_hidden_from_filters_shows:
        "UPDATE audit_entries SET action = 'agent.updated' WHERE chain_id = {chain} AND seq = 3" => 3, "does not match its hash";
    an_entry_that_is_filed_under_another_tool_shows:
        "UPDATE audit_entries SET tool = 'Shell' WHERE chain_id = {chain} AND seq = 3" => 3, "filed under";
    a_text_that_is_put_beside_an_entry_shows:
        r#"UPDATE audit_entries SET texts = '{"/error":"None"}' WHERE chain_id = {chain} AND seq = 3"# => 3, "filed under";
    a_cut_that_the_server_did_not_make_shows:
        r#"DELETE FROM audit_entries WHERE chain_id = {chain} AND seq = 1;
           UPDATE audit_chains SET cut = '{"seq":1,"hash":"","before":"2026-01-01"}' WHERE id = {chain}"# => 1, "is missing";
    a_deleted_entry_shows:
        "DELETE FROM audit_entries WHERE chain_id = {chain} AND seq = 2" => 2, "is missing";
    a_deleted_end_shows:
        "DELETE FROM audit_entries WHERE chain_id = {chain} AND seq > 2" => 3, "goes on to entry 4";
    a_chain_that_is_shortened_along_with_its_head_shows:
        "DELETE FROM audit_entries WHERE chain_id = {chain} AND seq = 4;
         UPDATE audit_chains SET seq = 3 WHERE id = {chain}" => 4, "head was altered";
    a_chain_that_is_deleted_along_with_its_head_shows:
        "DELETE FROM audit_entries WHERE chain_id = {chain}; DELETE FROM audit_chains WHERE id = {chain}"
        => 1, "head was altered";
    an_entry_that_is_added_past_the_head_shows:
        "INSERT INTO audit_entries (team_id, position, chain_id, seq, time, action, outcome, entry)
         SELECT team_id, 999, chain_id, 5, time, action, outcome, entry FROM audit_entries
         WHERE chain_id = {chain} AND seq = 4" => 5, "does not cover";
    an_entry_that_is_added_before_the_first_shows:
        "INSERT INTO audit_entries (team_id, position, chain_id, seq, time, action, outcome, entry)
         SELECT team_id, 999, chain_id, 0, time, action, outcome, entry FROM audit_entries
         WHERE chain_id = {chain} AND seq = 4" => 5, "does not cover";
}

#[tokio::test]
async fn an_entry_that_is_rewritten_with_a_fitting_hash_shows() {
    let (app, team) = with_history().await;
    app.database
        .execute(&forged(team.audit("dba", "").await.remove(2)).0)
        .await;

    must_show(&team, 4, "does not follow").await;
}

#[tokio::test]
async fn a_rewritten_chain_is_never_signed_or_extended() {
    let (app, team) = with_history().await;
    let (rewrite, hash) = forged(team.audit("dba", "").await.remove(3));
    app.database.execute(&rewrite).await;
    must_show(&team, 4, "not the one that the sealed head vouches for").await;

    app.database
        .execute(&format!(
            "UPDATE audit_chains SET hash = '{hash}' WHERE id = {CHAIN}"
        ))
        .await;
    must_show(&team, 5, "head was altered").await;
    team.post("/agents/dba/memory", json!({"content": "Third"}))
        .await
        .refused(409, "nothing can be recorded or done");
    assert_eq!(team.items("/agents/dba/memory").await.len(), 2);
}

#[tokio::test]
async fn a_run_that_delegates_to_a_subagent_whose_head_was_altered_fails_and_says_why() {
    let (app, team) = with_history().await;
    app.database
        .execute(&format!(
            "UPDATE audit_chains SET seq = 1 WHERE id = {CHAIN}"
        ))
        .await;
    let child = app.model.script([say("Never.")]);
    let parent = delegating(&app, [task("dba", &child)]);

    let run = team.run("lead", &parent).await;

    assert_eq!(run["status"], "failed");
    assert!(text(&run["error"]).contains("was altered"), "{run}");
    assert_eq!((parent.requests().len(), child.requests().len()), (1, 0));
    assert_eq!(team.audit("lead", "model.called").await.len(), 1);
}

#[tokio::test]
async fn entries_with_unusual_text_and_numbers_are_hashed_as_rfc_8785_says() {
    let (app, team) = TestApp::with_team().await;
    let names = [
        "\u{1}\u{8}\t\u{c}\u{1f}\u{7f}",
        "\"\\/",
        "\u{2028}\u{fb33}😀",
    ];
    team.run(
        "lead",
        delegating(&app, names.map(|name| call(name, json!({})))),
    )
    .await;
    team.patch(
        "/agents/lead",
        json!({"limits": {"max_tokens": 1_000_000_000_000_u64}}),
    )
    .await
    .ok();

    assert_eq!(
        team.get("/agents/lead/audit/verify").await.ok()["whole"],
        true
    );
    let called = team.audit("lead", "tool.called").await;
    assert!(
        names
            .iter()
            .all(|name| called.iter().any(|entry| entry["detail"]["tool"] == *name))
    );
}

#[tokio::test]
async fn a_list_with_an_unreadable_entry_says_so() {
    let (app, team) = with_history().await;
    app.database
        .execute(&format!(
            "UPDATE audit_entries SET entry = '' WHERE chain_id = {CHAIN} AND seq = 3"
        ))
        .await;

    for path in ["/agents/dba/audit", "/agents/dba/audit/3", "/audit"] {
        assert_eq!(
            team.get(path).await.refused(409, "Entry 3")["code"],
            "audit_chain_broken"
        );
    }
}

#[tokio::test]
async fn an_older_copy_of_the_database_shows_only_against_a_checkpoint_kept_elsewhere() {
    let (app, team) = with_history().await;
    app.database
        .execute("CREATE TABLE old_heads AS SELECT * FROM audit_chains")
        .await;
    let kept = team.get("/agents/dba/audit/export").await.text;
    let put_back = format!(
        "DELETE FROM audit_entries WHERE chain_id = {CHAIN} AND seq > 4;
         DELETE FROM audit_chains; INSERT INTO audit_chains SELECT * FROM old_heads"
    );
    app.database.execute(&put_back).await;
    team.post("/agents/dba/memory", json!({"content": "Another history"}))
        .await
        .ok();

    let export = team.get("/agents/dba/audit/export").await.text;
    let keys = app
        .nobody
        .under("")
        .get("/.well-known/jwks.json")
        .await
        .text;
    assert!(verify_export(export.as_bytes(), &keys, None).is_ok());
    let fault = verify_export(export.as_bytes(), &keys, Some(&kept)).unwrap_err();
    assert!(
        fault
            .detail
            .contains("not the one that the earlier checkpoint vouches for"),
        "{fault}"
    );
}

#[tokio::test]
async fn an_action_does_not_happen_when_its_entry_cannot_be_written() {
    let (app, team) = with_history().await;
    let lists = [
        "/agents",
        "/links",
        "/agents/dba/memory",
        "/agents/dba/workspace",
        "/providers",
        "/members",
        "/audit",
    ];
    let state = async || futures_util::future::join_all(lists.map(|list| team.items(list))).await;
    let before = state().await;

    app.database
        .execute("ALTER TABLE audit_entries RENAME TO out_of_reach")
        .await;
    for attempt in [
        team.post("/agents", json!({"name": "writer", "kind": "subagent"}))
            .await,
        team.delete("/agents/dba").await,
        team.delete("/agents/lead/links/dba").await,
        team.post("/agents/dba/memory", json!({"content": "Third"}))
            .await,
        team.put("/agents/dba/workspace/soul", json!({"content": "Changed"}))
            .await,
        team.delete("/providers/main").await,
        team.put("/members/operator@example.com", json!({"role": "admin"}))
            .await,
    ] {
        attempt.refused(500, "");
    }
    app.database
        .execute("ALTER TABLE out_of_reach RENAME TO audit_entries")
        .await;
    assert_eq!(state().await, before);
}
