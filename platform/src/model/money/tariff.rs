//! The rates at which one model call is charged.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Money;
use crate::model::reply::Tokens;
use crate::model::time::Time;

const MILLION: u128 = 1_000_000;

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Tariff {
    pub input: Money,
    pub output: Money,
    pub cache_read: Money,
    pub cache_write: Money,
}

/// Other rates for the whole of a call with a long prompt, or from a date on, or both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    /// It holds for calls with more input tokens than this.
    pub above_tokens: Option<u64>,
    /// It holds from this time, or from the start of this date in UTC.
    pub from: Option<Time>,
    pub input: Money,
    pub output: Money,
    pub cache_read: Option<Money>,
    pub cache_write: Option<Money>,
}

impl Variant {
    pub fn tariff(&self) -> Tariff {
        Tariff::new(self.input, self.output, self.cache_read, self.cache_write)
    }

    /// Of those that hold, the one with the latest date and then the highest threshold.
    pub fn choose(variants: &[Self], input_tokens: u64, now: Time) -> Option<&Self> {
        let holds = |variant: &&Self| {
            variant.from.is_none_or(|from| from <= now)
                && variant
                    .above_tokens
                    .is_none_or(|above| input_tokens > above)
        };
        variants
            .iter()
            .filter(holds)
            .max_by_key(|variant| (variant.from, variant.above_tokens))
    }
}

impl Tariff {
    /// Cached tokens cost the same as other input unless they are priced.
    pub fn new(
        input: Money,
        output: Money,
        cache_read: Option<Money>,
        cache_write: Option<Money>,
    ) -> Self {
        Self {
            input,
            output,
            cache_read: cache_read.unwrap_or(input),
            cache_write: cache_write.unwrap_or(input),
        }
    }

    pub(crate) fn by_name(&self) -> [(&'static str, Money); 4] {
        [
            ("input", self.input),
            ("output", self.output),
            ("cache_read", self.cache_read),
            ("cache_write", self.cache_write),
        ]
    }

    /// Rounded up, so that many small calls are never free.
    pub fn of(&self, tokens: Tokens) -> Money {
        let fresh = tokens
            .input
            .saturating_sub(tokens.cache_read)
            .saturating_sub(tokens.cache_write);
        let parts = [
            (fresh, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
        ];
        let sum: u128 = parts
            .iter()
            .map(|(count, rate)| u128::from(*count) * u128::from(rate.0.unsigned_abs()))
            .sum();
        Money(i64::try_from(sum.div_ceil(MILLION)).unwrap_or(i64::MAX))
    }

    /// The most that a call can cost, since nobody knows beforehand what the cache will do.
    pub(crate) fn at_most(&self, input: u64, output: u64) -> Money {
        let dearest = Self {
            input: self.input.max(self.cache_read).max(self.cache_write),
            ..*self
        };
        dearest.of(Tokens {
            input,
            output,
            ..Tokens::default()
        })
    }

    /// How many output tokens an amount pays for.
    pub(crate) fn output_for(&self, amount: Money) -> u64 {
        let tokens = (u128::from(amount.0.max(0).unsigned_abs()) * MILLION)
            .checked_div(self.output.0.unsigned_abs().into());
        tokens
            .and_then(|tokens| u64::try_from(tokens).ok())
            .unwrap_or(u64::MAX)
    }
}
