//! A team as files.

use proptest::collection::vec;
use proptest::prelude::Strategy;
use proptest::sample::select;

use super::*;
use crate::harness::{PROVIDER_KEY, for_all, merged, text};

async fn export(team: &Team) -> Value {
    team.get("/export").await.ok()["files"].clone()
}

/// The paths that change.
async fn apply(team: &Team, files: &Value, options: Value) -> Vec<String> {
    let outcome = team
        .post("/apply", merged(json!({"files": files}), options))
        .await
        .ok();
    column(&outcome["changes"], "path")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

/// Text that YAML likes to take for something else.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = vec![
        "no", "null", "1e3", "~", ": ", " #", "- ", "\"", "'", "\\", "*", "&", "!", "|", "{", "[",
        "%", "é", "🐘", "  ", "0x1F",
    ];
    let endings = vec!["no", "null", "12", ":", "a"];
    (vec(select(pieces), 0..4), select(endings))
        .prop_map(|(middle, ending)| format!("{}{ending}", middle.concat()).trim().to_owned())
}

#[tokio::test]
async fn an_export_applied_to_another_team_loses_nothing_and_a_second_apply_changes_nothing() {
    for_all(3, vec(vec(awkward(), 9), 3..7), async |texts| {
        survives_a_round_trip(texts).await
    })
    .await;
}

/// Makes an agent of each list of texts.
async fn survives_a_round_trip(texts: Vec<Vec<String>>) {
    let (app, team) = without_model().await;
    for (number, mut texts) in texts.into_iter().enumerate() {
        let name = format!("agent-{number}");
        let mut words = || texts.pop().unwrap();
        let settings = json!({"kind": "subagent", "title": words(), "model": words(), "limits": {"max_steps": number + 1, "max_cost_usd": 0.1}});
        team.agent(
            &name,
            merged(
                settings,
                [
                    json!({"tools": []}),
                    json!({"profile": "explore"}),
                    json!({}),
                ][number % 3]
                    .clone(),
            ),
        )
        .await;
        relink(
            &team,
            &name,
            &format!("{}\n{}", words(), words()),
            &[&words()],
        )
        .await;
        team.put(
            &format!("/agents/{name}/workspace/soul"),
            json!({"content": format!(" {}\n\n", words())}),
        )
        .await
        .ok();
        let schedule = json!({"name": words(), "when": "25 6 * * 1", "timezone": "Asia/Kolkata", "instruction": format!("{}\n {}\n", words(), words())});
        team.post(&format!("/agents/{name}/schedules"), schedule)
            .await
            .ok();
    }
    team.put(
        "/agents/lead/heartbeat",
        json!({"every_seconds": 600, "may_delegate": true}),
    )
    .await
    .ok();
    team.put(
        "/policies/calm",
        json!({"source": "forbid (principal, action, resource == Tool::\"Shell\");"}),
    )
    .await
    .ok();
    let (files, other) = (export(&team).await, app.team().await);

    // The team's lists are empty, as the other's are.
    assert_eq!(
        apply(&other, &files, json!({})).await.len(),
        files.as_object().unwrap().len() - delegant_platform::operating::portable::LISTS.len()
    );

    assert_eq!(export(&other).await, files);
    for (list, fields) in [
        (
            "/agents",
            &["name", "title", "model", "tools", "profile", "limits"][..],
        ),
        ("/links", &["subagent", "capability", "examples"]),
        (
            "/schedules",
            &["agent", "name", "instruction", "next_run_at"],
        ),
    ] {
        let read = async |team: &Team| -> std::collections::BTreeSet<_> {
            let row = |item: &Value| {
                Value::from_iter(fields.iter().map(|field| item[field].clone())).to_string()
            };
            team.items(list).await.iter().map(row).collect()
        };
        assert_eq!(read(&other).await, read(&team).await);
    }
    let before = other.items("/audit").await;
    assert!(
        apply(&other, &files, json!({"prune": true}))
            .await
            .is_empty()
    );
    assert_eq!(other.items("/audit").await, before);
    assert!(!files.to_string().contains(PROVIDER_KEY));
}

#[tokio::test]
async fn a_dry_run_shows_the_diff_and_only_pruning_deletes() {
    let (_app, team) = TestApp::with_team().await;
    let files =
        json!({"agents/lead/agent.yaml": "kind: agent\n", "agents/lead/soul.md": "Be brief.\n"});

    let shown = team
        .post("/apply", json!({"files": files, "dry_run": true}))
        .await
        .ok();
    assert!(
        text(&shown["changes"][0]["diff"]).contains("\n+Be brief.\n") && shown["applied"] == false
    );
    assert_eq!(
        apply(&team, &files, json!({})).await,
        ["agents/lead/soul.md"]
    );
    assert_eq!(team.items("/links").await.len(), 1);

    apply(&team, &files, json!({"prune": true})).await;
    assert_eq!(team.get("/agents/dba").await.ok()["state"], "archived");
}

#[tokio::test]
async fn one_bad_file_is_named_and_nothing_is_saved() {
    let (_app, team) = TestApp::with_team().await;
    let before = export(&team).await;

    for (path, content, cause) in [
        (
            "agents/z/agent.yaml",
            "kind: agent\ncolour: red\n",
            "colour",
        ),
        (
            "agents/z/agent.yaml",
            "kind: agent\nlinks:\n  nobody:\n    capability: Any\n",
            "nobody",
        ),
        ("agents/dba/agent.yaml", "kind: agent\n", "never changes"),
        (
            "agents/dba/agent.yaml",
            "kind: subagent\nlinks:\n  a:\n    capability: Any\n",
            "subagent",
        ),
        (
            "policies/open.cedar",
            "permit (principal, action, resource);",
            "forbid",
        ),
        ("../outside.md", "", "Expected"),
    ] {
        let files = json!({"agents/a/agent.yaml": "kind: subagent\n", path: content});
        let refusal = team
            .post("/apply", json!({"files": files}))
            .await
            .refused(422, cause);
        assert!(
            text(&refusal["detail"]).starts_with(path.trim_end_matches("/agent.yaml")),
            "{refusal}"
        );
    }
    assert_eq!(export(&team).await, before);
}

#[tokio::test]
async fn a_list_of_tools_that_was_emptied_grants_none() {
    let (_app, team) = crate::harness::TestApp::with_team().await;

    team.post(
        "/apply",
        json!({"files": {"agents/dba/agent.yaml": "kind: subagent\ntools:\n"}}),
    )
    .await
    .ok();

    assert_eq!(team.get("/agents/dba").await.ok()["tools"], json!([]));
}
