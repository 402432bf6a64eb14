//! Why a model call failed, in words for a person, and whether it is worth another try.

use std::fmt;
use std::time::Duration;

use rig_core::ProviderError;

use crate::outbound::OutboundError;

const LONGEST_QUOTE: usize = 300;

#[derive(Clone, Debug)]
pub struct ModelError {
    kind: Kind,
    cause: String,
    /// Kept apart from our own words, because it came from outside and may be huge or echo the key.
    quote: String,
    /// What a person can do about it.
    advice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Lasting,
    Overflow,
    /// The provider found fault with the request itself.
    Rejected,
    Transient {
        retry_after: Option<Duration>,
    },
}

impl ModelError {
    pub(super) fn new(kind: Kind, cause: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            quote: String::new(),
            advice: None,
        }
    }

    pub(super) fn lasting(cause: impl Into<String>) -> Self {
        Self::new(Kind::Lasting, cause)
    }

    pub(super) fn transient(cause: impl Into<String>) -> Self {
        Self::new(Kind::Transient { retry_after: None }, cause)
    }

    pub(super) fn quoting(self, quote: impl ToString) -> Self {
        Self {
            quote: quote.to_string(),
            ..self
        }
    }

    pub(super) fn advising(self, advice: &'static str) -> Self {
        Self {
            advice: Some(advice),
            ..self
        }
    }

    /// What happened and then, for a person who reads it, what to do next.
    pub fn with_advice(&self) -> String {
        let said = self.to_string();
        match self.advice {
            Some(advice) => format!("{}. {advice}", said.trim_end_matches('.')),
            None => said,
        }
    }

    pub fn is_rejection(&self) -> bool {
        self.kind == Kind::Rejected
    }

    /// The conversation does not fit the model's context window.
    pub fn is_overflow(&self) -> bool {
        self.kind == Kind::Overflow
    }

    /// The provider's own words, in lowercase.
    pub(super) fn said(&self) -> String {
        self.quote.to_lowercase()
    }

    pub(super) fn is_transient(&self) -> bool {
        matches!(self.kind, Kind::Transient { .. })
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self.kind {
            Kind::Transient { retry_after } => retry_after,
            Kind::Lasting | Kind::Overflow | Kind::Rejected => None,
        }
    }

    /// Makes the quote one short line without the secrets. They go first, so that the cut can't leave half of one.
    pub(super) fn fit_to_show<'a>(self, secrets: impl Iterator<Item = &'a str>) -> Self {
        let secrets = secrets.filter(|secret| !secret.is_empty());
        let quote = secrets.fold(self.quote, |quote, secret| quote.replace(secret, "[key]"));
        let words =
            quote.split(|character: char| character.is_whitespace() || character.is_control());
        let mut quote = words
            .filter(|word| !word.is_empty())
            .take(LONGEST_QUOTE)
            .collect::<Vec<_>>()
            .join(" ");
        if let Some((end, _)) = quote.char_indices().nth(LONGEST_QUOTE) {
            quote.replace_range(end.., "…");
        }
        Self { quote, ..self }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.quote.as_str() {
            "" => formatter.write_str(&self.cause),
            quote => write!(formatter, "{}: {quote}", self.cause),
        }
    }
}

impl std::error::Error for ModelError {}

impl From<OutboundError> for ModelError {
    fn from(error: OutboundError) -> Self {
        use OutboundError::{
            Broken, NoRoom, NotHttp, Private, Redirected, Silent, TooLarge, Unreachable,
        };
        let cause = format!("the call to the provider failed: {error}");
        match error {
            Unreachable { .. } => Self::transient(cause)
                .advising("Check that its server is up, and the base URL under Providers."),
            Silent { .. } | Broken { .. } | NoRoom { .. } => {
                Self::transient(cause).advising("Try again later.")
            }
            Private { .. } | NotHttp | Redirected | TooLarge { .. } => Self::lasting(cause),
        }
    }
}

/// Carries a failure of our transport through rig, whose errors have no other variant that keeps its type.
impl From<ModelError> for ProviderError {
    fn from(error: ModelError) -> Self {
        Self::request(error)
    }
}

impl From<ProviderError> for ModelError {
    fn from(error: ProviderError) -> Self {
        match error {
            ProviderError::Request(cause) => match cause.downcast_ref::<Self>() {
                Some(ours) => ours.clone(),
                None => {
                    Self::lasting("the request to the provider could not be written").quoting(cause)
                }
            },
            ProviderError::Truncated => {
                Self::transient("the provider's reply broke off before its end")
            }
            other => Self::transient("the provider's reply could not be read").quoting(other),
        }
    }
}
