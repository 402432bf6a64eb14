//! Slack's Web API, through the outbound client.

use std::time::Duration;

use delegant_platform::automation::slack::{App, Link};
use delegant_platform::kernel::share::Share;
use delegant_platform::kernel::upload;
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::json;
use delegant_platform::model::text::headline;
use delegant_platform::{Error, Platform};
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::Runtime;
use crate::outbound::{Call, Outbound, OutboundError};

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
pub(super) enum Trouble {
    #[error("Slack refused {0} with {1}.")]
    Refused(&'static str, String),
    #[error("Slack can't be reached: {0}.")]
    Away(String),
    #[error("Slack asks for fewer calls.")]
    Limited(Duration),
    #[error("{0}")]
    Ours(#[from] Error),
}

impl From<OutboundError> for Trouble {
    fn from(error: OutboundError) -> Self {
        Self::Away(error.to_string())
    }
}

impl Trouble {
    /// Before the next try, after so many have failed.
    pub fn wait(&self, failures: u32) -> Duration {
        match self {
            Self::Limited(asked) => *asked,
            _ => Duration::from_secs(1 << failures.saturating_sub(1).min(10)).min(LONGEST_WAIT),
        }
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) struct Slack {
    pub platform: Platform,
    pub outbound: Outbound,
    pub link: Link,
}

impl Slack {
    pub fn new(runtime: &Runtime, link: Link, share: Share) -> Self {
        Self {
            platform: runtime.platform().clone(),
            outbound: runtime.worker.engine.outbound.drawing_on(share),
            link,
        }
    }

    pub fn of(runtime: &Runtime, app: &App) -> Self {
        Self::new(runtime, app.link.clone(), app.share())
    }

    pub async fn call(&self, method: &'static str, fields: Value) -> Result<Value, Trouble> {
        self.call_with(&self.link.bot_token, method, fields).await
    }

    /// For a call whose refusal costs nothing, such as the update of a message that somebody has deleted.
    pub async fn try_call(&self, method: &'static str, fields: Value) -> Result<(), Trouble> {
        match self.call(method, fields).await {
            Ok(_) | Err(Trouble::Refused(..)) => Ok(()),
            Err(trouble) => Err(trouble),
        }
    }

    async fn call_with(
        &self,
        token: &SecretString,
        method: &'static str,
        mut fields: Value,
    ) -> Result<Value, Trouble> {
        let mut address = self.link.api.clone();
        address.url.set_path(&format!(
            "{}/{method}",
            address.url.path().trim_end_matches('/')
        ));
        fields
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        // Only the methods for messages read JSON.
        let call = if method.starts_with("chat.") {
            let mut call = Call {
                body: fields.to_string().into(),
                ..Call::to(address, Method::POST)
            };
            call.headers.insert(
                CONTENT_TYPE,
                HeaderValue::from_static("application/json; charset=utf-8"),
            );
            call
        } else {
            Call::form(
                address,
                fields
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| (name.as_str(), text(value))),
            )
        };
        let calling = async {
            let mut response = self
                .outbound
                .send(call.authorized_by(&format!("Bearer {}", token.expose_secret())))
                .await?;
            if response.status() == StatusCode::TOO_MANY_REQUESTS {
                let asked = response
                    .headers()
                    .get(RETRY_AFTER)
                    .and_then(|seconds| seconds.to_str().ok()?.parse::<u16>().ok());
                return Err(Trouble::Limited(Duration::from_secs(
                    asked.unwrap_or(1).into(),
                )));
            }
            let answer =
                json::parse_if_modest(&response.bytes(MAX_ANSWER_BYTES).await?).unwrap_or_default();
            match answer["error"].as_str() {
                _ if answer["ok"] == true => Ok(answer),
                Some(error) if !response.status().is_server_error() => {
                    Err(Trouble::Refused(method, headline(error, 100)))
                }
                _ => Err(Trouble::Away(format!("it answered {}", response.status()))),
            }
        };
        tokio::time::timeout(PATIENCE, calling)
            .await
            .unwrap_or_else(|_| Err(Trouble::Away("it timed out".to_owned())))
    }

    fn named(&self, url: &str) -> Result<Destination, Trouble> {
        let named = self
            .platform
            .foreign_destination(url)
            .map_err(|_| Trouble::Away("it named no address".to_owned()))?;
        Ok(named.named_by(&self.link.api))
    }

    /// As HTTP, with which a WebSocket begins.
    pub async fn socket_address(&self) -> Result<Destination, Trouble> {
        let token = self.link.app_token.as_ref().unwrap_or(&self.link.bot_token);
        let answer = self
            .call_with(token, "apps.connections.open", json!({}))
            .await?;
        self.named(&text(&answer["url"]).replacen("ws", "http", 1))
    }

    /// The inner error is why this file can't be had.
    pub async fn download(&self, url: &str) -> Result<Result<Vec<u8>, String>, Trouble> {
        let is_slacks = |file: &Destination| {
            let is_own = file.url.scheme() == "https"
                && file
                    .url
                    .domain()
                    .is_some_and(|host| host.ends_with(".slack.com"));
            is_own || file.url.origin() == self.link.api.url.origin()
        };
        // The token goes with the request, so a file that is only linked from elsewhere is not fetched.
        let Some(file) = self.named(url).ok().filter(is_slacks) else {
            return Ok(Err("It is not stored in Slack.".to_owned()));
        };
        let call = Call::to(file, Method::GET)
            .authorized_by(&format!("Bearer {}", self.link.bot_token.expose_secret()));
        let mut response = self.outbound.send(call).await?;
        let is_page = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        if response.status().is_server_error() {
            return Err(Trouble::Away(format!("it answered {}", response.status())));
        } else if !response.status().is_success() || (is_page && !url.contains(".htm")) {
            return Ok(Err(
                "Slack did not hand it over. The app needs the scope files:read.".to_owned(),
            ));
        }
        match response.bytes(upload::MAX_BYTES).await {
            Err(OutboundError::TooLarge { .. }) => Ok(Err(format!(
                "It is over the limit of {} MiB.",
                upload::MAX_BYTES >> 20
            ))),
            bytes => Ok(Ok(bytes?)),
        }
    }

    pub async fn upload(
        &self,
        channel: &str,
        thread: Option<&str>,
        name: &str,
        bytes: Vec<u8>,
    ) -> Result<(), Trouble> {
        let place = self
            .call(
                "files.getUploadURLExternal",
                json!({"filename": name, "length": bytes.len().to_string()}),
            )
            .await?;
        let call = Call {
            body: bytes.into(),
            ..Call::to(self.named(text(&place["upload_url"]))?, Method::POST)
        };
        let status = self.outbound.send(call).await?.status();
        if !status.is_success() {
            return Err(Trouble::Away(format!(
                "it answered an upload with {status}"
            )));
        }
        let files = json!([{"id": place["file_id"], "title": name}]).to_string();
        self.call(
            "files.completeUploadExternal",
            json!({"files": files, "channel_id": channel, "thread_ts": thread}),
        )
        .await
        .map(drop)
    }
}
