//! Calls to language models. rig-core writes and reads the wire formats; the connection, the retries and the stored
//! types are ours, and no rig type leaves this module.

mod error;
mod formats;
mod frames;
mod history;
mod presets;
mod probe;
mod reading;
mod rejection;
mod request;
mod tool_names;
mod transport;

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use delegant_platform::endpoint::{Api, Endpoint};
use delegant_platform::reply::{Reply, Stop};
use futures_util::StreamExt;
use rig_core::Model;
use rig_core::streaming::{Item, StreamEvent};
use secrecy::ExposeSecret;

pub use self::error::ModelError;
use self::formats::{Format, Setup};
use self::frames::Remarking;
pub use self::presets::{PRESETS, Preset};
pub use self::probe::Probe;
pub use self::request::{Message, Request, ToolSpec};
use self::transport::Connection;
use crate::outbound::Outbound;

const RETRIES: usize = 3;
/// Waits double and jitter at most doubles them again, so three of them take between 1.75 and 3.5 seconds.
const FIRST_WAIT: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Models {
    outbound: Outbound,
    first_wait: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    Text(&'a str),
    /// The call starts over, so the text streamed so far is void.
    Retrying,
}

type Listener<'a> = &'a (dyn Fn(Progress<'_>) + Send + Sync);

impl Models {
    pub fn new(outbound: Outbound) -> Self {
        Self { outbound, first_wait: FIRST_WAIT }
    }

    /// Sets the wait before the first retry, from which the later ones follow.
    pub fn with_backoff(self, first_wait: Duration) -> Self {
        Self { first_wait, ..self }
    }

    /// Asks a model for one reply, and retries failures that may pass. Dropping the future cancels the call.
    pub async fn call(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        progress: &(dyn Fn(Progress<'_>) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let waits = ExponentialBuilder::new().with_min_delay(self.first_wait).with_max_times(RETRIES).with_jitter();
        (|| self.attempt(endpoint, request, progress))
            .retry(waits)
            .when(ModelError::is_transient)
            .adjust(|error, wait| wait.map(|wait| error.retry_after().unwrap_or(wait)))
            .notify(|error, wait| {
                tracing::warn!(model = request.model, %error, ?wait, "retrying a model call");
                progress(Progress::Retrying);
            })
            .await
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        let key = endpoint.api_key.expose_secret().trim();
        if key.chars().any(|character| character.is_control() || !character.is_ascii()) {
            return Err(ModelError::lasting("the API key holds a line break or another character that no key has"));
        }
        let outcome = match endpoint.api {
            Api::Anthropic => self.exchange(formats::messages(key, request), endpoint, request, progress).await,
            Api::OpenaiResponses => self.exchange(formats::responses(key, request), endpoint, request, progress).await,
            Api::OpenaiChat => self.exchange(formats::chat(key, endpoint, request), endpoint, request, progress).await,
        };
        outcome.map_err(|error| error.fit_to_show(key))
    }

    async fn exchange(
        &self,
        setup: Setup<impl Format>,
        endpoint: &Endpoint,
        request: &Request<'_>,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        let origin = history::origin(endpoint, request.model);
        let body = history::completion_request(request, &origin, &setup)?;
        let connection = Connection::new(&self.outbound, endpoint, request);
        let mut stream = Model::new(Remarking(setup.format), connection).stream(body)?;
        while let Some(item) = stream.next().await {
            if let Item::Event(StreamEvent::Text { text, .. }) = item? {
                progress(Progress::Text(&text));
            }
        }
        let mut reply = reading::reply(stream.finish().await?, request, origin)?;
        // llama.cpp's Responses route calls a reply complete although the cap cut it off.
        let filled_the_cap = setup.output_cap == Some(reply.tokens.output);
        if endpoint.api == Api::OpenaiResponses && reply.stop == Stop::Done && filled_the_cap {
            reply.stop = Stop::Truncated;
        }
        Ok(reply)
    }
}
