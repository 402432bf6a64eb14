//! How each of the three wire formats is addressed and set up for a call.

use delegant_platform::model::endpoint::{Api, Endpoint};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use rig_core::completion::ReplayTarget;
use rig_core::operation::Completion;
use rig_core::providers::anthropic::completion::claude_spec;
use rig_core::providers::anthropic::wire::{AnthropicConfig, Messages, ToolInputStreaming};
use rig_core::providers::openai::responses_api::wire::Responses;
use rig_core::providers::openai::wire::{Auth, Chat, Dialect, OpenAIConfig, OutputCap, Quirks};
use rig_core::wire::{Encoded, Wire, WireFrame};
use secrecy::ExposeSecret;
use serde_json::{Map, Value, json};
use url::Url;

use super::habits::Habits;
use super::{ModelLimits, Request};

const ANTHROPIC_VERSION: &str = "2026-10-21";
const THINKING_BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

pub const ANTHROPIC_KEY: &str = "x-api-key";

/// Anthropic's format demands a cap. Where nobody has named one, this is room for reasoning and a long answer.
const USUAL_OUTPUT_CAP: u64 = 32_000;
/// The Responses API rejects anything less.
const LEAST_RESPONSES_OUTPUT: u64 = 16;

pub trait Format:
    Wire<Op = Completion, Payload = Encoded, Frame = WireFrame> + ReplayTarget
{
}

impl Format for Messages {}
impl Format for Responses {}
impl Format for Chat {}

pub struct Setup<F> {
    pub format: F,
    pub output_cap: Option<u64>,
    pub temperature: Option<f64>,
    /// Fields of the request's body that rig does not write by itself.
    pub extra: Map<String, Value>,
}

/// The lowest of the caps that the request has, held to what the provider allows.
pub fn output_cap(api: Api, request: &Request<'_>, limits: ModelLimits) -> Option<u64> {
    let wanted = request
        .max_output_tokens
        .into_iter()
        .chain(request.tuning.max_output_tokens)
        .min();
    let required =
        (api == Api::Anthropic).then(|| limits.max_output_tokens.unwrap_or(USUAL_OUTPUT_CAP));
    Some(
        wanted
            .or(required)?
            .clamp(1, limits.max_output_tokens.unwrap_or(u64::MAX)),
    )
}

pub fn messages(key: &str, request: &Request<'_>, output_cap: Option<u64>) -> Setup<Messages> {
    let mut provider = AnthropicConfig::new(key).with_version(ANTHROPIC_VERSION);
    let mut extra = Map::new();
    // New models bind their thinking to the whole prompt before it. Told to drop a block that no longer fits, they
    // don't reject the call. rig does the same for the models in its catalogue.
    if claude_generation(request.model) >= Some(5) && claude_spec(request.model).is_none() {
        provider = provider.with_beta(THINKING_BINDING_BETA);
        let binding = json!({"prefix_mismatch_behavior": "drop_block"});
        extra.insert(
            "thinking".into(),
            json!({"type": "adaptive", "block_binding": binding}),
        );
    }
    if let Some(effort) = request.tuning.effort {
        extra.insert("output_config".into(), json!({"effort": effort}));
    }
    let format = Messages {
        provider,
        model: request.model.to_owned(),
        default_max_tokens: output_cap,
        prompt_caching: true,
        static_prefix_cache_ttl: None,
        strict_tools: false,
        // Nothing reads a call before it is whole, and eager streaming skips the provider's check of its JSON.
        tool_input_streaming: ToolInputStreaming::Off,
    };
    // This version of the API rejects a call that has a temperature.
    Setup {
        format,
        output_cap,
        temperature: None,
        extra,
    }
}

pub fn responses(key: &str, request: &Request<'_>, output_cap: Option<u64>) -> Setup<Responses> {
    // The provider would otherwise keep the conversation.
    let mut extra = Map::from_iter([("store".into(), json!(false))]);
    if let Some(effort) = request.tuning.effort {
        extra.insert("reasoning".into(), json!({"effort": effort}));
    }
    Setup {
        format: Responses::new(
            OpenAIConfig::new(key).with_auth(Auth::OptionalBearer),
            request.model,
        ),
        output_cap: output_cap.map(|cap| cap.max(LEAST_RESPONSES_OUTPUT)),
        temperature: request.tuning.temperature,
        extra,
    }
}

pub fn is_mistral(endpoint: &Endpoint) -> bool {
    endpoint
        .base_url
        .domain()
        .is_some_and(|host| host.ends_with(".mistral.ai"))
}

pub fn chat(
    key: &str,
    endpoint: &Endpoint,
    request: &Request<'_>,
    mut output_cap: Option<u64>,
    habits: Habits,
) -> Setup<Chat> {
    let mut quirks = Quirks::openai().done_without_finish_reason();
    if is_mistral(endpoint) {
        // It refuses `stream_options`, and gives the usage unasked.
        quirks = quirks.without_stream_usage();
    }
    quirks.auth = Auth::OptionalBearer;
    // OpenAI's reasoning models accept only `max_completion_tokens`, and Ollama obeys only `max_tokens`.
    quirks.output_cap = OutputCap::OpenAiReasoningFamilies;
    let dialect = Dialect::gateway("openai-compatible", "", "").with_quirks(quirks);
    // rig knows DeepSeek, which wants a reasoning field on every turn, by its host.
    let provider = OpenAIConfig::with_key(&dialect, key)
        .with_base_url(endpoint.base_url.origin().ascii_serialization());
    let mut extra = Map::new();
    // Behind a gateway, Claude caches only when asked. Other models cache by themselves.
    if request.model.starts_with("anthropic/claude") {
        extra.insert("cache_control".into(), json!({"type": "ephemeral"}));
    }
    if let Some(cap) = output_cap.take_if(|_| habits.renames_cap) {
        extra.insert("max_completion_tokens".into(), json!(cap));
    }
    match request.tuning.effort {
        Some(effort) if endpoint.base_url.domain() == Some("openrouter.ai") => {
            extra.insert("reasoning".into(), json!({"effort": effort}));
        }
        Some(effort) => {
            extra.insert("reasoning_effort".into(), json!(effort));
        }
        None => {}
    }
    Setup {
        format: Chat::new(provider, request.model),
        output_cap,
        temperature: request.tuning.temperature,
        extra,
    }
}

/// The headers that rig writes for a call, for a request that it does not write.
pub fn key_headers(endpoint: &Endpoint) -> HeaderMap {
    let key = endpoint.api_key.expose_secret().trim();
    let mut headers = HeaderMap::new();
    if endpoint.api == Api::Anthropic {
        headers.insert(
            "anthropic-version",
            HeaderValue::from_static(ANTHROPIC_VERSION),
        );
        HeaderValue::from_str(key)
            .ok()
            .and_then(|key| headers.insert(ANTHROPIC_KEY, key));
    } else if !key.is_empty() {
        HeaderValue::from_str(&format!("Bearer {key}"))
            .ok()
            .and_then(|key| headers.insert(AUTHORIZATION, key));
    }
    headers
}

/// Where a call goes, and its body there. Vertex takes Claude's model in the address, and the version in the body.
pub fn addressed(endpoint: &Endpoint, body: Vec<u8>) -> (Url, Vec<u8>) {
    let is_claude_on_vertex = endpoint
        .base_url
        .path()
        .trim_end_matches('/')
        .ends_with("/publishers/anthropic");
    if is_claude_on_vertex
        && let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(&body)
        && let Some(Value::String(model)) = fields.remove("model")
    {
        fields.insert("anthropic_version".into(), ANTHROPIC_VERSION.into());
        let address = under_base(endpoint, &format!("/models/{model}:streamRawPredict"));
        return (address, Value::from(fields).to_string().into());
    }
    (under_base(endpoint, call_route(endpoint.api)), body)
}

/// Where the provider lists its models.
pub fn models_address(endpoint: &Endpoint) -> Url {
    under_base(
        endpoint,
        if endpoint.api == Api::Anthropic {
            "/v1/models"
        } else {
            "/models"
        },
    )
}

pub fn embeddings_address(endpoint: &Endpoint) -> Url {
    under_base(endpoint, "/embeddings")
}

fn call_route(api: Api) -> &'static str {
    match api {
        Api::Anthropic => "/v1/messages",
        Api::OpenaiResponses => "/responses",
        Api::OpenaiChat => "/chat/completions",
    }
}

/// A base URL may be pasted with a trailing slash, a query or the whole route of a call.
fn under_base(endpoint: &Endpoint, route: &str) -> Url {
    let typed = endpoint.base_url.path().trim_end_matches('/');
    let mut base = typed
        .strip_suffix(call_route(endpoint.api))
        .unwrap_or(typed);
    if endpoint.api == Api::Anthropic {
        base = base.strip_suffix("/v1").unwrap_or(base);
    }
    let mut url = endpoint.base_url.clone();
    url.set_path(&format!("{base}{route}"));
    url
}

/// The 5 of `claude-sonnet-5-6`.
fn claude_generation(model: &str) -> Option<u8> {
    model
        .split_once("claude-")?
        .1
        .split(['-', '.'])
        .find_map(|piece| piece.parse().ok())
}
