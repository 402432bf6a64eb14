//! Calling an HTTP API, under its base URL and nowhere else.

use delegant_platform::Result;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::contact::Contact;
use super::failure;
use crate::calling::answer::{Answer, MAX_OUTPUT_BYTES, ToolError, ToolFailure, ToolResult};
use crate::outbound::Call;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    path: String,
    query: Option<Map<String, Value>>,
    body: Option<Value>,
    content_type: Option<String>,
}

impl Request {
    /// A path has one spelling, so that a policy about it can't be walked around.
    pub fn read(arguments: &Map<String, Value>) -> Result<Self, String> {
        let request: Self = serde_path_to_error::deserialize(Value::from(arguments.clone()))
            .map_err(|error| error.to_string())?;
        let has_detour = request.path.contains("//")
            || request
                .path
                .split('/')
                .any(|segment| matches!(segment, "." | ".."));
        if has_detour
            || request.path.contains(['?', '#', '\\', ';'])
            || request.path.contains(char::is_control)
        {
            return Err(
                "The path has no query, no . or .. and no empty part. Give parameters in `query`."
                    .to_owned(),
            );
        }
        Ok(request)
    }
}

fn plain(value: Value) -> String {
    if let Value::String(text) = value {
        text
    } else {
        value.to_string()
    }
}

/// A list stands for its name given once with each value.
pub fn query_pairs(
    query: impl IntoIterator<Item = (String, Value)>,
) -> impl Iterator<Item = (String, String)> {
    query.into_iter().flat_map(|(name, value)| {
        let values = if let Value::Array(values) = value {
            values
        } else {
            vec![value]
        };
        values
            .into_iter()
            .map(move |value| (name.clone(), plain(value)))
    })
}

pub async fn call(
    contact: &Contact,
    method: &str,
    arguments: &Map<String, Value>,
) -> ToolResult<Answer> {
    let request = Request::read(arguments).map_err(failure)?;
    let destination = contact
        .reach
        .destination
        .clone()
        .ok_or_else(|| ToolError::ours("an API has no address"))?;
    let base = format!("{}/", destination.url.as_str().trim_end_matches('/'));
    let mut call = Call::to(
        destination,
        Method::from_bytes(method.to_uppercase().as_bytes()).map_err(failure)?,
    );
    call.headers = contact.headers()?;
    call.for_subagent = contact.for_subagent;
    if let Ok(mut segments) = call.url.path_segments_mut() {
        segments
            .pop_if_empty()
            .extend(request.path.trim_start_matches('/').split('/'));
    }
    for (name, value) in query_pairs(request.query.unwrap_or_default()) {
        call.url.query_pairs_mut().append_pair(&name, &value);
    }
    if let Some(body) = request.body.filter(|_| !call.method.is_safe()) {
        let media_type = request
            .content_type
            .as_deref()
            .unwrap_or("application/json");
        call.headers.insert(
            CONTENT_TYPE,
            HeaderValue::from_str(media_type).map_err(failure)?,
        );
        call.body = plain(body).into();
    }
    let mut response = contact
        .outbound
        .follow(call, |url| url.as_str().starts_with(&base))
        .await
        .map_err(failure)?;
    let mut body = Vec::new();
    while body.len() <= MAX_OUTPUT_BYTES
        && let Some(chunk) = response.chunk().await.map_err(failure)?
    {
        body.extend_from_slice(&chunk);
    }
    let status = response.status();
    let cut = body.len() > MAX_OUTPUT_BYTES;
    let rest = if cut {
        "\n[The response goes on, but no more than 4 MiB of it is read.]"
    } else {
        ""
    };
    Ok(Answer {
        failure: (!status.is_success()).then(|| ToolFailure::of_status(status.as_u16())),
        cut,
        ..format!("HTTP {status}\n{}{rest}", String::from_utf8_lossy(&body)).into()
    })
}
