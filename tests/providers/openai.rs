//! What is particular to OpenAI's two formats, as OpenAI defines them.

use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::Stop;
use delegant_runtime::model::Request;
use serde_json::json;

use super::mock::{Answer, Mock, greeting};
use super::turns::{Turn, delta, fine, finish};

const RESPONSES: Api = Api::OpenaiResponses;
const CHAT: Api = Api::OpenaiChat;

#[tokio::test]
async fn responses_are_not_stored_by_the_provider_so_their_reasoning_is_asked_for() {
    let mock = Mock::new(RESPONSES, [fine(RESPONSES)]);
    mock.reply().await;
    let body = mock.last().body;
    assert_eq!(
        (&body["store"], &body["include"]),
        (&json!(false), &json!(["reasoning.encrypted_content"]))
    );
}

#[tokio::test]
async fn a_response_message_goes_back_with_its_phase() {
    let mock = Mock::new(RESPONSES, [fine(RESPONSES)]);
    assert_eq!(
        mock.body_after(&mock.reply().await).await["input"][1]["phase"],
        "commentary"
    );
}

#[tokio::test]
async fn a_response_that_fails_tells_why() {
    let error = json!({"code": "invalid_prompt", "message": "No."});
    let failed =
        json!({"type": "response.failed", "response": {"status": "failed", "error": error}});
    let flat = json!({"type": "error", "code": "invalid_prompt", "message": "No."});
    for event in [failed, flat] {
        let mock = Mock::new(RESPONSES, [Answer::events([event]), fine(RESPONSES)]);
        assert_eq!(
            mock.failure().await,
            "the provider rejected the request: No."
        );
    }
}

#[tokio::test]
async fn a_refusal_in_words_is_refused_and_keeps_its_text() {
    let response = Turn::saying(&["No."])
        .answer(RESPONSES)
        .rewritten("output_text.delta", "refusal.delta");
    let completion = Answer::events([delta(json!({"refusal": "No."})), finish("stop")]);
    for mock in [
        Mock::new(RESPONSES, [response]),
        Mock::new(CHAT, [completion]),
    ] {
        let reply = mock.reply().await;
        assert_eq!((reply.text().as_str(), reply.stop), ("No.", Stop::Refused));
    }
    let unrefused = Answer::events([
        delta(json!({"content": "Yes.", "refusal": null})),
        finish("stop"),
    ]);
    assert_eq!(Mock::new(CHAT, [unrefused]).reply().await.stop, Stop::Done);
}

#[tokio::test]
async fn a_chat_asks_for_usage_and_sets_no_cap_of_its_own() {
    let mock = Mock::new(CHAT, [fine(CHAT)]);
    mock.reply().await;
    let body = mock.last().body;
    assert_eq!(
        (&body["stream_options"], body.get("max_tokens")),
        (&json!({"include_usage": true}), None)
    );
}

#[tokio::test]
async fn a_reasoning_model_gets_its_cap_as_max_completion_tokens() {
    let mock = Mock::new(CHAT, [fine(CHAT)]);
    mock.call(&Request {
        model: "gpt-5.2",
        max_output_tokens: Some(100),
        ..greeting()
    })
    .await
    .unwrap();
    let body = mock.last().body;
    assert_eq!(
        (&body["max_completion_tokens"], body.get("max_tokens")),
        (&json!(100), None)
    );
}

#[tokio::test]
async fn a_finish_reason_or_the_terminator_alone_ends_a_chat() {
    for end in [finish("stop"), json!("[DONE]")] {
        let reply = Mock::new(
            CHAT,
            [Answer::events([delta(json!({"content": "Fine."})), end])],
        )
        .reply()
        .await;
        assert_eq!((reply.text().as_str(), reply.stop), ("Fine.", Stop::Done));
    }
}

#[tokio::test]
async fn a_whole_reply_is_accepted_in_place_of_a_stream() {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": "Fine."}, "finish_reason": "stop"});
    let answer = Answer::json(
        200,
        json!({"object": "chat.completion", "choices": [choice]}),
    );
    assert_eq!(Mock::new(CHAT, [answer]).reply().await.text(), "Fine.");
}
