//! Work on a repository, in worktrees and on other nodes.

use std::process::Command;

use delegant::Role;
use tempfile::TempDir;

use super::shell::{sandboxed, shell};
use super::*;
use crate::harness::{Hold, OPERATOR, call, nth_task, task, text, until};
use crate::runs::{delegating, only_child};

pub fn commit(origin: &TempDir) {
    bash(
        origin,
        "git add .; git -c user.name=Test -c user.email=test@example.com commit -qm More",
    );
}

pub fn bash(folder: &TempDir, script: &str) -> String {
    let output = Command::new("bash")
        .args(["-ec", script])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// `lead` works in a repository whose test passes once both of its files are mended.
pub async fn with_repository() -> (TestApp, Team, TempDir) {
    let ((app, team), origin) = (sandboxed().await, TempDir::new().unwrap());
    bash(
        &origin,
        "git init -q; echo broken >a; echo broken >b; echo '! grep broken a b && echo passed' >test.sh; git add .
                   git -c user.name=Test -c user.email=test@example.com commit -qm First",
    );
    let terms = json!({"url": origin.path()});
    team.put("/repositories/shop", terms.clone())
        .await
        .refused(403, "Only an operator");
    team.put(&format!("/members/{OPERATOR}"), json!({"role": "admin"}))
        .await
        .ok();
    team.with_token(app.operator.token.as_ref().unwrap())
        .put("/repositories/shop", terms)
        .await
        .ok();
    team.patch("/agents/lead", json!({"repository": "shop"}))
        .await
        .ok();
    (app, team, origin)
}

fn isolated(app: &TestApp, isolation: &str, command: &str) -> Call {
    task("dba", delegating(app, [shell(command)])).with(json!({"isolation": isolation}))
}

fn apply(index: usize) -> Call {
    call(
        "TaskPatch",
        json!({"task_id": nth_task(index), "apply": true}),
    )
}

fn directory(run: &Value) -> &Value {
    &run["report"]["receipt"]["directory"]
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn two_children_mend_a_repository_in_parallel_and_a_verifier_runs_its_tests() {
    let (app, team, origin) = with_repository().await;
    team.subagent("lead", "checker", json!({"profile": "verify"}))
        .await;
    let checking = delegating(&app, [shell("bash test.sh; git branch -a; git stash list")]);
    let mending = [
        "echo mended >a; git commit -qam Mend",
        "echo scrap >b; git stash -q; echo mended >b",
    ];
    let parent = app.model.script([
        calls(mending.map(|command| isolated(&app, "worktree", command))),
        calls([apply(0), apply(1)]),
        calls([task("checker", &checking)]),
    ]);

    let run = team.run("lead", &parent).await;

    let checked = &checking.last_request().results()[0];
    assert!(
        checked.contains("passed") && !checked.contains("task-") && !checked.contains("stash"),
        "{checked}"
    );
    let children = team.children(&run).await;
    assert_eq!(
        [0, 1].map(|child| text(&directory(&children[child])["changed"][0])),
        ["a", "b"]
    );
    assert_eq!(
        bash(&origin, "cat a; git log --oneline | wc -l"),
        "broken\n1\n"
    );
    std::fs::write(
        origin.path().join("all.patch"),
        team.get(&Team::run_path(&run, "/patch")).await.text,
    )
    .unwrap();
    assert_eq!(
        bash(&origin, "git apply all.patch; bash test.sh"),
        "passed\n"
    );
    let left = || {
        std::fs::read_dir(app.database.folder().join("runs"))
            .unwrap()
            .flatten()
            .any(|entry| entry.path().is_dir())
    };
    until("the directories to go", async || (!left()).then_some(())).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn overlapping_patches_are_reported_and_an_unchanged_worktree_leaves_none() {
    let (app, team, _origin) = with_repository().await;
    let work =
        ["echo one >a", "echo two >a", "true"].map(|command| isolated(&app, "worktree", command));
    let parent = app.model.script([calls(work), calls([apply(0), apply(1)])]);

    let children = team.children(&team.run("lead", &parent).await).await;

    let overlaps: Vec<_> = children[..2]
        .iter()
        .flat_map(|child| directory(child)["overlaps"].as_array().unwrap())
        .collect();
    assert!(
        !overlaps.is_empty()
            && overlaps
                .iter()
                .all(|overlap| overlap["files"] == json!(["a"]))
    );
    assert_told(
        &parent.last_request().results()[3..],
        &["is applied", "Nothing was applied"],
    );
    team.get(&Team::run_path(&children[2], "/patch"))
        .await
        .refused(404, "patch");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_stopped_child_returns_its_patch_and_nothing_that_it_planted_runs_outside() {
    let (app, team, origin) = with_repository().await;
    let (hold, sprung) = (
        Hold::new(),
        origin.path().join("sprung").display().to_string(),
    );
    let planting = format!(
        "git config core.fsmonitor 'touch {sprung}'; ln -s {}/a link; echo half >b",
        origin.path().display()
    );
    let child = app
        .model
        .script([calls([shell(planting)]), say("Never.").held(&hold)]);
    let run = team
        .start(
            "lead",
            delegating(
                &app,
                [task("dba", &child).with(json!({"isolation": "worktree"}))],
            ),
        )
        .await;
    hold.reached().await;

    let child = only_child(&team, &run).await;
    team.cancel(&child).await;

    assert_eq!(
        directory(&team.finished(&child).await)["changed"],
        json!(["b", "link"])
    );
    let patch = team.get(&Team::run_path(&child, "/patch")).await.text;
    assert!(
        patch.contains("+half")
            && patch.contains("new file mode 120000")
            && !patch.contains("+broken"),
        "{patch}"
    );
    assert!(!origin.path().join("sprung").exists());
    hold.release();
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_conversations_next_turn_starts_from_what_the_last_one_left() {
    let (app, team, _origin) = with_repository().await;
    let first = team
        .run("lead", delegating(&app, [shell("echo mended >a")]))
        .await;
    let looking = delegating(&app, [shell("cat a")]);

    team.start_with(
        "lead",
        &looking,
        json!({"wait": true, "conversation_id": first["conversation_id"]}),
    )
    .await;

    assert!(looking.last_request().results()[1].contains("mended"));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn changes_that_no_longer_apply_are_told_of_and_are_not_forgotten() {
    let (app, team, origin) = with_repository().await;
    let first = team
        .run("lead", delegating(&app, [shell("echo mended >a")]))
        .await;
    bash(
        &origin,
        "echo moved >a; git -c user.name=Test -c user.email=test@example.com commit -qam Second",
    );
    let again = json!({"wait": true, "conversation_id": first["conversation_id"]});
    let (child, parent) = (
        delegating(&app, [shell("cat a")]),
        delegating(&app, [shell("cat /tmp/earlier.patch")]),
    );

    team.start_with(
        "lead",
        delegating(&app, [task("dba", &child)]),
        again.clone(),
    )
    .await;
    team.start_with("lead", &parent, again).await;

    assert_told(&child.last_request().results(), &["no longer apply"]);
    assert!(
        parent
            .last_request()
            .results()
            .pop()
            .unwrap()
            .contains("+mended")
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_patch_has_the_files_of_repositories_inside_the_directory() {
    let (app, team, _origin) = with_repository().await;
    let nesting = "git init -q x; git init -q x/y; echo one >x/1; echo two >x/y/2; cd x/y; git add .; git commit -qm Two";

    let run = team
        .run(
            "lead",
            delegating(&app, [isolated(&app, "worktree", nesting)]),
        )
        .await;

    assert_eq!(
        directory(&only_child(&team, &run).await)["changed"],
        json!(["x/1", "x/y/2"])
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_patch_that_is_too_large_keeps_its_small_files_and_the_run_says_what_it_lost() {
    let (app, team, _origin) = with_repository().await;

    let run = team
        .run(
            "lead",
            delegating(
                &app,
                [shell("echo mended >a; head -c 9M /dev/urandom >dump")],
            ),
        )
        .await;

    assert!(
        run["status"] == "failed" && text(&run["error"]).ends_with(": dump."),
        "{run}"
    );
    assert!(
        team.get(&Team::run_path(&run, "/patch"))
            .await
            .text
            .contains("+mended")
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn what_a_child_left_in_its_parents_directory_outlives_a_crash() {
    let ((mut app, team, _origin), hold) = (with_repository().await, Hold::new());
    team.put(
        "/agents/lead/links/dba",
        json!({"capability": "Mends", "shares_directory": true}),
    )
    .await
    .ok();
    let parent = app.model.script([
        calls([isolated(&app, "shared", "echo mended >a")]),
        say("Done.").held(&hold),
    ]);
    let run = team.start("lead", parent).await;
    hold.reached().await;

    app.crash().await;
    hold.release();
    app.boot().await;

    team.finished(&run).await;
    assert!(
        team.get(&Team::run_path(&run, "/patch"))
            .await
            .text
            .contains("+mended")
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL and bubblewrap"]
async fn a_remote_child_runs_on_the_node_with_its_label() {
    let (app, team, _origin) = with_repository().await;
    team.put(
        "/agents/lead/links/dba",
        json!({"capability": "Builds", "node_label": "big"}),
    )
    .await
    .ok();
    let (elsewhere, hold) = (TempDir::new().unwrap(), Hold::new());
    std::fs::copy(
        app.database.folder().join("secret.key"),
        elsewhere.path().join("secret.key"),
    )
    .unwrap();
    let labelled = |settings: &mut delegant::ServerSettings| {
        (settings.role, settings.worker.labels) = (Role::Worker, vec!["big".to_owned()]);
        settings.platform.data_dir = elsewhere.path().to_owned();
    };
    let child = app
        .model
        .script([calls([shell("echo remote >a")]), say("Done.").held(&hold)]);
    let remote = task("dba", &child).with(json!({"isolation": "remote"}));
    let parent = app.model.script([
        calls([shell("true")]),
        calls([remote]),
        calls([apply(0)]),
        calls([shell("cat a")]),
    ]);
    let run = team.start("lead", &parent).await;
    let id = until("the task", async || team.children(&run).await.pop()).await["id"].clone();

    let _second = app.another_node(labelled).await;
    hold.reached().await;
    assert!(elsewhere.path().join("runs").join(text(&id)).exists());
    hold.release();

    assert_eq!(team.finished(&run).await["status"], "completed");
    assert!(parent.last_request().results()[3].contains("remote"));
    assert_eq!(team.audit("lead", "delegation.finished").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_stage_starts_from_the_patches_of_its_inputs_and_says_so_if_one_does_not_apply() {
    let (app, team, _origin) = with_repository().await;
    let stage = |id: &str, command: &str, inputs: &[&str]| {
        let prompt = delegating(&app, [shell(command)]).to_string();
        json!({"id": id, "subagent_type": "dba", "prompt": prompt, "isolation": "worktree", "input_from": inputs})
    };
    let stages = [
        stage("one", "echo mended >a", &[]),
        stage("rival", "echo otherwise >a", &[]),
        stage("two", "echo mended >b", &["one"]),
        stage("check", "bash test.sh", &["two"]),
        stage("clash", "true", &["one", "rival"]),
    ];

    let run = team
        .run(
            "lead",
            delegating(
                &app,
                [call(
                    "TaskBatch",
                    json!({"description": "Mend", "stages": stages}),
                )],
            ),
        )
        .await;

    let children = team.children(&run).await;
    let of = |id: &str| {
        children
            .iter()
            .find(|child| text(&child["description"]).starts_with(id))
            .unwrap()
    };
    assert_eq!(directory(of("two"))["changed"], json!(["b"]));
    assert_eq!(team.transcript(of("check")).await[2]["content"], "passed\n");
    assert_eq!(
        of("check")["report"]["receipt"]["starts_from"],
        json!([of("one")["id"], of("two")["id"]])
    );
    assert_eq!(of("clash")["report"]["status"], "partial");
    assert!(text(&of("clash")["report"]["incomplete_because"]).contains(text(&of("rival")["id"])));
}
