//! Who an MCP client is, and where it may be sent back to, when it asks for a person's consent.
//!
//! Nothing is stored for a client. One that registers gets its own description as its id, which is no weaker than a
//! register that anybody may write to. Another's id is the HTTPS address of its description.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use delegant_platform::model::text::{headline, storable};
use delegant_platform::{Error, Result};
use http::Method;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Runtime;
use crate::outbound::Call;

const PREFIX: &str = "dlc_";
const MAX_ID_BYTES: usize = 2000;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Client {
    /// Its own word.
    pub client_name: Option<String>,
    pub redirect_uris: Vec<String>,
    /// In a description at an address.
    #[serde(default, skip_serializing)]
    client_id: String,
}

fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// HTTPS, the person's own machine, or a program's own scheme.
fn usable(uri: &str) -> Option<Url> {
    let runs_in_a_page = [
        "http",
        "javascript",
        "data",
        "vbscript",
        "blob",
        "file",
        "about",
    ];
    Url::parse(uri).ok().filter(|url| {
        url.fragment().is_none() && (is_loopback(url) || !runs_in_a_page.contains(&url.scheme()))
    })
}

impl Client {
    /// The id for a client that registers itself.
    pub fn id(&self) -> Result<String> {
        if self.redirect_uris.is_empty()
            || self.redirect_uris.iter().any(|uri| usable(uri).is_none())
        {
            let why = "A redirect address is HTTPS, loopback or a program's own scheme, and has no fragment.";
            return Err(Error {
                code: "invalid_redirect_uri",
                ..Error::malformed(why)
            });
        }
        let id = format!("{PREFIX}{}", BASE64.encode(serde_json::to_string(self)?));
        (id.len() <= MAX_ID_BYTES)
            .then_some(id)
            .ok_or_else(|| Error::malformed("The name and the redirect addresses are too long."))
    }

    pub fn name(&self) -> String {
        let name = headline(
            &storable(self.client_name.as_deref().unwrap_or_default()),
            60,
        );
        if name.is_empty() {
            "An MCP client".to_owned()
        } else {
            name
        }
    }

    /// The address, if it is one of the client's. A program on the person's machine takes whichever port is free.
    pub fn redirect(&self, asked: &str) -> Option<Url> {
        let without_port =
            |mut url: Url| (is_loopback(&url) && url.set_port(None).is_ok()).then_some(url);
        let url = usable(asked)?;
        let local = without_port(url.clone());
        let is_it = |own: &String| {
            own == asked || (local.is_some() && usable(own).and_then(without_port) == local)
        };
        self.redirect_uris.iter().any(is_it).then_some(url)
    }
}

impl Runtime {
    pub async fn client(&self, id: &str) -> Result<Client> {
        let unknown = |why: &str| {
            Error::malformed(format!(
                "The client is not known{why}. Remove this server from it, and add it again."
            ))
        };
        if let Some(encoded) = id.strip_prefix(PREFIX) {
            let client = BASE64
                .decode(encoded)
                .ok()
                .and_then(|json| serde_json::from_slice(&json).ok());
            return client.ok_or_else(|| unknown(""));
        } else if !id.starts_with("https://") || id.len() > MAX_ID_BYTES {
            return Err(unknown(""));
        }
        let call = Call::to(self.platform().foreign_destination(id)?, Method::GET);
        let fetching = async {
            self.worker
                .engine
                .outbound
                .send(call)
                .await?
                .bytes(64 << 10)
                .await
        };
        let fetched = tokio::time::timeout(PATIENCE, fetching)
            .await
            .map_err(|_| unknown(", because its address timed out"))?;
        let client = serde_json::from_slice::<Client>(
            &fetched.map_err(|why| unknown(&format!(", because {why}")))?,
        )
        .ok();
        client
            .filter(|client| client.client_id == id)
            .ok_or_else(|| unknown(", because its address does not describe it"))
    }
}
