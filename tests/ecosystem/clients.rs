//! The MCP server and the OpenAI-compatible endpoint.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    Client, Hold, Response, Team, TestApp, calls, each, merged, python, say, task, text, until,
};
use crate::runs::delegating;

const COMPLETIONS: &str = "/openai/v1/chat/completions";

pub async fn over_mcp(caller: &Client, agent: &str, method: &str, params: Value) -> Response {
    let request = caller.request(Method::POST, &format!("/agents/{agent}/mcp"));
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    Response::to(
        request
            .header("accept", "application/json, text/event-stream")
            .json(&message),
    )
    .await
}

fn data(stream: &Response) -> Vec<Value> {
    stream
        .text
        .lines()
        .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
        .collect()
}

pub fn chat(agent: &str, message: impl std::fmt::Display) -> Value {
    json!({"model": agent, "messages": [{"role": "user", "content": message.to_string()}]})
}

#[tokio::test]
async fn an_mcp_client_starts_a_task_in_the_background_steers_it_and_reads_its_report() {
    let (app, team) = TestApp::with_team().await;
    let (lead, hold) = (team.as_agent("lead").await, Hold::new());
    let child = app
        .model
        .script([say("First.").held(&hold), say("Steered.")]);
    let tool = async |name: &str, arguments: Value| {
        let answer = over_mcp(
            &lead,
            "lead",
            "tools/call",
            json!({"name": name, "arguments": arguments}),
        )
        .await;
        let result = data(&answer).pop().unwrap_or(answer.json)["result"].clone();
        (
            result["isError"] == true,
            text(&result["content"][0]["text"]).to_owned(),
        )
    };
    let read = |(_, said): (bool, String)| serde_json::from_str::<Value>(&said).expect(&said);

    let id = read(
        tool(
            "Task",
            task("dba", &child)
                .with(json!({"run_in_background": true}))
                .arguments(),
        )
        .await,
    )["task_id"]
        .clone();
    hold.reached().await;
    assert_eq!(
        read(tool("TaskOutput", json!({"task_id": id})).await)["status"],
        "running"
    );
    tool(
        "TaskMessage",
        json!({"task_id": id, "message": "Only orders."}),
    )
    .await;
    hold.release();

    assert_eq!(
        read(tool("TaskOutput", json!({"task_id": id, "wait_seconds": 60})).await)["summary"],
        "Steered."
    );
    assert!(tool("Task", task("nobody", "Look.").arguments()).await.0);
    assert_eq!(
        team.audit("lead", "delegation.started").await[0]["detail"]["task_id"],
        id
    );
}

#[tokio::test]
async fn a_completion_is_whole_or_streamed_and_its_errors_have_openais_shape() {
    let (app, team) = TestApp::with_team().await;
    let mut request = chat(
        "lead",
        app.model.script([
            calls([task("dba", "Look.")]).saying("Asking."),
            say("Done."),
        ]),
    );

    let whole = team.post(COMPLETIONS, request.clone()).await.ok();
    (request["stream"], request["stream_options"]) = (json!(true), json!({"include_usage": true}));
    let stream = team.post(COMPLETIONS, request).await;

    assert_eq!(whole["choices"][0]["message"]["content"], "Done.");
    let said: String = data(&stream)
        .iter()
        .filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str())
        .collect();
    assert_eq!(
        (said.as_str(), stream.text.ends_with("data: [DONE]\n\n")),
        ("Asking.\n\nDone.", true)
    );
    assert!(data(&stream).pop().unwrap()["usage"]["total_tokens"].as_u64() > Some(0));
    assert_eq!(
        team.post(COMPLETIONS, chat("nobody", "Hi"))
            .await
            .refused(404, "nobody")["error"]["code"],
        "model_not_found"
    );
    let failed = team
        .post(
            COMPLETIONS,
            chat("lead", app.model.script([say("").always_failing(400)])),
        )
        .await;
    assert_eq!(failed.headers["x-should-retry"], "false");
    assert_eq!(
        failed.refused(502, "the script fails here")["error"]["type"],
        "server_error"
    );
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_official_openai_package_completes_a_delegation() {
    let (app, team) = TestApp::with_team().await;
    let message = delegating(&app, [task("dba", "Look.")]).to_string();
    let count = app.model.script([say(r#"{"stale": 3}"#)]).to_string();

    let seen = python(
        "tests/ecosystem/openai_client.py",
        json!({"url": team.url("/openai/v1"), "token": team.token, "message": message, "count": count}),
    )
    .await;

    assert_eq!(
        seen,
        json!({"models": ["lead", "dba"], "whole": "Done.", "streamed": "Done.", "counted": true, "absent": "model_not_found", "one": "dba", "parsed": 3})
    );
    assert_eq!(
        each(&team.items("/runs?agent=dba").await, "status"),
        ["completed"; 2]
    );
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_official_mcp_package_completes_a_delegation_with_and_without_a_handshake() {
    let (app, team) = TestApp::with_team().await;
    let (lead, arguments) = (
        team.as_agent("lead").await,
        task("dba", app.model.script([say("All fresh.")])).arguments(),
    );

    for mode in ["auto", "legacy"] {
        let given = json!({"url": team.url("/agents/lead/mcp"), "token": lead.token, "mode": mode, "arguments": arguments});
        let seen = python("tests/ecosystem/mcp_client.py", given).await;

        assert!(
            text(&seen["tools"]["Task"]).contains("- dba: The work of a dba"),
            "{seen}"
        );
        assert_eq!(
            (
                text(&seen["report"]["status"]),
                text(&seen["report"]["summary"])
            ),
            ("complete", "All fresh.")
        );
    }
}

#[tokio::test]
async fn a_callers_tools_are_ignored_and_each_model_has_an_address() {
    let (app, team) = TestApp::with_team().await;
    let script = app.model.script([say("Done.")]);
    let tools = json!({"tools": [{"type": "function", "function": {"name": "weather"}}], "tool_choice": "auto"});

    let answer = team
        .post(COMPLETIONS, merged(chat("lead", &script), tools))
        .await
        .ok();

    assert_eq!(answer["choices"][0]["message"]["content"], "Done.");
    assert!(!script.last_request().tools().contains(&"weather"));
    assert_eq!(team.get("/openai/v1/models/lead").await.ok()["id"], "lead");
    assert_eq!(
        team.get("/openai/v1/models/nobody")
            .await
            .refused(404, "nobody")["error"]["code"],
        "model_not_found"
    );
}

#[tokio::test]
async fn an_answer_has_the_format_that_was_asked_for_or_is_an_error() {
    let (app, team) = TestApp::with_team().await;
    let schema =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let format = json!({"response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": schema}}});
    let ask = async |replies: &[&str], format: &Value| {
        let script = app.model.script(replies.iter().map(say));
        team.post(COMPLETIONS, merged(chat("lead", &script), format.clone()))
            .await
    };
    let content = |answer: Response| {
        text(&answer.ok()["choices"][0]["message"]["content"])
            .parse::<Value>()
            .unwrap()
    };

    assert_eq!(
        content(ask(&["```json\n{\"n\": 3}\n```"], &format).await),
        json!({"n": 3})
    );
    ask(&["Three."], &format).await.refused(400, "not JSON");
    ask(&["{\"m\": 3}"], &format)
        .await
        .refused(400, "does not fit");
    ask(
        &["Three."],
        &json!({"response_format": {"type": "grammar"}}),
    )
    .await
    .refused(400, "response_format");
}

/// Sends a request, and closes the connection once the model is at work on it.
async fn hang_up(request: reqwest::RequestBuilder, hold: &Hold) {
    tokio::select! {
        answer = Response::to(request) => panic!("it answered with {}", answer.text),
        () = hold.reached() => {}
    }
}

async fn until_cancelled(team: &Team, agent: &str) {
    let path = format!("/runs?agent={agent}&status=cancelled");
    until("the run to be cancelled", async || {
        team.items(&path).await.pop()
    })
    .await;
}

#[tokio::test]
async fn closing_a_completions_connection_cancels_its_run() {
    for stream in [false, true] {
        let ((app, team), hold) = (TestApp::with_team().await, Hold::new());
        let request = merged(
            chat("lead", app.model.script([say("Late.").held(&hold)])),
            json!({"stream": stream}),
        );

        hang_up(
            team.request(Method::POST, COMPLETIONS).json(&request),
            &hold,
        )
        .await;

        until_cancelled(&team, "lead").await;
    }
}

fn held_task(app: &TestApp, hold: &Hold) -> Value {
    let arguments = task("dba", app.model.script([say("At last.").held(hold)])).arguments();
    json!({"name": "Task", "arguments": arguments, "_meta": {"progressToken": "mine"}})
}

fn mcp_request(
    caller: &Client,
    path: &str,
    session: &str,
    message: Value,
) -> reqwest::RequestBuilder {
    let request = caller
        .request(Method::POST, path)
        .header("accept", "application/json, text/event-stream");
    request
        .header("mcp-session-id", session)
        .json(&merged(json!({"jsonrpc": "2.0"}), message))
}

#[tokio::test]
async fn an_mcp_client_hears_of_progress_and_cancels_its_own_call_only() {
    let ((app, team), hold) = (TestApp::with_team().await, Hold::new());
    let lead = team.as_agent("lead").await;
    let send = |session, message| mcp_request(&lead, "/agents/lead/mcp", session, message);
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": 7}});
    let call = json!({"id": 7, "method": "tools/call", "params": held_task(&app, &hold)});
    let mut stream = send("first", call).send().await.unwrap();
    hold.reached().await;

    Response::to(send("second", cancel.clone())).await;
    while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap())
        .contains(r#""progressToken":"mine""#)
    {}
    assert_eq!(
        each(&team.items("/runs?agent=dba").await, "status"),
        ["running"]
    );
    Response::to(send("first", cancel)).await;

    until_cancelled(&team, "dba").await;
}

#[tokio::test]
async fn a_long_task_answers_in_time_with_its_id_and_goes_on() {
    let ((app, team), hold) = (TestApp::with_team().await, Hold::new());
    let lead = team.as_agent("lead").await;
    let said = |answer: Response| {
        let result = data(&answer).pop().unwrap_or(answer.json)["result"].clone();
        text(&result["content"][0]["text"])
            .parse::<Value>()
            .unwrap()
    };
    let call = json!({"id": 1, "method": "tools/call", "params": held_task(&app, &hold)});

    let (early, ()) = tokio::join!(
        Response::to(mcp_request(
            &lead,
            "/agents/lead/mcp?answer_within=50",
            "",
            call
        )),
        async {
            hold.reached().await;
            app.clock.advance(std::time::Duration::from_secs(51));
        }
    );
    hold.release();

    let early = said(early);
    assert_eq!(early["status"], "running");
    let read = json!({"name": "TaskOutput", "arguments": {"task_id": early["task_id"], "wait_seconds": 60}});
    assert_eq!(
        said(over_mcp(&lead, "lead", "tools/call", read).await)["summary"],
        "At last."
    );
}
