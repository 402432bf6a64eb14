//! Reads what a provider says when it refuses or abandons a call.

use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::error::{Kind, ModelError};

/// A provider that asks for more patience than this fails the call, because an earlier retry would be refused too.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Only some servers have a code for overflow, so the others are known by their wording.
const OVERFLOW_SIGNS: [&str; 7] = [
    "context_length_exceeded",
    "exceed_context_size_error",
    "prompt is too long",
    "maximum context length",
    "exceeds the context window",
    "exceeds the maximum number of tokens",
    "exceed context limit",
];
const QUOTA_SIGNS: [&str; 2] = ["insufficient_quota", "spend_limit_reached"];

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
        Err(_) => Complaint { message: String::from_utf8_lossy(body).into_owned(), ..Complaint::default() },
    };
    let status = status.as_u16();
    let (mut kind, cause) = complaint.judge(status);
    let mut cause = format!("{cause} (HTTP {status})");
    let retry = match header(headers, "x-should-retry") {
        Some("true") => kind != Kind::Overflow && !complaint.is_about_quota(),
        Some("false") => false,
        _ => matches!(kind, Kind::Transient { .. }),
    };
    match wait_asked_for(headers) {
        Some(wait) if retry && wait > LONGEST_WAIT => {
            kind = Kind::Lasting;
            cause.push_str(&format!(" and asks to wait {} seconds", wait.as_secs()));
        }
        retry_after if retry => kind = Kind::Transient { retry_after },
        _ if kind == Kind::Overflow => {}
        _ => kind = Kind::Lasting,
    }
    ModelError::new(kind, cause).quoting(complaint.message)
}

/// The failure that an event of a successful response reports, if it reports one.
pub fn of_event(event: &Value) -> Option<ModelError> {
    let event = event.get(0).unwrap_or(event);
    let has_error = event["error"].is_object() || event["error"].as_str().is_some_and(|text| !text.is_empty());
    let report = match event["type"].as_str() {
        Some("response.failed") => &event["response"],
        Some("error") => event,
        _ if has_error => event,
        _ => return None,
    };
    let complaint = Complaint::read(report);
    let by_label = || STATUS_BY_LABEL.iter().find(|(label, _)| complaint.labels.contains(label)).map(|known| known.1);
    let (kind, cause) = complaint.judge(complaint.status.or_else(by_label).unwrap_or(500));
    Some(ModelError::new(kind, cause).quoting(complaint.message))
}

/// What the many shapes of error body have in common.
#[derive(Default)]
struct Complaint {
    message: String,
    /// Its type and codes, joined.
    labels: String,
    status: Option<u16>,
}

impl Complaint {
    fn read(body: &Value) -> Self {
        // Gemini wraps its error in an array.
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let message = [&error["message"], error, &body["detail"]].into_iter().find_map(Value::as_str);
        let labels = [&error["type"], &error["code"], &error["details"]["error_code"]];
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        Self {
            message: message.unwrap_or_default().to_owned(),
            labels: labels.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
            status: status.filter(|status| (400..600).contains(status)),
        }
    }

    fn is_about_quota(&self) -> bool {
        QUOTA_SIGNS.iter().any(|sign| self.labels.contains(sign))
    }

    fn judge(&self, status: u16) -> (Kind, &'static str) {
        let transient = Kind::Transient { retry_after: None };
        let words = format!("{} {}", self.labels, self.message).to_lowercase();
        if OVERFLOW_SIGNS.iter().any(|sign| words.contains(sign)) {
            return (Kind::Overflow, "the conversation overflows the model's context window");
        }
        if status == 402 || self.is_about_quota() {
            return (Kind::Lasting, "the account with the provider has run out of credit or quota");
        }
        match status {
            300..=399 => (Kind::Lasting, "the provider redirects elsewhere, so check the base URL"),
            401 => (Kind::Lasting, "the provider rejected the API key"),
            403 => (Kind::Lasting, "the provider denied access with this API key"),
            404 if words.contains("model") => (Kind::Lasting, "the provider does not know this model"),
            404 | 405 => (Kind::Lasting, "the provider has no such route, so check the base URL and the API format"),
            429 => (transient, "the provider is limiting the rate of calls"),
            503 | 529 => (transient, "the provider is overloaded or unavailable"),
            408 | 409 | 500.. => (transient, "the provider failed"),
            _ => (Kind::Lasting, "the provider rejected the request"),
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn wait_asked_for(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| Duration::try_from_secs_f64(header(headers, name)?.parse().ok()?).ok();
    let date = || httpdate::parse_http_date(header(headers, "retry-after")?).ok();
    let milliseconds = number("retry-after-ms").map(|wait| wait / 1000);
    milliseconds
        .or_else(|| number("retry-after"))
        .or_else(|| date().map(|date| date.duration_since(SystemTime::now()).unwrap_or_default()))
}
