//! Files in a run's directory, and those that it hands back.

use super::*;

fn share(path: &str) -> Call {
    call("FileShare", json!({"path": path}))
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_child_works_on_its_file_and_what_it_shares_is_in_its_report() {
    let (app, team) = sandboxed().await;
    let (costs, other) = (
        team.upload("costs.csv", "b\na\n").await,
        team.upload("other.csv", "x").await,
    );
    let child = app.model.script([
        calls([shell(
            "ls /work/files/; sort /work/files/costs.csv >sorted.csv",
        )]),
        calls([share("sorted.csv"), share("absent.csv")]),
        say("Sorted."),
    ]);
    let parent = delegating(
        &app,
        [task("dba", &child).with(json!({"files": ["costs.csv"]}))],
    );

    let run = run_with(&team, &parent, &[&costs, &other]).await;

    let results = child.last_request().results();
    assert_told(&results, &["costs.csv", "is shared", "There is no file"]);
    assert!(!results[0].contains("other.csv"));
    let child = only_child(&team, &run).await;
    assert_eq!(child["files"], child["report"]["files"]);
    assert_eq!(
        each(child["files"].as_array().unwrap(), "name"),
        ["sorted.csv"]
    );
    assert_eq!(
        team.download(&content_of(&child["files"][0])).await,
        b"a\nb\n"
    );
    assert!(parent.last_request().results()[0].contains("sorted.csv"));
    let entries = json!(team.audit("dba", "file.shared").await);
    assert!(
        entries[0].is_object() && !entries.to_string().contains("sorted"),
        "{entries}"
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn sharing_a_file_under_the_name_of_a_given_one_leaves_that() {
    let (app, team) = sandboxed().await;
    let steps = [
        shell("echo new >costs.csv"),
        share("costs.csv"),
        shell("cat files/costs.csv"),
    ];
    let script = app.model.script(steps.map(|step| calls([step])));

    let run = run_with(&team, &script, &[&team.upload("costs.csv", "old").await]).await;

    assert_told(&script.last_request().results()[2..], &["old"]);
    assert_eq!(team.download(&content_of(&run["files"][0])).await, b"new\n");
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_link_shares_nothing_of_the_servers() {
    let (app, team) = sandboxed().await;
    let key = app.database.folder().join("secret.key");
    let script = app.model.script([
        calls([shell(format!("ln -s {} link", key.display()))]),
        calls([share("link"), share(key.to_str().unwrap())]),
    ]);

    let run = team.run("lead", &script).await;

    assert!(key.exists());
    assert_told(
        &script.last_request().results()[1..],
        &["There is no file"; 2],
    );
    assert_eq!(run["files"], json!([]));
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn an_agent_with_no_file_library_or_skill_has_only_the_tool_to_share() {
    let (app, team) = sandboxed().await;
    let script = app.model.script([]);

    team.run("lead", &script).await;

    let request = script.last_request();
    let offered = ["FileShare", "LibrarySearch", "LibraryRead", "Skill"]
        .map(|tool| request.tools().contains(&tool));
    assert_eq!(offered, [true, false, false, false]);
}
