//! How an agent's model is asked to write. Models accept different subsets of these, so one that is unset is not sent.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::model::columns::words;
use crate::{Error, Result};

const MAX_TEMPERATURE: f64 = 2.0;
const MAX_OUTPUT_TOKENS: u64 = 10_000_000;

words! {
    /// How much a model reasons before it answers.
    pub enum Effort as "lowercase" { None, Minimal, Low, Medium, High, Xhigh, Max }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tuning {
    /// From 0 to 2. Anthropic's format has none.
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    /// The most that one reply may hold, reasoning included.
    pub max_output_tokens: Option<u64>,
}

impl Tuning {
    pub(crate) fn checked(self) -> Result<Self> {
        if self
            .temperature
            .is_some_and(|temperature| !(0.0..=MAX_TEMPERATURE).contains(&temperature))
        {
            return Err(Error::invalid(
                "temperature",
                format!("temperature is from 0 to {MAX_TEMPERATURE}."),
            ));
        }
        if self
            .max_output_tokens
            .is_some_and(|tokens| !(1..=MAX_OUTPUT_TOKENS).contains(&tokens))
        {
            let detail = format!("max_output_tokens is from 1 to {MAX_OUTPUT_TOKENS}.");
            return Err(Error::invalid("max_output_tokens", detail));
        }
        Ok(self)
    }
}
