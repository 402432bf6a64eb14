//! Map-reduce, pipelines, waves and the supervisor.

use super::*;
use crate::harness::*;

fn stage(id: &str, subagent: &str, prompt: impl std::fmt::Display, more: Value) -> Value {
    merged(
        json!({"id": id, "subagent_type": subagent, "prompt": prompt.to_string()}),
        more,
    )
}

/// Answers with its item, and is silent for those that begin with "bad".
fn checker(app: &TestApp) -> String {
    let check =
        |request: &ChatRequest| match request.said_by("user")[0].split_once("Check ").unwrap().1 {
            item if item.starts_with("bad") => say(""),
            item => say(format!("checked {item}")),
        };
    format!("{} Check {{item}}", app.model.script([computed(check)]))
}

#[tokio::test]
async fn map_reduce_goes_on_past_a_failure_and_counts_it() {
    let (app, team) = TestApp::with_team().await;
    let merge = app.model.script([say("One table.")]);
    let parent = delegating(
        &app,
        [batch(json!([
            stage(
                "each",
                "dba",
                checker(&app),
                json!({"items": ["orders", "bad disk", "users"]})
            ),
            stage("merge", "dba", &merge, json!({"input_from": ["each"]})),
        ]))],
    );

    let run = team.run("lead", &parent).await;

    let [result] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (text(&result["status"]), &result["missing"]),
        ("partial", &json!(1))
    );
    assert_eq!(
        result["stages"][0]["outcomes"],
        json!({"complete": 2, "failed": 1})
    );
    assert_eq!(
        each(result["reports"].as_array().unwrap(), "summary"),
        ["", "One table."]
    );
    assert!(
        ["checked orders", "checked users", "nothing to say"]
            .iter()
            .all(|words| merge.last_request().mentions(words))
    );
    assert!(!parent.last_request().mentions("checked orders"));
    assert_eq!(team.children(&run).await.len(), 4);
    assert_eq!(team.audit("lead", "delegation.finished").await.len(), 4);
}

#[tokio::test]
async fn map_reduce_told_to_stop_stops_the_running_and_starts_no_more() {
    let (app, team) = TestApp::with_team().await;
    set_limits(&team, "lead", json!({"max_parallel": 2})).await;
    let (slow, fails) = (
        app.model.script([say("Never.").held(&Hold::new())]),
        app.model.script([say("")]),
    );
    let items = [
        slow.to_string(),
        fails.to_string(),
        "third".to_owned(),
        "fourth".to_owned(),
    ];
    let stages = json!([
        stage("each", "dba", "{item}", json!({"items": items})),
        stage("merge", "dba", "Merge.", json!({"input_from": ["each"]}))
    ]);
    let parent = delegating(&app, [batch(stages).with(json!({"on_failure": "stop"}))]);

    let run = team.run("lead", &parent).await;

    assert_eq!(
        each(&team.children(&run).await, "status"),
        ["cancelled", "failed"]
    );
    let [result] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (
            text(&result["status"]),
            &result["missing"],
            &result["stopped_early"]
        ),
        ("failed", &json!(5), &json!(true))
    );
    assert_eq!(result["stages"][0]["not_started"], 2);
}

#[tokio::test]
async fn five_hundred_items_fit_the_parents_window_and_can_all_be_paged() {
    let (app, team) = TestApp::with_team().await;
    let items: Vec<_> = (0..500).map(|number| format!("host-{number}")).collect();
    let next_page = |request: &ChatRequest| {
        let last = json_results(request).pop().unwrap();
        let offset = if last["stages"].is_array() {
            Some(0)
        } else {
            last["next_offset"].as_u64()
        };
        let page = |offset| {
            calls([call(
                "TaskOutput",
                json!({"task_id": last["batch_id"], "offset": offset}),
            )])
        };
        offset.map_or_else(|| say("Done."), page)
    };
    let map = batch(json!([stage(
        "each",
        "dba",
        checker(&app),
        json!({"items": items})
    )]));
    let parent = app
        .model
        .script([calls([map]), computed(next_page).repeated()]);

    assert_eq!(team.run("lead", &parent).await["output"], "Done.");

    assert!(
        parent
            .last_request()
            .results()
            .iter()
            .all(|result| result.chars().count() <= 12_000)
    );
    let results = json_results(&parent.last_request());
    assert_eq!(
        (
            text(&results[0]["status"]),
            &results[0]["stages"][0]["complete"]
        ),
        ("complete", &json!(500))
    );
    assert!(results[0]["reports_left_out"].as_u64() > Some(400));
    let paged: Vec<_> = results[1..]
        .iter()
        .flat_map(|page| each(page["reports"].as_array().unwrap(), "summary"))
        .collect();
    assert_eq!(
        paged,
        items
            .iter()
            .map(|item| format!("checked {item}"))
            .collect::<Vec<_>>()
    );
}

#[tokio::test]
async fn a_batch_that_cannot_work_is_refused_whole_with_the_cause() {
    let (app, team) = TestApp::with_team().await;
    let fine = stage("a", "dba", "Hello", json!({}));
    let cases = [
        (json!([]), "1 to 20 stages"),
        (
            json!([fine, stage("b", "nobody", "Hello", json!({}))]),
            "not one of your subagents",
        ),
        (json!([fine, fine]), "Two stages"),
        (
            json!([
                stage("b", "dba", "Hello", json!({"input_from": ["a"]})),
                fine
            ]),
            "neither an earlier stage",
        ),
        (
            json!([stage("a", "dba", "Hello", json!({"items": vec!["x"; 501]}))]),
            "1 to 500 items",
        ),
        (
            json!([stage("a", "dba", "Hello", json!({"workers": 2}))]),
            "items for its workers",
        ),
        (
            json!([stage("a", "dba", "Hello", json!({"itms": ["x"]}))]),
            "itms",
        ),
    ];
    let parent = delegating(&app, cases.iter().map(|(stages, _)| batch(stages.clone())));

    let run = team.run("lead", &parent).await;

    assert_told(
        &parent.last_request().results(),
        &cases.map(|(_, cause)| cause),
    );
    assert!(team.children(&run).await.is_empty());
}

#[tokio::test]
async fn a_pipeline_passes_a_whole_long_report_by_its_id() {
    let (app, team) = TestApp::with_team().await;
    let first = app
        .model
        .script([say(format!("{} the last word", "finding ".repeat(3000)))]);
    let second = app.model.script([say("Written.")]);
    let next = task("dba", &second).with(json!({"input_from": [NEWEST_TASK]}));
    let parent = app
        .model
        .script([calls([task("dba", &first)]), calls([next]), say("Done.")]);

    team.run("lead", &parent).await;

    assert!(
        second.last_request().mentions("the last word")
            && !parent.last_request().mentions("the last word")
    );
}

#[tokio::test]
async fn plan_then_execute_in_parallel_then_verify_fix_and_verify_again() {
    let (app, team) = TestApp::with_team().await;
    for profile in ["plan", "execute", "verify"] {
        team.subagent("lead", profile, json!({"profile": profile}))
            .await;
    }
    let wave = Hold::new();
    let plan = app.model.script([say("Change the API and the schema.")]);
    let [api, schema] =
        ["API changed.", "Schema changed."].map(|done| app.model.script([say(done).held(&wave)]));
    let fix = app.model.script([say("Index added.")]);
    let verify = app.model.script([computed(|request| {
        let passed = request.mentions("Index added.");
        calls([claim(
            if passed {
                "All is well."
            } else {
                "An index is missing."
            },
            json!({"data": {"passed": passed}}),
        )])
    })]);
    let first_round = batch(json!([
        stage("plan", "plan", &plan, json!({})),
        stage("api", "execute", &api, json!({"input_from": ["plan"]})),
        stage(
            "schema",
            "execute",
            &schema,
            json!({"input_from": ["plan"]})
        ),
        stage(
            "check",
            "verify",
            &verify,
            json!({"input_from": ["api", "schema"]})
        ),
    ]));
    let second_round = batch(json!([
        stage("fix", "execute", &fix, json!({"input_from": [NEWEST_TASK]})),
        stage("check", "verify", &verify, json!({"input_from": ["fix"]})),
    ]));
    let until_passed = move |request: &ChatRequest| {
        match json_results(request).pop().unwrap()["reports"][0]["data"]["passed"].as_bool() {
            Some(true) => say("Verified."),
            _ => calls([second_round.clone()]),
        }
    };

    let run = team
        .start(
            "lead",
            app.model
                .script([calls([first_round]), computed(until_passed).repeated()]),
        )
        .await;
    wave.reached_by(2).await;
    assert!(verify.requests().is_empty());
    wave.release();

    assert_eq!(team.finished(&run).await["output"], "Verified.");
    assert_eq!(
        each(&team.children(&run).await, "agent"),
        ["plan", "execute", "execute", "verify", "execute", "verify"]
    );
    assert!(
        api.last_request().mentions("Change the API")
            && fix.last_request().mentions("An index is missing.")
    );
    assert!(
        verify.requests()[0].mentions("API changed.")
            && verify.requests()[0].mentions("Schema changed.")
    );
}

#[tokio::test]
async fn a_supervisor_tries_a_failed_task_again_and_records_each_attempt() {
    let (app, team) = TestApp::with_team().await;
    let flaky = app.model.script([say("Third time.").failing([401, 401])]);
    let parent = delegating(&app, [task("dba", &flaky).with(json!({"retries": 5}))]);

    team.run("lead", &parent).await;

    let [report] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(report["summary"], "Third time.");
    assert_eq!(
        each(report["earlier_attempts"].as_array().unwrap(), "status"),
        ["failed", "failed"]
    );
    let attempts: Vec<_> = team
        .audit("lead", "delegation.started")
        .await
        .iter()
        .map(|entry| entry["detail"]["attempt"].clone())
        .collect();
    assert_eq!(attempts, [1, 2, 3]);
}

#[tokio::test]
async fn a_supervisor_backs_off_and_gives_up_after_its_retries() {
    let app =
        TestApp::with(|settings| settings.worker.retry_wait = std::time::Duration::from_secs(100))
            .await;
    let team = app.team().await;
    team.agent("lead", json!({})).await;
    team.subagent("lead", "dba", json!({})).await;
    let silent = app.model.script([say("")]);
    let run = team
        .start(
            "lead",
            delegating(
                &app,
                [batch(json!([stage(
                    "a",
                    "dba",
                    &silent,
                    json!({"retries": 1})
                )]))],
            ),
        )
        .await;
    until("the first attempt to end", async || {
        team.audit("lead", "delegation.finished").await.pop()
    })
    .await;
    assert_eq!(team.children(&run).await.len(), 1);

    app.clock.advance(std::time::Duration::from_secs(201));

    team.finished(&run).await;
    assert_eq!(
        each(&team.children(&run).await, "status"),
        ["failed", "failed"]
    );
}

#[tokio::test]
async fn a_task_that_changed_something_is_not_tried_again() {
    let report = report_of(
        [calls([save("Once")]), say("Never.").always_failing(401)],
        json!({"retries": 3}),
    )
    .await;

    assert_eq!(report["status"], "failed");
}
