//! What a model is offered and told.

use delegant_platform::model::time::DAY;
use delegant_platform::model::zones;

use super::*;
use crate::harness::*;

/// The request with which `lead` begins a run.
async fn first_request(app: &TestApp, team: &Team) -> ChatRequest {
    let script = app.model.script([say("Hello.")]);
    team.run("lead", &script).await;
    script.last_request()
}

fn options(request: &ChatRequest) -> &Value {
    &request.body["tools"][0]["function"]["parameters"]["properties"]
}

#[tokio::test]
async fn task_offers_only_the_options_and_values_that_its_links_allow() {
    let (app, team) = TestApp::with_team().await;
    let plain = first_request(&app, &team).await;
    team.subagent("lead", "writer", json!({"task_models": ["cheaper"]}))
        .await;
    team.put(
        "/agents/lead/links/writer",
        json!({"capability": "Prose", "node_label": "gpu"}),
    )
    .await
    .ok();

    let rich = first_request(&app, &team).await;

    assert_eq!(
        [
            options(&plain).get("model"),
            options(&plain).get("isolation")
        ],
        [None, None]
    );
    let choices =
        ["subagent_type", "model", "isolation"].map(|name| options(&rich)[name]["enum"].clone());
    assert_eq!(
        choices,
        [
            json!(["dba", "writer"]),
            json!(["cheaper"]),
            json!(["fork", "remote"])
        ]
    );
}

#[tokio::test]
async fn simple_delegation_offers_task_alone_and_still_reads_its_options() {
    let (app, team) = TestApp::with_team().await;
    team.patch("/agents/lead", json!({"delegation": "simple", "tools": []}))
        .await
        .ok();
    let child = app.model.script([say("Fine.")]);
    let loose = json!({"subagent_type": " DBA", "description": child.to_string(), "tools": [], "model": "", "resume": ""});
    let parent = delegating(&app, [call("Task", loose)]);

    team.run("lead", &parent).await;

    let request = parent.last_request();
    assert_eq!(request.tools(), ["Task"]);
    assert_eq!(
        Vec::from_iter(options(&request).as_object().unwrap().keys()),
        ["subagent_type", "prompt", "description"]
    );
    assert!(!request.system().contains("TaskOutput"));
    assert_eq!(child.last_request().tools(), ["Report"]);
}

#[tokio::test]
async fn the_guide_comes_last_and_an_unwritten_file_is_shown_only_to_an_agent_that_can_write_it() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        "/agents/lead/workspace/vision",
        json!({"content": "Fewer outages."}),
    )
    .await
    .ok();
    let writing = first_request(&app, &team).await.system();
    team.patch("/agents/lead", json!({"tools": []})).await.ok();

    let reading = first_request(&app, &team).await.system();

    assert!(writing.contains("# Your Heartbeat") && !reading.contains("# Your Heartbeat"));
    assert!(
        reading.contains("Fewer outages.")
            && reading
                .rsplit("# Your ")
                .next()
                .unwrap()
                .starts_with("Agent Guide")
    );
}

#[tokio::test]
async fn report_is_offered_last_and_has_data_only_for_a_task_with_a_schema() {
    let (app, team) = TestApp::with_team().await;
    let mut has_data = Vec::new();
    for arguments in [json!({}), json!({"output_schema": {"type": "object"}})] {
        let child = app.model.script([say("Fine.")]);

        delegate(&app, &team, &child, arguments).await;

        let request = child.last_request();
        let last = &request.body["tools"].as_array().unwrap().last().unwrap()["function"];
        assert_eq!(last["name"], "Report");
        has_data.push(last["parameters"]["properties"].get("data").is_some());
    }
    assert_eq!(has_data, [false, true]);
}

#[tokio::test]
async fn a_refusal_names_every_problem_and_its_cure() {
    let (app, team) = TestApp::with_team().await;
    let faults = json!({
        "isolation": "remote", "model": "default", "context": "none", "max_steps": 0, "priority": 1, "input_from": ["x"],
    });
    let parent = delegating(&app, [task("database", "Look.").with(faults)]);

    team.run("lead", &parent).await;

    let refusal = &parent.last_request().results()[0];
    let cures = [
        "You have: dba.",
        "leave `isolation` out",
        "leave `model` out",
        r#"`context` must be one of "task", "summary", "full""#,
        "`max_steps` must be a whole number from 1. Or leave `max_steps` out.",
        "`priority` is no argument of this tool: leave it out",
        "Leave it out of `input_from`",
    ];
    assert_eq!(
        Vec::from_iter(cures.into_iter().filter(|cure| !refusal.contains(cure))),
        [""; 0],
        "{refusal}"
    );
}

#[tokio::test]
async fn a_model_is_told_the_time_in_the_persons_zone_and_who_speaks_and_earlier_turns_stay_as_they_were()
 {
    let (app, team) = TestApp::with_team().await;
    let child = app.model.script([say("Fine.")]);
    let parent = delegating(&app, [task("dba", &child)]);
    let run = team
        .start_with(
            "lead",
            &parent,
            json!({"wait": true, "timezone": "Asia/Tokyo"}),
        )
        .await;
    app.clock.advance(DAY);
    let later = app.model.script([say("Hello.")]);

    team.start_with(
        "lead",
        &later,
        json!({"wait": true, "conversation_id": run["conversation_id"]}),
    )
    .await;

    let then = zones::in_words(
        text(&run["started_at"]).parse().unwrap(),
        Some("Asia/Tokyo"),
    );
    let [first, second] = later.last_request().sent_as("user").try_into().unwrap();
    assert!(
        first.contains(&format!(
            "[Sent by {} (admin) on {}",
            team.email,
            then.split(':').next().unwrap()
        )),
        "{first}"
    );
    assert!(second.contains("Asia/Tokyo") && !second.contains(&then));
    assert_eq!(
        (first, later.last_request().system()),
        (
            parent.last_request().sent_as("user").concat(),
            parent.last_request().system()
        )
    );
    assert!(
        child
            .last_request()
            .mentions(&format!("Sent by lead for {}", team.email))
    );
    team.post(
        "/agents/lead/runs",
        json!({"input": "Hi", "timezone": "Mars"}),
    )
    .await
    .refused(422, "no time zone");
}

#[tokio::test]
async fn a_prompt_names_each_subagents_connections_and_the_tools_that_wait_for_approval() {
    let (app, team) = TestApp::with_team().await;
    team.put(
        "/connections/k8s",
        json!({"kind": "http", "address": app.model.url}),
    )
    .await
    .ok();
    crate::tools::grant(&team, "dba", json!({"k8s": ["get"]})).await;
    set_limits(&team, "lead", json!({"ask_before": ["MemorySave"]})).await;

    let system = first_request(&app, &team).await.system();

    assert!(
        system.contains("- dba: The work of a dba (Reaches k8s.)"),
        "{system}"
    );
    assert!(
        system.contains("approval, which the platform asks for: MemorySave.")
            && system.contains("Search your memory")
    );
}
