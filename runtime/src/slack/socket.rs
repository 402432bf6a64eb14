//! Socket Mode: Slack's events over a WebSocket that this server opens. Each node has its own, and Slack sends an
//! event to any one of them.

use std::time::Duration;

use delegant_platform::automation::slack::App;
use delegant_platform::model::json;
use futures_util::{SinkExt, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use http::{HeaderValue, Method, StatusCode};
use reqwest::Upgraded;
use serde_json::json;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::api::{Slack, Trouble};
use crate::Runtime;
use crate::outbound::Call;

/// After one such silence it is pinged, and after two it counts as dead.
const SILENCE: Duration = Duration::from_secs(30);
const MAX_EVENT_BYTES: usize = 1 << 20;

pub(super) async fn listen_forever(runtime: Runtime, app: App) {
    let clock = &runtime.platform().clock;
    let mut failures = 0;
    loop {
        let wait = match listen(&runtime, &app, &mut failures).await {
            Ok(()) => Duration::from_millis(200),
            Err(trouble) => {
                failures += 1;
                app.note(Some(&trouble.to_string())).await.ok();
                trouble.wait(failures.min(6))
            }
        };
        clock.sleep_until(clock.now() + wait).await;
    }
}

fn broken(cause: impl std::fmt::Display) -> Trouble {
    Trouble::Away(format!("its socket broke ({cause})"))
}

async fn open(slack: &Slack) -> Result<WebSocketStream<Upgraded>, Trouble> {
    let mut call = Call::to(slack.socket_address().await?, Method::GET);
    for (name, value) in [
        (CONNECTION, "Upgrade"),
        (UPGRADE, "websocket"),
        (SEC_WEBSOCKET_VERSION, "13"),
        (SEC_WEBSOCKET_KEY, &generate_key()),
    ] {
        call.headers
            .insert(name, HeaderValue::from_str(value).map_err(broken)?);
    }
    let response = slack.outbound.send(call).await?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(broken(response.status()));
    }
    let limits = WebSocketConfig::default()
        .max_message_size(Some(MAX_EVENT_BYTES))
        .max_frame_size(Some(MAX_EVENT_BYTES));
    Ok(
        WebSocketStream::from_raw_socket(response.upgraded().await?, Role::Client, Some(limits))
            .await,
    )
}

/// Ends well when Slack asks for a new socket, as it does every few hours.
async fn listen(runtime: &Runtime, app: &App, failures: &mut u32) -> Result<(), Trouble> {
    let mut socket = open(&Slack::of(runtime, app)).await?;
    let mut was_silent = false;
    loop {
        let Ok(message) = tokio::time::timeout(SILENCE, socket.next()).await else {
            if std::mem::replace(&mut was_silent, true) {
                return Err(broken("it fell silent"));
            }
            socket
                .send(Message::Ping(Default::default()))
                .await
                .map_err(broken)?;
            continue;
        };
        was_silent = false;
        let Message::Text(envelope) = message
            .ok_or_else(|| broken("it was closed"))?
            .map_err(broken)?
        else {
            continue;
        };
        let envelope = json::parse_if_modest(envelope.as_bytes()).unwrap_or_default();
        match envelope["type"].as_str() {
            Some("disconnect") => return Ok(()),
            Some("hello") if std::mem::take(failures) > 0 => app.note(None).await?,
            // Slack sends again what is not acknowledged.
            _ if envelope["envelope_id"].is_string() => {
                match runtime.take_from_slack(app, &envelope["payload"]).await {
                    Ok(()) => socket
                        .send(Message::text(
                            json!({"envelope_id": envelope["envelope_id"]}).to_string(),
                        ))
                        .await
                        .map_err(broken)?,
                    Err(error) => tracing::warn!(%error, "can't take an event from Slack"),
                }
            }
            _ => {}
        }
    }
}
