//! Sends the requests that rig has written through our outbound client, and hands back the events of the response.

use async_stream::try_stream;
use delegant_platform::model::endpoint::Endpoint;
use futures_util::{Stream, TryStreamExt};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use rig_core::ProviderError;
use rig_core::driver::{Exchange, Opened, Opening, Transport};
use rig_core::http_client::framing::SseFramer;
use rig_core::wire::{Body, Encoded, Wire, WireFrame};
use secrecy::ExposeSecret;

use super::error::ModelError;
use super::formats::{self, ANTHROPIC_KEY};
use super::{Request, frames, rejection};
use crate::outbound::{Call, Outbound};

const LONGEST_ERROR_BODY: usize = 256 << 10;
/// An event is held and searched whole until it ends, so it has a lower cap than the response.
const LONGEST_EVENT: usize = 4 << 20;

#[derive(Clone)]
pub struct Connection {
    outbound: Outbound,
    endpoint: Endpoint,
    for_subagent: bool,
}

impl Connection {
    pub fn new(outbound: &Outbound, endpoint: &Endpoint, request: &Request<'_>) -> Self {
        Self {
            outbound: outbound.drawing_on(request.share.clone()),
            endpoint: endpoint.clone(),
            for_subagent: request.for_subagent,
        }
    }
}

impl<W: Wire<Payload = Encoded, Frame = WireFrame>> Transport<W> for Connection {
    fn send(&self, payload: Encoded, _: Exchange) -> Opening<WireFrame> {
        let (head, Body::Bytes(body)) = payload.request.into_parts() else {
            return Opening::failed(ProviderError::request("a model call is never multipart"));
        };
        let mut headers = with_credentials(head.headers, &self.endpoint);
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        let (url, body) = formats::addressed(&self.endpoint, body);
        let call = Call {
            method: head.method,
            url,
            headers,
            body: body.into(),
            may_be_private: self.endpoint.may_be_private,
            for_subagent: self.for_subagent,
        };
        Opening::ready(Opened::new(
            events(self.outbound.clone(), call)
                .map_ok(WireFrame::Text)
                .err_into(),
        ))
    }
}

/// Adds the provider's own headers to those that hold its key, and keeps all of them out of logs.
pub fn with_credentials(mut headers: HeaderMap, endpoint: &Endpoint) -> HeaderMap {
    if headers
        .get(ANTHROPIC_KEY)
        .is_some_and(HeaderValue::is_empty)
    {
        headers.remove(ANTHROPIC_KEY);
    }
    for (name, value) in &mut headers {
        value.set_sensitive(name == AUTHORIZATION || name == ANTHROPIC_KEY);
    }
    for (name, value) in &endpoint.headers {
        // They were checked when they were stored.
        let (Ok(name), Ok(mut value)) = (
            HeaderName::try_from(name),
            HeaderValue::from_str(value.expose_secret()),
        ) else {
            continue;
        };
        value.set_sensitive(true);
        // This one is a list, in which the beta that the call itself needs must stay.
        if name == "anthropic-beta" {
            headers.append(name, value);
        } else {
            headers.insert(name, value);
        }
    }
    headers
}

fn events(outbound: Outbound, call: Call) -> impl Stream<Item = Result<String, ModelError>> {
    try_stream! {
        let mut response = outbound.send(call).await?;
        if !response.status().is_success() {
            // The status alone still names the cause when the body can't be had.
            let body = response.bytes(LONGEST_ERROR_BODY).await.unwrap_or_default();
            Err(rejection::of_response(response.status(), response.headers(), &body))?;
        }
        let media_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
        if media_type.starts_with(b"text/html") {
            Err(ModelError::lasting("the provider answered with a web page, so check the base URL"))?;
        } else if media_type.starts_with(b"application/json") {
            // Some servers ignore the wish for a stream. rig reads a whole reply as it does an event.
            let body = response.bytes(LONGEST_EVENT).await?;
            yield frames::screen(String::from_utf8_lossy(&body).into_owned())?;
        } else {
            let mut framer = SseFramer::new();
            while let Some(chunk) = response.chunk().await? {
                // The framer shifts its whole buffer after each line, so it is given one line at a time.
                for line in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
                    for event in framer.push(line).filter(|event| !event.data.trim().is_empty()) {
                        yield frames::screen(event.data)?;
                    }
                    if framer.pending() > LONGEST_EVENT {
                        let cause = format!("the provider sent an event larger than {LONGEST_EVENT} bytes");
                        Err(ModelError::lasting(cause))?;
                    }
                }
                response.only_keeps(framer.pending());
            }
        }
    }
}
