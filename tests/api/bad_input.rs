//! Requests that are malformed, too large or strange. Each gets an error that names the cause, on either database.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use serde_json::json;
use url::Url;

use crate::harness::{Response, Team, TestApp, task};

async fn post_raw(team: &Team, path: &str, body: impl Into<reqwest::Body>) -> Response {
    Response::to(team.request(Method::POST, path).body(body)).await
}

#[tokio::test]
async fn a_body_that_is_not_json_is_malformed() {
    let (_app, team) = TestApp::with_team().await;

    for body in [
        "",
        "{",
        "name=a&kind=agent",
        r#"{"colour": 1,"#,
        r#"{"name": "a", "kind": "agent"} {}"#,
    ] {
        assert_eq!(
            post_raw(&team, "/agents", body)
                .await
                .refused(400, "not JSON")["code"],
            "malformed"
        );
    }
    post_raw(&team, "/agents", r#"{"name": "\ud83d", "kind": "agent"}"#)
        .await
        .refused(400, "not JSON");
    post_raw(&team, "/agents", b"{\"name\": \"gr\xf6\xdfe\"}".as_slice())
        .await
        .refused(400, "not UTF-8");
    post_raw(
        &team,
        "/agents",
        "\u{feff}{\"name\": \"saved-in-notepad\", \"kind\": \"agent\"}\r\n",
    )
    .await
    .ok();
}

#[tokio::test]
async fn a_wrong_field_is_named_by_its_path() {
    let (_app, team) = TestApp::with_team().await;

    for (body, field, cause) in [
        (json!({"name": "a"}), "body", "missing field `kind`"),
        (
            json!({"name": "a", "kind": "robot"}),
            "kind",
            "`agent` or `subagent`",
        ),
        (
            json!({"name": "a", "kind": "agent", "limits": {"max_steps": "9"}}),
            "limits.max_steps",
            "expected u64",
        ),
        (
            json!({"name": "a", "kind": "agent", "limits": {"steps": 9}}),
            "limits.steps",
            "unknown field",
        ),
        (
            json!({"name": "a", "kind": "agent", "tools": ["Task", 7]}),
            "tools[1]",
            "expected a string",
        ),
        (json!(["a", "agent"]), "body", "JSON object"),
    ] {
        assert_eq!(
            team.post("/agents", body).await.refused(422, cause)["field"],
            field
        );
    }
}

#[tokio::test]
async fn deep_or_long_json_gets_a_short_answer() {
    let (_app, team) = TestApp::with_team().await;
    let deep = format!(
        r#"{{"prompt": {}{}}}"#,
        "[".repeat(50_000),
        "]".repeat(50_000)
    );

    post_raw(&team, "/agents/lead/delegations", deep)
        .await
        .refused(400, "recursion limit");
    let problem = team
        .post("/agents", json!({"name": "a", "kind": "x".repeat(1 << 20)}))
        .await
        .refused(422, "kind");
    assert!(problem.to_string().len() < 1000);
}

#[tokio::test]
async fn an_oversized_body_is_refused_before_it_is_sent() {
    let (_app, team) = TestApp::with_team().await;
    let url: Url = team.url("/agents").parse().unwrap();
    let mut connection = TcpStream::connect(url.authority()).unwrap();
    let head = format!(
        "host: test\r\nauthorization: Bearer {}\r\ncontent-length: 9000000000",
        team.token.as_ref().unwrap()
    );

    write!(connection, "POST {} HTTP/1.1\r\n{head}\r\n\r\n", url.path()).unwrap();
    let mut status = [0; 12];
    connection.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[tokio::test]
async fn an_oversized_body_is_refused_whether_or_not_its_length_is_announced() {
    let (_app, team) = TestApp::with_team().await;
    let padded = |bytes: usize| format!("{{{}}}", " ".repeat(bytes - 2));
    let in_chunks = futures_util::stream::iter([Ok::<_, std::io::Error>(padded((4 << 20) + 1))]);

    post_raw(&team, "/agents", padded(4 << 20))
        .await
        .refused(422, "missing field");
    post_raw(&team, "/agents", padded((4 << 20) + 1))
        .await
        .refused(413, "4 MiB");
    post_raw(&team, "/agents", reqwest::Body::wrap_stream(in_chunks))
        .await
        .refused(413, "4 MiB");
}

#[tokio::test]
async fn nul_is_refused_wherever_text_is_stored() {
    let (_app, team) = TestApp::with_team().await;
    let nul = "before\0after";

    for (method, path, body) in [
        (Method::PATCH, "", json!({"title": nul})),
        (Method::PATCH, "/agents/lead", json!({"title": nul})),
        (Method::PATCH, "/agents/lead", json!({"task_models": [nul]})),
        (
            Method::PATCH,
            "/providers/main",
            json!({"default_model": nul}),
        ),
        (
            Method::PUT,
            "/agents/lead/workspace/soul",
            json!({"content": nul}),
        ),
        (
            Method::PUT,
            "/agents/lead/links/dba",
            json!({"capability": "Fine", "examples": [nul]}),
        ),
        (
            Method::PUT,
            "/prices/a%00b",
            json!({"input": 1, "output": 1}),
        ),
        (Method::POST, "/agents/lead/memory", json!({"content": nul})),
        (Method::POST, "/agents/lead/runs", json!({"input": nul})),
        (Method::POST, "/api-keys", json!({"name": nul})),
    ] {
        Response::to(team.request(method, path).json(&body))
            .await
            .refused(422, "NUL");
    }
}

#[tokio::test]
async fn nul_in_a_task_does_not_break_its_delegation() {
    let (_app, team) = TestApp::with_team().await;
    let arguments = task("dba", "before\0after")
        .with(json!({"description": "before\0after"}))
        .arguments();

    assert_eq!(
        team.post("/agents/lead/delegations", arguments).await.ok()["status"],
        "complete"
    );
    assert_eq!(
        team.items("/conversations").await[0]["title"],
        "before after"
    );
}

#[tokio::test]
async fn strange_text_in_a_path_or_filter_finds_nothing() {
    let (_app, team) = TestApp::with_team().await;

    for strange in [
        "%00",
        "%FF",
        "%F0%9F%90%98",
        "'%20OR%20''='",
        "%25",
        "a%2Fb",
        "99999999999999999999",
    ] {
        for list in [
            "agents",
            "members",
            "providers",
            "prices",
            "runs",
            "conversations",
            "audit",
            "agents/dba/memory",
        ] {
            team.get(&format!("/{list}/{strange}"))
                .await
                .refused(404, "There is no");
        }
        team.outside()
            .get(&format!("/teams/{strange}"))
            .await
            .refused(404, "There is no team");
        for filter in ["q", "action", "actor", "on_behalf_of", "tool"] {
            assert!(
                team.items(&format!("/audit?{filter}={strange}"))
                    .await
                    .is_empty(),
                "{filter}={strange}"
            );
        }
    }
}

#[tokio::test]
async fn an_unknown_route_or_method_is_a_problem_document_too() {
    let (app, team) = TestApp::with_team().await;

    app.nobody.get("/agents").await.refused(404, "openapi.json");
    team.get("/agents/lead/soul").await.refused(404, "no route");
    let wrong = team.put("/agents/lead", json!({})).await;
    assert_eq!(wrong.headers["allow"], "GET, PATCH, DELETE");
    wrong.refused(405, "GET, PATCH, DELETE");
    app.nobody
        .under("")
        .post("/healthz", json!({}))
        .await
        .refused(405, "GET");
}

#[tokio::test]
async fn a_fault_of_the_servers_own_is_not_described_to_the_caller() {
    let (app, team) = TestApp::with_team().await;
    app.database
        .execute("ALTER TABLE memories RENAME TO mislaid")
        .await;

    let problem = team
        .get("/agents/lead/memory")
        .await
        .refused(500, "Its log has the cause");
    assert!(!problem.to_string().contains("memories"));
}
