//! List prices from genai-prices, a public catalogue that its makers publish as a crate.

use genai_prices::{PriceCalculation, PriceRequest, Usage, UsageKey};

use crate::model::money::Money;
use crate::model::money::tariff::Tariff;
use crate::model::time::Time;

const MILLION: f64 = 1e6;

/// The catalogue's id of the provider at an address, if it lists the model there.
pub(crate) fn provider_at(base_url: &str, model: &str) -> Option<String> {
    let request = |usage| PriceRequest::new(model, usage).with_provider_api_url(base_url);
    Some(
        genai_prices::calculate(&request(&Usage::new()))
            .ok()?
            .provider_id,
    )
}

/// The id of the provider that makes a model of this name, for a gateway that the catalogue does not know.
pub(crate) fn maker_of(model: &str) -> Option<String> {
    Some(
        genai_prices::calculate(&PriceRequest::new(model, &Usage::new()))
            .ok()?
            .provider_id,
    )
}

/// The rates for a call of this size at this time. The catalogue prices whole calls and keeps its tiers and dates to
/// itself, so each rate is read from the price of a call that has only that kind of token.
pub(crate) fn tariff(provider: &str, model: &str, input_tokens: u64, now: Time) -> Option<Tariff> {
    let input = input_tokens.max(1) as f64;
    let price = |more: Option<(UsageKey, f64)>| -> Option<PriceCalculation> {
        let usage = Usage::from_iter([(UsageKey::INPUT_TOKENS, input)].into_iter().chain(more));
        genai_prices::calculate(
            &PriceRequest::new(model, &usage)
                .with_provider_id(provider)
                .with_timestamp(now.utc()),
        )
        .ok()
    };
    let input_rate = |more| Money::from_dollars(price(more)?.input_price / input * MILLION).ok();
    Some(Tariff {
        input: input_rate(None)?,
        output: Money::from_dollars(price(Some((UsageKey::OUTPUT_TOKENS, MILLION)))?.output_price)
            .ok()?,
        cache_read: input_rate(Some((UsageKey::CACHE_READ_TOKENS, input)))?,
        cache_write: input_rate(Some((UsageKey::CACHE_WRITE_TOKENS, input)))?,
    })
}
