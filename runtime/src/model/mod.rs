//! Calls to language models. rig-core writes and reads the wire formats; the connection, the retries and the stored
//! types are ours, and no rig type leaves this module.

mod causes;
mod embeddings;
mod error;
mod formats;
mod frames;
mod habits;
mod history;
mod length;
mod limits;
mod presets;
mod probe;
mod reading;
mod rejection;
mod request;
mod retries;
mod service_accounts;
mod think_tags;
mod tool_names;
mod tool_schemas;
mod transport;
mod waits;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use delegant_platform::kernel::share::Share;
use delegant_platform::model::endpoint::{Api, Endpoint};
use delegant_platform::model::reply::{Reply, Stop};
pub use error::ModelError;
use futures_util::StreamExt;
pub use limits::ModelLimits;
use parking_lot::Mutex;
pub use presets::{PRESETS, Preset};
pub use probe::Probe;
use quick_cache::sync::Cache;
pub use request::{Allowed, Image, Message, Request, ToolSpec};
pub use retries::Retries;
use rig_core::Model;
use rig_core::streaming::{Item, StreamEvent};
use secrecy::ExposeSecret;
use serde::Deserialize;
use url::Url;
use uuid::Uuid;

use self::formats::{Format, Setup};
use self::frames::{Remarking, Remarks};
use self::habits::{Cure, Habits};
use self::length::{Length, MAX_REPLY_BYTES};
use self::limits::Inquiry;
use self::service_accounts::ServiceTokens;
use self::transport::Connection;
use crate::outbound::Outbound;

const MAX_KNOWN_MODELS: usize = 4096;
/// A local server may be started again with another window.
const LIMITS_LAST: Duration = Duration::from_secs(600);
/// How often one call is sent again in another shape.
const MAX_CURES: usize = 4;
/// A shorter header value is more likely an ordinary word than a secret.
const LEAST_SCRUBBED: usize = 6;

#[derive(Clone)]
pub struct Models {
    outbound: Outbound,
    service_tokens: ServiceTokens,
    /// By provider, base URL and model.
    known: Arc<Cache<(Uuid, Url, String), Arc<Known>>>,
}

/// What this node has learnt of one model.
#[derive(Default)]
struct Known {
    facts: Mutex<Facts>,
    /// Held while the provider is asked, so that runs which start together ask once.
    asking: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    limits: ModelLimits,
    asked_at: Option<Instant>,
    has_answered: bool,
    habits: Habits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress<'a> {
    Text(&'a str),
    /// The text streamed so far was no part of the answer.
    Restart,
}

type Listener<'a> = &'a (dyn Fn(Progress<'_>) + Send + Sync);

impl Models {
    pub fn new(outbound: Outbound) -> Self {
        Self {
            outbound,
            service_tokens: ServiceTokens::new(),
            known: Arc::new(Cache::new(MAX_KNOWN_MODELS)),
        }
    }

    fn known(&self, endpoint: &Endpoint, model: &str) -> Arc<Known> {
        let key = (endpoint.id, endpoint.base_url.clone(), model.to_owned());
        let Ok(known) = self
            .known
            .get_or_insert_with(&key, || Ok::<_, Infallible>(Arc::default()));
        known
    }

    /// What the provider last told.
    pub fn limits(&self, endpoint: &Endpoint, model: &str) -> ModelLimits {
        self.known(endpoint, model).facts.lock().limits
    }

    /// Asks the provider for a model's limits, unless it was asked lately.
    pub async fn learn_limits(
        &self,
        endpoint: &Endpoint,
        model: &str,
        for_subagent: bool,
        share: Share,
    ) {
        let known = self.known(endpoint, model);
        let _turn = known.asking.lock().await;
        if known
            .facts
            .lock()
            .asked_at
            .is_some_and(|time| time.elapsed() < LIMITS_LAST)
        {
            return;
        }
        // The call that follows names the cause.
        let Ok(endpoint) = &self
            .service_tokens
            .authorize(&self.outbound, endpoint)
            .await
        else {
            return;
        };
        let told = Inquiry {
            outbound: &self.outbound.drawing_on(share),
            endpoint,
            model,
            for_subagent,
        }
        .limits()
        .await;
        let mut facts = known.facts.lock();
        facts.asked_at = Some(Instant::now());
        // A local server tells nothing of a model that it has unloaded.
        if told != ModelLimits::default() {
            facts.limits = told;
        }
    }

    /// Asks a model for one reply. A call whose shape the server objects to is sent again at once in another, and
    /// [`Retries`] says when to try again after any other failure. Dropping the future cancels the call.
    pub async fn call(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        progress: Listener<'_>,
    ) -> Result<Reply, ModelError> {
        let endpoint = &*self
            .service_tokens
            .authorize(&self.outbound, endpoint)
            .await?;
        let known = self.known(endpoint, request.model);
        let Facts {
            limits, mut habits, ..
        } = *known.facts.lock();
        let mut cap = formats::output_cap(endpoint.api, request, limits);
        let mut cures = 0;
        let has_images = request
            .messages
            .iter()
            .any(|message| matches!(message, Message::Image(_)));
        let mut sends_images = limits.takes_images != Some(false);
        let (reply, from_ollama) = loop {
            cap = cap.map(|cap| cap.min(habits.output_cap.unwrap_or(cap)));
            let shape = Habits {
                takes_no_images: habits.takes_no_images || !sends_images,
                ..habits
            };
            let error = match self.attempt(endpoint, request, shape, cap, progress).await {
                Ok(answered) => break answered,
                Err(error) => error,
            };
            match habits
                .cure_for(&error, cap, has_images && sends_images)
                .filter(|_| cures < MAX_CURES)
            {
                Some(Cure::Habit(learnt)) => habits = learnt,
                Some(Cure::LowerCap(lower)) => cap = Some(lower),
                Some(Cure::NoImages) => sends_images = false,
                None => return Err(error.fit_to_show(secrets(endpoint))),
            }
            cures += 1;
        };
        let mut facts = known.facts.lock();
        if cures > 0 {
            facts.habits = habits;
        }
        facts.habits.ignores_tool_choice = from_ollama;
        // The first call is what makes a local server load the model, and only then does it tell the window.
        if !std::mem::replace(&mut facts.has_answered, true)
            && facts.limits.context_tokens.is_none()
        {
            facts.asked_at = None;
        }
        Ok(reply)
    }

    /// The reply, and whether Ollama sent it.
    async fn attempt(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        habits: Habits,
        cap: Option<u64>,
        progress: Listener<'_>,
    ) -> Result<(Reply, bool), ModelError> {
        let key = endpoint.api_key.expose_secret().trim();
        if key
            .chars()
            .any(|character| character.is_control() || !character.is_ascii())
        {
            return Err(ModelError::lasting(
                "the API key holds a line break or another character that no key has",
            ));
        }
        let exchange = Exchange {
            outbound: &self.outbound,
            endpoint,
            request,
            habits,
            progress,
        };
        match endpoint.api {
            Api::Anthropic => exchange.run(formats::messages(key, request, cap)).await,
            Api::OpenaiResponses => exchange.run(formats::responses(key, request, cap)).await,
            Api::OpenaiChat => {
                exchange
                    .run(formats::chat(key, endpoint, request, cap, habits))
                    .await
            }
        }
    }
}

fn secrets(endpoint: &Endpoint) -> impl Iterator<Item = &str> {
    // Of `Bearer abc`, a server may echo the last word alone.
    let values = endpoint
        .headers
        .iter()
        .filter_map(|(_, value)| value.expose_secret().rsplit(' ').next());
    values
        .filter(|value| value.len() >= LEAST_SCRUBBED)
        .chain([endpoint.api_key.expose_secret().trim()])
}

/// One request and its response.
struct Exchange<'a> {
    outbound: &'a Outbound,
    endpoint: &'a Endpoint,
    request: &'a Request<'a>,
    habits: Habits,
    progress: Listener<'a>,
}

impl Exchange<'_> {
    async fn run(self, setup: Setup<impl Format>) -> Result<(Reply, bool), ModelError> {
        let Self {
            outbound,
            endpoint,
            request,
            habits,
            progress,
        } = self;
        let origin = history::origin(endpoint, request.model);
        let body = history::completion_request(request, &origin, &setup, habits)?;
        let connection = Connection::new(outbound, endpoint, request);
        let mut stream = Model::new(Remarking(setup.format), connection).stream(body)?;
        let mut filter = think_tags::Filter::default();
        let mut length = Length::within(&request.share);
        while let Some(item) = stream.next().await {
            let Item::Event(event) = item? else { continue };
            length.add(&event)?;
            if length.bytes() > MAX_REPLY_BYTES {
                let reply = reading::cut_short(stream.partial(), length.bytes(), request, origin);
                return Ok((reply, habits.ignores_tool_choice));
            }
            if let StreamEvent::Text { text, .. } = event {
                filter.add(&text, progress);
            }
        }
        let response = stream.finish().await?;
        let remarks = Remarks::deserialize(&response.raw).unwrap_or_default();
        let mut reply = reading::reply(response, &remarks, request, origin)?;
        // llama.cpp's Responses route calls a reply complete although the cap cut it off.
        let filled_the_cap = setup.output_cap == Some(reply.tokens.output);
        if endpoint.api == Api::OpenaiResponses && reply.stop == Stop::Done && filled_the_cap {
            reply.stop = Stop::Truncated;
        }
        Ok((reply, remarks.from_ollama))
    }
}
