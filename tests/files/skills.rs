//! Skills: taking them in, loading them, and carrying them with a team.

use super::*;

fn with_script() -> Vec<u8> {
    zipped([
        ("restoring/SKILL.md", SKILL.as_bytes()),
        ("restoring/scripts/check.sh", b"#!/bin/sh\necho checked"),
        ("restoring/logo.bin", &[0xff, 0, 1]),
        ("__MACOSX/restoring/._SKILL.md", b"clutter"),
    ])
}

async fn put(team: &Team, bytes: impl Into<Vec<u8>>) -> Response {
    team.send(Method::PUT, "/skills/restoring", bytes).await
}

fn paths(skill: &Value) -> Vec<&str> {
    each(skill["files"].as_array().unwrap(), "path")
}

#[tokio::test]
async fn a_prompt_has_only_the_description_and_the_rest_is_loaded_on_use() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    put(&team, with_script()).await.ok();
    let load = |more| call("Skill", json!({"name": "restoring"})).with(more);
    let loads = [
        json!({}),
        json!({"file": "scripts/check.sh"}),
        json!({"name": "other"}),
    ]
    .map(load);
    let script = delegating(&app, loads);

    team.run("dba", &script).await;

    let request = script.last_request();
    assert!(
        request.system().contains("How to restore a database")
            && !request.system().contains("Stop the writers")
    );
    assert_told(
        &request.results(),
        &["Stop the writers", "echo checked", "You have: [restoring]"],
    );
}

#[tokio::test]
async fn a_skill_file_as_people_save_it_gives_the_same_skill_and_leaves_its_other_files() {
    let (_app, team) = TestApp::with_team().await;
    put(&team, with_script()).await.ok();
    let windows = format!("\u{feff}{}", SKILL.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    let folded = SKILL.replace("description: How to", "description: >\n  How to\n ");

    for bytes in [
        windows.into(),
        utf16,
        folded.into(),
        format!("\n{SKILL}").into(),
    ] {
        let skill = put(&team, bytes).await.ok();
        assert_eq!(skill["description"], "How to restore a database");
        assert_eq!(paths(&skill), ["SKILL.md", "logo.bin", "scripts/check.sh"]);
    }
    let colon = put(&team, SKILL.replace("How to", "Use when: you"))
        .await
        .ok();
    assert_eq!(colon["description"], "Use when: you restore a database");
}

#[tokio::test]
async fn a_bad_skill_is_refused_with_the_cause_and_the_old_one_stays() {
    let (_app, team) = TestApp::with_team().await;
    put(&team, with_script()).await.ok();
    let beside = |path, bytes: Vec<u8>| zipped([("SKILL.md", SKILL.into()), (path, bytes)]);
    let before = team.get("/skills/restoring").await.ok();
    let cases = [
        (
            beside("../escape.sh", Vec::new()),
            422,
            "leads out of its folder",
        ),
        (
            beside("/etc/passwd", Vec::new()),
            422,
            "leads out of its folder",
        ),
        (
            beside("zeros", vec![0; 26 << 20]),
            413,
            "unpacks to over 25 MiB",
        ),
        (zipped([("README.md", SKILL)]), 422, "no SKILL.md"),
        (
            zipped([("a/SKILL.md", SKILL), ("b/SKILL.md", SKILL)]),
            422,
            "2 skills",
        ),
        (with_script()[..200].into(), 422, "broken"),
        ("---\nname: restoring\n---\nText".into(), 422, "description"),
    ];

    for (bytes, status, cause) in cases {
        put(&team, bytes).await.refused(status, cause);
    }

    assert_eq!(team.get("/skills/restoring").await.ok(), before);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn its_scripts_run_in_the_sandbox_and_cannot_be_changed_there() {
    let (app, team) = sandboxed().await;
    equip(&team, "dba").await;
    put(&team, with_script()).await.ok();
    let commands = [
        "/skills/restoring/scripts/check.sh",
        "echo changed >/skills/restoring/SKILL.md",
    ];
    let (granted, other) = (
        delegating(&app, commands.map(shell)),
        delegating(&app, [shell(commands[0])]),
    );

    team.run("dba", &granted).await;
    team.run("lead", &other).await;

    assert_told(&granted.last_request().results(), &["checked", "Read-only"]);
    assert_told(&other.last_request().results(), &["No such file"]);
}

#[tokio::test]
async fn skills_and_libraries_go_with_an_export_to_another_team() {
    let (app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;
    put(&team, with_script()).await.ok();
    let (files, other) = (
        team.get("/export").await.ok()["files"].clone(),
        app.team().await,
    );
    let apply = async || other.post("/apply", json!({"files": files})).await.ok();

    apply().await;

    assert_eq!(other.get("/export").await.ok()["files"], files);
    assert_eq!(
        other.download("/skills/restoring/files/logo.bin").await,
        [0xff, 0, 1]
    );
    let dba = other.get("/agents/dba").await.ok();
    assert_eq!(
        json!([dba["libraries"], dba["skills"]]),
        json!([["runbooks"], ["restoring"]])
    );
    assert_eq!(apply().await["changes"], json!([]));
}

#[tokio::test]
async fn grants_are_part_of_an_agents_versions() {
    let (_app, team) = TestApp::with_team().await;
    equip(&team, "dba").await;

    for (version, skills) in [(1, json!([])), (2, json!(["restoring"]))] {
        team.post(
            &format!("/agents/dba/versions/{version}/restore"),
            json!({}),
        )
        .await
        .ok();
        assert_eq!(team.get("/agents/dba").await.ok()["skills"], skills);
    }
}

#[tokio::test]
async fn an_imported_agent_gets_those_of_its_skills_that_the_team_has() {
    let (_app, team) = TestApp::with_team().await;
    put(&team, SKILL).await.ok();
    let file = "---\nname: restorer\ndescription: Restores\nskills: restoring, juggling\n---\nYou restore.";

    let imported = team.send(Method::POST, "/agents/import", file).await.ok();

    assert_eq!(
        team.get("/agents/restorer").await.ok()["skills"],
        json!(["restoring"])
    );
    assert!(
        imported["warnings"].to_string().contains("juggling"),
        "{imported}"
    );
}
