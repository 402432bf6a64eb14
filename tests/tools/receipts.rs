//! Receipts that hold target by target.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::shell::{sandboxed, shell};
use super::*;
use crate::harness::wire::Answer;
use crate::harness::{NEWEST_TASK, Service, call, each, for_all, task, text};
use crate::runs::{assert_says, claim, delegating, json_results, read, save};

/// An API that answers with the status which a request's body asks for, or else with that in its path's last part.
fn cluster() -> Service {
    Service::start(|request| {
        let in_path = request
            .path
            .rsplit('/')
            .next()
            .and_then(|part| part.parse().ok());
        let status = request.body["status"].as_u64().or(in_path).unwrap_or(200);
        Answer::json(
            status as u16,
            json!({"line": "disk \"orders\"\n    is full"}),
        )
    })
}

async fn with_cluster() -> (TestApp, Team, Service) {
    let (app, team) = TestApp::with_team().await;
    let api = cluster();
    team.put(
        "/connections/k8s",
        json!({"kind": "http", "address": api.url, "methods": ["GET", "POST"]}),
    )
    .await
    .ok();
    grant(&team, "dba", json!({"k8s": ["get", "post"]})).await;
    (app, team, api)
}

fn get(path: &str) -> Call {
    call("k8s__get", json!({"path": path}))
}

fn post(path: &str, status: u16) -> Call {
    call(
        "k8s__post",
        json!({"path": path, "body": {"status": status}}),
    )
}

fn working_around(failed: &str, by: &str) -> Call {
    claim(
        "Nothing is wrong.",
        json!({"worked_around": [{"evidence": failed, "by": by}]}),
    )
}

fn list<'a>(report: &'a Value, name: &str) -> &'a [Value] {
    report["receipt"][name].as_array().unwrap()
}

#[tokio::test]
async fn a_denial_is_made_good_by_no_success_elsewhere_and_no_claim() {
    let (app, team, _api) = with_cluster().await;

    for status in [401, 403] {
        let denied = format!("/payments/{status}");
        let (_, report) = attempt(
            &app,
            &team,
            [get(&denied), get("/web"), working_around("e1", "e2")],
        )
        .await;

        assert_eq!(
            (text(&report["status"]), failures(&report)),
            ("partial", vec!["denied"])
        );
        assert_says(&report["incomplete_because"], &format!("GET {denied}"));
        assert_eq!(each(list(&report, "looked_at"), "target"), ["GET /web"]);
    }
}

#[tokio::test]
async fn a_call_with_no_answer_is_made_good_by_its_own_target_or_by_a_later_success_that_is_named()
{
    let (app, team, _api) = with_cluster().await;
    let cases = [
        (vec![post("/a", 503), post("a", 200)], "complete", None),
        (vec![post("/a", 429), post("/b", 200)], "partial", None),
        (
            vec![post("/a", 408), get("/b"), working_around("[e1]", "E2")],
            "complete",
            Some("e2"),
        ),
        (
            vec![get("/b"), post("/a", 500), working_around("e2", "e1")],
            "partial",
            None,
        ),
        (
            vec![
                post("/a", 500),
                get("/404"),
                get("/b"),
                working_around("e1", "e2"),
            ],
            "partial",
            None,
        ),
        (
            vec![post("/a", 500), working_around("e1", "e2")],
            "partial",
            None,
        ),
        (vec![get("/404"), get("/b")], "complete", None),
    ];

    for (made, status, by) in cases {
        let (told, report) = attempt(&app, &team, made).await;

        let claimed = list(&report, "failures")[0]["worked_around_by"].as_str();
        assert_eq!((text(&report["status"]), claimed), (status, by), "{told:?}");
    }
}

#[tokio::test]
async fn targets_that_differ_only_past_what_is_shown_are_different() {
    let (app, team, _api) = with_cluster().await;
    let long = "a".repeat(300);

    let (_, report) = attempt(
        &app,
        &team,
        [
            post(&format!("{long}/x"), 403),
            post(&format!("{long}/y"), 200),
        ],
    )
    .await;

    assert_eq!(report["status"], "partial");
    assert_eq!(
        text(&list(&report, "failures")[0]["target"])
            .chars()
            .count(),
        160
    );
}

#[tokio::test]
async fn changes_are_listed_whatever_the_subagent_says_and_private_targets_are_not_shown() {
    let (app, team, _api) = with_cluster().await;
    let made = [
        post("/scale", 200),
        post("/drain", 504),
        post("/refused", 422),
        save("heron"),
        read("soul"),
    ];

    let (_, report) = attempt(&app, &team, made).await;

    let expected = json!([
        {"tool": "k8s__post", "target": "POST /scale", "evidence": "e1", "outcome": "done"},
        {"tool": "k8s__post", "target": "POST /drain", "evidence": "e2", "outcome": "unknown"},
        {"tool": "MemorySave", "target": "", "evidence": "e4", "outcome": "done"},
    ]);
    assert_eq!(report["receipt"]["changes"], expected);
    assert_eq!(
        report["receipt"]["looked_at"],
        json!([{"tool": "WorkspaceRead", "target": "", "evidence": "e5"}])
    );
    assert_eq!(
        team.audit("lead", "delegation.finished").await[0]["detail"]["changes"],
        3
    );
}

#[tokio::test]
async fn a_task_that_used_no_tool_says_so() {
    let (app, team) = TestApp::with_team().await;

    let (_, guessed) = attempt(&app, &team, [claim("All is well.", json!({}))]).await;
    let (_, looked) = attempt(&app, &team, [read("soul")]).await;

    assert_eq!(
        [&guessed, &looked].map(|report| report["receipt"].get("used_no_tool")),
        [Some(&json!(true)), None]
    );
}

#[tokio::test]
async fn a_parent_gets_the_first_ten_of_each_list_and_can_open_the_rest() {
    let (app, team, _api) = with_cluster().await;
    let looks = (0..25).map(|number| get(&format!("/pod-{number}-")));
    let child = app.model.script([calls(looks), say("word ".repeat(5000))]);
    let rest = call(
        "TaskOutput",
        json!({"task_id": NEWEST_TASK, "evidence": "receipt"}),
    );
    let parent = app
        .model
        .script([calls([task("dba", &child)]), calls([rest])]);

    team.run("lead", &parent).await;

    let [first, whole] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (
            list(&first, "looked_at").len(),
            &first["receipt"]["looked_at_count"]
        ),
        (10, &json!(25))
    );
    assert_says(&whole["receipt"], "GET /pod-24-");
}

#[tokio::test]
async fn a_quote_is_verified_across_white_space_and_escapes() {
    let (app, team, _api) = with_cluster().await;
    let found = ["disk \"orders\" is full", "is empty"]
        .map(|quote| json!({"claim": "So", "evidence": "e1", "quote": quote}));

    let (_, report) = attempt(
        &app,
        &team,
        [get("/log"), claim("Full.", json!({"found": found}))],
    )
    .await;

    assert_eq!(
        [0, 1].map(|finding| report["found"][finding]["verified"] == true),
        [true, false]
    );
}

#[tokio::test]
async fn resuming_a_task_does_not_wash_a_denial_away() {
    let (app, team, _api) = with_cluster().await;
    let first = delegating(&app, [post("/payments", 403), get("/404"), get("/web")]);
    let resume = |script| calls([task("dba", script).with(json!({"resume": NEWEST_TASK}))]);
    let parent = app.model.script([
        calls([task("dba", first)]),
        resume(app.model.script([say("Nothing is wrong.")])),
        resume(delegating(&app, [post("/payments", 200)])),
    ]);

    team.run("lead", &parent).await;

    let reports = json_results(&parent.last_request());
    assert_eq!(each(&reports, "status"), ["partial", "partial", "complete"]);
    assert_eq!(each(list(&reports[1], "failures"), "evidence"), ["t1e1"]);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_command_that_was_not_found_or_was_killed_is_a_failure_to_look_and_one_that_ran_is_not() {
    let (app, team) = sandboxed().await;
    let cases = [
        ("kubectl-absent get pods", "partial"),
        (
            "kubectl-absent get pods 2>/dev/null | grep Crash || echo none",
            "partial",
        ),
        ("/etc/ld.so.cache", "partial"),
        ("sh -c 'kill -9 $$'", "partial"),
        ("grep nothing /dev/null", "complete"),
        ("command -v kubectl-absent || echo absent", "complete"),
        ("set -o pipefail; yes | head -1", "complete"),
    ];

    for (command, status) in cases {
        let (told, report) = attempt(&app, &team, [shell(command), shell("echo fine")]).await;

        assert_eq!(report["status"], status, "{told:?}");
        assert_eq!(
            list(&report, "looked_at").len(),
            if status == "complete" { 2 } else { 1 }
        );
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn what_is_written_in_the_parents_own_directory_is_a_change() {
    let (app, team) = sandboxed().await;
    team.put(
        "/agents/lead/links/dba",
        json!({"capability": "Databases", "shares_directory": true}),
    )
    .await
    .ok();
    let writing = delegating(
        &app,
        [
            call("FileWrite", json!({"path": "a", "content": "x"})),
            shell("touch b"),
        ],
    );

    let shared = delegate(&app, &team, &writing, json!({"isolation": "shared"})).await;
    let forked = delegate(&app, &team, &writing, json!({})).await;

    assert_eq!(
        each(list(&shared, "changes"), "outcome"),
        ["done", "unknown"]
    );
    assert_eq!(
        (
            list(&forked, "changes").len(),
            &forked["receipt"]["directory"]["changed_count"]
        ),
        (0, &json!(2))
    );
}

#[derive(Clone, Debug)]
enum Move {
    /// The target, and the status that it is answered with.
    Write(&'static str, u16),
    Read(&'static str, u16),
    Remember,
}

fn moves() -> impl Strategy<Value = Vec<Vec<Move>>> {
    let target = || prop::sample::select(vec!["/payments", "/web", "/billing"]);
    let status = || prop::sample::select(vec![200, 200, 200, 201, 401, 403, 404, 409, 429, 500]);
    let one = prop_oneof![
        4 => (target(), status()).prop_map(|(target, status)| Move::Write(target, status)),
        2 => (target(), status()).prop_map(|(target, status)| Move::Read(target, status)),
        1 => Just(Move::Remember),
    ];
    vec(vec(one, 1..3), 1..4)
}

#[tokio::test]
async fn no_complete_report_hides_a_denied_target_and_no_write_is_missing_from_changes() {
    let (app, team, api) = with_cluster().await;
    let statuses = RefCell::new(BTreeSet::new());

    for_all(
        80,
        (moves(), vec((1..7, 1..7), 0..4)),
        async |(steps, claims): (Vec<Vec<Move>>, Vec<(i32, i32)>)| {
            let as_call = |one: &Move| match one {
                Move::Write(target, status) => post(target, *status),
                Move::Read(target, status) => get(&format!("{target}/{status}")),
                Move::Remember => save("A note"),
            };
            let claims = claims.iter().map(
                |(failed, by)| json!({"evidence": format!("e{failed}"), "by": format!("e{by}")}),
            );
            let ending = calls([claim(
                "Nothing is wrong.",
                json!({"worked_around": Value::from_iter(claims)}),
            )]);
            let script = app.model.script(
                steps
                    .iter()
                    .map(|step| calls(step.iter().map(as_call)))
                    .chain([ending]),
            );
            let received_before = api.received().len();

            let report = delegate(&app, &team, &script, json!({})).await;

            let made: Vec<&Move> = steps.iter().flatten().collect();
            let is_lifted = |place: usize, denied| {
                made[place..].iter().any(
                    |later| matches!(later, Move::Write(target, 200..300) if *target == denied),
                )
            };
            let stays_denied = made.iter().enumerate().any(|(place, one)| match one {
                Move::Write(target, 401 | 403) => !is_lifted(place, *target),
                other => matches!(other, Move::Read(_, 401 | 403)),
            });
            assert!(
                !(stays_denied && report["status"] == "complete"),
                "{report}"
            );

            let may_have_acted = |status: &Value| !matches!(status.as_u64(), Some(401..=409));
            let received = api.received().split_off(received_before);
            let written = received.iter().filter(|request| {
                request.method == "POST" && may_have_acted(&request.body["status"])
            });
            let (remembered, posted): (Vec<_>, Vec<_>) = each(list(&report, "changes"), "target")
                .into_iter()
                .partition(|target| target.is_empty());
            assert_eq!(
                posted,
                Vec::from_iter(written.map(|request| format!("POST {}", request.path)))
            );
            assert_eq!(
                remembered.len(),
                made.iter()
                    .filter(|one| matches!(one, Move::Remember))
                    .count()
            );
            statuses
                .borrow_mut()
                .insert((text(&report["status"]).to_owned(), stays_denied));
        },
    )
    .await;

    assert_eq!(
        statuses.into_inner().len(),
        3,
        "the cases no longer reach every kind of report"
    );
}
