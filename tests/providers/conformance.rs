//! What one call sends and returns, on every wire format.

use std::sync::Mutex;

use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_platform::model::agents::Tuning;
use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::{Stop, Tokens};
use delegant_runtime::model::{Progress, Request};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::mock::{Answer, Ending, KEY, Mock, greeting, tool};
use super::turns::{THOUGHT, Turn, calls_of, fine, transcript};

const MAX_REPLY_BYTES: usize = 2 << 20;

fn output_cap(body: &Value) -> Option<u64> {
    body["max_tokens"]
        .as_u64()
        .or(body["max_output_tokens"].as_u64())
}

on_every_format! {
    async fn text_arrives_in_pieces_and_reasoning_is_not_among_them(api: Api) {
        let mock = Mock::new(api, [Turn { reasons: true, ..Turn::saying(&["Grüß ", "dich."]) }.answer(api)]);
        let pieces = Mutex::new(Vec::new());
        let listener = |progress: Progress<'_>| pieces.lock().unwrap().push(format!("{progress:?}"));
        let reply = mock.models.call(&mock.endpoint, &greeting(), &listener).await.unwrap();
        assert_eq!(pieces.into_inner().unwrap(), [r#"Text("Grüß ")"#, r#"Text("dich.")"#]);
        assert_eq!((reply.text().as_str(), reply.stop), ("Grüß dich.", Stop::Done));
    }

    async fn the_request_holds_the_model_prompt_and_tools(api: Api) {
        let mock = Mock::new(api, [fine(api)]);
        mock.reply().await;
        let body = mock.last().body;
        assert_eq!((&body["model"], &body["stream"]), (&json!("m"), &json!(true)));
        assert_eq!(transcript(&body), ["system: Be brief.", "user: Hello."]);
        let sent = body["tools"][0].get("function").unwrap_or(&body["tools"][0]);
        assert_eq!((&sent["name"], &sent["description"]), (&json!("read"), &json!("Reads a \"file\".")));
        assert_eq!(sent.get("input_schema").unwrap_or(&sent["parameters"]).to_string(), tool("read").parameters.to_string());
    }

    async fn several_calls_keep_their_order_ids_and_arguments(api: Api) {
        let turn = Turn::calling(&[("read", r#"{"path":"a"}"#), ("read", r#"{"path":"b"}"#)]);
        let reply = Mock::new(api, [turn.answer(api)]).reply().await;
        assert_eq!(calls_of(&reply), [r#"read {"path":"a"}"#, r#"read {"path":"b"}"#]);
        assert_eq!(reply.calls().map(|call| &call.id).collect::<Vec<_>>(), ["call_0", "call_1"]);
        assert_eq!(reply.stop, Stop::Done);
    }

    async fn a_reply_that_ignores_its_cap_is_cut_whatever_it_is_made_of(api: Api) {
        let piece: &str = "and so on ".repeat(10_000).leak();
        let arguments: &str = json!({"path": piece}).to_string().leak();
        let text = Turn { reasons: true, ..Turn::saying(&[piece; 30]) }.answer(api);
        let calls = Turn::calling(&[("read", arguments); 30]).answer(api);
        let reasoning = Turn { reasons: true, ..Turn::saying(&["Fine."]) }.answer(api).rewritten(THOUGHT, &piece.repeat(30));
        for (answer, kept) in [(text, MAX_REPLY_BYTES), (calls, 0), (reasoning, 0)] {
            let reply = Mock::new(api, [answer]).reply().await;
            assert_eq!((reply.stop, reply.text().len(), reply.calls().count()), (Stop::Truncated, kept, 0));
            assert!(reply.tokens.output > Tokens::estimate(MAX_REPLY_BYTES));
        }
    }

    async fn a_refusal_is_told_from_a_finished_reply(api: Api) {
        let turn = Turn { stop: Stop::Refused, ..Turn::saying(&["I would"]) };
        assert_eq!(Mock::new(api, [turn.answer(api)]).reply().await.stop, Stop::Refused);
    }

    async fn input_includes_what_the_cache_read_and_wrote(api: Api) {
        let turn = Turn { usage: Some([7, 200, 30, 5]), ..Turn::saying(&["Fine."]) };
        let reply = Mock::new(api, [turn.answer(api)]).reply().await;
        assert_eq!(reply.tokens, Tokens { input: 237, output: 5, cache_read: 200, cache_write: 30 });
    }

    async fn missing_and_zero_counts_are_estimated(api: Api) {
        for usage in [None, Some([0; 4])] {
            let reply = Mock::new(api, [Turn { usage, ..Turn::saying(&["Twelve bytes"]) }.answer(api)]).reply().await;
            let input = Tokens::estimate(greeting().bytes());
            assert_eq!(reply.tokens, Tokens { input, output: 3, ..Tokens::default() });
        }
    }

    async fn absurd_counts_are_clamped(api: Api) {
        let turn = Turn { usage: Some([u64::MAX; 4]), ..Turn::saying(&["Fine."]) };
        let tokens = Mock::new(api, [turn.answer(api)]).reply().await.tokens;
        assert_eq!(tokens, Tokens { input: 100_000_000, output: 100_000_000, cache_read: 100_000_000, cache_write: 0 });
    }

    async fn the_lower_of_the_agents_cap_and_the_budgets_is_sent(api: Api) {
        let mock = Mock::new(api, [fine(api)]);
        for (own, budget, sent) in [(None, Some(100), 100), (Some(64_000), None, 64_000), (Some(500), Some(900), 500)] {
            let tuning = Tuning { max_output_tokens: own, ..Tuning::default() };
            mock.call(&Request { max_output_tokens: budget, tuning, ..greeting() }).await.unwrap();
            assert_eq!(output_cap(&mock.last().body), Some(sent));
        }
    }

    async fn the_key_goes_in_the_formats_header_without_pasted_whitespace(api: Api) {
        let mut mock = Mock::new(api, [fine(api)]);
        mock.endpoint.api_key = format!(" {KEY}\n").into();
        mock.reply().await;
        match api {
            Api::Anthropic => assert_eq!(mock.last().headers["x-api-key"], KEY),
            _ => assert_eq!(mock.last().headers["authorization"], format!("Bearer {KEY}")),
        }
    }

    async fn an_empty_key_sends_no_credential(api: Api) {
        let mut mock = Mock::new(api, [fine(api)]);
        mock.endpoint.api_key = "".into();
        mock.reply().await;
        let headers = mock.last().headers;
        assert_eq!((headers.get("x-api-key"), headers.get("authorization")), (None, None));
    }

    async fn base_urls_work_as_people_type_them(api: Api) {
        let (route, also) = match api {
            Api::Anthropic => ("/gateway/v1/messages", &["/gateway", "/gateway/"][..]),
            Api::OpenaiResponses => ("/gateway/v1/responses", &[][..]),
            Api::OpenaiChat => ("/gateway/v1/chat/completions", &[][..]),
        };
        let mut mock = Mock::new(api, [fine(api)]);
        for typed in ["/gateway/v1", "/gateway/v1/", route].iter().chain(also) {
            mock.endpoint.base_url.set_path(typed);
            mock.reply().await;
            assert_eq!(mock.last().path, route, "typed as {typed}");
        }
        mock.endpoint.base_url.set_query(Some("api-version=1"));
        mock.reply().await;
        assert_eq!(mock.last().path, format!("{route}?api-version=1"));
    }

    async fn only_a_subagents_call_carries_the_marker(api: Api) {
        let mock = Mock::new(api, [fine(api)]);
        for for_subagent in [true, false] {
            mock.call(&Request { for_subagent, ..greeting() }).await.unwrap();
            assert_eq!(mock.last().headers.contains_key(SUBAGENT_MARKER), for_subagent);
        }
    }

    async fn a_name_that_providers_reject_is_respelled_and_mapped_back(api: Api) {
        let long = "x".repeat(100);
        let tools = [tool("files.read"), tool("files_read"), tool(&format!("{long}a")), tool(&format!("{long}b"))];
        let request = Request { tools: &tools, ..greeting() };
        let mock = Mock::new(api, [fine(api)]);
        mock.call(&request).await.unwrap();
        let mut mapped_back = Vec::new();
        for sent in mock.last().body["tools"].as_array().unwrap() {
            let name = sent.get("function").unwrap_or(sent)["name"].as_str().unwrap();
            assert!(name.len() <= 64 && !name.contains('.'), "{name}");
            let answer = Turn::calling(&[("NAME", "{}")]).answer(api).rewritten("NAME", name);
            let reply = Mock::new(api, [answer]).call(&request).await.unwrap();
            mapped_back.extend(calls_of(&reply));
        }
        assert_eq!(mapped_back, tools.each_ref().map(|tool| format!("{} {{}}", tool.name)));
    }

    async fn cancelling_a_call_in_mid_stream_closes_its_connection(api: Api) {
        let answer = Answer::events(Turn::saying(&["So far"]).unfinished(api)).ending(Ending::Stalled);
        let mock = Mock::new(api, [answer]);
        let (models, endpoint) = (mock.models.clone(), mock.endpoint.clone());
        // Spawned, because the worker needs the future to be `Send`.
        let call = tokio::spawn(async move {
            let (streaming, request) = (Notify::new(), greeting());
            let listener = |_: Progress<'_>| streaming.notify_one();
            tokio::select! {
                outcome = models.call(&endpoint, &request, &listener) => panic!("ended with {outcome:?}"),
                () = streaming.notified() => {}
            }
        });
        call.await.unwrap();
        mock.hung_up.notified().await;
        assert_eq!(mock.count(), 1);
    }
}
