//! What lasts between the calls of an MCP server, and what such servers really send.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};

use super::mcp::{answer, as_operator, connected, found, result, search};
use super::*;
use crate::harness::wire::{Answer, Listening, Received, read_request};
use crate::harness::{Hold, Service, call, computed, task, text, until};
use crate::runs::delegating;

const SAID: &str = "Searches logs.";
const SESSION: &str = "mcp-session-id";

fn how(request: &Received) -> &str {
    text(&request.body["params"]["arguments"]["how"])
}

fn sent(server: &Service, method: &str) -> Vec<Received> {
    server
        .received()
        .into_iter()
        .filter(|request| request.body["method"] == method)
        .collect()
}

/// It numbers its sessions, answers a call with the session's number, and forgets the session after the call `forget`.
fn with_sessions() -> Service {
    let (opened, forgotten) = (AtomicUsize::new(0), AtomicUsize::new(0));
    Service::start(move |request| {
        let Some(session) = request
            .headers
            .get(SESSION)
            .map(|number| number.parse::<usize>().unwrap())
        else {
            let opens = request.body["method"] == "initialize";
            let answer = answer(request, SAID, |_| Answer::error(400, "No session"));
            return if opens {
                answer.header(SESSION, opened.fetch_add(1, Ordering::SeqCst) + 1)
            } else {
                answer
            };
        };
        if session == forgotten.load(Ordering::SeqCst) {
            return Answer::error(404, "Session not found");
        }
        answer(request, SAID, |request| {
            if how(request) == "forget" {
                forgotten.store(session, Ordering::SeqCst);
            }
            found(request, &format!("session {session}"))
        })
    })
}

/// What `dba` is told, when it is asked directly and makes these searches.
async fn told(app: &TestApp, team: &Team, searches: &[&'static str]) -> Vec<String> {
    let script = app.model.script(searches.iter().copied().map(search));
    team.run("dba", &script).await;
    script.last_request().results()
}

#[tokio::test]
async fn a_run_has_one_session_of_its_own_which_ends_with_it() {
    let server = with_sessions();
    // Listing the tools took the first.
    let (app, team) = connected(&server).await;

    assert_eq!(
        told(&app, &team, &["a", "b"]).await,
        ["session 2", "session 2"]
    );
    assert_eq!(told(&app, &team, &["a"]).await, ["session 3"]);

    let is_ended = |session: &str| {
        server
            .received()
            .iter()
            .any(|request| request.method == "DELETE" && request.headers[SESSION] == session)
    };
    until("the sessions to end", async || {
        ["1", "2", "3"].into_iter().all(is_ended).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_parked_run_keeps_its_session_for_a_while_and_is_told_when_it_has_ended() {
    for (minutes, words) in [(1, "session 2"), (6, "was lost")] {
        let server = with_sessions();
        let (app, team) = connected(&server).await;
        crate::runs::set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
        let script = app.model.script([
            search("a"),
            calls([crate::runs::save("A fact")]),
            search("b"),
            say("Done."),
        ]);
        let run = team.start("dba", &script).await;
        let request = until("the request", async || team.items("/approvals").await.pop()).await;
        until("the run to be parked", async || {
            (app.runtime().runs_held() == 0).then_some(())
        })
        .await;

        app.clock.advance(Duration::from_secs(minutes * 60));
        let has_ended = || {
            server
                .received()
                .iter()
                .filter(|request| request.method == "DELETE")
                .count()
                == 2
        };
        until("the session to end", async || {
            (minutes == 1 || has_ended()).then_some(())
        })
        .await;
        team.post(
            &format!("/approvals/{}", text(&request["id"])),
            json!({"decision": "approve"}),
        )
        .await
        .ok();

        team.finished(&run).await;
        assert_told(&script.last_request().results(), &["session 2", "", words]);
    }
}

#[tokio::test]
async fn the_model_hears_once_that_a_session_was_lost_and_no_call_is_sent_twice() {
    let server = with_sessions();
    let (app, team) = connected(&server).await;

    let results = told(&app, &team, &["forget", "a", "b"]).await;

    assert!(
        results[1].contains("session 3") && results[1].contains("The session with ops was lost"),
        "{results:?}"
    );
    assert_eq!(results[2], "session 3");
    assert_eq!(sent(&server, "tools/call").len(), 3);
}

#[tokio::test]
async fn structured_content_resources_and_blobs_of_text_are_read() {
    let blob = |media_type: &str, bytes: &[u8]| {
        let resource =
            json!({"uri": "file:///a", "mimeType": media_type, "blob": BASE64.encode(bytes)});
        json!({"content": [{"type": "resource", "resource": resource}]})
    };
    let server = Service::start(move |request| {
        answer(request, SAID, |request| {
            let said = |text: &str| json!([{"type": "text", "text": text}]);
            let content = match how(request) {
                "only" => json!({"content": [], "structuredContent": {"errors": 3}}),
                "beside" => json!({"content": said("Done"), "structuredContent": {"errors": 4}}),
                "twice" => {
                    json!({"content": said("{ \"errors\": 5 }"), "structuredContent": {"errors": 5}})
                }
                "embedded" => {
                    json!({"content": [{"type": "resource", "resource": {"uri": "a:b", "text": "Inside"}}]})
                }
                "yaml" => blob("application/octet-stream", "name: Zoë".as_bytes()),
                _ => blob("image/png", b"\x89PNG\0"),
            };
            result(request, content)
        })
    });
    let (app, team) = connected(&server).await;

    let results = told(
        &app,
        &team,
        &["only", "beside", "twice", "embedded", "yaml", "image"],
    )
    .await;

    assert_eq!(
        results[..3],
        [
            r#"{"errors":3}"#,
            "Done\n{\"errors\":4}",
            r#"{ "errors": 5 }"#
        ]
    );
    assert_told(
        &results[3..],
        &["Inside", "name: Zoë", "An image is left out"],
    );
}

#[tokio::test]
async fn half_a_surrogate_pair_is_replaced_in_a_body_and_in_a_stream() {
    let server = Service::start(|request| {
        answer(request, SAID, |request| {
            let content = json!({"content": [{"type": "text", "text": "cut HALF here"}]});
            let whole = match how(request) {
                "body" => result(request, content),
                _ => Answer::events([
                    json!({"jsonrpc": "2.0", "id": request.body["id"], "result": content}),
                ]),
            };
            whole.rewritten("HALF", "\\ud83d")
        })
    });
    let (app, team) = connected(&server).await;

    assert_eq!(
        told(&app, &team, &["body", "stream"]).await,
        ["cut \u{fffd} here"; 2]
    );
}

#[tokio::test]
#[cfg(unix)]
async fn a_program_may_print_a_banner_and_bytes_that_are_no_unicode() {
    let (app, team) = TestApp::with_team().await;
    let program = r#"
        echo 'Starting up'
        while read -r line; do
            id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
            say() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
            case $line in
                *'"initialize"'*) say '"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"a","version":"1"}}' ;;
                *tools/list*) say '"result":{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}' ;;
                *tools/call*) say "$(printf '"result":{"content":[{"type":"text","text":"caf\351 \\udc80 end"}]}')" ;;
                *'"id"'*) say '"error":{"code":-32601,"message":"Unknown"}' ;;
            esac
        done"#;
    let terms = json!({"kind": "stdio", "address": "sh", "arguments": ["-c", program]});
    as_operator(&app, &team)
        .await
        .put("/connections/local", terms)
        .await
        .ok();
    grant(&team, "dba", json!({"local": ["read"]})).await;

    let (results, _) = attempt(&app, &team, [call("local__read", json!({}))]).await;

    assert_told(&results, &["caf\u{fffd} \u{fffd} end"]);
}

#[tokio::test]
async fn a_redirect_is_followed_within_the_server_and_to_no_other() {
    let other = Service::agreeable();
    for status in [307, 308] {
        let elsewhere = other.url.clone();
        let server = Service::start(move |request| match request.path.as_str() {
            "/mcp/" => answer(request, SAID, |request| match how(request) {
                "away" => Answer::new(status, "text/plain", "").header("location", &elsewhere),
                _ => found(request, "Found"),
            }),
            _ => Answer::new(status, "text/plain", "").header("location", "/mcp/"),
        });
        let (app, team) = connected(&server).await;

        assert_told(
            &told(&app, &team, &["here", "away"]).await,
            &["Found", "ops failed"],
        );
    }
    assert!(other.received().is_empty());
}

#[tokio::test]
async fn a_refusal_is_a_denial_and_a_number_in_quotes_is_sent_as_a_number() {
    let server =
        Service::start(|request| answer(request, SAID, |_| Answer::error(403, "Not for you")));
    let (app, team) = connected(&server).await;
    let script = app.model.script([
        computed(|request| {
            let name = request
                .tools()
                .into_iter()
                .find(|name| name.starts_with("ops__"))
                .unwrap();
            calls([call(name, json!({"limit": "20"}))])
        }),
        say("Nothing is wrong."),
    ]);

    let report = delegate(&app, &team, &script, json!({})).await;

    assert_eq!(
        (failures(&report), text(&report["status"])),
        (vec!["denied"], "partial")
    );
    assert_eq!(
        sent(&server, "tools/call")[0].body["params"]["arguments"],
        json!({"limit": 20})
    );
}

#[tokio::test]
async fn cancelling_a_run_cancels_its_call_on_the_server() {
    let hold = Hold::new();
    let hanging = hold.clone();
    let server = Service::start(move |request| {
        answer(request, SAID, |request| {
            hanging.wait();
            found(request, "Too late")
        })
    });
    let (app, team) = connected(&server).await;
    let run = team
        .start(
            "lead",
            delegating(&app, [task("dba", app.model.script([search("slowly")]))]),
        )
        .await;
    hold.reached().await;

    team.cancel(&run).await;

    let notice = until("the notice", async || {
        sent(&server, "notifications/cancelled").pop()
    })
    .await;
    assert_eq!(
        notice.body["params"]["requestId"],
        sent(&server, "tools/call")[0].body["id"]
    );
    hold.release();
}

#[tokio::test]
async fn a_call_that_shows_progress_outlasts_the_timeout() {
    use std::io::Write;

    let (app, team) = TestApp::with_team().await;
    let (clock, pongs) = (app.clock.clone(), Arc::new(AtomicUsize::new(0)));
    let server = Listening::start(move |mut connection| {
        let Some(request) = read_request(&connection) else {
            return;
        };
        if request.body["method"] != "tools/call" {
            pongs.fetch_add(
                usize::from(request.body.get("result").is_some()),
                Ordering::SeqCst,
            );
            let answer = match request.body.get("result") {
                Some(_) => Answer::new(202, "text/plain", ""),
                None => answer(&request, SAID, |_| unreachable!()),
            };
            return crate::harness::wire::write_answer(&mut connection, &answer, || ());
        }
        write!(
            connection,
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n"
        )
        .unwrap();
        let mut send = |message: Value| write!(connection, "data: {message}\n\n").unwrap();
        for step in 1..=3 {
            let progress = json!({"progressToken": request.body["params"]["_meta"]["progressToken"], "progress": step});
            send(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}));
            // The answer to a ping shows that what came before it has been heard.
            send(json!({"jsonrpc": "2.0", "id": step, "method": "ping"}));
            while pongs.load(Ordering::SeqCst) < step {
                std::thread::sleep(Duration::from_millis(10));
            }
            clock.advance(Duration::from_secs(55));
        }
        let content = json!({"content": [{"type": "text", "text": "Built"}]});
        send(json!({"jsonrpc": "2.0", "id": request.body["id"], "result": content}));
    });
    team.put(
        "/connections/ops",
        json!({"kind": "mcp", "address": format!("http://{}", server.address)}),
    )
    .await
    .ok();
    grant(&team, "dba", json!({"ops": ["logs.search"]})).await;

    assert_eq!(told(&app, &team, &["slowly"]).await, ["Built"]);
}
