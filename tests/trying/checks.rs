//! Saved checks.

use super::*;
use crate::harness::binary::delegant;

async fn put_check(team: &Team, name: &str, input: impl std::fmt::Display, expect: Value) {
    let terms = json!({"input": input.to_string(), "expect": expect});
    team.put(&format!("/agents/dba/checks/{name}"), terms)
        .await
        .ok();
}

async fn run_checks(team: &Team, draft: bool) -> Value {
    team.post(
        "/agents/dba/check-runs",
        json!({"draft": draft, "wait": true}),
    )
    .await
    .ok()
}

#[tokio::test]
async fn each_kind_of_expectation_can_fail_and_says_why() {
    let (app, team) = TestApp::with_team().await;
    let script = delegating(&app, [save("A fact")]);
    let cases = [
        (
            "a",
            json!({"status": "complete", "contains": ["DONE"], "calls": ["MemorySave"], "never_calls": ["Shell"]}),
            None,
        ),
        ("b", json!({"status": "partial"}), Some("not as partial")),
        (
            "c",
            json!({"contains": ["Undone"]}),
            Some("lacks \"Undone\""),
        ),
        (
            "d",
            json!({"calls": ["MemorySearch"]}),
            Some("did not call MemorySearch"),
        ),
        (
            "e",
            json!({"never_calls": ["MemorySave"]}),
            Some("called MemorySave"),
        ),
    ];
    for (name, expect, _) in &cases {
        put_check(&team, name, &script, expect.clone()).await;
    }

    let ran = run_checks(&team, false).await;

    assert_eq!((&ran["passed"], &ran["failed"]), (&json!(1), &json!(4)));
    for (item, (_, _, why)) in items(&ran).iter().zip(cases) {
        why.inspect(|why| assert_says(&item["failures"][0], why));
    }
    assert!(team.items("/agents/dba/memory").await.is_empty());
}

#[tokio::test]
async fn a_past_task_becomes_one_check_that_runs_on_its_recorded_results() {
    let (app, team) = TestApp::with_team().await;
    let service = Service::agreeable();
    connect(&team, "dba", &service).await;
    let past = team.run("dba", delegating(&app, [get("/pods")])).await;

    for _double_click in 0..2 {
        team.post(&Team::run_path(&past, "/check"), json!({}))
            .await
            .ok();
    }

    let [check] = team.items("/agents/dba/checks").await.try_into().unwrap();
    assert_eq!(check["expect"]["calls"], json!(["api__get"]));
    assert_eq!(run_checks(&team, false).await["passed"], 1);
    assert_eq!(service.received().len(), 1);
    draft(&team, "dba", json!({"connections": {}})).await;
    assert_eq!(run_checks(&team, true).await["failed"], 1);
}

#[tokio::test]
async fn a_check_does_not_expect_what_went_wrong_in_its_past_task() {
    let (app, team) = TestApp::with_team().await;
    let stray = crate::harness::call("ResultRead", json!({"evidence": "notes.txt"}));
    let stumbling = task("dba", delegating(&app, [stray]));
    let parent = team.run("lead", delegating(&app, [stumbling])).await;
    let [past] = team.children(&parent).await.try_into().unwrap();
    assert_says(
        &json!(json!(team.transcript(&past).await).to_string()),
        "No result has been cut",
    );
    assert_eq!(past["report"]["status"], "partial");

    let check = team
        .post(&Team::run_path(&past, "/check"), json!({}))
        .await
        .ok();

    assert_eq!(check["expect"], json!({}));
}

#[tokio::test]
async fn a_rubric_is_judged_by_the_teams_model_and_labelled_as_that() {
    let (app, team) = TestApp::with_team().await;
    team.put("/judge", json!({"model": "wise"})).await.ok();
    // The judge is shown the rubric first, so it plays the script in that.
    for (name, verdict) in [
        ("a", "PASS\nIt is polite."),
        ("b", "FAIL\nIt is curt."),
        ("c", "Perhaps."),
    ] {
        put_check(
            &team,
            name,
            "Hello",
            json!({"rubric": format!("Polite {}", app.model.script([say(verdict)]))}),
        )
        .await;
    }

    let ran = run_checks(&team, false).await;

    let [passed, failed, unreadable] = items(&ran) else {
        panic!("{ran}")
    };
    assert_eq!(
        (&passed["passed"], &passed["judgement"]["model"]),
        (&json!(true), &json!("wise"))
    );
    assert_says(
        &failed["failures"][0],
        "The model wise judged that it misses the rubric: It is curt.",
    );
    assert_says(&unreadable["failures"][0], "no verdict");
    let judged = Vec::from_iter(
        app.model
            .requests()
            .into_iter()
            .filter(|request| request.body["model"] == "wise"),
    );
    assert!(judged.len() == 3 && judged.iter().all(|request| request.tools().is_empty()));
}

#[tokio::test]
async fn a_draft_that_must_pass_is_published_only_as_it_passed() {
    let (app, team) = TestApp::with_team().await;
    team.patch("/agents/dba", json!({"requires_checks": true}))
        .await
        .ok();
    put_check(
        &team,
        "greets",
        app.model.script([either(say("Hello"), say("Go away"))]),
        json!({"contains": ["hello"]}),
    )
    .await;
    let publish = async || team.post("/agents/dba/draft/publish", json!({})).await;
    let redraft = async |soul: &str| {
        team.put("/agents/dba/draft", json!({"files": {"soul": soul}}))
            .await
            .ok()
    };

    redraft("Be kind.").await;
    run_checks(&team, false).await;
    publish().await.refused(409, "have not been run");
    assert_eq!(run_checks(&team, true).await["passed"], 1);
    redraft(DRAFTED).await;
    publish().await.refused(409, "have not been run");
    run_checks(&team, true).await;
    publish().await.refused(409, "fails these checks: greets");
    redraft("Be kind.").await;
    write_file(&team, "dba", "vision", "Grow.").await;
    publish().await.refused(409, "have not been run");
    run_checks(&team, true).await;
    write_file(&team, "dba", "memory-summary", "People greet.").await;
    publish().await.ok();
}

#[tokio::test]
async fn the_command_exits_with_one_on_a_failure() {
    let (app, team) = TestApp::with_team().await;
    put_check(
        &team,
        "greets",
        app.model.script([either(say("Hello"), say("Go away"))]),
        json!({"contains": ["hello"]}),
    )
    .await;
    draft(&team, "dba", json!({})).await;
    let typed = |words: &str| {
        let mut command = delegant(
            &app.database,
            &format!("{words} --team team-1 --server {}", app.url("")),
        );
        let output = command
            .env("DELEGANT_TOKEN", team.token.as_ref().unwrap())
            .output()
            .unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };

    assert_eq!(
        typed("test dba"),
        (
            Some(0),
            "passed: greets\ndba: 1 passed and 0 failed.\n".to_owned()
        )
    );
    let (code, said) = typed("test dba --draft");
    assert!(
        code == Some(1) && said.contains("failed: greets\n  Its answer lacks \"hello\"."),
        "{said}"
    );
    assert_eq!(typed("test lead").0, Some(1));
}
