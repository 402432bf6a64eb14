//! Results that are cut, and reading on in them.

use super::shell::{sandboxed, shell};
use super::*;
use crate::harness::wire::Answer;
use crate::harness::{ChatRequest, NEWEST_TASK, Service, call, computed, task};
use crate::runs::{claim, read, set_limits, write_file};

fn log(lines: usize) -> String {
    (0..lines)
        .map(|line| {
            format!(
                "línea {line} is {}\n",
                if line == lines - 2 {
                    "a PANIC osprey"
                } else {
                    "fine"
                }
            )
        })
        .collect()
}

/// Both agents may read an API that answers everything with this text.
async fn serving(text: String) -> (TestApp, Team, Service) {
    let (app, team) = TestApp::with_team().await;
    let api = Service::start(move |_| Answer::new(200, "text/plain", &text));
    team.put(
        "/connections/api",
        json!({"kind": "http", "address": api.url}),
    )
    .await
    .ok();
    for agent in ["lead", "dba"] {
        grant(&team, agent, json!({"api": ["get"]})).await;
    }
    (app, team, api)
}

fn fetch() -> Call {
    call("api__get", json!({"path": "log"}))
}

fn read_on(more: Value) -> Call {
    call("ResultRead", json!({"evidence": "e1"})).with(more)
}

#[tokio::test]
async fn the_end_of_four_megabytes_is_found_and_a_quote_from_there_is_verified() {
    let (app, team, api) = serving(log(180_000)).await;
    let found =
        json!({"found": [{"claim": "It panicked", "evidence": "e1", "quote": "a PANIC osprey"}]});

    let (told, report) = attempt(
        &app,
        &team,
        [
            fetch(),
            read_on(json!({"find": "panic"})),
            claim("Bad.", found),
        ],
    )
    .await;

    assert!(!told[0].contains("osprey") && told[1].contains("osprey") && told[1].len() < 1000);
    assert_eq!(
        (&report["status"], &report["found"][0]["verified"]),
        (&json!("complete"), &json!(true))
    );
    assert_eq!(
        (failures(&report), api.received().len()),
        (vec!["truncated"], 1)
    );
}

#[tokio::test]
async fn a_parent_pages_through_its_own_cut_result_with_nothing_lost_or_repeated() {
    let (app, team, _api) = serving(log(8000)).await;
    let next_page = |request: &ChatRequest| {
        let latest = request.results().pop().unwrap();
        match latest.split_once("Go on with offset ") {
            Some((_, rest)) => calls([read_on(json!({"offset": rest.split_once('.').unwrap().0}))]),
            None => say("That is all."),
        }
    };
    let script = app.model.script([
        calls([fetch()]),
        calls([read_on(json!({}))]),
        computed(next_page).repeated(),
    ]);

    team.run("lead", &script).await;

    let results = script.last_request().results();
    let (start, mark) = results[0].rsplit_once('\n').unwrap();
    let rest: String = results[1..]
        .iter()
        .map(|page| page.split_once('\n').unwrap().1)
        .collect();
    assert!(mark.contains("ResultRead with the evidence e1"), "{mark}");
    assert!(format!("{start}{rest}") == format!("HTTP 200 OK\n{}", log(8000)));
}

#[tokio::test]
async fn a_small_window_gets_shorter_results() {
    let (app, team, _api) = serving(log(8000)).await;
    set_limits(&team, "dba", json!({"context_tokens": 8192})).await;

    let (told, _) = attempt(&app, &team, [fetch()]).await;

    assert!(told[0].contains("[Cut after 8192 of"));
}

#[tokio::test]
async fn what_was_read_on_in_a_private_result_stays_private_and_goes_with_its_conversation() {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "dba", "vision", &log(4000)).await;
    let found = json!({"found": [{"claim": "So", "evidence": "e2", "quote": "fine"}]});
    let steps = [
        read("vision"),
        read_on(json!({"find": "PANIC"})),
        claim("Read.", found),
    ];
    let child = app.model.script(steps.map(|step| calls([step])));
    let reopen = call(
        "TaskOutput",
        json!({"task_id": NEWEST_TASK, "evidence": "e2"}),
    );
    let parent = app
        .model
        .script([calls([task("dba", &child)]), calls([reopen])]);

    let run = team.run("lead", &parent).await;

    assert!(
        parent.last_request().results()[1].contains("files or memory")
            && !parent.last_request().mentions("osprey")
    );
    assert_eq!(
        app.database.texts("SELECT content FROM long_results").await,
        [log(4000)]
    );
    team.delete(&format!(
        "/conversations/{}",
        run["conversation_id"].as_str().unwrap()
    ))
    .await
    .ok();
    assert!(
        app.database
            .texts("SELECT content FROM long_results")
            .await
            .is_empty()
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_command_shows_its_start_and_its_end_and_the_middle_can_be_read() {
    let (app, team) = sandboxed().await;

    let (told, _) = attempt(
        &app,
        &team,
        [shell("seq 200000"), read_on(json!({"find": "\n111111\n"}))],
    )
    .await;

    assert!(
        told[0].starts_with("[e1] 1\n2\n")
            && told[0].ends_with("\n200000\n")
            && !told[0].contains("111111")
    );
    assert!(told[1].contains("111110\n111111\n111112"), "{}", told[1]);
}
