//! A failed call names its cause in a short message that never holds the key.

use delegant_platform::model::endpoint::Api;
use serde_json::json;
use tokio::net::TcpSocket;

use super::mock::{Answer, KEY, Mock, greeting};
use super::turns::{Turn, fine};

on_every_format! {
    async fn a_final_error_names_its_cause_and_is_not_retried(api: Api) {
        for (status, said, cause) in [
            (400, "bad field", "the provider rejected the request"),
            (401, "invalid key", "the provider rejected the API key"),
            (402, "pay up", "the account with the provider has run out of credit or quota"),
            (403, "not here", "the provider denied access with this API key"),
            (404, "model: m", "the provider does not know this model"),
            (404, "Not Found", "the provider has no such route, so check the base URL and the API format"),
            (413, "too large", "the provider rejected the request"),
        ] {
            let mock = Mock::new(api, [Answer::error(status, said)]);
            let error = mock.call(&greeting()).await.unwrap_err();
            assert_eq!(error.to_string(), format!("{cause} (HTTP {status}): {said}"));
            assert_eq!((mock.count(), error.is_overflow()), (1, false));
        }
    }

    async fn overflow_is_recognized_in_each_servers_words(api: Api) {
        for error in [
            json!({"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"}),
            json!({"code": "context_length_exceeded", "message": "Too much."}),
            json!({"code": 400, "type": "exceed_context_size_error", "message": "Too much."}),
            json!({"message": "This model's maximum context length is 8 tokens."}),
        ] {
            let body = json!({"error": error});
            for answer in [Answer::json(400, body.clone()), Answer::events([body])] {
                let mock = Mock::new(api, [answer]);
                assert!(mock.call(&greeting()).await.unwrap_err().is_overflow(), "{error}");
                assert_eq!(mock.count(), 1);
            }
        }
    }

    async fn an_echoed_key_is_removed(api: Api) {
        let echo = format!("bad key {KEY}.");
        for answer in [
            Answer::error(401, &echo),
            Answer::new(401, "text/plain", &echo),
            Answer::events([json!({"type": "error", "error": {"message": echo}})]),
        ] {
            let error = Mock::new(api, [answer]).call(&greeting()).await.unwrap_err();
            assert!(error.to_string().ends_with("bad key [key]."), "{error}");
            assert!(!format!("{error:?}").contains(KEY));
        }
    }

    async fn a_long_complaint_becomes_one_short_line(api: Api) {
        let message = Mock::new(api, [Answer::error(400, &"é\n\0".repeat(9000))]).failure().await;
        assert!(message.chars().count() < 400 && message.ends_with('…'), "{message}");
        assert!(!message.contains(char::is_control));
    }

    async fn a_web_page_is_named_and_not_quoted(api: Api) {
        let page = |status| Mock::new(api, [Answer::new(status, "text/html", "<html>Welcome</html>")]);
        assert_eq!(page(200).failure().await, "the provider answered with a web page, so check the base URL");
        assert_eq!(page(502).failure().await, "the provider failed (HTTP 502)");
    }

    async fn an_unreachable_provider_is_named(api: Api) {
        // Bound, so that the port is nobody else's, but not listening.
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let address = socket.local_addr().unwrap();
        let mut mock = Mock::new(api, [fine(api)]);
        mock.endpoint.base_url.set_port(Some(address.port())).unwrap();
        let message = mock.failure().await;
        assert!(message.contains(&format!("{address} is unreachable")), "{message}");
    }

    async fn a_key_that_no_header_can_carry_is_named_before_any_call(api: Api) {
        let mut mock = Mock::new(api, [fine(api)]);
        mock.endpoint.api_key = "two\nlines".into();
        assert!(mock.failure().await.starts_with("the API key holds a line break"));
        assert_eq!(mock.count(), 0);
    }

    async fn a_stream_that_just_stops_is_a_failure(api: Api) {
        let mock = Mock::new(api, [Answer::events(Turn::saying(&["So far"]).unfinished(api))]);
        assert_eq!(mock.failure().await, "the provider's reply broke off before its end");
    }

    async fn a_stream_that_is_not_json_is_a_failure(api: Api) {
        let message = Mock::new(api, [Answer::events([json!("{oops")])]).failure().await;
        assert!(message.starts_with("the provider's reply could not be read"), "{message}");
    }
}
