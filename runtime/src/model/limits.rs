//! Asking a provider for a model's window and output cap. They are never guessed from a model's name.

use std::time::Duration;

use delegant_platform::model::endpoint::{Api, Endpoint};
use delegant_platform::model::json;
use http::Method;
use serde::Serialize;
use serde_json::Value;
use url::Url;
use utoipa::ToSchema;

use super::{formats, transport};
use crate::outbound::{Call, Outbound};

/// A run waits for the answer, and can do without it.
const PATIENCE: Duration = Duration::from_secs(4);
/// OpenRouter lists hundreds of models.
const MAX_LISTING_BYTES: usize = 8 << 20;

/// `null` where the provider does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct ModelLimits {
    pub context_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub takes_images: Option<bool>,
}

pub(super) struct Inquiry<'a> {
    pub outbound: &'a Outbound,
    pub endpoint: &'a Endpoint,
    pub model: &'a str,
    pub for_subagent: bool,
}

impl Inquiry<'_> {
    pub async fn limits(&self) -> ModelLimits {
        tokio::time::timeout(PATIENCE, self.ask())
            .await
            .unwrap_or_default()
    }

    async fn ask(&self) -> ModelLimits {
        let listing = formats::models_address(self.endpoint);
        if self.endpoint.api == Api::Anthropic {
            let mut one = listing.clone();
            one.path_segments_mut()
                .into_iter()
                .for_each(|mut path| _ = path.push(self.model));
            let told = self.get(one).await;
            let limits = ModelLimits {
                context_tokens: count(&told["max_input_tokens"]),
                max_output_tokens: count(&told["max_tokens"]),
                takes_images: told["capabilities"]["image_input"]["supported"].as_bool(),
            };
            if limits != ModelLimits::default() {
                return limits;
            }
        }
        let listed = self.get(listing.clone()).await;
        let mut limits = self.in_listing(&listed["data"]);
        // Ollama and LM Studio tell only on routes of their own, beside `/v1`, and only of a model that is loaded.
        let Some(base) = listing.path().strip_suffix("/v1/models") else {
            return limits;
        };
        for (route, window) in [
            ("/api/ps", "/context_length"),
            (
                "/api/v1/models",
                "/loaded_instances/0/config/context_length",
            ),
        ] {
            if limits.context_tokens.is_none() {
                let mut url = listing.clone();
                url.set_path(&format!("{base}{route}"));
                let loaded = self.get(url).await;
                limits.context_tokens = self
                    .entry(&loaded["models"])
                    .and_then(|entry| count(entry.pointer(window)?));
            }
        }
        limits
    }

    fn in_listing(&self, models: &Value) -> ModelLimits {
        // llama.cpp answers with the one model that it has, under any name.
        let only = || {
            models
                .as_array()
                .filter(|models| models.len() == 1)?
                .first()
                .filter(|only| only["meta"].is_object())
        };
        let Some(entry) = self.entry(models).or_else(only) else {
            return ModelLimits::default();
        };
        // OpenRouter's, vLLM's and llama.cpp's. The last also has `n_ctx_train`, which is not what it serves.
        let windows = [
            &entry["context_length"],
            &entry["max_model_len"],
            &entry["meta"]["n_ctx"],
        ];
        ModelLimits {
            context_tokens: windows.into_iter().find_map(count),
            max_output_tokens: count(&entry["top_provider"]["max_completion_tokens"]),
            // OpenRouter's and Mistral's.
            takes_images: entry["architecture"]["input_modalities"]
                .as_array()
                .map(|kinds| kinds.contains(&"image".into()))
                .or(entry["capabilities"]["vision"].as_bool()),
        }
    }

    fn entry<'v>(&self, models: &'v Value) -> Option<&'v Value> {
        let is_model =
            |name: &str| name == self.model || name.strip_suffix(":latest") == Some(self.model);
        let is_named = |entry: &&Value| {
            ["id", "name", "model", "key"]
                .iter()
                .any(|field| entry[field].as_str().is_some_and(is_model))
        };
        models.as_array()?.iter().find(is_named)
    }

    /// `null` for a route that fails in any way.
    async fn get(&self, url: Url) -> Value {
        let answer = async {
            let headers =
                transport::with_credentials(formats::key_headers(self.endpoint), self.endpoint);
            let may_be_private = self.endpoint.may_be_private;
            let call = Call {
                method: Method::GET,
                url,
                headers,
                body: Default::default(),
                may_be_private,
                for_subagent: self.for_subagent,
            };
            let mut response = self
                .outbound
                .send(call)
                .await
                .ok()
                .filter(|response| response.status().is_success())?;
            json::parse_if_modest(&response.bytes(MAX_LISTING_BYTES).await.ok()?)
        };
        answer.await.unwrap_or_default()
    }
}

fn count(value: &Value) -> Option<u64> {
    value.as_u64().filter(|count| *count > 0)
}
