//! Which failures are tried again, and after what wait.

use std::time::Duration;

use delegant_platform::model::endpoint::Api;
use serde_json::json;

use super::mock::{Answer, Ending, Mock, greeting};
use super::turns::{Turn, fine};

const CHAT: Api = Api::OpenaiChat;

on_every_format! {
    async fn a_passing_failure_is_retried(api: Api) {
        for status in [408, 409, 429, 500, 502, 503, 529] {
            let mock = Mock::new(api, [Answer::error(status, "once"), Answer::error(status, "twice"), fine(api)]);
            assert_eq!((mock.reply().await.text().as_str(), mock.count()), ("Fine.", 3), "{status}");
        }
    }

    async fn retries_run_out_and_the_last_failure_is_told(api: Api) {
        let mock = Mock::new(api, [Answer::error(429, "first"), Answer::error(500, "still down")]);
        assert_eq!(mock.failure().await, "the provider failed (HTTP 500): still down");
        assert_eq!(mock.count(), 4);
    }

    async fn a_stream_that_fails_midway_starts_over(api: Api) {
        let start = Turn::saying(&["So far"]).unfinished(api);
        let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}});
        for broken in [
            Answer::events(start.clone()),
            Answer::events(start.clone()).ending(Ending::Severed),
            Answer::events(start.into_iter().chain([overloaded])),
        ] {
            assert_eq!(Mock::new(api, [broken, fine(api)]).reply().await.text(), "Fine.");
        }
    }

    async fn a_final_error_inside_a_stream_is_not_retried(api: Api) {
        let event = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "No."}});
        let mock = Mock::new(api, [Answer::events([event]), fine(api)]);
        assert_eq!(mock.failure().await, "the provider rejected the request: No.");
    }

    async fn a_spent_quota_is_not_retried(api: Api) {
        for error in [
            json!({"type": "insufficient_quota", "message": "Spent."}),
            json!({"type": "rate_limit_error", "details": {"error_code": "workspace_spend_limit_reached"}}),
        ] {
            let mock = Mock::new(api, [Answer::json(429, json!({"error": error})), fine(api)]);
            assert!(mock.failure().await.contains("run out of credit or quota"));
        }
    }
}

#[tokio::test]
async fn the_providers_word_on_retrying_outranks_the_status() {
    let mock = Mock::new(
        CHAT,
        [
            Answer::error(400, "flaky").header("x-should-retry", true),
            fine(CHAT),
        ],
    );
    assert_eq!(mock.reply().await.text(), "Fine.");
    let mock = Mock::new(
        CHAT,
        [
            Answer::error(500, "for good").header("x-should-retry", false),
            fine(CHAT),
        ],
    );
    assert!(mock.failure().await.ends_with("for good"));
}

#[tokio::test]
async fn a_wait_is_read_from_headers_fields_and_words() {
    let limited = |message| Answer::error(429, message);
    let retry_info = json!([{"error": {"code": 429, "message": "Quota.", "details": [{}, {"retryDelay": "38s"}]}}]);
    let in_stream =
        json!({"error": {"type": "rate_limit_exceeded", "message": "Please try again in 1.898s."}});
    let cases = [
        (limited("wait").header("retry-after", 7), 7000),
        (
            limited("wait").header("retry-after", "Thu, 01 Jan 2015 00:00:00 GMT"),
            0,
        ),
        (
            limited("wait")
                .header("retry-after-ms", 1)
                .header("retry-after", 3600),
            1,
        ),
        (limited("wait").header("x-ms-retry-after-ms", 1500), 1500),
        (Answer::json(429, retry_info), 38_000),
        (Answer::events([in_stream]), 1898),
        (limited("Please retry in 34.5s."), 34_500),
        (limited("Please try again in 250ms. Visit"), 250),
        (limited("Please try again in 1m12s."), 72_000),
        (limited("Try again in 35 seconds."), 35_000),
        (limited("Please retry after 45 seconds."), 45_000),
    ];
    for (answer, milliseconds) in cases {
        let error = Mock::new(CHAT, [answer])
            .call_once(&greeting())
            .await
            .unwrap_err();
        assert_eq!(
            error.retry_after(),
            Some(Duration::from_millis(milliseconds)),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_daily_quota_is_not_waited_for() {
    let details = json!([{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {"retryDelay": "1s"}]);
    let mock = Mock::new(
        CHAT,
        [
            Answer::json(429, json!([{"error": {"details": details}}])),
            fine(CHAT),
        ],
    );
    assert!(mock.failure().await.contains("run out of credit or quota"));
}

#[tokio::test]
async fn a_wait_longer_than_two_minutes_fails_the_call_at_once() {
    for (name, wait) in [
        ("retry-after", "121"),
        ("retry-after-ms", "121000"),
        ("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT"),
    ] {
        let mock = Mock::new(
            CHAT,
            [Answer::error(429, "later").header(name, wait), fine(CHAT)],
        );
        assert!(
            mock.failure().await.contains("(HTTP 429) and asks to wait"),
            "{name}: {wait}"
        );
    }
}

#[tokio::test]
async fn a_senseless_wait_is_ignored() {
    for wait in ["-1", "NaN", "1e400", "soon"] {
        let mock = Mock::new(
            CHAT,
            [
                Answer::error(429, "wait").header("retry-after", wait),
                fine(CHAT),
            ],
        );
        assert_eq!(mock.reply().await.text(), "Fine.");
    }
}

#[tokio::test]
async fn asking_for_a_wait_does_not_earn_more_retries() {
    let mock = Mock::new(CHAT, [Answer::error(429, "wait").header("retry-after", 0)]);
    mock.failure().await;
    assert_eq!(mock.count(), 4);
}
