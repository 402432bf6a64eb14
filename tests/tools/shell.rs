//! The shell and file tools.

use delegant_runtime::SandboxLimits;

use super::*;
use crate::harness::{Hold, OPERATOR, Service, call, task, text};
use crate::runs::{delegating, only_child};

pub async fn sandboxed() -> (TestApp, Team) {
    let limits = SandboxLimits {
        memory_mib: 128,
        processes: 32,
        disk_mib: 16,
    };
    let (app, team) = TestApp::with(move |settings| settings.worker.sandbox = Some(limits))
        .await
        .staffed()
        .await;
    assert_eq!(
        team.get("/sandbox").await.ok(),
        json!({"available": true, "problem": null})
    );
    (app, team)
}

pub fn shell(command: impl std::fmt::Display) -> Call {
    call("Shell", json!({"command": command.to_string()}))
}

#[tokio::test]
async fn without_a_sandbox_there_is_no_shell() {
    let (app, team) = TestApp::with_team().await;

    let (_, report) = attempt(
        &app,
        &team,
        [shell("true"), call("FileRead", json!({"path": "a"}))],
    )
    .await;

    assert_eq!(failures(&report), ["denied"; 2]);
    assert!(
        app.model
            .requests()
            .iter()
            .all(|request| !request.tools().contains(&"Shell"))
    );
    assert_eq!(team.get("/sandbox").await.ok()["available"], false);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn files_are_written_edited_searched_and_read_and_an_exit_status_is_in_the_receipt() {
    let (app, team) = sandboxed().await;
    let name = "-a b/$(odd).txt";
    let edit = |old: &str| {
        call(
            "FileEdit",
            json!({"path": name, "old_string": old, "new_string": "two\nthree"}),
        )
    };

    let (told, report) = attempt(
        &app,
        &team,
        [
            call(
                "FileWrite",
                json!({"path": name, "content": "one\r\none\r\n2\r\n"}),
            ),
            edit("one"),
            edit("2"),
            call("FileSearch", json!({"pattern": "^thr"})),
            call("FileRead", json!({"path": name, "offset": 3, "limit": 1})),
            shell("echo out; echo err >&2; exit 3"),
        ],
    )
    .await;

    assert_told(
        &told,
        &[
            "Wrote 13",
            "occurs 2 times",
            "Replaced 1",
            "(odd).txt:4:three",
            "two\r\n[The file goes on at line 4.]",
            "status 3.\nout\nerr",
        ],
    );
    assert_eq!(failures(&report), ["failed", "exited"]);
    let directory = &report["receipt"]["directory"];
    assert_eq!(
        (&directory["changed"], &directory["patch"]),
        (&json!([name]), &json!(false))
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_command_sees_nothing_of_the_server_and_has_a_network_only_from_an_operator() {
    let (app, team) = sandboxed().await;
    let (service, data) = (
        Service::agreeable(),
        app.database.folder().display().to_string(),
    );
    let port = service.url.rsplit(':').next().unwrap();
    let connect = || {
        shell(format!(
            "exec 3<>/dev/tcp/127.0.0.1/{port} && printf 'GET / HTTP/1.1\\r\\n\\r\\n' >&3 && head -1 <&3"
        ))
    };

    let (told, _) = attempt(
        &app,
        &team,
        [
            shell(format!("ln -s {data} link; ls link/")),
            call("FileWrite", json!({"path": "link/planted", "content": "x"})),
            shell("echo \"[${CARGO_PKG_NAME:-}]\"; touch /usr/planted"),
            connect(),
        ],
    )
    .await;
    assert_told(
        &told,
        &[
            "No such file",
            "link",
            "[]\ntouch: cannot touch '/usr/planted': Read-only",
            "Connection refused",
        ],
    );
    assert!(!app.database.folder().join("planted").exists() && service.received().is_empty());

    team.patch("/agents/dba", json!({"network": true}))
        .await
        .refused(403, "operator");
    team.put(&format!("/members/{OPERATOR}"), json!({"role": "admin"}))
        .await
        .ok();
    team.with_token(app.operator.token.as_ref().unwrap())
        .patch("/agents/dba", json!({"network": true}))
        .await
        .ok();
    assert_told(
        &attempt(&app, &team, [connect()]).await.0,
        &["HTTP/1.1 200"],
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn time_memory_processes_disk_and_output_are_capped_and_the_run_goes_on() {
    let (app, team) = sandboxed().await;

    let (told, _) = attempt(
        &app,
        &team,
        [
            shell("echo begun; sleep 60").with(json!({"timeout_seconds": 1})),
            shell("for _ in 1 2 3 4; do { head -c 60M /dev/zero; sleep 30; } | tail -c 60M >/dev/null & done; wait"),
            shell("for _ in {1..40}; do sleep 30 & done; wait"),
            shell("for name in a b c; do head -c 8M /dev/zero >$name; done"),
            shell("rm a b c; seq 200000"),
        ],
    )
    .await;

    assert_told(
        &told,
        &[
            "after 1 seconds.\nbegun",
            "128 MiB of memory",
            "32 processes",
            "16 MiB of disk",
            "ResultRead with the evidence e5 reads on",
        ],
    );
    // A result holds 50,000 characters of output, beside the mark of the cut.
    assert!(told[4].len() < 50_200 && told[4].contains("200000"));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_child_works_in_a_copy_unless_its_link_lets_it_share_and_a_reader_cannot_write() {
    let (app, team) = sandboxed().await;
    team.subagent("lead", "scout", json!({"profile": "explore"}))
        .await;
    let (writing, shared) = (
        delegating(&app, [shell("echo child >>note; cat note")]),
        json!({"isolation": "shared"}),
    );
    let [forked, refused] =
        [json!({}), shared.clone()].map(|how| calls([task("dba", &writing).with(how)]));
    let steps = [
        calls([shell("echo parent >note")]),
        forked,
        refused,
        calls([task("scout", &writing)]),
        calls([shell("cat note")]),
    ];
    let parent = app.model.script(steps);

    team.run("lead", &parent).await;
    assert_told(&writing.requests()[1].results(), &["parent\nchild"]);
    assert_told(
        &writing.last_request().results(),
        &["Read-only file system"],
    );
    let told = parent.last_request().results();
    assert!(
        told[2].contains("share") && !told[4].contains("child"),
        "{told:#?}"
    );

    team.put(
        "/agents/lead/links/dba",
        json!({"capability": "Notes", "shares_directory": true}),
    )
    .await
    .ok();
    let parent = app.model.script([
        calls([task("dba", &writing).with(shared)]),
        calls([shell("cat note")]),
    ]);
    team.run("lead", &parent).await;
    assert!(parent.last_request().results()[1].contains("child"));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_directory_outlives_a_crash_and_its_loss_is_told_to_the_model_and_in_the_receipt() {
    let (mut app, team) = sandboxed().await;
    let (first, second) = (Hold::new(), Hold::new());
    let steps = [
        calls([shell("echo kept >note")]),
        calls([shell("cat note")]).held(&first),
        calls([shell("cat note")]).held(&second),
    ];
    let child = app.model.script(steps);
    let run = team
        .start("lead", delegating(&app, [task("dba", &child)]))
        .await;

    first.reached().await;
    app.crash().await;
    first.release();
    app.boot().await;
    second.reached().await;
    let id = only_child(&team, &run).await["id"].clone();
    std::fs::remove_dir_all(app.database.folder().join("runs").join(text(&id))).unwrap();
    second.release();

    team.finished(&run).await;
    assert_told(
        &child.last_request().results()[1..],
        &["kept", "No such file"],
    );
    assert!(child.last_request().mentions("lost"));
    assert_eq!(
        only_child(&team, &run).await["report"]["receipt"]["directory"]["lost"],
        true
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_search_takes_the_globs_that_models_write_and_a_bad_pattern_is_no_empty_result() {
    let (app, team) = sandboxed().await;
    let search =
        |pattern: &str, glob: &str| call("FileSearch", json!({"pattern": pattern, "glob": glob}));
    let searches =
        ["src/*.rs", "src/**/*.rs", "*.{toml,rs}", "*.toml"].map(|glob| search("here", glob));
    let made = [shell("mkdir src; echo here >src/a.rs; echo made")]
        .into_iter()
        .chain(searches)
        .chain([search("(", "*")]);

    let (told, _) = attempt(&app, &team, made).await;

    assert_told(
        &told,
        &[
            "made",
            "src/a.rs:1",
            "src/a.rs:1",
            "src/a.rs:1",
            "Nothing matches",
            "Unmatched",
        ],
    );
}

/// It is paid for at every step of every run, so a new tool or argument must earn its place.
#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn with_every_tool_our_own_part_of_a_prompt_is_small() {
    let (app, team) = sandboxed().await;
    let child = app.model.script([say("Done.")]);
    let parent = delegating(&app, [task("dba", &child)]);

    team.run("lead", &parent).await;

    for (script, most_bytes) in [(parent, 12_500), (child, 8_500)] {
        let body = &script.requests()[0].body;
        let bytes = json!([body["messages"], body["tools"]]).to_string().len();
        assert!(bytes <= most_bytes, "{bytes}");
    }
}
