//! The commands for daily work, against a server.

use serde_json::{Value, json};

use crate::harness::binary::{delegant, outcome};
use crate::harness::{PASSWORD, Team, TestApp, each, say, task};
use crate::runs::delegating;

/// What a command printed, or its complaint.
fn typed(app: &TestApp, words: &str, input: &str) -> Result<String, String> {
    outcome(
        delegant(&app.database, words).env("DELEGANT_LOGIN_FILE", "login.json"),
        input,
    )
}

async fn signed_in() -> (TestApp, Team) {
    let (app, team) = TestApp::with_team().await;
    let login = format!(
        "login --server {} --email {} --password-stdin",
        app.url(""),
        team.email
    );
    assert!(
        typed(&app, "agents", "")
            .unwrap_err()
            .contains("delegant login")
    );
    assert!(
        typed(&app, &login, PASSWORD)
            .unwrap()
            .contains("in the team team-1")
    );
    (app, team)
}

fn write(app: &TestApp, path: &str, content: &str) {
    let file = app.database.folder().join(path);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, content).unwrap();
}

#[tokio::test]
async fn a_login_is_remembered_for_its_own_server_alone() {
    let (app, _team) = signed_in().await;

    let agents: Vec<Value> =
        serde_json::from_str(&typed(&app, "agents --json", "").unwrap()).unwrap();

    assert_eq!(each(&agents, "name"), ["lead", "dba"]);
    assert_eq!(
        typed(&app, "links", "").unwrap(),
        "PARENT  SUBAGENT  CAPABILITY\nlead    dba       The work of a dba\n"
    );
    assert!(
        typed(&app, &format!("agents --server {}", app.model.url), "")
            .unwrap_err()
            .contains("delegant login")
    );
    assert!(
        typed(&app, "completions bash", "")
            .unwrap()
            .contains("test-routing")
    );
}

#[tokio::test]
async fn a_run_shows_its_delegations_keeps_escapes_from_the_terminal_and_fails_with_the_run() {
    let (app, _team) = signed_in().await;
    let working = app.model.script([
        crate::harness::calls([task("dba", "Look.")]),
        say("Done.\u{1b}[2J"),
    ]);
    let failing = app.model.script([say("").always_failing(400)]);

    let mut command = delegant(
        &app.database,
        &format!("run lead {working} --login-file login.json"),
    );
    let output = command.output().unwrap();

    assert_eq!(
        (
            output.status.success(),
            String::from_utf8(output.stdout).unwrap().as_str()
        ),
        (true, "Done.[2J\n")
    );
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .starts_with("→ dba: A small job\n← dba: complete\n")
    );
    assert!(
        typed(&app, "run lead -", &failing.to_string())
            .unwrap_err()
            .contains("the script fails here")
    );
}

#[tokio::test]
async fn an_audit_trail_is_tailed_exported_and_verified() {
    let (app, team) = signed_in().await;
    team.run("lead", delegating(&app, [task("dba", "Look.")]))
        .await;
    write(
        &app,
        "keys.json",
        &app.nobody
            .under("")
            .get("/.well-known/jwks.json")
            .await
            .text,
    );

    let tail = typed(&app, "audit tail dba -n 2 --once", "").unwrap();
    typed(&app, "audit export dba --output dba.jsonl", "").unwrap();

    assert_eq!(
        Vec::from_iter(
            tail.lines()
                .map(|line| line.split_whitespace().nth(2).unwrap())
        ),
        ["model.called", "run.finished"]
    );
    assert!(
        typed(&app, "audit verify dba.jsonl --keys keys.json", "")
            .unwrap()
            .contains("is whole")
    );
}

#[tokio::test]
async fn a_folder_is_imported_without_its_readme_and_its_examples_are_tests() {
    let (app, team) = signed_in().await;
    write(&app, "mine/README.md", "# Our agents\n");
    write(
        &app,
        "mine/deep/keeper.agent.md",
        "---\ndescription: Hives and honey <example>Count the hives</example>\n---\n",
    );

    assert!(
        typed(&app, "import mine --parent lead --dry-run", "")
            .unwrap()
            .ends_with("Would import 1.\n")
    );
    assert!(
        typed(&app, "import mine --parent lead", "")
            .unwrap()
            .contains("README.md: skipped.")
    );
    assert!(
        typed(&app, "import mine", "")
            .unwrap_err()
            .contains("refused 1")
    );
    write(
        &app,
        "mine/deep/keeper.agent.md",
        "---\ndescription: Hives and honey <example>Count the hives</example>\n---\nBe calm.",
    );
    assert!(
        typed(&app, "import mine --parent lead --update", "")
            .unwrap()
            .contains("keeper\n  Changes Soul.")
    );
    assert!(
        typed(&app, "test-routing", "")
            .unwrap()
            .contains("1 passed and 0 failed")
    );

    team.post(
        "/agents/lead/links/dba/examples",
        json!({"task": "Sell the honey"}),
    )
    .await
    .ok();
    assert!(
        typed(&app, "test-routing lead", "")
            .unwrap_err()
            .contains("1 of the routing tests failed")
    );
}

#[tokio::test]
async fn an_exported_folder_is_edited_and_applied() {
    let (app, team) = signed_in().await;
    typed(&app, "export team", "").unwrap();
    write(&app, "team/agents/dba/soul.md", "\u{feff}Be brief.\r\n");

    assert!(
        typed(&app, "apply team", "")
            .unwrap()
            .ends_with("+Be brief.\nFiles changed: 1.\n")
    );

    assert_eq!(
        typed(&app, "apply team", "").unwrap(),
        "The team already matches.\n"
    );
    assert_eq!(
        team.get("/agents/dba/workspace/soul").await.ok()["content"],
        "Be brief.\n"
    );
}
