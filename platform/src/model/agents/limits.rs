//! What stops a run.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::money::Money;
use crate::model::patch::Patch;
use crate::model::tools::{self, Tool};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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
    /// Tools whose calls wait for an admin. `github__*` stands for all of a connection's.
    pub ask_before: Vec<String>,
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
            ask_before: Vec::new(),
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
    #[serde(default)]
    #[schema(value_type = Option<Vec<String>>)]
    pub ask_before: Patch<Vec<String>>,
}

impl Limits {
    pub fn asks_before(&self, tool: &str) -> bool {
        let names = |name: &String| {
            name.strip_suffix('*')
                .map_or(name == tool, |start| tool.starts_with(start))
        };
        self.ask_before.iter().any(names)
            || (tool == Tool::TaskBatch.as_str() && self.asks_before(Tool::Task.as_str()))
    }

    pub(crate) fn with(self, change: LimitsChange) -> Result<Self> {
        let count =
            |field: &'static str, patch: Patch<u64>, present: Option<u64>, most: u64| match patch
                .over(present)
            {
                Some(value) if !(1..=most).contains(&value) => Err(Error::invalid(
                    field,
                    format!("{field} is from 1 to {most}."),
                )),
                value => Ok(value),
            };
        let usual = Self::default();
        let steps = count("max_steps", change.max_steps, Some(self.max_steps), 10_000)?;
        let seconds = count(
            "timeout_seconds",
            change.timeout_seconds,
            Some(self.timeout_seconds),
            7 * 24 * 60 * 60,
        )?;
        let parallel = count(
            "max_parallel",
            change.max_parallel,
            Some(self.max_parallel),
            500,
        )?;
        let window = count(
            "context_tokens",
            change.context_tokens,
            Some(self.context_tokens),
            100_000_000,
        )?;
        Ok(Self {
            context_tokens: window.unwrap_or(usual.context_tokens),
            max_steps: steps.unwrap_or(usual.max_steps),
            timeout_seconds: seconds.unwrap_or(usual.timeout_seconds),
            max_parallel: parallel.unwrap_or(usual.max_parallel),
            max_tokens: count(
                "max_tokens",
                change.max_tokens,
                self.max_tokens,
                1_000_000_000_000,
            )?,
            max_cost_usd: change.max_cost_usd.over(self.max_cost_usd),
            ask_before: tools::checked_names(
                "ask_before",
                change
                    .ask_before
                    .over(Some(self.ask_before))
                    .unwrap_or_default(),
            )?,
        })
    }
}
