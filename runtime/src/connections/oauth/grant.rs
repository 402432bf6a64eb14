//! Getting tokens for a code, and refreshing them.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::json;
use delegant_platform::model::text::headline;
use delegant_platform::model::time::Time;
use delegant_platform::resources::connections::tokens::{Keyring, Tokens};
use delegant_platform::{Platform, Result};
use http::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::outbound::{Call, Outbound};
use crate::secrets;

pub(super) const MAX_ANSWER_BYTES: usize = 1 << 20;
/// Less than a claim lasts.
const PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The way to an MCP server's issuer.
#[derive(Clone)]
pub struct Issuer {
    pub platform: Platform,
    pub outbound: Outbound,
    pub server: Destination,
}

/// Who we are to the issuer. It is kept with the tokens, so they are never sent to one that is named later.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Client {
    pub token_endpoint: String,
    pub id: String,
    pub secret: Option<String>,
    pub sends_basic: bool,
    pub resource: String,
}

#[derive(Serialize, Deserialize)]
pub struct Begun {
    pub(super) client: Client,
    pub(super) redirect_uri: String,
    pub(super) verifier: String,
    pub(super) issuer: Option<String>,
    pub(super) requires_issuer: bool,
}

/// What the browser comes back with.
pub struct Returned<'a> {
    pub state: &'a str,
    pub code: &'a str,
    pub issuer: Option<&'a str>,
    /// The issuer's, in place of a code.
    pub error: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Granted {
    client: Client,
    access_token: String,
    refresh_token: Option<String>,
    /// Somewhat before the access token expires.
    refresh_at: Option<Time>,
}

enum Refusal {
    /// The grant is over, and only a new sign-in helps.
    Ended(String),
    Passing(String),
}

impl Issuer {
    pub(super) fn destination(&self, url: &str) -> Result<Destination> {
        Ok(self
            .platform
            .foreign_destination(url)?
            .named_by(&self.server))
    }

    /// Gives the tokens as they are to be stored, or why there are none.
    pub async fn redeem(
        &self,
        begun: Begun,
        returned: &Returned<'_>,
    ) -> Result<SecretString, String> {
        // Otherwise one issuer could have another's code sent to it.
        if (returned.issuer.is_some() || begun.requires_issuer)
            && returned.issuer != begun.issuer.as_deref()
        {
            return Err("The answer did not come from the server's issuer.".to_owned());
        } else if let Some(error) = returned.error {
            return Err(format!("The issuer answered {:?}.", headline(error, 100)));
        }
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", returned.code),
            ("code_verifier", &begun.verifier),
            ("redirect_uri", &begun.redirect_uri),
        ];
        self.ask(&begun.client, &fields, None)
            .await
            .map_err(|(Refusal::Ended(why) | Refusal::Passing(why))| why)
    }

    async fn post(
        &self,
        client: &Client,
        fields: &[(&str, &str)],
    ) -> Result<(StatusCode, Value), Refusal> {
        let basic = client.secret.as_deref().filter(|_| client.sends_basic);
        let mut fields = [fields, &[("resource", &client.resource)]].concat();
        fields.extend(
            client
                .secret
                .as_deref()
                .filter(|_| basic.is_none())
                .map(|secret| ("client_secret", secret)),
        );
        let mut call = Call::form(
            self.destination(&client.token_endpoint)
                .map_err(|why| passing(&why))?,
            fields,
        );
        if let Some(secret) = basic {
            let pair = [&*client.id, secret]
                .map(|part| String::from_iter(byte_serialize(part.as_bytes())))
                .join(":");
            call = call.authorized_by(&format!("Basic {}", BASE64.encode(pair)));
        }
        let asking = async {
            let mut response = self.outbound.send(call).await?;
            response
                .bytes(MAX_ANSWER_BYTES)
                .await
                .map(|body| (response.status(), body))
        };
        let answered = tokio::time::timeout(PATIENCE, asking)
            .await
            .map_err(|_| passing(&"it timed out"))?;
        let (status, body) = answered.map_err(|why| passing(&why))?;
        Ok((status, json::parse_if_modest(&body).unwrap_or_default()))
    }

    /// `refresh_token` stays in use unless the issuer gives another.
    async fn ask(
        &self,
        client: &Client,
        fields: &[(&str, &str)],
        refresh_token: Option<&str>,
    ) -> Result<SecretString, Refusal> {
        let (mut status, mut answer) = self
            .post(client, &[fields, &[("client_id", &client.id)]].concat())
            .await?;
        // Beside a secret in the header, servers on MCP's Python SDK need the id in the body, and Okta refuses it there.
        if client.sends_basic && client.secret.is_some() && answer["error"] == "invalid_request" {
            (status, answer) = self.post(client, fields).await?;
        }
        let Some(access_token) = answer["access_token"]
            .as_str()
            .filter(|_| status.is_success())
        else {
            let error = answer["error"].as_str().unwrap_or_default();
            let why = format!(
                "Its issuer answered {status}: {error} {}",
                answer["error_description"].as_str().unwrap_or_default()
            );
            let why = headline(
                &secrets::scrub(
                    &why,
                    refresh_token.into_iter().chain(client.secret.as_deref()),
                ),
                300,
            );
            // GitHub has a word of its own.
            let has_ended = [
                "invalid_grant",
                "invalid_client",
                "unauthorized_client",
                "bad_refresh_token",
            ]
            .contains(&error);
            return Err(if has_ended {
                Refusal::Ended(why)
            } else {
                Refusal::Passing(why)
            });
        };
        let lasts = answer["expires_in"]
            .as_u64()
            .map(|seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
        let granted = Granted {
            client: client.clone(),
            access_token: access_token.to_owned(),
            refresh_token: answer["refresh_token"]
                .as_str()
                .or(refresh_token)
                .map(str::to_owned),
            refresh_at: lasts.map(|lasts| self.platform.clock.now() + lasts * 9 / 10),
        };
        serde_json::to_string(&granted)
            .map(SecretString::from)
            .map_err(|why| passing(&why))
    }

    /// For the holder of the claim, which this ends.
    async fn refresh(
        self,
        keyring: Keyring,
        tokens: uuid::Uuid,
        client: Client,
        refresh_token: String,
    ) -> ToolResult<()> {
        let fields = [
            ("grant_type", "refresh_token"),
            ("refresh_token", &refresh_token),
        ];
        match self.ask(&client, &fields, Some(&refresh_token)).await {
            Ok(fresh) => Ok(keyring.release(tokens, Ok(&fresh)).await?),
            Err(Refusal::Ended(_)) => Ok(keyring.forget(Some(tokens)).await?),
            Err(Refusal::Passing(why)) => {
                keyring.release(tokens, Err(&why)).await?;
                Err(ToolError::no_answer(format!(
                    "{} can't be signed in to now. {why}",
                    keyring.connection
                )))
            }
        }
    }
}

/// A token to call with, other than the one that was just `refused`. `None` if only a sign-in can give one.
pub async fn access_token(
    issuer: &Issuer,
    keyring: &Keyring,
    refused: Option<&str>,
) -> ToolResult<Option<SecretString>> {
    let mut first = None;
    loop {
        let Some(Tokens { id, secret }) = keyring.read().await? else {
            return Ok(None);
        };
        let granted: Granted =
            serde_json::from_str(secret.expose_secret()).map_err(ToolError::ours)?;
        let is_refused = refused == Some(&granted.access_token);
        let is_due = granted.refresh_token.is_some()
            && granted
                .refresh_at
                .is_some_and(|time| time <= issuer.platform.clock.now());
        let was_just_replaced = *first.get_or_insert(id) != id;
        if was_just_replaced || !(is_refused || is_due) {
            return Ok(Some(granted.access_token.into()));
        }
        let Some(refresh_token) = granted.refresh_token else {
            keyring.forget(Some(id)).await?;
            continue;
        };
        if !keyring.claim(id).await? {
            tokio::time::sleep(LOOK_EVERY).await;
            continue;
        }
        // It goes on if the run is stopped, because the issuer has by then given up the old refresh token.
        let refreshing = tokio::spawn(issuer.clone().refresh(
            keyring.clone(),
            id,
            granted.client,
            refresh_token,
        ));
        match refreshing.await.map_err(ToolError::ours)? {
            // The old one may have some time left.
            Err(ToolError::Failed(..)) if !is_refused => {
                return Ok(Some(granted.access_token.into()));
            }
            refreshed => refreshed?,
        }
    }
}

fn passing(why: &dyn std::fmt::Display) -> Refusal {
    Refusal::Passing(format!("Its issuer gave no token: {why}."))
}
