//! Reads what a provider says when it refuses or abandons a call.

use std::time::Duration;

use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;

use super::error::{Kind, ModelError};
use super::waits;
use crate::model::causes::{self, Cause};

/// A provider that asks for more patience than this fails the call, because an earlier retry would be refused too.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// Only some servers have a code for overflow. The others say, each in its own words, that one of these things…
const MEASURES: [&str; 11] = [
    "context length",
    "context_length",
    "context window",
    "context size",
    "context_size",
    "context limit",
    "model length",
    "prompt",
    "input token",
    "input is",
    "input length",
];
/// …is too much.
const EXCESSES: [&str; 10] = [
    "exceed",
    "too long",
    "too large",
    "too many",
    "longer than",
    "greater than",
    "maximum",
    "only supports",
    "is only",
    "reduce",
];
/// Wordings of overflow that name no such measure.
const OVERFLOW_SIGNS: [&str; 3] = [
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "model token limit",
];
/// Limits on rate speak of tokens too, and not always with the status 429.
const THROTTLING_SIGNS: [&str; 4] = ["please wait", "rate limit", "rate_limit", "throttl"];
/// The last is in the id of each of Gemini's daily quotas.
const QUOTA_SIGNS: [&str; 3] = ["insufficient_quota", "spend_limit_reached", "PerDay"];

/// An error inside a stream has no status of its own. These are the statuses that its labels come with elsewhere.
const STATUS_BY_LABEL: [(&str, u16); 9] = [
    ("authentication_error", 401),
    ("billing_error", 402),
    ("permission_error", 403),
    ("not_found_error", 404),
    ("request_too_large", 413),
    ("rate_limit", 429),
    ("overloaded", 529),
    ("invalid_", 400),
    ("policy", 400),
];

/// The failure that a response with an unsuccessful status stands for.
pub fn of_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> ModelError {
    let complaint = match serde_json::from_slice(body) {
        Ok(body) => Complaint::read(&body),
        // A proxy's error page is all markup at the length that we quote.
        Err(_) if body.trim_ascii_start().starts_with(b"<") => Complaint::default(),
        Err(_) => Complaint::read(&String::from_utf8_lossy(body).into()),
    };
    let status = status.as_u16();
    let (mut kind, (cause, advice)) = complaint.judge(status);
    match headers.get("x-should-retry").map(HeaderValue::as_bytes) {
        _ if kind == Kind::Overflow || complaint.is_about_quota() => {}
        Some(b"true") => kind = Kind::Transient { retry_after: None },
        Some(b"false") if kind != Kind::Rejected => kind = Kind::Lasting,
        _ => {}
    }
    let wait = waits::in_headers(headers).or(complaint.wait);
    with_wait(kind, format!("{cause} (HTTP {status})"), wait)
        .quoting(complaint.message)
        .advising(advice)
}

fn with_wait(kind: Kind, cause: String, wait: Option<Duration>) -> ModelError {
    match (kind, wait) {
        (Kind::Transient { .. }, Some(wait)) if wait > LONGEST_WAIT => ModelError::lasting(
            format!("{cause} and asks to wait {} seconds", wait.as_secs()),
        ),
        (Kind::Transient { .. }, retry_after) => {
            ModelError::new(Kind::Transient { retry_after }, cause)
        }
        _ => ModelError::new(kind, cause),
    }
}

/// The failure that an event of a successful response reports, if it reports one.
pub fn of_event(event: &Value) -> Option<ModelError> {
    let event = event.get(0).unwrap_or(event);
    let has_error =
        event["error"].is_object() || event["error"].as_str().is_some_and(|text| !text.is_empty());
    let report = match event["type"].as_str() {
        Some("response.failed") => &event["response"],
        Some("error") => event,
        _ if has_error => event,
        _ => return None,
    };
    let complaint = Complaint::read(report);
    let by_label = || {
        STATUS_BY_LABEL
            .iter()
            .find(|(label, _)| complaint.labels.contains(label))
            .map(|known| known.1)
    };
    let (kind, (cause, advice)) =
        complaint.judge(complaint.status.or_else(by_label).unwrap_or(500));
    Some(
        with_wait(kind, cause.to_owned(), complaint.wait)
            .quoting(complaint.message)
            .advising(advice),
    )
}

/// What the many shapes of error body have in common.
#[derive(Default)]
struct Complaint {
    message: String,
    /// Its type and codes, joined.
    labels: String,
    status: Option<u16>,
    wait: Option<Duration>,
}

impl Complaint {
    fn read(body: &Value) -> Self {
        // Gemini wraps its error in an array.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let message = [&error["message"], error, &body["detail"]]
            .into_iter()
            .find_map(Value::as_str);
        // Mistral's message about a field that it does not know is an object.
        let structured = || {
            error["message"]
                .is_object()
                .then(|| error["message"].to_string())
        };
        let message = message
            .map(str::to_owned)
            .or_else(structured)
            .unwrap_or_default();
        let violations = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|detail| detail["violations"].as_array());
        let quotas = violations.flatten().map(|violation| &violation["quotaId"]);
        let labels = [
            &error["type"],
            &error["code"],
            &error["details"]["error_code"],
        ]
        .into_iter()
        .chain(quotas);
        let status = error["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        let own = Self {
            wait: waits::in_error(error, &message),
            message,
            labels: labels
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(" "),
            status: status.filter(|status| (400..600).contains(status)),
        };
        // OpenRouter says only "Provider returned error", and keeps what that provider said in here.
        match &error["metadata"]["raw"] {
            Value::Null => own,
            raw => own.caused_by(raw),
        }
    }

    fn caused_by(self, raw: &Value) -> Self {
        let parsed = raw
            .as_str()
            .and_then(|text| serde_json::from_str::<Value>(text).ok());
        let cause = Self::read(parsed.as_ref().unwrap_or(raw));
        Self {
            message: format!("{}: {}", self.message, cause.message),
            labels: format!("{} {}", self.labels, cause.labels),
            status: self.status.or(cause.status),
            wait: self.wait.or(cause.wait),
        }
    }

    fn is_about_quota(&self) -> bool {
        QUOTA_SIGNS.iter().any(|sign| self.labels.contains(sign))
    }

    fn judge(&self, status: u16) -> (Kind, Cause) {
        let transient = Kind::Transient { retry_after: None };
        let words = format!("{} {}", self.labels, self.message).to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        let is_throttled = status == 429 || says(&THROTTLING_SIGNS);
        let is_about_access = matches!(status, 401..=403);
        if !is_throttled
            && !is_about_access
            && (says(&OVERFLOW_SIGNS) || (says(&MEASURES) && says(&EXCESSES)))
        {
            return (Kind::Overflow, causes::OVERFLOW);
        }
        if status == 402 || self.is_about_quota() {
            return (Kind::Lasting, causes::NO_CREDIT);
        }
        match status {
            300..=399 => (Kind::Lasting, causes::REDIRECT),
            401 => (Kind::Lasting, causes::WRONG_KEY),
            // Gemini answers a wrong key with 400.
            400 if words.contains("api key not valid") => (Kind::Lasting, causes::WRONG_KEY),
            403 => (Kind::Lasting, causes::NO_ACCESS),
            404 if words.contains("model") => (Kind::Lasting, causes::UNKNOWN_MODEL),
            404 | 405 => (Kind::Lasting, causes::NO_ROUTE),
            400 | 429 if is_throttled => (transient, causes::THROTTLED),
            503 | 529 => (transient, causes::OVERLOADED),
            408 | 409 | 500.. => (transient, causes::FAILED),
            _ => (Kind::Rejected, causes::REJECTED),
        }
    }
}
