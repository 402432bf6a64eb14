//! MCP servers that others wrote, from npm.

use std::process::Command;

use super::mcp::as_operator;
use super::*;
use crate::harness::wire::Answer;
use crate::harness::{Program, Service, call, free_port, text};

fn installed(name: &str) -> String {
    format!("{}/node_modules/.bin/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn a_subagent_uses_the_reference_filesystem_server_over_both_transports() {
    let (app, team) = TestApp::with_team().await;
    let (folder, port, operator) = (
        tempfile::tempdir().unwrap(),
        free_port(),
        as_operator(&app, &team).await,
    );
    let [program, proxy] = ["mcp-server-filesystem", "mcp-proxy"].map(installed);
    let mut proxy = Command::new(proxy);
    proxy
        .args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--",
            &program,
        ])
        .arg(folder.path());
    let _proxy = Program::listening_on(port, &mut proxy).await;
    operator
        .put(
            "/connections/local",
            json!({"kind": "stdio", "address": program, "arguments": [folder.path()]}),
        )
        .await
        .ok();
    team.put(
        "/connections/far",
        json!({"kind": "mcp", "address": format!("http://127.0.0.1:{port}/mcp")}),
    )
    .await
    .ok();
    grant(
        &team,
        "dba",
        json!({"local": ["write_file"], "far": ["read_text_file"]}),
    )
    .await;
    let path = folder.path().join("note.txt");

    let (told, report) = attempt(
        &app,
        &team,
        [
            call(
                "local__write_file",
                json!({"path": path, "content": "Written over stdio"}),
            ),
            call("far__read_text_file", json!({"path": path})),
            call(
                "far__read_text_file",
                json!({"path": folder.path().join("absent")}),
            ),
        ],
    )
    .await;

    assert_told(
        &told,
        &["Successfully wrote", "Written over stdio", "ENOENT"],
    );
    assert_eq!(
        (failures(&report), text(&report["status"])),
        (vec!["failed"], "partial")
    );
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn every_kind_of_result_of_the_everything_server_reaches_the_model() {
    let (app, team) = TestApp::with_team().await;
    let terms = json!({"kind": "stdio", "address": installed("mcp-server-everything"), "arguments": ["stdio"]});
    as_operator(&app, &team)
        .await
        .put("/connections/all", terms)
        .await
        .ok();
    let made = [
        ("get-sum", json!({"a": "2", "b": 3}), "is 5"),
        ("get-sum", json!({"a": "two", "b": 3}), "-32602"),
        (
            "get-structured-content",
            json!({"location": "Chicago"}),
            "humidity",
        ),
        (
            "get-resource-reference",
            json!({"resourceType": "Text", "resourceId": 1}),
            "plaintext resource",
        ),
        (
            "get-resource-reference",
            json!({"resourceType": "Blob", "resourceId": 2}),
            "base64 blob",
        ),
        ("get-resource-links", json!({"count": 1}), "[A link to"),
        ("get-tiny-image", json!({}), "[The image \"e7-1.png\"]"),
        (
            "trigger-long-running-operation",
            json!({"duration": 0.2, "steps": 2}),
            "completed",
        ),
    ];
    let tools = std::collections::BTreeSet::from_iter(made.iter().map(|(tool, ..)| *tool));
    grant(&team, "dba", json!({"all": tools})).await;

    let as_call = |(tool, arguments, _): &(&str, Value, &str)| {
        call(&format!("all__{tool}"), arguments.clone())
    };
    let (told, _) = attempt(&app, &team, made.iter().map(as_call)).await;

    assert_told(&told, &made.map(|(.., words)| words));
    assert_eq!(told[2].matches("humidity").count(), 1, "{}", told[2]);
}

#[tokio::test]
#[ignore = "needs Node.js and Chromium"]
async fn a_page_that_playwright_opened_is_there_for_the_runs_next_call_and_not_for_another_run() {
    let (app, team) = TestApp::with_team().await;
    let site = Service::start(|_| {
        Answer::new(
            200,
            "text/html",
            "<title>Depot</title><h1>412 crates in stock</h1>",
        )
    });
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let mut server = Command::new(installed("playwright-mcp"));
    let path = std::env::var_os("PATH").unwrap();
    let chromium = std::env::split_paths(&path)
        .map(|folder| folder.join("chromium"))
        .find(|file| file.exists());
    server.args([
        "--headless",
        "--isolated",
        "--no-sandbox",
        "--executable-path",
    ]);
    server.arg(chromium.expect("there is no chromium on PATH"));
    server.args([
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
        "--allowed-hosts",
        &format!("127.0.0.1:{port}"),
    ]);
    let _server = Program::listening_on(port, server.current_dir(folder.path())).await;
    team.put(
        "/connections/web",
        json!({"kind": "mcp", "address": format!("http://127.0.0.1:{port}/mcp")}),
    )
    .await
    .ok();
    grant(
        &team,
        "dba",
        json!({"web": ["browser_navigate", "browser_snapshot", "browser_close"]}),
    )
    .await;
    let [snapshot, close] =
        ["snapshot", "close"].map(|tool| move || call(&format!("web__browser_{tool}"), json!({})));

    let open = call("web__browser_navigate", json!({"url": site.url}));
    let (told, _) = attempt(&app, &team, [open, snapshot()]).await;
    let (told_later, _) = attempt(&app, &team, [snapshot(), close()]).await;

    assert_told(&told, &["Depot", "412 crates in stock"]);
    assert!(told_later[0].contains("about:blank"), "{told_later:#?}");
}
