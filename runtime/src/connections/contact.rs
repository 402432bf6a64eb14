//! What one call needs in order to reach a connection, and to keep its secrets out of what comes back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use delegant_platform::Platform;
use delegant_platform::kernel::clock::Clock;
use delegant_platform::resources::connections::Reach;
use delegant_platform::resources::connections::tokens::Keyring;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use super::oauth::{self, Issuer};
use super::{CALL_PATIENCE, failure};
use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::outbound::Outbound;
use crate::secrets;

const IDENTITY_HEADER: &str = "delegant-identity";

pub struct Contact {
    pub outbound: Outbound,
    pub clock: Clock,
    pub reach: Arc<Reach>,
    pub identity: Option<SecretString>,
    pub for_subagent: bool,
    /// Present if the connection uses OAuth.
    pub oauth: Option<(Issuer, Keyring)>,
    /// The access tokens that it has had. The last is the one that it sends.
    tokens: Vec<SecretString>,
    /// The server has answered 401.
    pub was_refused: Arc<AtomicBool>,
}

impl Contact {
    pub fn new(
        platform: &Platform,
        outbound: Outbound,
        reach: Arc<Reach>,
        keyring: Option<Keyring>,
    ) -> ToolResult<Self> {
        let outbound = match &reach.connection.ca_certificate {
            Some(pem) => outbound
                .trusting(pem)
                .map_err(|_| failure("The connection's CA certificate can't be read."))?,
            None => outbound,
        };
        let issuer = reach.destination.clone().map(|server| Issuer {
            platform: platform.clone(),
            outbound: outbound.clone(),
            server,
        });
        Ok(Self {
            outbound,
            clock: platform.clock.clone(),
            reach,
            identity: None,
            for_subagent: false,
            oauth: issuer.zip(keyring),
            tokens: Vec::new(),
            was_refused: Arc::default(),
        })
    }

    /// Takes an access token, if it needs one: a first, or another in place of one that the server has refused.
    pub async fn take_token(&mut self) -> ToolResult<()> {
        let Some((issuer, keyring)) = &self.oauth else {
            return Ok(());
        };
        let refused = self.tokens.last().map(ExposeSecret::expose_secret);
        let token = self
            .within(CALL_PATIENCE, oauth::access_token(issuer, keyring, refused))
            .await?;
        let who = if keyring.person.is_some() {
            "The person"
        } else {
            "An admin"
        };
        let absent = || {
            ToolError::denied(format!(
                "{who} has yet to sign in to {}.",
                keyring.connection
            ))
        };
        self.tokens.push(token.ok_or_else(absent)?);
        Ok(())
    }

    /// Whether another access token might do better than the one that it has sent.
    pub fn needs_another_token(&self) -> bool {
        self.tokens.len() == 1 && self.was_refused.load(Ordering::SeqCst)
    }
    pub fn name(&self) -> &str {
        &self.reach.connection.name
    }

    pub fn headers(&self) -> ToolResult<HeaderMap> {
        let mut headers = HeaderMap::new();
        let secret = |text: &str| {
            let mut value = HeaderValue::from_str(text).map_err(failure)?;
            value.set_sensitive(true);
            Ok::<_, ToolError>(value)
        };
        for (name, value) in self.reach.named_secrets() {
            headers.insert(HeaderName::try_from(name).map_err(failure)?, secret(value)?);
        }
        if let Some(token) = self.tokens.last() {
            headers.insert(
                AUTHORIZATION,
                secret(&format!("Bearer {}", token.expose_secret()))?,
            );
        }
        if let Some(token) = self.identity.as_ref().map(ExposeSecret::expose_secret) {
            headers.insert(IDENTITY_HEADER, secret(token)?);
            headers
                .entry(AUTHORIZATION)
                .or_insert(secret(&format!("Bearer {token}"))?);
        }
        Ok(headers)
    }

    pub fn scrubbed(&self, text: &str) -> String {
        let tokens = self
            .tokens
            .iter()
            .chain(&self.identity)
            .map(ExposeSecret::expose_secret);
        secrets::scrub(
            text,
            self.reach
                .named_secrets()
                .map(|(_, secret)| secret)
                .chain(tokens),
        )
    }

    pub fn scrubbed_answer(&self, outcome: ToolResult<Answer>) -> ToolResult<Answer> {
        match outcome {
            Ok(answer) => Ok(Answer {
                content: self.scrubbed(&answer.content),
                ..answer
            }),
            Err(error) => error.reworded(|told| self.scrubbed(&told)).into_answer(),
        }
    }

    pub async fn within<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = ToolResult<T>>,
    ) -> ToolResult<T> {
        tokio::select! {
            outcome = work => outcome,
            () = self.clock.sleep_until(self.clock.now() + patience) => Err(self.silence(patience)),
        }
    }

    pub fn silence(&self, patience: Duration) -> ToolError {
        failure(format!(
            "{} did not answer within {} seconds, so the outcome is unknown.",
            self.name(),
            patience.as_secs()
        ))
    }
}
