//! Stored replies go back to a model in a form that its provider accepts.

use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::{Part, Reply, Stop, ToolCall};
use delegant_runtime::model::{Message, Request};
use serde_json::json;

use super::mock::{Mock, continued, request};
use super::turns::{SIGNATURE, THOUGHT, Turn, calls_of, fine, transcript};

const FORMATS: [Api; 3] = [Api::Anthropic, Api::OpenaiResponses, Api::OpenaiChat];
const LOOKED: [&str; 6] = [
    "system: Be brief.",
    "user: Hello.",
    "assistant: Looking.",
    r#"call call_0: read {"path":"a"}"#,
    "result call_0: contents",
    "user: Go on.",
];

fn looking() -> Turn {
    Turn {
        reasons: true,
        text: vec!["Looking."],
        ..Turn::calling(&[("read", r#"{"path":"a"}"#)])
    }
}

/// The reply that `turn` makes, and the transcript that follows it on its own server and then on each format.
async fn replayed(api: Api, turn: Turn) -> (Reply, Vec<Vec<String>>) {
    let mock = Mock::new(api, [turn.answer(api), fine(api)]);
    let reply = mock.reply().await;
    let mut transcripts = vec![transcript(&mock.body_after(&reply).await)];
    for other in FORMATS {
        transcripts.push(transcript(
            &Mock::new(other, [fine(other)]).body_after(&reply).await,
        ));
    }
    (reply, transcripts)
}

on_every_format! {
    async fn a_reply_with_calls_goes_back_with_its_results(api: Api) {
        for transcript in replayed(api, looking()).await.1 {
            assert_eq!(transcript, LOOKED);
        }
    }

    async fn signed_reasoning_survives_storage_and_goes_back_unchanged(api: Api) {
        let mock = Mock::new(api, [looking().answer(api), fine(api)]);
        let reply = mock.reply().await;
        assert!(matches!(&reply.parts[0], Part::Reasoning { text, .. } if text == THOUGHT));
        let (place, expected) = match api {
            Api::Anthropic => {
                ("/messages/1/content/0", json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}))
            }
            Api::OpenaiResponses => {
                let summary = [json!({"type": "summary_text", "text": THOUGHT})];
                let item =
                    json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE});
                ("/input/1", item)
            }
            Api::OpenaiChat => {
                ("/messages/2/reasoning_details", json!([{"type": "reasoning.encrypted", "data": SIGNATURE}]))
            }
        };
        assert_eq!(mock.body_after(&reply).await.pointer(place), Some(&expected));
    }

    async fn reasoning_never_reaches_another_model_or_server(api: Api) {
        let mock = Mock::new(api, [looking().answer(api), fine(api)]);
        let reply = mock.reply().await;
        mock.call(&Request { model: "another", ..request(continued(&reply)) }).await.unwrap();
        for body in [mock.last().body, Mock::new(api, [fine(api)]).body_after(&reply).await] {
            assert!(!body.to_string().contains(SIGNATURE) && !body.to_string().contains(THOUGHT), "{body}");
        }
    }

    async fn malformed_arguments_are_kept_as_written_and_go_back_as_an_object(api: Api) {
        for written in ["path: a", "[1, 2]"] {
            let (reply, transcripts) = replayed(api, Turn::calling(&[("read", written)])).await;
            assert_eq!((calls_of(&reply), reply.stop), (vec![format!("read {written}")], Stop::Done));
            for transcript in transcripts {
                assert_eq!(transcript[2..], ["call call_0: read {}", "result call_0: contents", "user: Go on."]);
            }
        }
    }

    async fn a_made_up_tool_name_goes_back_in_legal_letters(api: Api) {
        let (reply, transcripts) = replayed(api, Turn::calling(&[("read file!", "{}")])).await;
        assert_eq!(calls_of(&reply), ["read file! {}"]);
        for transcript in transcripts {
            assert!(transcript[2].starts_with("call call_0: read_file_"), "{transcript:?}");
        }
    }

    async fn an_empty_reply_is_left_out(api: Api) {
        let (reply, transcripts) = replayed(api, Turn::saying(&[])).await;
        assert_eq!((reply.text().as_str(), reply.stop), ("", Stop::Done));
        for transcript in transcripts {
            assert_eq!(transcript, ["system: Be brief.", "user: Hello.", "user: Go on."]);
        }
    }

    async fn a_reply_of_reasoning_alone_is_left_out(api: Api) {
        let mock = Mock::new(api, [Turn { reasons: true, ..Turn::saying(&[]) }.answer(api)]);
        let body = mock.body_after(&mock.reply().await).await.to_string();
        assert!(!body.contains(SIGNATURE) && !body.contains("assistant"), "{body}");
    }

    async fn a_reply_cut_off_inside_a_call_is_truncated_and_can_go_back(api: Api) {
        let turn = Turn { stop: Stop::Truncated, calls: vec![("read", r#"{"path":"a"#)], ..looking() };
        let (reply, transcripts) = replayed(api, turn).await;
        assert_eq!(reply.stop, Stop::Truncated);
        for transcript in transcripts {
            assert_eq!(transcript, LOOKED);
        }
    }

    async fn a_call_that_was_never_run_still_gets_a_result(api: Api) {
        let mock = Mock::new(api, [Turn { stop: Stop::Truncated, ..looking() }.answer(api), fine(api)]);
        let reply = mock.reply().await;
        let messages = vec![Message::User("Hello."), Message::Assistant(&reply), Message::User("Go on.")];
        mock.call(&request(messages)).await.unwrap();
        let transcript = transcript(&mock.last().body);
        assert!(transcript[4].starts_with("result call_0: "), "{transcript:?}");
    }

    async fn a_reply_that_no_provider_wrote_can_be_sent(api: Api) {
        let arguments = r#"{"path":"a"}"#.into();
        let call = ToolCall { id: "call_0".into(), name: "read".into(), arguments, native: None };
        let reply = Reply::of(vec![Part::Text { text: "Looking.".into(), native: None }, Part::Call(call)]);
        assert_eq!(transcript(&Mock::new(api, [fine(api)]).body_after(&reply).await), LOOKED);
    }

    async fn a_blank_result_is_sent_as_words(api: Api) {
        let mock = Mock::new(api, [looking().answer(api), fine(api)]);
        let reply = mock.reply().await;
        let result = Message::Result { call: reply.calls().next().unwrap(), content: "", is_error: false };
        mock.call(&request(vec![Message::User("Hello."), Message::Assistant(&reply), result])).await.unwrap();
        assert_eq!(transcript(&mock.last().body)[4], "result call_0: (no output)");
    }
}

#[tokio::test]
async fn a_stored_reply_holds_only_our_fields_and_the_providers_own() {
    let mock = Mock::new(Api::Anthropic, [looking().answer(Api::Anthropic)]);
    let server = mock.endpoint.base_url.origin().ascii_serialization();
    let signed = json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE});
    let expected = json!({
        "parts": [
            {"type": "reasoning", "text": THOUGHT, "native": signed},
            {"type": "text", "text": "Looking."},
            {"type": "call", "id": "call_0", "name": "read", "arguments": r#"{"path":"a"}"#},
        ],
        "stop": "done",
        "tokens": {"input": 10, "output": 5, "cache_read": 0, "cache_write": 0},
        "origin": {"api": "anthropic", "server": server, "model": "m"},
    });
    assert_eq!(json!(mock.reply().await), expected);
}
