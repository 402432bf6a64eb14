//! MCP's streamable HTTP over our own outbound client. The library's client could neither take new credentials in a
//! session nor read text that is not valid Unicode.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_stream::{stream, try_stream};
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::json;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse as Posted,
};
use sse_stream::{Sse, SseStream};
use tokio_util::io::StreamReader;

use super::lines;
use crate::calling::answer::{MAX_OUTPUT_BYTES, ToolResult};
use crate::connections::contact::Contact;
use crate::outbound::{Call, Outbound, OutboundError, Response};

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";

type Result<T> = std::result::Result<T, StreamableHttpError<HttpError>>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, std::result::Result<Sse, SseError>>;

fn status_in_words(status: u16, said: &str) -> String {
    match (status, said.trim()) {
        (404, "") => "HTTP 404. Check the path of its address, which is often /mcp".to_owned(),
        (_, "") => format!("HTTP {status}"),
        (_, said) => format!("HTTP {status} {said}"),
    }
}

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("{}", status_in_words(*.0, .1))]
    Status(u16, String),
    #[error("{0}")]
    Outbound(OutboundError),
    #[error("its answer is no MCP message")]
    Unreadable,
    #[error("{0}")]
    Immodest(delegant_platform::Error),
}

impl From<HttpError> for StreamableHttpError<HttpError> {
    fn from(error: HttpError) -> Self {
        Self::Client(error)
    }
}

#[derive(Clone)]
pub struct Http {
    outbound: Outbound,
    destination: Destination,
    for_subagent: bool,
    /// Replaced before each call, because tokens are short-lived. The flag is set when they are refused.
    credentials: Arc<Mutex<(HeaderMap, Arc<AtomicBool>)>>,
    has_session: Arc<AtomicBool>,
}

impl Http {
    pub fn new(contact: &Contact, destination: Destination) -> delegant_platform::Result<Self> {
        Ok(Self {
            outbound: contact.outbound.clone(),
            destination,
            for_subagent: contact.for_subagent,
            credentials: Arc::new(Mutex::new((
                contact.headers()?,
                contact.was_refused.clone(),
            ))),
            has_session: Arc::default(),
        })
    }

    pub fn set_credentials(&self, contact: &Contact) -> ToolResult<()> {
        *self.credentials.lock() = (contact.headers()?, contact.was_refused.clone());
        Ok(())
    }

    pub fn has_session(&self) -> bool {
        self.has_session.load(Ordering::SeqCst)
    }

    async fn send(
        &self,
        method: Method,
        session: Option<&str>,
        headers: Headers,
        body: Vec<u8>,
    ) -> Result<Response> {
        let mut call = Call::to(self.destination.clone(), method);
        call.for_subagent = self.for_subagent;
        let (credentials, was_refused) = self.credentials.lock().clone();
        call.headers = credentials;
        call.headers.extend(headers);
        call.headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        if let Some(session) = session.and_then(|session| HeaderValue::from_str(session).ok()) {
            call.headers.insert(SESSION_ID, session);
        }
        if !body.is_empty() {
            call.headers
                .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            call.body = body.into();
        }
        // Many servers send `/mcp` on to `/mcp/`.
        let origin = self.destination.url.origin();
        let response = self
            .outbound
            .follow(call, |url| url.origin() == origin)
            .await
            .map_err(HttpError::Outbound)?;
        was_refused.fetch_or(
            response.status() == StatusCode::UNAUTHORIZED,
            Ordering::SeqCst,
        );
        if response.status() == StatusCode::NOT_FOUND && session.is_some() {
            return Err(StreamableHttpError::SessionExpired);
        }
        Ok(response)
    }
}

impl StreamableHttpClient for Http {
    type Error = HttpError;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted> {
        let mut response = self
            .send(
                Method::POST,
                session.as_deref(),
                headers,
                serde_json::to_vec(&message)?,
            )
            .await?;
        let status = response.status();
        let new_session = response
            .headers()
            .get(SESSION_ID)
            .and_then(|id| id.to_str().ok())
            .map(str::to_owned);
        self.has_session
            .fetch_or(new_session.is_some(), Ordering::SeqCst);
        let request = match message {
            JsonRpcMessage::Request(request) if status != StatusCode::ACCEPTED => request,
            _ if status.is_success() => return Ok(Posted::Accepted),
            _ => return Err(HttpError::Status(status.as_u16(), String::new()).into()),
        };
        if status.is_success() && is_event_stream(&response) {
            return Ok(Posted::Sse(
                ending_in_an_answer(events(response), request.id).boxed(),
                new_session,
            ));
        }
        let body = lines::mended(
            &response
                .bytes(MAX_OUTPUT_BYTES)
                .await
                .map_err(HttpError::Outbound)?,
        );
        json::must_be_modest(body.as_bytes()).map_err(HttpError::Immodest)?;
        let is_denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        // A server of an older revision turns this request away however it likes, and the handshake is tried next.
        let is_old = matches!(request.request, ClientRequest::DiscoverRequest(_))
            && status.is_client_error()
            && !is_denied;
        let names_session =
            status == StatusCode::BAD_REQUEST && body.to_lowercase().contains("session");
        match serde_json::from_str(&body) {
            Ok(JsonRpcMessage::Error(refusal)) if is_old || !(is_denied || names_session) => {
                Ok(Posted::Json(
                    ServerJsonRpcMessage::error(refusal.error, Some(request.id)),
                    new_session,
                ))
            }
            _ if is_old => Ok(Posted::Json(
                error_for(
                    request.id,
                    ErrorData::invalid_request(status.to_string(), None),
                ),
                None,
            )),
            Ok(answer) if status.is_success() => Ok(Posted::Json(answer, new_session)),
            _ if status.is_success() => Err(HttpError::Unreadable.into()),
            _ => Err(HttpError::Status(status.as_u16(), body).into()),
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<()> {
        // Nothing can be done about a server that keeps it.
        self.send(Method::DELETE, Some(&session), headers, Vec::new())
            .await
            .ok();
        Ok(())
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event_id: Option<String>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<Events> {
        if let Some(id) = last_event_id.and_then(|id| HeaderValue::from_str(&id).ok()) {
            headers.insert(HeaderName::from_static("last-event-id"), id);
        }
        let response = self
            .send(Method::GET, session.as_deref(), headers, Vec::new())
            .await?;
        if !response.status().is_success() || !is_event_stream(&response) {
            return Err(StreamableHttpError::ServerDoesNotSupportSse);
        }
        Ok(events(response))
    }
}

fn is_event_stream(response: &Response) -> bool {
    response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|value| value.as_bytes().starts_with(EVENT_STREAM.as_bytes()))
}

fn events(mut response: Response) -> Events {
    let chunks = try_stream! {
        while let Some(chunk) = response.chunk().await.map_err(io::Error::other)? {
            yield chunk;
        }
    };
    let chunks: BoxStream<'static, io::Result<_>> = chunks.boxed();
    let events = SseStream::from_bytes_stream(lines::read(StreamReader::new(chunks)));
    // An event may be spread over many lines, of which each is modest.
    let checked = events.map(|event| {
        let event = event?;
        json::must_be_modest(event.data.as_deref().unwrap_or_default().as_bytes())
            .map_err(|error| SseError::Body(error.into()))?;
        Ok(event)
    });
    checked.boxed()
}

/// The library passes over an event that it can't read, and would wait on. So a stream that ends without the answer,
/// and that can't be resumed, is given an error as its last event.
fn ending_in_an_answer(
    mut events: Events,
    request: RequestId,
) -> impl Stream<Item = std::result::Result<Sse, SseError>> {
    stream! {
        let mut may_resume = false;
        let mut cause = "its reply ended without an answer".to_owned();
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                Err(error) => {
                    cause = format!("its reply broke off or was over 4 MiB ({error})");
                    may_resume = false;
                    break;
                }
            };
            let data = event.data.as_deref().filter(|data| !data.trim().is_empty());
            let message = data.map(serde_json::from_str::<ServerJsonRpcMessage>);
            let is_answer = matches!(message, Some(Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_))));
            may_resume = (may_resume || event.id.is_some()) && !matches!(message, Some(Err(_)));
            yield Ok(event);
            if is_answer {
                return;
            }
        }
        if !may_resume {
            let error = error_for(request, ErrorData::internal_error(cause, None));
            yield Ok(Sse { data: serde_json::to_string(&error).ok(), ..Sse::default() });
        }
    }
}

fn error_for(request: RequestId, error: ErrorData) -> ServerJsonRpcMessage {
    ServerJsonRpcMessage::error(error, Some(request))
}
