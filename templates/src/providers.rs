//! A team's model providers, and the form that adds or changes one.

use askama::Template;
use delegant_platform::model::endpoint::Api;
use delegant_platform::resources::embeddings::choice::EmbeddingChoice;
use delegant_platform::resources::providers::Provider;

use crate::{Frame, choices, show};

#[derive(Template)]
#[template(path = "team/providers.html")]
pub struct Providers {
    pub frame: Frame,
    pub providers: Vec<Provider>,
    pub offers: Vec<KeyOffer>,
    pub test: Option<Test>,
    pub embeddings: EmbeddingChoice,
}

/// A key in the server's environment. The key itself never comes near a page.
pub struct KeyOffer {
    pub variable: &'static str,
    pub title: &'static str,
}

pub struct Test {
    pub provider: String,
    pub answered: bool,
    pub calls_tools: bool,
    pub model: String,
    pub detail: String,
    pub milliseconds: i64,
    /// As the provider tells them.
    pub context_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
}

#[derive(Template)]
#[template(path = "team/provider.html")]
pub struct ProviderForm {
    pub frame: Frame,
    /// The name and title of each preset.
    pub presets: Vec<(&'static str, &'static str)>,
    pub start: Start,
    pub is_new: bool,
}

/// What the form holds before anything is typed.
pub struct Start {
    pub name: String,
    pub api: Api,
    pub base_url: String,
    pub default_model: String,
    /// A stored provider has a key, or a preset needs one.
    pub keyed: bool,
    pub header_names: Vec<String>,
}
