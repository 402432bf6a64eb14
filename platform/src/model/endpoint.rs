//! What the runtime needs in order to call a provider.

use secrecy::SecretString;
use url::Url;
use uuid::Uuid;

use crate::model::columns::words;

words! {
    /// The wire format that a provider speaks.
    pub enum Api as "kebab-case" { Anthropic, OpenaiResponses, OpenaiChat }
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// The provider's.
    pub id: Uuid,
    pub api: Api,
    pub base_url: Url,
    /// Empty for a server that asks for none.
    pub api_key: SecretString,
    /// Sent with each call, and as secret as the key.
    pub headers: Vec<(String, SecretString)>,
    /// An operator entered this address or allowed its host, so it may be private or loopback.
    pub may_be_private: bool,
}
