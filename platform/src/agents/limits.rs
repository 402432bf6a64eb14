//! What stops a run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::money::Money;
use crate::patch::Patch;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Limits {
    /// Model calls, not counting retries.
    pub max_steps: u64,
    pub timeout_seconds: u64,
    /// Children at work at once.
    pub max_parallel: u64,
    /// The model's context window. A conversation is compacted before it fills that.
    pub context_tokens: u64,
    /// Input and output, of the run and its children.
    pub max_tokens: Option<u64>,
    pub max_cost_usd: Option<Money>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_steps: 50,
            timeout_seconds: 1800,
            max_parallel: 16,
            context_tokens: 128_000,
            max_tokens: None,
            max_cost_usd: None,
        }
    }
}

/// A limit that is left out stays as it is, and `null` puts back its default.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LimitsChange {
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub max_steps: Patch<u64>,
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub timeout_seconds: Patch<u64>,
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub max_parallel: Patch<u64>,
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub context_tokens: Patch<u64>,
    #[serde(default)]
    #[schema(value_type = Option<u64>)]
    pub max_tokens: Patch<u64>,
    #[serde(default)]
    #[schema(value_type = Option<f64>)]
    pub max_cost_usd: Patch<Money>,
}

impl Limits {
    pub(super) fn with(self, change: LimitsChange) -> Result<Self> {
        let count = |field: &'static str, patch: Patch<u64>, present: Option<u64>, most: u64| match patch.over(present)
        {
            Some(value) if !(1..=most).contains(&value) => {
                Err(Error::invalid(field, format!("{field} is from 1 to {most}.")))
            }
            value => Ok(value),
        };
        let usual = Self::default();
        let steps = count("max_steps", change.max_steps, Some(self.max_steps), 10_000)?;
        let seconds = count("timeout_seconds", change.timeout_seconds, Some(self.timeout_seconds), 7 * 24 * 60 * 60)?;
        let parallel = count("max_parallel", change.max_parallel, Some(self.max_parallel), 500)?;
        let window = count("context_tokens", change.context_tokens, Some(self.context_tokens), 100_000_000)?;
        Ok(Self {
            context_tokens: window.unwrap_or(usual.context_tokens),
            max_steps: steps.unwrap_or(usual.max_steps),
            timeout_seconds: seconds.unwrap_or(usual.timeout_seconds),
            max_parallel: parallel.unwrap_or(usual.max_parallel),
            max_tokens: count("max_tokens", change.max_tokens, self.max_tokens, 1_000_000_000_000)?,
            max_cost_usd: change.max_cost_usd.over(self.max_cost_usd),
        })
    }
}
