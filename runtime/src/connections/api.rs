//! Calling an HTTP API, under its base URL and nowhere else.

use delegant_platform::{Error, Result, text};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Session, failure};
use crate::outbound::Call;

/// More than the gate keeps, so that it marks the result as cut.
const MAX_READ_BYTES: usize = 256 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    path: String,
    query: Option<Map<String, Value>>,
    body: Option<Value>,
    content_type: Option<String>,
}

impl Request {
    /// A path has one spelling, so that a policy about it can't be walked around.
    pub fn read(arguments: &Map<String, Value>) -> Result<Self, String> {
        let request: Self =
            serde_path_to_error::deserialize(Value::from(arguments.clone())).map_err(|error| error.to_string())?;
        let has_detour =
            request.path.contains("//") || request.path.split('/').any(|segment| matches!(segment, "." | ".."));
        if has_detour || request.path.contains(['?', '#', '\\', ';']) || request.path.contains(char::is_control) {
            return Err("the path has no query, no . or .. and no empty part; give parameters in `query`".to_owned());
        }
        Ok(request)
    }
}

fn plain(value: Value) -> String {
    if let Value::String(text) = value { text } else { value.to_string() }
}

pub(super) async fn call(session: &Session, method: &str, arguments: &Map<String, Value>) -> Result<String> {
    let request = Request::read(arguments).map_err(failure)?;
    let destination = session.reach.destination.clone().ok_or_else(|| Error::internal("an API has no address"))?;
    let base = format!("{}/", destination.url.as_str().trim_end_matches('/'));
    let mut call = Call::to(destination, Method::from_bytes(method.to_uppercase().as_bytes()).map_err(failure)?);
    (call.headers, call.for_subagent) = (session.headers()?, session.for_subagent);
    if let Ok(mut segments) = call.url.path_segments_mut() {
        segments.pop_if_empty().extend(request.path.trim_start_matches('/').split('/'));
    }
    for (name, value) in request.query.into_iter().flatten() {
        for value in if let Value::Array(values) = value { values } else { vec![value] } {
            call.url.query_pairs_mut().append_pair(&name, &plain(value));
        }
    }
    if let Some(body) = request.body.filter(|_| !call.method.is_safe()) {
        let media_type = request.content_type.as_deref().unwrap_or("application/json");
        call.headers.insert(CONTENT_TYPE, HeaderValue::from_str(media_type).map_err(failure)?);
        call.body = plain(body).into();
    }
    let mut response = session.outbound.follow(call, |url| url.as_str().starts_with(&base)).await.map_err(failure)?;
    let mut body = Vec::new();
    while body.len() < MAX_READ_BYTES
        && let Some(chunk) = response.chunk().await.map_err(failure)?
    {
        body.extend_from_slice(&chunk);
    }
    let answer = format!("HTTP {}\n{}", response.status(), String::from_utf8_lossy(&body));
    if response.status().is_success() { Ok(answer) } else { Err(failure(text::clip(&answer, 16_000))) }
}
