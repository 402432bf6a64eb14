//! What is particular to Anthropic Messages.

use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::Stop;
use delegant_runtime::model::{Message, Request};
use serde_json::json;

use super::mock::{Answer, Mock, greeting, request};
use super::turns::{Turn, calls_of, fine, transcript};

const API: Api = Api::Anthropic;

#[tokio::test]
async fn tools_system_prompt_and_history_are_marked_for_caching() {
    let mock = Mock::new(API, [fine(API)]);
    mock.reply().await;
    for place in ["/tools/0", "/system/0", "/messages/0/content/0"] {
        assert_eq!(
            mock.last().body.pointer(place).unwrap()["cache_control"],
            json!({"type": "ephemeral"})
        );
    }
}

#[tokio::test]
async fn new_models_are_told_to_drop_thinking_that_no_longer_fits() {
    let mock = Mock::new(API, [fine(API)]);
    for model in [
        "claude-sonnet-5-5",
        "claude-sonnet-5-6",
        "claude-haiku-5-5",
        "claude-fable-5-2",
    ] {
        mock.call(&Request {
            model,
            ..greeting()
        })
        .await
        .unwrap();
        let sent = mock.last();
        assert_eq!(sent.headers["anthropic-version"], "2026-10-21");
        assert_eq!(
            sent.headers["anthropic-beta"],
            "thinking-binding-controls-2026-08-01"
        );
        let binding = json!({"prefix_mismatch_behavior": "drop_block"});
        assert_eq!(
            sent.body["thinking"],
            json!({"type": "adaptive", "block_binding": binding})
        );
        assert_eq!(sent.body["max_tokens"], 32_000);
    }
}

#[tokio::test]
async fn older_and_other_models_are_sent_no_thinking_settings() {
    let mock = Mock::new(API, [fine(API)]);
    for model in ["claude-haiku-4-5", "claude-3-7-sonnet-20250219", "qwen-7"] {
        mock.call(&Request {
            model,
            ..greeting()
        })
        .await
        .unwrap();
        let sent = mock.last();
        assert_eq!(
            (
                sent.headers.get("anthropic-beta"),
                sent.body.get("thinking")
            ),
            (None, None),
            "{model}"
        );
        assert_eq!(sent.body["max_tokens"], 32_000);
    }
}

#[tokio::test]
async fn redacted_and_empty_thinking_go_back_in_their_order() {
    let blocks = [
        json!({"type": "redacted_thinking", "data": "b3BhcXVl"}),
        json!({"type": "text", "text": "Between."}),
        json!({"type": "thinking", "thinking": "", "signature": "c2ln"}),
        json!({"type": "text", "text": "After."}),
    ];
    let events = blocks.iter().enumerate().flat_map(|(index, block)| {
        let start = json!({"type": "content_block_start", "index": index, "content_block": block});
        [start, json!({"type": "content_block_stop", "index": index})]
    });
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    let mock = Mock::new(API, [Answer::events(events.chain([end]))]);
    assert_eq!(
        mock.body_after(&mock.reply().await).await["messages"][1]["content"],
        json!(blocks)
    );
}

#[tokio::test]
async fn a_failed_tool_is_flagged_in_its_result() {
    let mock = Mock::new(API, [Turn::calling(&[("read", "{}")]).answer(API)]);
    let reply = mock.reply().await;
    let result = Message::Result {
        call: reply.calls().next().unwrap(),
        content: "No such file.",
        is_error: true,
    };
    mock.call(&request(vec![
        Message::User("Hello."),
        Message::Assistant(&reply),
        result,
    ]))
    .await
    .unwrap();
    assert_eq!(
        mock.last().body["messages"][2]["content"][0]["is_error"],
        true
    );
}

#[tokio::test]
async fn a_paused_turn_is_told_apart_and_can_end_the_next_request() {
    let mock = Mock::new(
        API,
        [Turn {
            stop: Stop::Paused,
            ..Turn::saying(&["So far"])
        }
        .answer(API)],
    );
    let reply = mock.reply().await;
    assert_eq!(reply.stop, Stop::Paused);
    mock.call(&request(vec![
        Message::User("Hello."),
        Message::Assistant(&reply),
    ]))
    .await
    .unwrap();
    assert_eq!(
        transcript(&mock.last().body).last().unwrap(),
        "assistant: So far"
    );
}

#[tokio::test]
async fn a_model_that_writes_about_stop_reasons_has_not_stopped_for_them() {
    let turn = Turn::saying(&[
        r#"{"stop_reason":"pause_turn","refusal":"no","error":{"message":"x"}}"#,
        "error",
    ]);
    assert_eq!(
        Mock::new(API, [turn.answer(API)]).reply().await.stop,
        Stop::Done
    );
}

#[tokio::test]
async fn reaching_the_end_of_the_window_is_truncation() {
    let answer = fine(API).rewritten("end_turn", "model_context_window_exceeded");
    assert_eq!(Mock::new(API, [answer]).reply().await.stop, Stop::Truncated);
}

#[tokio::test]
async fn a_reply_that_failed_its_schema_is_discarded() {
    let calling = Turn::calling(&[("read", "{}")]).answer(API);
    let failed = calling.rewritten(
        r#""stop_reason":"tool_use""#,
        r#""stop_reason":"schema_enforcement_failed""#,
    );
    let reply = Mock::new(API, [failed, fine(API)]).reply().await;
    assert_eq!((reply.text().as_str(), reply.calls().count()), ("Fine.", 0));
}

#[tokio::test]
async fn pings_and_unknown_events_are_skipped() {
    let noise = [json!({"type": "ping"}), json!({"type": "novelty"})];
    let events = Turn::saying(&["Fine."]).events(API).into_iter();
    let answer = Answer::events(events.flat_map(|event| noise.clone().into_iter().chain([event])));
    assert_eq!(Mock::new(API, [answer]).reply().await.text(), "Fine.");
}

#[tokio::test]
async fn a_huge_block_index_reserves_no_memory() {
    let answer = fine(API).rewritten(r#""index":0"#, r#""index":1000000000000000"#);
    assert_eq!(Mock::new(API, [answer]).reply().await.text(), "Fine.");
}

#[tokio::test]
async fn llama_cpp_may_open_a_call_without_input() {
    let answer = Turn::calling(&[("read", r#"{"path":"a"}"#)])
        .answer(API)
        .rewritten(r#","input":{}"#, "");
    assert_eq!(
        calls_of(&Mock::new(API, [answer]).reply().await),
        [r#"read {"path":"a"}"#]
    );
}
