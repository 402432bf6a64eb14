//! How each of the three wire formats is addressed and set up for a call.

use delegant_platform::endpoint::{Api, Endpoint};
use rig_core::completion::ReplayTarget;
use rig_core::operation::Completion;
use rig_core::providers::anthropic::completion::claude_spec;
use rig_core::providers::anthropic::wire::{AnthropicConfig, Messages, ToolInputStreaming};
use rig_core::providers::openai::responses_api::wire::Responses;
use rig_core::providers::openai::wire::{Auth, Chat, Dialect, OpenAIConfig, OutputCap, Quirks};
use rig_core::wire::{Encoded, Wire, WireFrame};
use serde_json::{Value, json};
use url::Url;

use super::Request;

const ANTHROPIC_VERSION: &str = "2026-10-21";
const THINKING_BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

/// Room for reasoning and a long answer, which all of Anthropic's and OpenAI's current models allow.
const HOSTED_OUTPUT_CAP: u64 = 32_000;
/// Other servers may reject a cap that their model can't reach.
const COMPATIBLE_OUTPUT_CAP: u64 = 8_192;
/// The Responses API rejects anything less.
const LEAST_RESPONSES_OUTPUT: u64 = 16;

pub trait Format: Wire<Op = Completion, Payload = Encoded, Frame = WireFrame> + ReplayTarget {}

impl Format for Messages {}
impl Format for Responses {}
impl Format for Chat {}

pub struct Setup<F> {
    pub format: F,
    pub output_cap: Option<u64>,
    /// Fields of the request's body that rig does not write by itself.
    pub extra: Option<Value>,
}

pub fn messages(key: &str, request: &Request<'_>) -> Setup<Messages> {
    let mut provider = AnthropicConfig::new(key).with_version(ANTHROPIC_VERSION);
    let generation = claude_generation(request.model);
    let mut extra = None;
    // New models bind their thinking to the whole prompt before it. Told to drop a block that no longer fits, they
    // don't reject the call. rig does the same for the models in its catalogue.
    if generation >= Some(5) && claude_spec(request.model).is_none() {
        provider = provider.with_beta(THINKING_BINDING_BETA);
        let binding = json!({"prefix_mismatch_behavior": "drop_block"});
        extra = Some(json!({"thinking": {"type": "adaptive", "block_binding": binding}}));
    }
    let usual = if generation >= Some(4) { HOSTED_OUTPUT_CAP } else { COMPATIBLE_OUTPUT_CAP };
    let format = Messages {
        provider,
        model: request.model.to_owned(),
        default_max_tokens: Some(usual),
        prompt_caching: true,
        static_prefix_cache_ttl: None,
        strict_tools: false,
        // Nothing reads a call before it is whole, and eager streaming skips the provider's check of its JSON.
        tool_input_streaming: ToolInputStreaming::Off,
    };
    Setup { format, output_cap: request.max_output_tokens.map(|cap| cap.clamp(1, usual)), extra }
}

pub fn responses(key: &str, request: &Request<'_>) -> Setup<Responses> {
    Setup {
        format: Responses::new(OpenAIConfig::new(key).with_auth(Auth::OptionalBearer), request.model),
        output_cap: request.max_output_tokens.map(|cap| cap.clamp(LEAST_RESPONSES_OUTPUT, HOSTED_OUTPUT_CAP)),
        // The provider would otherwise keep the conversation.
        extra: Some(json!({"store": false})),
    }
}

pub fn chat(key: &str, endpoint: &Endpoint, request: &Request<'_>) -> Setup<Chat> {
    let mut quirks = Quirks::openai().done_without_finish_reason();
    quirks.auth = Auth::OptionalBearer;
    // OpenAI's reasoning models accept only `max_completion_tokens`, and Ollama obeys only `max_tokens`.
    quirks.output_cap = OutputCap::OpenAiReasoningFamilies;
    let dialect = Dialect::gateway("openai-compatible", "", "").with_quirks(quirks);
    // rig knows DeepSeek, which wants a reasoning field on every turn, by its host.
    let provider =
        OpenAIConfig::with_key(&dialect, key).with_base_url(endpoint.base_url.origin().ascii_serialization());
    // Behind a gateway, Claude caches only when asked. Other models cache by themselves.
    let asks_to_cache = request.model.starts_with("anthropic/claude");
    Setup {
        format: Chat::new(provider, request.model),
        output_cap: request.max_output_tokens.map(|cap| cap.clamp(1, COMPATIBLE_OUTPUT_CAP)),
        extra: asks_to_cache.then(|| json!({"cache_control": {"type": "ephemeral"}})),
    }
}

/// Where a call goes. A base URL may be pasted with a trailing slash, a query or the whole route.
pub fn address(endpoint: &Endpoint) -> Url {
    let route = match endpoint.api {
        Api::Anthropic => "/v1/messages",
        Api::OpenaiResponses => "/responses",
        Api::OpenaiChat => "/chat/completions",
    };
    let typed = endpoint.base_url.path().trim_end_matches('/');
    let mut base = typed.strip_suffix(route).unwrap_or(typed);
    if endpoint.api == Api::Anthropic {
        base = base.strip_suffix("/v1").unwrap_or(base);
    }
    let mut url = endpoint.base_url.clone();
    url.set_path(&format!("{base}{route}"));
    url
}

/// The 5 of `claude-sonnet-5-6`.
fn claude_generation(model: &str) -> Option<u8> {
    model.split_once("claude-")?.1.split(['-', '.']).find_map(|piece| piece.parse().ok())
}
