//! The MCP server and the OpenAI-compatible endpoint.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Client, Hold, Response, TestApp, calls, each, python, say, task, text};
use crate::runs::delegating;

const COMPLETIONS: &str = "/openai/v1/chat/completions";

pub async fn over_mcp(caller: &Client, agent: &str, method: &str, params: Value) -> Response {
    let request = caller.request(Method::POST, &format!("/agents/{agent}/mcp"));
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    Response::to(request.header("accept", "application/json, text/event-stream").json(&message)).await
}

fn data(stream: &Response) -> Vec<Value> {
    stream.text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}

pub fn chat(agent: &str, message: impl std::fmt::Display) -> Value {
    json!({"model": agent, "messages": [{"role": "user", "content": message.to_string()}]})
}

#[tokio::test]
async fn an_mcp_client_starts_a_task_in_the_background_steers_it_and_reads_its_report() {
    let (app, team) = TestApp::with_team().await;
    let (lead, hold) = (team.as_agent("lead").await, Hold::new());
    let child = app.model.script([say("First.").held(&hold), say("Steered.")]);
    let tool = async |name: &str, arguments: Value| {
        let answer = over_mcp(&lead, "lead", "tools/call", json!({"name": name, "arguments": arguments})).await;
        let result = data(&answer).pop().unwrap_or(answer.json)["result"].clone();
        (result["isError"] == true, text(&result["content"][0]["text"]).to_owned())
    };
    let read = |(_, said): (bool, String)| serde_json::from_str::<Value>(&said).expect(&said);

    let id =
        read(tool("Task", task("dba", &child).with(json!({"run_in_background": true})).arguments()).await)["task_id"]
            .clone();
    hold.reached().await;
    assert_eq!(read(tool("TaskOutput", json!({"task_id": id})).await)["status"], "running");
    tool("TaskMessage", json!({"task_id": id, "message": "Only orders."})).await;
    hold.release();

    assert_eq!(read(tool("TaskOutput", json!({"task_id": id, "wait_seconds": 60})).await)["summary"], "Steered.");
    assert!(tool("Task", task("nobody", "Look.").arguments()).await.0);
    assert_eq!(team.audit("lead", "delegation.started").await[0]["detail"]["task_id"], id);
}

#[tokio::test]
async fn a_completion_is_whole_or_streamed_and_its_errors_have_openais_shape() {
    let (app, team) = TestApp::with_team().await;
    let mut request = chat("lead", app.model.script([calls([task("dba", "Look.")]).saying("Asking."), say("Done.")]));

    let whole = team.post(COMPLETIONS, request.clone()).await.ok();
    (request["stream"], request["stream_options"]) = (json!(true), json!({"include_usage": true}));
    let stream = team.post(COMPLETIONS, request).await;

    assert_eq!(whole["choices"][0]["message"]["content"], "Done.");
    let said: String =
        data(&stream).iter().filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str()).collect();
    assert_eq!((said.as_str(), stream.text.ends_with("data: [DONE]\n\n")), ("Asking.\n\nDone.", true));
    assert!(data(&stream).pop().unwrap()["usage"]["total_tokens"].as_u64() > Some(0));
    assert_eq!(
        team.post(COMPLETIONS, chat("nobody", "Hi")).await.refused(404, "nobody")["error"]["code"],
        "model_not_found"
    );
    let failed = team.post(COMPLETIONS, chat("lead", app.model.script([say("").always_failing(400)]))).await;
    assert_eq!(failed.headers["x-should-retry"], "false");
    assert_eq!(failed.refused(502, "the script fails here")["error"]["type"], "server_error");
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_official_openai_package_completes_a_delegation() {
    let (app, team) = TestApp::with_team().await;
    let message = delegating(&app, [task("dba", "Look.")]).to_string();

    let seen = python(
        "tests/ecosystem/openai_client.py",
        json!({"url": team.url("/openai/v1"), "token": team.token, "message": message}),
    )
    .await;

    assert_eq!(
        seen,
        json!({"models": ["lead", "dba"], "whole": "Done.", "streamed": "Done.", "counted": true, "absent": "model_not_found"})
    );
    assert_eq!(each(&team.items("/runs?agent=dba").await, "status"), ["completed"; 2]);
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_official_mcp_package_completes_a_delegation_with_and_without_a_handshake() {
    let (app, team) = TestApp::with_team().await;
    let (lead, arguments) =
        (team.as_agent("lead").await, task("dba", app.model.script([say("All fresh.")])).arguments());

    for mode in ["auto", "legacy"] {
        let given =
            json!({"url": team.url("/agents/lead/mcp"), "token": lead.token, "mode": mode, "arguments": arguments});
        let seen = python("tests/ecosystem/mcp_client.py", given).await;

        assert!(text(&seen["tools"]["Task"]).contains("- dba: The work of a dba"), "{seen}");
        assert_eq!((text(&seen["report"]["status"]), text(&seen["report"]["summary"])), ("complete", "All fresh."));
    }
}
