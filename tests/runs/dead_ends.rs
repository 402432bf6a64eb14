//! What keeps a model that stumbles from losing its work.

use super::*;
use crate::harness::*;

#[tokio::test]
async fn an_empty_reply_is_asked_again_once() {
    let (app, team) = TestApp::with_team().await;
    let shy = app.model.script([computed(|request| {
        say(if request.mentions("was empty") {
            "Fine."
        } else {
            ""
        })
    })]);
    let mute = app.model.script([say("").repeated()]);

    let (answered, failed) = (team.run("lead", &shy).await, team.run("lead", &mute).await);

    assert_eq!(
        [&answered["output"], &failed["status"]],
        ["Fine.", "failed"]
    );
    assert_eq!([shy.requests().len(), mute.requests().len()], [2, 2]);
}

#[tokio::test]
async fn the_last_step_is_announced_and_runs_no_tool_but_report() {
    let (app, team) = TestApp::with_team().await;
    let child = app
        .model
        .script([calls([read("soul")]), calls([save("Too late")])]);

    let report = delegate(&app, &team, &child, json!({"max_steps": 2})).await;

    let told: Vec<_> = child
        .requests()
        .iter()
        .map(|request| request.mentions("your last step"))
        .collect();
    assert_eq!(
        (told, text(&report["status"])),
        (vec![false, true], "partial")
    );
    assert!(team.items("/agents/dba/memory").await.is_empty());
}

#[tokio::test]
async fn a_run_of_one_step_may_use_it_for_a_call() {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([calls([save("In time")])]);

    delegate(&app, &team, &child, json!({"max_steps": 1})).await;

    assert!(!child.last_request().mentions("last step"));
    assert_eq!(
        each(&team.items("/agents/dba/memory").await, "content"),
        ["In time"]
    );
}

#[tokio::test]
async fn arguments_that_are_sent_as_text_and_fields_that_we_do_not_know_cost_nothing() {
    let found = r#"[{"claim": "So", "evidence": null, "confidence": 1}]"#;
    let loose = claim(
        "[1]",
        json!({"searched": "[\"the backups\"]", "found": found, "data": "{\"n\": \"3\"}", "mood": "calm"}),
    );
    let schema = json!({"properties": {"n": {"type": "integer"}}}).to_string();

    let report = report_of(
        [calls([loose])],
        json!({"max_steps": "4", "output_schema": schema}),
    )
    .await;

    assert_eq!(
        [
            &report["status"],
            &report["summary"],
            &report["found"][0]["claim"]
        ],
        ["complete", "[1]", "So"]
    );
    assert_eq!(
        (&report["searched"], &report["data"]),
        (&json!(["the backups"]), &json!({"n": 3}))
    );
}

#[tokio::test]
async fn a_policy_sees_an_argument_as_the_tool_will_get_it() {
    let (app, team) = TestApp::with_team().await;
    let source = r#"forbid (principal, action == Action::"useTool", resource == Tool::"Task")
        when { context.arguments.hasTag("run_in_background") && context.arguments.getTag("run_in_background") == "true" };"#;
    team.put("/policies/foreground", json!({"source": source}))
        .await
        .ok();

    let run = team
        .run(
            "lead",
            delegating(
                &app,
                [task("dba", "Look.").with(json!({"run_in_background": " True"}))],
            ),
        )
        .await;

    assert!(team.children(&run).await.is_empty());
}

#[tokio::test]
async fn a_model_that_goes_round_in_circles_is_told_and_then_stopped() {
    for circle in [
        vec![read("soul")],
        vec![read("soul"), read("vision")],
        vec![save("Again")],
        vec![read("diary")],
    ] {
        let (app, team) = TestApp::with_team().await;
        let child = app.model.script(
            circle
                .iter()
                .cycle()
                .take(40)
                .map(|call| calls([call.clone()]).saying("A note.")),
        );

        let report = delegate(&app, &team, &child, json!({})).await;

        let told = child
            .requests()
            .iter()
            .position(|request| request.mentions("You are repeating"));
        assert_eq!(
            (told, child.requests().len()),
            (Some(circle.len() + 3), circle.len() + 8)
        );
        assert_eq!(
            [&report["status"], &report["summary"]],
            ["partial", "A note."]
        );
        assert_says(&report["incomplete_because"], "circles");
    }
}

#[tokio::test]
async fn a_circle_ends_with_a_step_in_which_to_say_what_was_found() {
    let (app, team) = TestApp::with_team().await;
    let step = |request: &ChatRequest| {
        if request.mentions("last step") {
            say("Fine.")
        } else {
            calls([read("soul")])
        }
    };

    let report = delegate(
        &app,
        &team,
        &app.model.script([computed(step).repeated()]),
        json!({}),
    )
    .await;

    assert_eq!(
        [&report["status"], &report["summary"]],
        ["partial", "Fine."]
    );
}

#[tokio::test]
async fn a_call_is_the_same_in_whatever_order_its_arguments_come() {
    let (app, team) = TestApp::with_team().await;
    let mut fields = [
        r#""status": 1"#,
        r#""summary": 2"#,
        r#""found": 3"#,
        r#""searched": 4"#,
        r#""question": 5"#,
    ];
    let child = app.model.script((0..20).map(|step| {
        fields.swap(step % 4, 4);
        calls([raw_call("Report", &format!("{{{}}}", fields.join(", ")))])
    }));

    delegate(&app, &team, &child, json!({})).await;

    assert_eq!(child.requests().len(), 9);
}

#[tokio::test]
async fn a_parent_that_delegates_the_same_thing_for_ever_is_stopped() {
    let (app, team) = TestApp::with_team().await;

    let run = team
        .run(
            "lead",
            app.model.script([calls([task("dba", "Look.")]).repeated()]),
        )
        .await;

    assert_says(&run["error"], "circles");
}

#[tokio::test]
async fn waiting_on_a_task_is_no_circle() {
    let (app, team) = TestApp::with_team().await;
    let hold = Hold::new();
    let started = calls([in_background(task(
        "dba",
        app.model.script([say("Found.").held(&hold)]),
    ))]);
    let looks = vec![calls([call("TaskOutput", json!({"task_id": NEWEST_TASK}))]); 12];
    let release = computed(move |_| {
        hold.release();
        say("Waiting.")
    });
    let parent = app.model.script(
        [started]
            .into_iter()
            .chain(looks)
            .chain([release, say("Done.")]),
    );

    let run = team.run("lead", &parent).await;

    assert!(
        run["output"] == "Done." && !parent.last_request().mentions("You are repeating"),
        "{run}"
    );
}

#[tokio::test]
async fn what_was_written_along_the_way_is_kept_however_the_task_ends() {
    let endings = [
        (say("").repeated(), "One is stale."),
        (calls([claim("", json!({}))]), "One is stale."),
        (
            calls([claim("Two are.", json!({"status": "done?"}))]).repeated(),
            "One is stale.\n\nTwo are.",
        ),
        (
            calls([raw_call("Report", r#"{"summary": "Two a"#)]).cut_off(),
            "One is stale.\n\n{\"summary\": \"Two a",
        ),
    ];
    for (ending, kept) in endings {
        let report = report_of(
            [calls([read("soul")]).saying("One is stale."), ending],
            json!({"max_steps": 4}),
        )
        .await;

        assert_eq!([&report["status"], &report["summary"]], ["partial", kept]);
    }
}
