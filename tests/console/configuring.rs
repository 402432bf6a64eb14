//! Making, linking and configuring agents, and what a refused form keeps.

use serde_json::json;

use super::admin;
use crate::harness::{each, text};

#[tokio::test]
async fn one_page_makes_a_subagent_from_a_template_links_it_and_shows_its_token_once() {
    let (_app, team, tab) = admin().await;

    let page = tab
        .submit("new-agent?template=cost-analyst", "create", &[])
        .await;

    let token = page.says("lead can delegate to it").secret().unwrap();
    assert_eq!(
        team.outside().holding(&token).get("/me").await.ok()["name"],
        "cost-analyst"
    );
    assert_eq!(
        each(&team.items("/agents/lead/links").await, "subagent"),
        ["dba", "cost-analyst"]
    );
    assert!(
        !tab.open("agents/cost-analyst/identity")
            .await
            .html
            .contains(&token)
    );
}

#[tokio::test]
async fn a_refused_agent_keeps_all_that_was_typed_and_is_not_half_made() {
    let (_app, team, tab) = admin().await;
    let typed = [
        ("title", "A \"second\" one"),
        ("profile", "plan"),
        ("provider", "main"),
        ("model", "small"),
    ];

    for (name, capability, field, cause) in [
        ("Bad Name", "Plans", "name", "lowercase"),
        ("dba", "\nTwo\nlines", "name", "dba"),
        ("planner", " ", "capability", "empty"),
    ] {
        let typed = [&typed[..], &[("name", name), ("capability", capability)]].concat();
        let page = tab.submit("new-agent", "create", &typed).await;
        page.blames(field, cause);
        typed
            .iter()
            .for_each(|(field, value)| assert_eq!(page.value("create", field), *value));
    }
    assert_eq!(team.items("/agents").await.len(), 2);
}

#[tokio::test]
async fn a_link_is_edited_in_place_and_the_roster_is_what_the_model_gets() {
    let (app, team, tab) = admin().await;
    let long = "x".repeat(1001);
    let refused = tab
        .submit("agents/lead/links", "edit&of=dba", &[("capability", &long)])
        .await;
    assert_eq!(
        refused
            .blames("capability", "limit is 1000")
            .value("edit&of=dba", "capability"),
        long
    );

    let page = tab
        .fill(
            &refused,
            "edit&of=dba",
            &[
                ("capability", "Indexes & <plans>"),
                ("examples", "a\n\n b"),
                ("examples", ""),
                ("examples", "c"),
            ],
        )
        .await;

    assert_eq!(
        team.get("/agents/lead/links/dba").await.ok()["examples"],
        json!(["a\n\n b", "c"])
    );
    team.run("lead", "Hello").await;
    let roster = page
        .tags()
        .find(|tag| tag.is("id", "roster"))
        .unwrap()
        .text();
    assert!(roster.contains("Indexes &") && app.model.requests()[0].system().contains(&roster));
}

#[tokio::test]
async fn unlinking_keeps_the_subagent_and_either_end_can_link_again() {
    let (_app, team, tab) = admin().await;
    for (page, capability) in [
        ("agents/lead/links", "From the parent"),
        ("agents/dba", "From the subagent"),
    ] {
        tab.submit("agents/lead/links", "unlink", &[])
            .await
            .says("No subagent is linked");
        tab.open("agents/dba")
            .await
            .says("No parent delegates to it");

        tab.submit(page, "link", &[("capability", capability)])
            .await
            .says(capability);

        assert_eq!(
            team.get("/agents/lead/links/dba").await.ok()["capability"],
            capability
        );
    }
}

#[tokio::test]
async fn a_conflicting_edit_shows_both_versions_and_loses_neither() {
    let (_app, team, tab) = admin().await;
    let editor = tab.open("agents/dba/files/soul").await;
    team.put(
        "/agents/dba/workspace/soul",
        json!({"content": "Their words"}),
    )
    .await
    .ok();

    let conflict = tab.fill(&editor, "save", &[("content", "My\nwords")]).await;

    conflict
        .with_status(409)
        .says("somebody changed this while you were editing")
        .says("Their words");
    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        "Their words"
    );
    tab.fill(&conflict, "save", &[])
        .await
        .says("Saved as version 3.");
    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        "My\nwords"
    );
    assert_eq!(
        team.get("/agents/dba/workspace/soul/revisions/2")
            .await
            .ok()["content"],
        "Their words"
    );
}

#[tokio::test]
async fn a_preview_saves_nothing_and_does_not_hide_a_conflict() {
    let (_app, team, tab) = admin().await;
    let editor = tab.open("agents/dba/files/soul").await;
    let preview = tab
        .fill(
            &editor,
            "save",
            &[("content", "**Mine**"), ("preview", "on")],
        )
        .await;
    assert!(preview.html.contains("<strong>Mine</strong>"));
    team.put("/agents/dba/workspace/soul", json!({"content": "Theirs"}))
        .await
        .ok();
    tab.fill(&preview, "save", &[]).await.with_status(409);
    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        "Theirs"
    );
}

#[tokio::test]
async fn history_shows_what_changed_and_restores_as_a_new_version() {
    let (_app, team, tab) = admin().await;
    for content in ["Same\nOld", "Same\nNew"] {
        tab.submit("agents/dba/files/vision", "save", &[("content", content)])
            .await;
    }
    tab.open("agents/dba/files/vision/history")
        .await
        .says("2 −Old2 +New");

    let page = tab
        .submit("agents/dba/files/vision/history?version=2", "restore", &[])
        .await;

    assert_eq!(
        page.says("Saved as version 4.").value("save", "content"),
        "Same\nOld"
    );
    assert_eq!(
        team.items("/agents/dba/workspace/vision/revisions")
            .await
            .len(),
        4
    );
}

#[tokio::test]
async fn a_file_that_is_too_large_stays_in_the_editor_and_a_huge_form_is_refused() {
    let (_app, _team, tab) = admin().await;
    let large = "é".repeat(200_000);
    let page = tab
        .submit("agents/dba/files/soul", "save", &[("content", &large)])
        .await;
    assert_eq!(
        page.with_status(413)
            .blames("content", "256 KiB")
            .value("save", "content"),
        large
    );

    tab.fill(&page, "save", &[("content", &"x".repeat(4 * 1024 * 1024))])
        .await
        .with_status(413)
        .says("4 MiB");
}

#[tokio::test]
async fn memory_is_added_searched_corrected_and_forgotten() {
    let (_app, team, tab) = admin().await;
    for content in ["Backups run at two.", "The replica lags."] {
        tab.submit("agents/dba/memory", "add", &[("content", content)])
            .await
            .says(content);
    }
    let found = tab.open("agents/dba/memory?q=backup").await;
    found.says("Backups run at two.").lacks("replica");

    let corrected = tab
        .fill(&found, "correct", &[("content", "Backups run at three.")])
        .await;
    tab.fill(corrected.says("at three").lacks("replica"), "forget", &[])
        .await
        .says("No memory matches");

    assert_eq!(
        each(&team.items("/agents/dba/memory").await, "content"),
        ["The replica lags."]
    );
}

#[tokio::test]
async fn settings_that_are_saved_untouched_change_nothing() {
    let (_app, team, tab) = admin().await;
    let limits =
        json!({"max_steps": 7, "max_tokens": 9000, "max_cost_usd": 0.000125, "max_parallel": 3});
    let settings = json!({"provider": "main", "task_models": ["a", "b"], "tools": ["MemorySearch"], "limits": limits});
    team.patch("/agents/dba", settings).await.ok();

    for name in ["lead", "dba"] {
        let before = team.get(&format!("/agents/{name}")).await.ok();
        for part in [
            "model",
            "tools",
            "connections",
            "approvals",
            "directory",
            "limits",
        ] {
            tab.submit(&format!("agents/{name}/settings"), part, &[])
                .await
                .says("The settings are saved.");
        }
        let after = team.get(&format!("/agents/{name}")).await.ok();
        for field in [
            "provider",
            "model",
            "task_models",
            "profile",
            "tools",
            "limits",
        ] {
            assert_eq!(after[field], before[field], "{name}'s {field}");
        }
    }
}

#[tokio::test]
async fn a_bad_limit_is_named_beside_its_field_and_the_rest_is_kept() {
    let (_app, team, tab) = admin().await;
    tab.submit(
        "agents/dba/settings",
        "tools",
        &[("tools", "MemorySave"), ("profile", "verify")],
    )
    .await;
    let page = tab
        .submit(
            "agents/dba/settings",
            "limits",
            &[("max_steps", "many"), ("max_cost_usd", "1.50")],
        )
        .await;
    page.with_status(422).blames("max_steps", "whole number");
    tab.fill(&page, "limits", &[("max_steps", " 12 ")])
        .await
        .with_status(200);

    let agent = team.get("/agents/dba").await.ok();
    assert_eq!(
        (text(&agent["profile"]), &agent["tools"]),
        ("verify", &json!(["MemorySave"]))
    );
    assert_eq!(
        (
            &agent["limits"]["max_steps"],
            &agent["limits"]["max_cost_usd"]
        ),
        (&json!(12), &json!(1.5))
    );
}

#[tokio::test]
async fn an_agent_is_paused_resumed_duplicated_archived_and_restored() {
    let (_app, team, tab) = admin().await;
    for (action, state) in [
        ("pause", "paused"),
        ("resume", "active"),
        ("archive", "archived"),
        ("restore", "active"),
    ] {
        tab.submit("agents/dba", action, &[])
            .await
            .says(&format!("dba is {state}."));
        assert_eq!(team.get("/agents/dba").await.ok()["state"], state);
    }
    tab.submit("agents/dba", "duplicate", &[("name", "lead")])
        .await
        .blames("name", "lead");
    assert!(
        tab.submit("agents/dba", "duplicate", &[])
            .await
            .secret()
            .is_some()
    );
    assert_eq!(team.get("/agents/dba-copy").await.ok()["kind"], "subagent");
}

#[tokio::test]
async fn a_token_is_replaced_and_revoked() {
    let (_app, team, tab) = admin().await;
    let status = async |token: &str| team.outside().holding(token).get("/me").await.status;
    let old = team.as_agent("dba").await.token.clone().unwrap();

    let new = tab
        .submit("agents/dba/identity", "rotate", &[])
        .await
        .secret()
        .unwrap();
    assert_eq!((status(&old).await, status(&new).await), (401, 200));

    tab.submit("agents/dba/identity", "revoke", &[])
        .await
        .says("No token is in force.");
    assert_eq!(status(&new).await, 401);
}
