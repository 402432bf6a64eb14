//! What one call needs in order to reach a connection, and to keep its secrets out of what comes back.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::kernel::clock::Clock;
use delegant_platform::resources::connections::Reach;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};

use super::failure;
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
}

impl Contact {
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
        if let Some((name, value)) = &self.reach.secret {
            headers.insert(
                HeaderName::try_from(name).map_err(failure)?,
                secret(value.expose_secret())?,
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
        let secrets = self
            .reach
            .secret
            .iter()
            .map(|(_, secret)| secret)
            .chain(&self.identity);
        secrets::scrub(text, secrets.map(ExposeSecret::expose_secret))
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
