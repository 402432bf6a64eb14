//! Starting from a ref, and pushing a run's patch as a branch.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::tools::repositories::{bash, commit, with_repository};

async fn push(team: &Team, run: &Value, request: Value) -> Response {
    team.post(&Team::run_path(run, "/branch"), request).await
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_run_starts_from_any_ref_and_is_told_its_agents_file() {
    let (app, team, origin) = with_repository().await;
    bash(
        &origin,
        "git switch -qc release; echo released >a; echo 'Run make check.' >AGENTS.md",
    );
    commit(&origin);
    let id = bash(&origin, "git tag v1; git rev-parse HEAD; git switch -q -");

    for start in ["release", "v1", id.trim()] {
        let script = delegating(&app, [shell("cat a")]);
        team.start_with("lead", &script, json!({"wait": true, "ref": start}))
            .await;

        assert_told(&script.last_request().results(), &["released"]);
        assert!(
            script.last_request().system().contains("Run make check."),
            "{start}"
        );
    }
    team.post(
        "/agents/lead/runs",
        json!({"input": "Go", "ref": "--upload-pack=x"}),
    )
    .await
    .refused(422, "no name that git takes");
    team.post("/agents/dba/runs", json!({"input": "Go", "ref": "v1"}))
        .await
        .refused(422, "repository");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_turn_on_another_ref_does_not_get_the_last_turns_changes() {
    let (app, team, origin) = with_repository().await;
    bash(&origin, "git branch release");
    let first = team
        .run("lead", delegating(&app, [shell("echo mended >a")]))
        .await;
    let looking = delegating(&app, [shell("cat a")]);

    let elsewhere =
        json!({"wait": true, "conversation_id": first["conversation_id"], "ref": "release"});
    team.start_with("lead", &looking, elsewhere).await;

    assert_told(&looking.last_request().results()[1..], &["broken"]);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn an_admin_pushes_a_patch_once_to_a_new_branch_and_no_other_moves() {
    let (app, team, origin) = with_repository().await;
    let member = team.member("member").await;
    let run = member
        .run(
            "lead",
            delegating(&app, [shell("echo mended >a; printf '\\0\\1' >blob")]),
        )
        .await;
    let first = bash(
        &origin,
        "git branch taken; echo later >b; git rev-parse HEAD",
    );
    commit(&origin);
    let request = json!({"name": "fix/a", "title": "Mend a"});

    push(&member, &run, request.clone()).await.refused(403, "");
    push(&team.as_agent("lead").await, &run, request.clone())
        .await
        .refused(403, "");
    push(&team, &run, json!({"name": "taken"}))
        .await
        .refused(409, "exists");
    let (one, other) = tokio::join!(
        push(&team, &run, request.clone()),
        push(&team, &run, request.clone())
    );

    assert_eq!(
        [one.status.min(other.status), one.status.max(other.status)],
        [201, 409]
    );
    assert_eq!(bash(&origin, "git rev-parse taken fix/a^"), first.repeat(2));
    assert_eq!(
        bash(
            &origin,
            "git log -1 --format=%s fix/a; git show fix/a:a fix/a:blob"
        ),
        "Mend a\nmended\n\0\u{1}"
    );
    assert_eq!(
        each(
            &member.items(&Team::run_path(&run, "/branches")).await,
            "name"
        ),
        ["fix/a"]
    );
    assert_eq!(team.audit("lead", "branch.pushed").await.len(), 1);
    let idle = team.run("lead", app.model.script([])).await;
    push(&team, &idle, json!({"name": "nothing"}))
        .await
        .refused(409, "no changes");
}

/// With the user `ci`, who has the private repository `shop`. Gives a token of theirs.
async fn gitea(folder: &TempDir, port: u16) -> (Program, String) {
    let settings = format!(
        "[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL=http://127.0.0.1:{port}/\nDISABLE_SSH=true\n\
         [database]\nDB_TYPE=sqlite3\n[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n"
    );
    std::fs::write(folder.path().join("app.ini"), settings).unwrap();
    // Gitea refuses to run as root, and root's folders may hide it from anybody else.
    let is_root = folder.path().metadata().unwrap().uid() == 0;
    bash(folder, if is_root { "chown -R 65534 ." } else { "true" });
    let command = |words: &str| {
        let mut command = Command::new("gitea");
        command
            .args(["--work-path", folder.path().to_str().unwrap(), "--config"])
            .arg(folder.path().join("app.ini"));
        command
            .args(words.split(' '))
            .current_dir(folder)
            .env("HOME", folder.path());
        if is_root {
            command.uid(65534);
        }
        command
    };
    let printed = |words: &str| {
        let output = command(words).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    printed("migrate");
    printed(
        "admin user create --username ci --email ci@example.com --random-password --must-change-password=false",
    );
    let token = printed("admin user generate-access-token --username ci --scopes all --raw");
    let token = token.lines().last().unwrap().to_owned();
    let program = Program::listening_on(port, &mut command("web")).await;
    let api = Client::at(&format!("http://127.0.0.1:{port}/api/v1")).holding(&token);
    api.post(
        "/user/repos",
        json!({"name": "shop", "private": true, "auto_init": true}),
    )
    .await
    .ok();
    (program, token)
}

#[tokio::test]
#[ignore = "needs bubblewrap and Gitea"]
async fn a_pull_request_opens_on_gitea_with_the_receipt_and_pings_nobody() {
    let (folder, port) = (TempDir::new().unwrap(), free_port());
    let ((_gitea, token), (app, team)) = (gitea(&folder, port).await, sandboxed().await);
    let site = format!("http://127.0.0.1:{port}");
    team.put(
        "/repositories/shop",
        json!({"url": format!("{site}/ci/shop.git"), "token": token}),
    )
    .await
    .ok();
    team.patch("/agents/lead", json!({"repository": "shop"}))
        .await
        .ok();
    let script = app.model.script([
        calls([shell(
            "echo Mended >README.md; head -c 9M /dev/urandom >dump",
        )]),
        say("```\nDone, @everyone. Closes #1."),
    ]);
    let run = team.run("lead", &script).await;

    let branch = push(
        &team,
        &run,
        json!({"name": "mend", "title": "Mend it", "pull_request": true}),
    )
    .await
    .ok();

    assert_eq!(
        branch["pull_request_url"],
        format!("{site}/ci/shop/pulls/1"),
        "{branch}"
    );
    let api = Client::at(&format!("{site}/api/v1/repos/ci/shop")).holding(&token);
    let pull = api.get("/pulls/1").await.ok();
    assert_eq!(
        json!([pull["title"], pull["head"]["sha"], pull["base"]["ref"]]),
        json!(["Mend it", branch["commit"], "main"])
    );
    assert_says(
        &pull["body"],
        "```text\n'''\nDone, @everyone. Closes #1.\n```\n",
    );
    assert_says(&pull["body"], "### Missing from this branch");
    assert!(api.get("/pulls/1.diff").await.text.contains("+Mended"));
    assert!(!script.last_request().mentions(&token) && !app.database.holds(&token).await);
}
