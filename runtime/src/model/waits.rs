//! How long a provider asks to be left alone: in a header, in a field of its error, or in the words of its message.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use serde_json::Value;

const LEAD_INS: [&str; 4] = [
    "try again in ",
    "retry in ",
    "retry after ",
    "try again after ",
];
/// Longer names stand before those that begin them.
const UNITS: [(&str, f64); 10] = [
    ("milliseconds", 0.001),
    ("ms", 0.001),
    ("minutes", 60.0),
    ("minute", 60.0),
    ("m", 60.0),
    ("seconds", 1.0),
    ("second", 1.0),
    ("s", 1.0),
    ("hours", 3600.0),
    ("h", 3600.0),
];

#[expect(
    clippy::disallowed_methods,
    reason = "the date is by the provider's clock"
)]
pub fn in_headers(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let date = || httpdate::parse_http_date(header("retry-after")?).ok();
    let milliseconds = number("retry-after-ms")
        .or_else(|| number("x-ms-retry-after-ms"))
        .map(|wait| wait / 1000);
    milliseconds
        .or_else(|| number("retry-after"))
        .or_else(|| date().map(|date| date.duration_since(SystemTime::now()).unwrap_or_default()))
}

pub fn in_error(error: &Value, message: &str) -> Option<Duration> {
    // Gemini's `RetryInfo`.
    let in_field = error["details"]
        .as_array()
        .into_iter()
        .flatten()
        .find_map(|detail| span(detail["retryDelay"].as_str()?));
    let message = message.to_lowercase();
    in_field.or_else(|| {
        LEAD_INS
            .iter()
            .find_map(|lead_in| span(message.split_once(lead_in)?.1))
    })
}

/// The span that a text begins with, such as `1.9s`, `35 seconds` or `6m0s`.
fn span(mut text: &str) -> Option<Duration> {
    let mut seconds = None;
    while let Some((part, rest)) = part_of_span(text) {
        seconds = Some(seconds.unwrap_or(0.0) + part);
        text = rest;
    }
    Duration::try_from_secs_f64(seconds?).ok()
}

fn part_of_span(text: &str) -> Option<(f64, &str)> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let count: f64 = number.parse().ok()?;
    UNITS
        .iter()
        .find_map(|(name, seconds)| Some((count * seconds, rest.trim_start().strip_prefix(name)?)))
}
