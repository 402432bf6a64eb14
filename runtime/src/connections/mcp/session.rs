//! One session with an MCP server. Dropping it ends the session there too.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::model::time::Time;
use delegant_platform::resources::connections::{Definition, Reach};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
    ClientConfig, ErrorCode, Implementation, ProgressNotificationParam, ProgressToken,
    ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    PeerRequestOptions, RunningService, ServiceError,
};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, RoleClient};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::broadcast;

use super::http::{Http, HttpError};
use super::program::Program;
use crate::calling::answer::{ToolError, ToolResult};
use crate::calling::arguments::Arguments;
use crate::connections::contact::Contact;
use crate::connections::{CALL_PATIENCE, failure};
use crate::secrets;

const MAX_PAGES: usize = 20;
/// A program is given its identity token once, so it is started again before that expires.
const IDENTITY_LASTS: Duration = Duration::from_secs(240);
const CANCEL_PATIENCE: Duration = Duration::from_secs(5);

pub struct Session {
    client: RunningService<RoleClient, Listener>,
    way: Way,
    /// The connection as it was when the session opened.
    reach: Arc<Reach>,
    first_identity: Option<SecretString>,
    opened_at: Time,
}

enum Way {
    Http(Http),
    Program { _running: Program },
}

/// Hears which calls are making progress.
struct Listener(broadcast::Sender<ProgressToken>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut us = ClientConfig::default();
        us.client_info = Implementation::new("delegant", env!("CARGO_PKG_VERSION"));
        us.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        us
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        // A call that has ended no longer listens.
        self.0.send(progress.progress_token).ok();
    }
}

impl Session {
    pub async fn open(contact: &Contact, shakes_hands: bool) -> ToolResult<Self> {
        let lifecycle = match shakes_hands {
            // Asking an old server first whether it is a new one can take ten seconds.
            true => ClientLifecycleMode::Initialize,
            false => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::LATEST],
                legacy_version: None,
            },
        };
        let listener = Listener(broadcast::Sender::new(64));
        let (connected, way) = match &contact.reach.destination {
            Some(destination) => {
                let http = Http::new(contact, destination.clone())?;
                // The library would start a new session and send the call again, with nobody told.
                let config =
                    StreamableHttpClientTransportConfig::with_uri(destination.url.as_str())
                        .reinit_on_expired_session(false);
                let transport = StreamableHttpClientTransport::with_client(http.clone(), config);
                (
                    listener.serve_with_lifecycle(transport, lifecycle).await,
                    Way::Http(http),
                )
            }
            None => {
                let (program, pipes) = Program::start(contact)?;
                (
                    listener.serve_with_lifecycle(pipes, lifecycle).await,
                    Way::Program { _running: program },
                )
            }
        };
        let unreachable =
            |error| Fault::from(error).into_error(&format!("{} can't be reached", contact.name()));
        Ok(Self {
            client: connected.map_err(unreachable)?,
            way,
            reach: contact.reach.clone(),
            first_identity: contact.identity.clone(),
            opened_at: contact.clock.now(),
        })
    }

    pub fn shook_hands(&self) -> bool {
        self.client
            .peer_info()
            .is_some_and(|server| server.protocol_version < ProtocolVersion::NO_INITIALIZE)
    }

    /// Whether the server can hold anything for it from one call to the next.
    pub fn keeps_state(&self) -> bool {
        match &self.way {
            Way::Http(http) => http.has_session(),
            Way::Program { .. } => true,
        }
    }

    /// Whether it can carry a call to the connection as that is set up now.
    pub fn serves(&self, contact: &Contact) -> bool {
        let then = &self.reach;
        let now = &contact.reach;
        let is_same = then.connection.address == now.connection.address
            && then.connection.arguments == now.connection.arguments
            && then.connection.sends_identity == now.connection.sends_identity
            && then.connection.ca_certificate == now.connection.ca_certificate
            && then.connection.oauth == now.connection.oauth
            && then.named_secrets().eq(now.named_secrets());
        let has_old_identity = matches!(self.way, Way::Program { .. })
            && self.first_identity.is_some()
            && contact.clock.now().since(self.opened_at) > IDENTITY_LASTS;
        is_same && !has_old_identity && !self.client.is_transport_closed()
    }

    pub fn renew_credentials(&self, contact: &Contact) -> ToolResult<()> {
        if let Way::Http(http) = &self.way {
            http.set_credentials(contact)?;
        }
        Ok(())
    }

    /// A server may echo the token with which the session began, and not only that of the present call.
    pub fn without_first_identity(&self, text: String) -> String {
        secrets::scrub(
            &text,
            self.first_identity.iter().map(ExposeSecret::expose_secret),
        )
    }

    pub async fn tools(&self, contact: &Contact) -> Result<Vec<(String, Definition)>, Fault> {
        // A definition goes into prompts and pages.
        let scrubbed = |text: &str| contact.scrubbed(text);
        let define = |tool: rmcp::model::Tool| {
            let schema = Value::Object((*tool.input_schema).clone()).to_string();
            let parameters = serde_json::from_str(&scrubbed(&schema)).unwrap_or_default();
            (
                tool.name.into_owned(),
                Definition::new(scrubbed(&tool.description.unwrap_or_default()), parameters),
            )
        };
        Ok(self
            .client
            .list_all_tools_with_max_pages(MAX_PAGES)
            .await?
            .items
            .into_iter()
            .map(define)
            .collect())
    }

    /// Waits for as long as the server shows progress. If this is given up or dropped, the server is told.
    pub async fn call(
        self: &Arc<Self>,
        contact: &Contact,
        tool: &str,
        arguments: Arguments,
    ) -> ToolResult<CallToolResult> {
        let failed = |error: ServiceError| {
            Fault::from(error).into_error(&format!("{} failed", contact.name()))
        };
        let mut progress = self.client.service().0.subscribe();
        let request = CallToolRequest::new(
            CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments),
        );
        let sent = self
            .client
            .send_cancellable_request(request.into(), PeerRequestOptions::no_options());
        let sent = sent.await.map_err(failed)?;
        let token = sent.progress_token.clone();
        let mut pending = Pending {
            session: self.clone(),
            request: Some(sent.id.clone()),
        };
        let mut response = std::pin::pin!(sent.await_response());
        let mut deadline = contact.clock.now() + CALL_PATIENCE;
        let response = loop {
            tokio::select! {
                biased;
                response = &mut response => break response,
                heard = progress.recv() => {
                    if heard.is_ok_and(|heard| heard == token) {
                        deadline = contact.clock.now() + CALL_PATIENCE;
                    }
                }
                () = contact.clock.sleep_until(deadline) => return Err(contact.silence(CALL_PATIENCE)),
            }
        };
        pending.request = None;
        match response.map_err(failed)? {
            ServerResult::CallToolResult(result) => Ok(result),
            _ => Err(failure(format!(
                "{} gave no result. It may be asking for input that only a person can give.",
                contact.name()
            ))),
        }
    }
}

/// A request that the server has yet to answer. It keeps the session open until the server has heard of its end.
struct Pending {
    session: Arc<Session>,
    request: Option<RequestId>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        let (Some(request), Ok(runtime)) =
            (self.request.take(), tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let session = self.session.clone();
        runtime.spawn(async move {
            let notice = CancelledNotificationParam::new(
                Some(request),
                Some("The caller no longer waits.".to_owned()),
            );
            tokio::time::timeout(CANCEL_PATIENCE, session.client.notify_cancelled(notice))
                .await
                .ok();
        });
    }
}

/// Why a request got no result.
pub enum Fault {
    /// The server no longer knows the session, or its program has ended.
    Lost(String),
    Denied(String),
    /// The server says that the arguments do not fit.
    Unfit(String),
    Other(String),
}

impl Fault {
    pub fn into_error(self, what: &str) -> ToolError {
        let said = |cause: String| format!("{what}: {}.", cause.trim_end_matches('.'));
        match self {
            Self::Denied(cause) => ToolError::denied(said(cause)),
            Self::Unfit(cause) => ToolError::slip(said(cause)),
            Self::Lost(cause) | Self::Other(cause) => failure(said(cause)),
        }
    }

    fn of_transport(error: &DynamicTransportError) -> Self {
        match error.error.downcast_ref::<StreamableHttpError<HttpError>>() {
            Some(StreamableHttpError::SessionExpired) => Self::Lost(
                "the session was lost, with all that it held, and the next call starts a new one"
                    .to_owned(),
            ),
            Some(StreamableHttpError::Client(error @ HttpError::Status(401 | 403, _))) => {
                Self::Denied(error.to_string())
            }
            // Many servers answer a session that they don't know with 400, and not with the 404 of the standard.
            Some(StreamableHttpError::Client(error @ HttpError::Status(400, _))) => {
                Self::Lost(error.to_string())
            }
            Some(StreamableHttpError::Client(error)) => Self::Other(error.to_string()),
            _ => Self::Lost(error.error.to_string()),
        }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::TransportSend(error) => Self::of_transport(&error),
            ServiceError::TransportClosed => {
                Self::Lost("the session ended before there was an answer".to_owned())
            }
            ServiceError::McpError(error) if error.code == ErrorCode::INVALID_PARAMS => {
                Self::Unfit(error.message.into())
            }
            ServiceError::McpError(error) => Self::Other(error.message.into()),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::TransportError { error, .. } => Self::of_transport(&error),
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::from(*fallback),
            other => Self::Other(other.to_string()),
        }
    }
}
