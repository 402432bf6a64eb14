//! Reports that can't hide a failure.

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_clean_negative_after_a_failed_look_is_partial() {
    let report = report_of(
        [
            calls([read("diary")]),
            calls([claim("Nothing is wrong.", json!({}))]),
        ],
        json!({}),
    )
    .await;

    assert_eq!(report["status"], "partial");
    assert_says(&report["incomplete_because"], "WorkspaceRead failed");
    assert_eq!(
        (
            &report["receipt"]["tool_errors"],
            &report["receipt"]["failures"][0]["recovered"]
        ),
        (&json!(1), &json!(false))
    );
}

#[tokio::test]
async fn a_failure_that_was_recovered_from_is_complete_and_still_in_the_receipt() {
    let report = report_of(
        [
            calls([read("diary")]),
            calls([read("soul")]),
            say("Nothing is wrong."),
        ],
        json!({}),
    )
    .await;

    assert_eq!(
        (text(&report["status"]), &report["incomplete_because"]),
        ("complete", &Value::Null)
    );
    assert_eq!(report["receipt"]["failures"][0]["recovered"], true);
}

#[tokio::test]
async fn a_success_before_a_failure_does_not_excuse_it() {
    let report = report_of(
        [
            calls([read("soul")]),
            calls([read("diary"), claim("All is well.", json!({}))]),
        ],
        json!({}),
    )
    .await;

    assert_eq!(report["status"], "partial");
}

#[tokio::test]
async fn a_subagent_that_names_what_it_left_is_believed() {
    let rest =
        json!({"status": "partial", "incomplete_because": "The firewall is outside my scope."});

    let report = report_of([calls([claim("The database is fine.", rest)])], json!({})).await;

    assert_eq!(
        (text(&report["status"]), text(&report["incomplete_because"])),
        ("partial", "The firewall is outside my scope.")
    );
}

#[tokio::test]
async fn silence_is_a_failure() {
    for step in [say(" "), calls([claim("", json!({}))])] {
        let report = report_of([step], json!({})).await;

        assert_eq!(report["status"], "failed");
        assert_says(&report["incomplete_because"], "nothing to say");
    }
}

#[tokio::test]
async fn an_answer_that_the_model_cut_off_is_partial() {
    let report = report_of([say("The three causes are").cut_off()], json!({})).await;

    assert_eq!(
        (text(&report["status"]), text(&report["summary"])),
        ("partial", "The three causes are")
    );
    assert_says(&report["incomplete_because"], "output limit");
}

#[tokio::test]
async fn a_provider_that_fails_until_the_retries_run_out_gives_a_failed_report_with_the_cause() {
    let report = report_of(
        [
            calls([read("soul")]).saying("One is stale."),
            say("Never.").always_failing(503),
        ],
        json!({}),
    )
    .await;

    assert_eq!(
        (text(&report["status"]), text(&report["summary"])),
        ("failed", "One is stale.")
    );
    assert_says(&report["incomplete_because"], "the script fails here");
}

#[tokio::test]
async fn retries_of_a_model_call_are_not_steps() {
    let report = report_of([say("Fine.").failing([429, 500])], json!({"max_steps": 1})).await;

    assert_eq!(
        (text(&report["status"]), &report["receipt"]["steps"]),
        ("complete", &json!(1))
    );
}

#[tokio::test]
async fn a_quote_is_verified_only_if_it_occurs_in_the_result_that_it_names() {
    let (app, team) = TestApp::with_team().await;
    write_file(
        &team,
        "dba",
        "vision",
        "Restore \"orders\" within one hour.",
    )
    .await;
    let cited = [
        ("e2", "\"orders\" within"),
        ("[E2]", "one hour"),
        ("e1", "one hour"),
        ("e2", "one day"),
        ("e2", " "),
        ("e9", "one hour"),
    ];
    let found =
        cited.map(|(evidence, quote)| json!({"claim": "So", "evidence": evidence, "quote": quote}));
    let child = app.model.script([
        calls([read("soul"), read("vision")]),
        calls([claim("Read.", json!({"found": found}))]),
    ]);

    let report = delegate(&app, &team, &child, json!({})).await;

    let verified: Vec<_> = report["found"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["verified"] == true)
        .collect();
    assert_eq!(verified, [true, true, false, false, false, false]);
    assert!(child.last_request().results()[1].starts_with("[e2] Restore"));
    assert_eq!(report["status"], "complete");
}

#[tokio::test]
async fn a_parent_cannot_reopen_private_or_uncited_evidence() {
    let (app, team) = TestApp::with_team().await;
    write_file(&team, "dba", "vision", "Shareable. Not shared: heron.").await;
    let found = json!({"found": [{"claim": "So", "evidence": "e1", "quote": "Shareable"}]});
    let child = app.model.script([
        calls([read("vision"), read("heron")]),
        calls([claim("Read.", found)]),
    ]);
    let reopen = |handle| {
        call(
            "TaskOutput",
            json!({"task_id": NEWEST_TASK, "evidence": handle}),
        )
    };
    let parent = app.model.script([
        calls([task("dba", &child)]),
        calls([reopen("e1"), reopen("e2")]),
        say("Done."),
    ]);

    team.run("lead", &parent).await;

    let results = parent.last_request().results();
    assert!(
        results[1].contains("files or memory") && results[2].contains("cites no evidence"),
        "{results:?}"
    );
    assert!(!parent.last_request().mentions("heron"));
}

#[tokio::test]
async fn data_that_misses_the_schema_is_refused_so_that_the_subagent_can_try_again() {
    let (app, team) = TestApp::with_team().await;
    let schema = json!({"output_schema": {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}});
    let counted = |count: Value| calls([claim("Counted.", json!({"data": {"count": count}}))]);
    let child = app
        .model
        .script([counted(json!("many")), counted(json!(3))]);

    let report = delegate(&app, &team, &child, schema.clone()).await;
    let in_prose = delegate(&app, &team, &app.model.script([say("Three.")]), schema).await;

    assert!(child.last_request().results()[0].contains("data/count"));
    assert_eq!(
        (text(&report["status"]), &report["data"]),
        ("complete", &json!({"count": 3}))
    );
    assert_eq!(in_prose["status"], "partial");
}

#[tokio::test]
async fn a_schema_that_is_broken_or_refers_elsewhere_starts_no_task() {
    let (app, team) = TestApp::with_team().await;
    let deep = (0..30).fold(json!({}), |inner, _| json!({"not": inner}));
    let schemas = [
        json!({"pattern": r"\p{L}{1000}"}),
        json!({"anyOf": vec![json!({"pattern": "a"}); 21]}),
        json!({"patternProperties": {"a".repeat(201): {}}}),
        json!({"type": "whole number"}),
        json!({"$ref": "#"}),
        deep,
    ];
    let parent = delegating(
        &app,
        schemas.map(|schema| task("dba", "Hello").with(json!({"output_schema": schema}))),
    );

    let run = team.run("lead", &parent).await;

    assert!(
        parent
            .last_request()
            .results()
            .iter()
            .all(|result| result.starts_with("The output_schema"))
    );
    assert!(team.children(&run).await.is_empty());
}

#[tokio::test]
async fn seven_long_reports_leave_the_parent_within_its_window_and_are_stored_whole() {
    let (app, team) = TestApp::with_team().await;
    let parent = delegating(
        &app,
        vec![task("dba", app.model.script([say("\"finding\"\n".repeat(3700))])); 7],
    );

    let run = team.run("lead", &parent).await;

    assert!(
        parent
            .last_request()
            .results()
            .iter()
            .all(|result| result.chars().count() <= 12_000)
    );
    assert!(
        json_results(&parent.last_request())
            .iter()
            .all(|page| page["truncated"].is_string())
    );
    assert!(
        team.children(&run)
            .await
            .iter()
            .all(|child| text(&child["report"]["summary"]).len() == 37_000)
    );
}

#[tokio::test]
async fn the_full_output_can_be_paged_in_a_later_turn_with_nothing_lost() {
    let (app, team) = TestApp::with_team().await;
    let summary: String = (0..3000)
        .map(|line| format!("{line}: “é”\u{1}\n"))
        .collect();
    let data = json!({"rows": (0..2000).collect::<Vec<_>>()});
    let first = delegating(
        &app,
        [task(
            "dba",
            app.model
                .script([calls([claim(&summary, json!({"data": data}))])]),
        )],
    );
    let run = team.run("lead", first).await;
    let next_page = |request: &ChatRequest| {
        match json_results(request).pop().unwrap()["next_offset"].as_u64() {
            Some(offset) => calls([call(
                "TaskOutput",
                json!({"task_id": NEWEST_TASK, "offset": offset}),
            )]),
            None => say("That is all."),
        }
    };
    let reader = app.model.script([computed(next_page).repeated()]);

    team.start_with(
        "lead",
        &reader,
        json!({"wait": true, "conversation_id": run["conversation_id"]}),
    )
    .await;

    assert!(
        reader
            .last_request()
            .results()
            .iter()
            .all(|result| result.chars().count() <= 12_000)
    );
    let whole = each(&json_results(&reader.last_request()), "summary").concat();
    let details: Value = serde_json::from_str(whole.strip_prefix(&summary).unwrap()).unwrap();
    assert_eq!(details["data"], data);
}
