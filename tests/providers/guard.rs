//! The outbound client's address guard, timeouts and size caps. Only the mock is ever connected to.

use std::time::Duration;

use delegant_platform::model::endpoint::Api;
use delegant_runtime::model::Models;
use delegant_runtime::outbound::{Limits, Outbound, OutboundError, admit};
use serde_json::json;

use super::mock::{Answer, Ending, Mock};
use super::turns::{Turn, delta, fine};

const CHAT: Api = Api::OpenaiChat;

fn limited(limits: Limits, answer: Answer) -> Mock {
    let models = Models::new(Outbound::with_limits(limits).unwrap());
    let mut mock = Mock::new(CHAT, [answer]);
    mock.models = models;
    mock
}

#[test]
fn a_private_address_is_admitted_in_no_spelling_unless_it_is_trusted() {
    let private = "127.0.0.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 192.168.0.1 169.254.0.1 [::1] [::ffff:10.0.0.1] [fd00::1]";
    for host in private.split(' ') {
        let url = format!("http://{host}/v1").parse().unwrap();
        assert!(
            matches!(admit(&url, false), Err(OutboundError::Private { .. })),
            "{host}"
        );
        assert!(admit(&url, true).is_ok(), "{host}");
    }
}

#[test]
fn public_addresses_are_admitted_and_other_schemes_are_not() {
    for url in [
        "https://example.com/v1",
        "http://8.8.8.8",
        "https://[2600::1]",
    ] {
        assert!(admit(&url.parse().unwrap(), false).is_ok(), "{url}");
    }
    for url in ["ftp://example.com", "file:///notes"] {
        assert!(
            matches!(
                admit(&url.parse().unwrap(), true),
                Err(OutboundError::NotHttp)
            ),
            "{url}"
        );
    }
}

on_every_format! {
    async fn loopback_is_refused_as_a_literal_and_when_a_name_resolves_to_it(api: Api) {
        for host in ["127.0.0.1", "localhost"] {
            let mut mock = Mock::new(api, [fine(api)]);
            mock.endpoint.base_url.set_host(Some(host)).unwrap();
            mock.endpoint.may_be_private = false;
            let message = mock.failure().await;
            assert!(message.contains(host) && message.contains("DELEGANT_ALLOW_HOSTS"), "{message}");
            assert_eq!(mock.count(), 0);
        }
    }

    async fn a_redirect_is_not_followed(api: Api) {
        let elsewhere = Mock::new(api, [fine(api)]);
        let redirect = Answer::new(307, "text/plain", "").header("location", &elsewhere.endpoint.base_url);
        let mock = Mock::new(api, [redirect]);
        assert_eq!(mock.failure().await, "the provider redirects elsewhere, so check the base URL (HTTP 307)");
        assert_eq!((mock.count(), elsewhere.count()), (1, 0));
    }
}

#[tokio::test]
async fn a_stream_over_the_size_cap_fails_without_a_retry() {
    let limits = Limits {
        response_bytes: 2000,
        ..Limits::default()
    };
    assert_eq!(limited(limits, fine(CHAT)).reply().await.text(), "Fine.");
    let mock = limited(limits, Turn::saying(&["more "; 100]).answer(CHAT));
    assert!(mock.failure().await.ends_with("is larger than 2000 bytes"));
    assert_eq!(mock.count(), 1);
}

#[tokio::test]
async fn one_huge_event_fails_without_a_retry() {
    let mock = Mock::new(
        CHAT,
        [Answer::events([delta(
            json!({"content": "x".repeat(5 << 20)}),
        )])],
    );
    assert_eq!(
        mock.failure().await,
        "the provider sent an event larger than 4194304 bytes"
    );
    assert_eq!(mock.count(), 1);
}

#[tokio::test]
async fn a_huge_error_body_is_not_read_and_its_status_is_told() {
    let mock = Mock::new(CHAT, [Answer::error(401, &"x".repeat(1 << 20))]);
    assert_eq!(
        mock.failure().await,
        "the provider rejected the API key (HTTP 401)"
    );
}

#[tokio::test]
async fn a_stream_that_falls_silent_times_out() {
    let limits = Limits {
        idle: Duration::from_millis(50),
        ..Limits::default()
    };
    let stalled =
        Answer::events(Turn::saying(&["So far"]).unfinished(CHAT)).ending(Ending::Stalled);
    assert!(
        limited(limits, stalled)
            .failure()
            .await
            .ends_with("timed out")
    );
}
