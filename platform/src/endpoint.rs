//! What the runtime needs in order to call a provider.

use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

/// The wire format that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Api {
    Anthropic,
    OpenaiResponses,
    OpenaiChat,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub api: Api,
    pub base_url: Url,
    /// Empty for a server that asks for none.
    pub api_key: SecretString,
    /// An operator entered this address or allowed its host, so it may be private or loopback.
    pub may_be_private: bool,
}
