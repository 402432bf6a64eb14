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

/// The key file of a Google service account, which a provider may have in place of an API key.
#[derive(serde::Deserialize)]
pub struct ServiceAccount {
    pub client_email: String,
    /// In PEM.
    pub private_key: SecretString,
    pub token_uri: String,
}

impl ServiceAccount {
    pub fn read(key: &str) -> crate::Result<Self> {
        let account = serde_json::from_str(key)
            .ok()
            .filter(|_| key.len() <= 16 << 10);
        account.ok_or_else(|| {
            crate::Error::invalid(
                "api_key",
                "That is not a service account's key file. Paste all of its JSON.",
            )
        })
    }
}
