//! The ways in which servers that call themselves OpenAI-compatible are not.

use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::Stop;
use delegant_runtime::model::{Allowed, Message, Request};
use serde_json::{Value, json};

use super::mock::{Answer, Mock, greeting, request};
use super::turns::{Turn, calls_of, delta, fine, finish, fragment, transcript};

const CHAT: Api = Api::OpenaiChat;
const A: &str = r#"{"path":"a"}"#;
const B: &str = r#"{"path":"b"}"#;

fn streaming(events: impl IntoIterator<Item = Value>) -> Mock {
    Mock::new(
        CHAT,
        [
            Answer::events(events.into_iter().chain([json!("[DONE]")])),
            fine(CHAT),
        ],
    )
}

fn calling(fragments: impl IntoIterator<Item = Value>) -> Mock {
    streaming(
        fragments
            .into_iter()
            .map(fragment)
            .chain([finish("tool_calls")]),
    )
}

fn read(arguments: impl Into<Value>) -> Value {
    json!({"name": "read", "arguments": arguments.into()})
}

fn both_reads() -> [String; 2] {
    [format!("read {A}"), format!("read {B}")]
}

#[tokio::test]
async fn ollama_fragments_without_an_index_are_matched_by_id() {
    let mock = calling([
        json!({"id": "x", "function": read(&A[..4])}),
        json!({"id": "y", "function": read(B)}),
        json!({"id": "x", "function": {"arguments": &A[4..]}}),
    ]);
    assert_eq!(calls_of(&mock.reply().await), both_reads());
}

#[tokio::test]
async fn ollama_calls_that_all_have_index_zero_are_told_apart_by_id() {
    let mock = calling(
        [("x", A), ("y", B)]
            .map(|(id, path)| json!({"index": 0, "id": id, "function": read(path)})),
    );
    assert_eq!(calls_of(&mock.reply().await), both_reads());
}

#[tokio::test]
async fn ollama_gets_its_cap_as_max_tokens() {
    let mock = Mock::new(CHAT, [fine(CHAT)]);
    for model in ["qwen3", "gpt-oss:20b"] {
        mock.call(&Request {
            model,
            max_output_tokens: Some(100),
            ..greeting()
        })
        .await
        .unwrap();
        let body = mock.last().body;
        assert_eq!(
            (&body["max_tokens"], body.get("max_completion_tokens")),
            (&json!(100), None),
            "{model}"
        );
    }
}

#[tokio::test]
async fn ollama_silently_dropping_most_of_a_prompt_is_overflow() {
    let long = "word ".repeat(16_000);
    for (server, counted, overflows) in [
        ("fp_ollama", 4096, true),
        ("fp_ollama", 16_000, false),
        ("other", 4096, false),
    ] {
        let usage = json!({"system_fingerprint": server, "choices": [], "usage": {"prompt_tokens": counted}});
        let mock = streaming([delta(json!({"content": "Fine."})), finish("stop"), usage]);
        let outcome = mock.call(&request(vec![Message::User(&long)])).await;
        assert_eq!(
            outcome.err().map(|error| error.is_overflow()),
            overflows.then_some(true),
            "{server} {counted}"
        );
    }
}

#[tokio::test]
async fn vllm_calls_without_ids_get_their_own_which_their_results_carry() {
    let mock = calling([
        json!({"index": 0, "function": read(A)}),
        json!({"index": 1, "function": read(B)}),
    ]);
    let reply = mock.reply().await;
    let [x, y] = reply.calls().map(|call| &call.id).collect::<Vec<_>>()[..] else {
        panic!("{reply:?}")
    };
    assert!(!x.is_empty() && x != y);
    let expected = [
        format!("call {x}: read {A}"),
        format!("call {y}: read {B}"),
        format!("result {x}: contents"),
        format!("result {y}: contents"),
    ];
    assert_eq!(transcript(&mock.body_after(&reply).await)[2..6], expected);
}

#[tokio::test]
async fn vllm_empty_arguments_are_an_empty_object() {
    let mock = calling([json!({"index": 0, "id": "x", "function": read("")})]);
    assert_eq!(calls_of(&mock.reply().await), ["read {}"]);
}

#[tokio::test]
async fn vllm_finishing_for_tool_calls_without_any_is_a_plain_reply() {
    let reply = streaming([delta(json!({"content": "Fine."})), finish("tool_calls")])
        .reply()
        .await;
    assert_eq!(
        (reply.text().as_str(), reply.calls().count(), reply.stop),
        ("Fine.", 0, Stop::Done)
    );
}

#[tokio::test]
async fn vllm_bare_error_chunks_fail_the_call() {
    for error in [json!({"message": "Engine died."}), json!("Engine died.")] {
        let events = [
            delta(json!({"content": "So far"})),
            json!({"error": error}),
            json!("[DONE]"),
        ];
        assert_eq!(
            Mock::new(CHAT, [Answer::events(events)]).failure().await,
            "the provider failed: Engine died."
        );
    }
}

#[tokio::test]
async fn llama_cpp_arguments_may_be_an_object() {
    let mock = calling([json!({"index": 0, "id": "x", "function": read(json!({"path": "a"}))})]);
    assert_eq!(calls_of(&mock.reply().await), [format!("read {A}")]);
}

#[tokio::test]
async fn llama_cpp_malformed_arguments_are_not_repaired_into_a_call_that_would_run() {
    let mock = calling([json!({"index": 0, "id": "x", "function": read(r#"{"path":"a"#)})]);
    assert_eq!(calls_of(&mock.reply().await), [r#"read {"path":"a"#]);
}

#[tokio::test]
async fn llama_cpp_responses_that_fill_their_cap_are_truncated_although_called_complete() {
    let turn = Turn {
        usage: Some([10, 0, 0, 20]),
        ..Turn::saying(&["So far"])
    };
    let mock = Mock::new(Api::OpenaiResponses, [turn.answer(Api::OpenaiResponses)]);
    for (cap, stop) in [(20, Stop::Truncated), (21, Stop::Done)] {
        assert_eq!(
            mock.call(&Request {
                max_output_tokens: Some(cap),
                ..greeting()
            })
            .await
            .unwrap()
            .stop,
            stop
        );
    }
}

#[tokio::test]
async fn openrouter_comment_lines_are_skipped() {
    let answer = fine(CHAT).rewritten("data: ", ": OPENROUTER PROCESSING\n\ndata: ");
    assert_eq!(Mock::new(CHAT, [answer]).reply().await.text(), "Fine.");
}

#[tokio::test]
async fn openrouter_errors_beside_choices_fail_the_call() {
    let mut chunk = finish("error");
    chunk["error"] = json!({"code": 403, "message": "Flagged."});
    let mock = streaming([delta(json!({"content": "So far"})), chunk]);
    assert_eq!(
        mock.failure().await,
        "the provider denied access with this API key: Flagged."
    );
}

#[tokio::test]
async fn openrouter_is_asked_to_cache_for_claude_alone() {
    let mock = Mock::new(CHAT, [fine(CHAT)]);
    for (model, marker) in [
        ("anthropic/claude-sonnet-5.5", json!({"type": "ephemeral"})),
        ("qwen3", Value::Null),
    ] {
        mock.call(&Request {
            model,
            ..greeting()
        })
        .await
        .unwrap();
        assert_eq!(mock.last().body["cache_control"], marker);
    }
}

#[tokio::test]
async fn gemini_calls_count_although_it_finishes_with_stop() {
    let answer = Turn::calling(&[("read", A), ("read", B)]).answer(CHAT);
    let answer = answer.rewritten(
        r#""finish_reason":"tool_calls""#,
        r#""finish_reason":"stop""#,
    );
    let reply = Mock::new(CHAT, [answer]).reply().await;
    assert_eq!(
        (calls_of(&reply), reply.stop),
        (both_reads().to_vec(), Stop::Done)
    );
}

#[tokio::test]
async fn gemini_thought_signatures_go_back_on_their_call() {
    let extra = json!({"google": {"thought_signature": "c2ln"}});
    let together = vec![json!({"id": "x", "function": read(A), "extra_content": extra})];
    let apart = vec![
        json!({"id": "x", "function": read(A)}),
        json!({"extra_content": extra}),
    ];
    for fragments in [together, apart] {
        let mock = calling(fragments);
        let body = mock.body_after(&mock.reply().await).await;
        let expected =
            json!([{"id": "x", "type": "function", "function": read(A), "extra_content": extra}]);
        assert_eq!(body["messages"][2]["tool_calls"], expected);
    }
}

#[tokio::test]
async fn gemini_errors_are_unwrapped_from_their_array() {
    let answer = Answer::json(
        400,
        json!([{"error": {"code": 400, "message": "API key not valid."}}]),
    );
    let message = Mock::new(CHAT, [answer]).failure().await;
    assert_eq!(
        message,
        "the provider rejected the API key (HTTP 400): API key not valid."
    );
}

#[tokio::test]
async fn deepseek_reasoning_goes_back_on_a_tool_turn() {
    let call = fragment(json!({"index": 0, "id": "x", "function": read(A)}));
    let thoughts = ["Let me ", "look."].map(|text| delta(json!({"reasoning_content": text})));
    let mock = streaming(thoughts.into_iter().chain([call, finish("tool_calls")]));
    assert_eq!(
        mock.body_after(&mock.reply().await).await["messages"][2]["reasoning_content"],
        "Let me look."
    );
}

#[tokio::test]
async fn azure_chunks_without_choices_or_a_delta_are_skipped() {
    let mock = streaming([
        json!({"id": "", "object": "", "choices": [], "prompt_filter_results": []}),
        delta(json!({"content": "Whole."})),
        json!({"object": "", "choices": [{"index": 0, "content_filter_results": {}}]}),
        finish("stop"),
    ]);
    assert_eq!(mock.reply().await.text(), "Whole.");
}

#[tokio::test]
async fn ollama_which_ignores_tool_choice_is_not_sent_the_tools_that_are_not_allowed() {
    for (server, listed) in [("fp_ollama", [1, 0, 0]), ("other", [1, 1, 1])] {
        let mut piece = delta(json!({"content": "Fine."}));
        piece["system_fingerprint"] = json!(server);
        let mock = Mock::new(
            Api::OpenaiChat,
            [(); 3].map(|()| Answer::events([piece.clone(), finish("stop")])),
        );

        let mut counts = Vec::new();
        for allowed in [Allowed::Any, Allowed::Only("Report"), Allowed::None] {
            mock.call(&Request {
                allowed,
                asked: "Who is on call?".to_owned(),
                ..greeting()
            })
            .await
            .unwrap();
            counts.push(mock.last().body["tools"].as_array().map_or(0, Vec::len));
        }

        assert_eq!(counts, listed, "{server}");
        assert_eq!(
            mock.last()
                .body
                .to_string()
                .contains("The request was: Who is on call?"),
            server == "fp_ollama"
        );
    }
}
