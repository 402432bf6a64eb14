//! Providers as they really behave: what they refuse, what they hide, and what they tell.

use std::sync::Mutex;

use delegant_platform::model::agents::{Effort, Tuning};
use delegant_platform::model::endpoint::Api;
use delegant_runtime::model::{Allowed, Message, ModelLimits, Progress, Request, ToolSpec};
use serde_json::{Value, json};

use super::mock::{Answer, Mock, continued, greeting, request};
use super::turns::{Turn, fine, transcript};
use crate::harness::Service;

const CHAT: Api = Api::OpenaiChat;

fn capped(cap: u64) -> Request<'static> {
    Request {
        max_output_tokens: Some(cap),
        ..greeting()
    }
}

on_every_format! {
    async fn a_schema_is_sent_as_an_object_with_properties_and_no_combinator_at_its_root(api: Api) {
        let branch = |kind: &str, more: &str| {
            json!({"properties": {"kind": {"const": kind}, more: {"type": "array"}}, "required": ["kind", more]})
        };
        let merged = json!({"type": "object", "required": ["kind"], "properties": {
            "kind": {"anyOf": [{"const": "a"}, {"const": "b"}]},
            "x": {"type": "array", "items": {}},
            "y": {"type": "array", "items": {}},
        }});
        let cases = [
            (json!({"type": "object"}), json!({"type": "object", "properties": {}})),
            (json!({"not": {}, "enum": [{}]}), json!({"type": "object", "properties": {}})),
            (json!({"oneOf": [branch("a", "x"), branch("b", "y")]}), merged),
        ];
        let mock = Mock::new(api, [fine(api)]);
        for (schema, expected) in cases {
            mock.call(&Request { tools: &[ToolSpec::new("t", "A tool.", &schema)], ..greeting() }).await.unwrap();
            let body = mock.last().body;
            let sent = body["tools"][0].get("function").unwrap_or(&body["tools"][0]);
            assert_eq!(sent.get("input_schema").unwrap_or(&sent["parameters"]), &expected);
        }
    }

    async fn effort_and_temperature_are_sent_as_the_format_takes_them_and_only_when_set(api: Api) {
        let mock = Mock::new(api, [fine(api)]);
        let (place, temperature) = match api {
            Api::Anthropic => ("/output_config/effort", None),
            Api::OpenaiResponses => ("/reasoning/effort", Some(json!(0.5))),
            Api::OpenaiChat => ("/reasoning_effort", Some(json!(0.5))),
        };
        let sent = |body: Value| (body.pointer(place).cloned(), body.get("temperature").cloned());
        mock.reply().await;
        assert_eq!(sent(mock.last().body), (None, None));
        let tuning = Tuning { temperature: Some(0.5), effort: Some(Effort::Xhigh), max_output_tokens: None };
        mock.call(&Request { tuning, ..greeting() }).await.unwrap();
        assert_eq!(sent(mock.last().body), (Some(json!("xhigh")), temperature));
    }

    async fn a_call_for_text_keeps_its_tools(api: Api) {
        let mock = Mock::new(api, [fine(api)]);
        mock.call(&Request { allowed: Allowed::None, ..greeting() }).await.unwrap();
        let body = mock.last().body;
        assert!(body["tool_choice"].to_string().contains("none") && body["tools"][0].is_object(), "{body}");
    }

    async fn extra_headers_are_sent_and_kept_out_of_errors(api: Api) {
        let mut mock = Mock::new(api, [Answer::error(400, "Bad token gateway-heron.")]);
        mock.endpoint.headers = vec![("cf-aig-authorization".to_owned(), "Bearer gateway-heron".into())];
        assert!(mock.failure().await.ends_with("Bad token [key]."));
        assert_eq!(mock.last().headers["cf-aig-authorization"], "Bearer gateway-heron");
    }

    async fn reasoning_in_tags_is_neither_shown_nor_stored_as_the_answer(api: Api) {
        let cases: [(&[&str], &str); 6] = [
            (&["<th", "ink>\nI guess.\n</thi", "nk>\n\n", "Fine."], "Fine."),
            (&["I guess.\n", "</think>", "\n\nFine."], "Fine."),
            (&["<think>Cut off in"], ""),
            (&["Write `<think>` and `</think>`."], "Write `<think>` and `</think>`."),
            (&["End it with </think> and go on."], "End it with </think> and go on."),
            (&["```\n</think>\n```"], "```\n</think>\n```"),
        ];
        for (pieces, answer) in cases {
            let mock = Mock::new(api, [Turn::saying(pieces).answer(api)]);
            let shown = Mutex::new(String::new());
            let listener = |progress: Progress<'_>| match progress {
                Progress::Text(text) => shown.lock().unwrap().push_str(text),
                Progress::Restart => shown.lock().unwrap().clear(),
            };
            let reply = mock.models.call(&mock.endpoint, &greeting(), &listener).await.unwrap();
            assert_eq!([reply.text(), shown.into_inner().unwrap()], [answer; 2]);
        }
    }
}

#[tokio::test]
async fn messages_take_turns_only_for_a_server_that_objects_and_from_then_on() {
    let objection = Answer::json(
        400,
        json!({"object": "error", "message": "Unexpected role 'user' after role 'tool'"}),
    );
    let mock = Mock::new(
        CHAT,
        [
            Turn::calling(&[("read", "{}")]).answer(CHAT),
            fine(CHAT),
            objection,
            fine(CHAT),
        ],
    );
    let reply = mock.reply().await;
    let mut bridged = Vec::new();

    for _ in 0..3 {
        mock.call_once(&request(continued(&reply))).await.unwrap();
        bridged.push(transcript(&mock.last().body).contains(&"assistant: I see.".to_owned()));
    }

    assert_eq!((bridged, mock.count()), (vec![false, true, true], 5));
}

#[tokio::test]
async fn every_wording_of_an_overflow_is_known_and_throttling_is_not_one() {
    let overflows = [
        "This model's maximum context length is 8192 tokens.",
        "You passed 9000 input tokens. However, the model's context length is only 8192 tokens.",
        "The decoder prompt (length 12400) is longer than the maximum model length of 10240.",
        "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "Unable to submit request because the input token count is 12400 but model only supports up to 10240.",
        "prompt too long; exceeded max context length by 808 tokens",
        "The number of tokens to keep from the initial prompt is greater than the context length",
        "Input is too long for requested model.",
        "Too many input tokens. Max input tokens: 8192",
        "Please reduce the length of the messages or completion.",
        "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
    ];
    let others = [
        "Too many tokens, please wait before trying again.",
        "tools: at most 128, the maximum, are allowed",
    ];
    for (message, is_overflow) in overflows
        .map(|said| (said, true))
        .into_iter()
        .chain(others.map(|said| (said, false)))
    {
        let error = Mock::new(CHAT, [Answer::error(400, message)])
            .call_once(&greeting())
            .await
            .unwrap_err();
        assert_eq!(error.is_overflow(), is_overflow, "{message}");
    }
}

#[tokio::test]
async fn the_cause_that_a_gateway_hides_is_read() {
    let cause = json!({"error": {"message": "prompt is too long: 210000 tokens"}});
    for raw in [
        json!(cause.to_string()),
        cause,
        json!("prompt is too long: 210000 tokens"),
    ] {
        let body = json!({"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}});
        let error = Mock::new(CHAT, [Answer::json(400, body)])
            .call_once(&greeting())
            .await
            .unwrap_err();
        assert!(
            error.is_overflow() && error.to_string().ends_with("210000 tokens"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_cap_that_a_server_objects_to_is_lowered_or_renamed() {
    let cases = [
        (
            "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for m-20250219",
            [8192; 2],
        ),
        (
            "This model's maximum context length is 16384 tokens. You requested 32000 in the completion.",
            [8000, 32_000],
        ),
    ];
    for (message, expected) in cases {
        let mock = Mock::new(CHAT, [Answer::error(400, message), fine(CHAT)]);
        for cap in expected {
            mock.call_once(&capped(32_000)).await.unwrap();
            assert_eq!(mock.last().body["max_tokens"], cap);
        }
    }
    let renamed = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    let mock = Mock::new(CHAT, [Answer::error(400, renamed), fine(CHAT)]);
    mock.call_once(&capped(100)).await.unwrap();
    assert_eq!(
        (
            mock.last().body.get("max_tokens"),
            &mock.last().body["max_completion_tokens"]
        ),
        (None, &json!(100))
    );
}

#[tokio::test]
async fn thinking_that_shows_only_in_the_total_is_counted_as_output() {
    let usage = json!({"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016});
    let chunk = json!({"choices": [{"index": 0, "delta": {"content": "Fine."}, "finish_reason": "stop"}], "usage": usage});
    let mock = Mock::new(CHAT, [Answer::events([chunk, json!("[DONE]")])]);
    assert_eq!(
        mock.call(&request(vec![Message::User("Hello.")]))
            .await
            .unwrap()
            .tokens
            .output,
        996
    );
}

#[tokio::test]
async fn a_window_and_a_cap_are_learnt_wherever_a_provider_tells_them() {
    let other = json!({"id": "other", "name": "other", "context_length": 1});
    let loaded = json!([{"config": {"context_length": 9000}}]);
    let cases = [
        (
            Api::Anthropic,
            "/v1/models/m",
            json!({"max_input_tokens": 9000, "max_tokens": 700}),
            Some(700),
        ),
        (
            CHAT,
            "/v1/models",
            json!({"data": [other, {"id": "m", "context_length": 9000, "top_provider": {"max_completion_tokens": 700}}]}),
            Some(700),
        ),
        (
            CHAT,
            "/v1/models",
            json!({"data": [{"id": "m", "max_model_len": 9000}]}),
            None,
        ),
        (
            CHAT,
            "/v1/models",
            json!({"data": [{"id": "x.gguf", "meta": {"n_ctx": 9000, "n_ctx_train": 128_000}}]}),
            None,
        ),
        (
            CHAT,
            "/api/ps",
            json!({"models": [other, {"name": "m:latest", "context_length": 9000}]}),
            None,
        ),
        (
            CHAT,
            "/api/v1/models",
            json!({"models": [{"key": "m", "loaded_instances": loaded}]}),
            None,
        ),
    ];
    for (api, route, told, max_output_tokens) in cases {
        let provider =
            Service::start(
                move |request| match request.path.strip_suffix("?api-version=1") {
                    _ if request.method == "POST" => fine(api),
                    Some(path) if path == route => Answer::json(200, told.clone()),
                    _ => Answer::error(404, "absent"),
                },
            );
        let mut mock = Mock::new(api, [fine(api)]);
        mock.endpoint.base_url = format!("{}/v1?api-version=1", provider.url)
            .parse()
            .unwrap();

        mock.models
            .learn_limits(&mock.endpoint, "m", false, Default::default())
            .await;
        mock.call(&capped(5000)).await.unwrap();

        assert_eq!(
            mock.models.limits(&mock.endpoint, "m"),
            ModelLimits {
                context_tokens: Some(9000),
                max_output_tokens,
                takes_images: None,
            }
        );
        assert_eq!(
            provider.received().pop().unwrap().body["max_tokens"],
            max_output_tokens.unwrap_or(5000)
        );
    }
}
