//! Embeddings from a provider, in OpenAI's format.

use delegant_platform::kernel::share::Share;
use delegant_platform::model::text::clip;
use delegant_platform::resources::embeddings::{HostedModel, Providers};
use futures_util::future::BoxFuture;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use serde::Deserialize;
use serde_json::json;

use super::{ModelError, Models, formats, rejection, secrets, transport};
use crate::outbound::Call;

/// Of each text, most first. Some servers refuse a text of more than 512 tokens, and others of more than 8,192.
const LENGTHS: [usize; 3] = [4000, 1000, 300];
const TOO_LONG_SIGNS: [&str; 3] = ["too large to process", "too long", "must have less than"];
const MAX_ANSWER_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    /// Gemini leaves out an index of 0.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Providers for Models {
    fn embed<'a>(
        &'a self,
        model: &'a HostedModel,
        texts: &'a [&'a str],
        share: Share,
    ) -> BoxFuture<'a, Result<Vec<Vec<f32>>, String>> {
        let is_too_long = |error: &ModelError| {
            error.is_overflow()
                || TOO_LONG_SIGNS
                    .iter()
                    .any(|sign| error.said().contains(sign))
        };
        Box::pin(async move {
            let mut outcome = self.embed_clipped(model, texts, LENGTHS[0], &share).await;
            for shorter in &LENGTHS[1..] {
                if outcome.as_ref().is_err_and(is_too_long) {
                    outcome = self.embed_clipped(model, texts, *shorter, &share).await;
                }
            }
            outcome.map_err(|error| error.fit_to_show(secrets(&model.endpoint)).to_string())
        })
    }
}

impl Models {
    async fn embed_clipped(
        &self,
        model: &HostedModel,
        texts: &[&str],
        chars: usize,
        share: &Share,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let endpoint = &*self
            .service_tokens
            .authorize(&self.outbound, &model.endpoint)
            .await?;
        // An empty input is refused.
        let input = texts.iter().map(|text| {
            if text.trim().is_empty() {
                "-"
            } else {
                clip(text.trim(), chars)
            }
        });
        let mut body = json!({"model": model.model, "input": Vec::from_iter(input), "encoding_format": "float"});
        if let Some(dimensions) = model.dimensions {
            let name = if formats::is_mistral(endpoint) {
                "output_dimension"
            } else {
                "dimensions"
            };
            body[name] = dimensions.into();
        }
        let mut headers = transport::with_credentials(formats::key_headers(endpoint), endpoint);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let call = Call {
            method: Method::POST,
            url: formats::embeddings_address(endpoint),
            headers,
            body: body.to_string().into(),
            may_be_private: endpoint.may_be_private,
            for_subagent: false,
        };
        let mut response = self.outbound.drawing_on(share.clone()).send(call).await?;
        let answer = response.bytes(MAX_ANSWER_BYTES).await?;
        if !response.status().is_success() {
            return Err(rejection::of_response(
                response.status(),
                response.headers(),
                &answer,
            ));
        }
        let unfit = || ModelError::lasting("the provider's answer is not one vector for each text");
        let Embeddings { mut data } = serde_json::from_slice(&answer).map_err(|_| unfit())?;
        data.sort_by_key(|item| item.index);
        let is_vector = |item: &Embedding| {
            !item.embedding.is_empty() && item.embedding.iter().all(|value| value.is_finite())
        };
        if data.len() != texts.len() || !data.iter().all(is_vector) {
            return Err(unfit());
        }
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }
}
