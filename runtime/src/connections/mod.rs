//! Calling the tools of a team's connections. Each call has a session of its own, so a server that hangs, dies or
//! answers with garbage costs that one call.

mod api;
mod mcp;

use std::sync::Arc;
use std::time::Duration;

pub use api::query_pairs;
use delegant_platform::addresses::SUBAGENT_MARKER;
use delegant_platform::agents::Kind;
use delegant_platform::connections::{
    self, Connection, ConnectionKind, ConnectionTerms, ConnectionTool, OutsideTool, Reach,
};
use delegant_platform::runs::ToolPermit;
use delegant_platform::time::Clock;
use delegant_platform::{Access, Error, Result};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use crate::Runtime;
use crate::outbound::Outbound;
use crate::tools::{Advance, Answer, Body, Scene, Subject};

const CALL_PATIENCE: Duration = Duration::from_secs(120);
const LISTING_PATIENCE: Duration = Duration::from_secs(60);
const IDENTITY_HEADER: &str = "delegant-identity";
/// Shorter secrets would match ordinary words.
const LEAST_SCRUBBED: usize = 6;

/// One conversation with a connection.
struct Session {
    outbound: Outbound,
    reach: Arc<Reach>,
    identity: Option<SecretString>,
    for_subagent: bool,
}

impl Session {
    fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let secret = |text: &str| {
            let mut value = HeaderValue::from_str(text).map_err(failure)?;
            value.set_sensitive(true);
            Ok::<_, Error>(value)
        };
        if let Some((name, value)) = &self.reach.secret {
            headers.insert(HeaderName::try_from(name).map_err(failure)?, secret(value.expose_secret())?);
        }
        if let Some(token) = self.identity.as_ref().map(ExposeSecret::expose_secret) {
            headers.insert(IDENTITY_HEADER, secret(token)?);
            headers.entry(AUTHORIZATION).or_insert(secret(&format!("Bearer {token}"))?);
        }
        if self.for_subagent {
            headers.insert(SUBAGENT_MARKER, HeaderValue::from_static("1"));
        }
        Ok(headers)
    }

    /// Servers echo what they are sent, most of all in their errors.
    fn scrubbed(&self, text: &str) -> String {
        let secrets = self.reach.secret.iter().map(|(_, secret)| secret).chain(&self.identity);
        let words = secrets.filter_map(|secret| secret.expose_secret().rsplit(' ').next());
        words
            .filter(|word| word.len() >= LEAST_SCRUBBED)
            .fold(text.to_owned(), |text, word| text.replace(word, "[secret]"))
    }

    async fn within<T>(&self, clock: &Clock, patience: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (name, seconds) = (&self.reach.connection.name, patience.as_secs());
        tokio::select! {
            outcome = work => outcome.map_err(|error| Error { detail: self.scrubbed(&error.detail), ..error }),
            () = clock.sleep_until(clock.now() + patience) => {
                Err(failure(format!("{name} did not answer within {seconds} seconds, so the outcome is unknown.")))
            }
        }
    }
}

fn failure(detail: impl std::fmt::Display) -> Error {
    Error::conflict("connection_failed", detail)
}

pub struct OutsideCall {
    reach: Arc<Reach>,
    tool: ConnectionTool,
    arguments: Map<String, Value>,
}

impl OutsideCall {
    pub fn new(
        OutsideTool { reach, tool, .. }: OutsideTool<'_>,
        arguments: Map<String, Value>,
    ) -> Result<Self, String> {
        if reach.connection.kind == ConnectionKind::Http {
            api::Request::read(&arguments)?;
        }
        Ok(Self { reach: reach.clone(), tool: tool.clone(), arguments })
    }
}

impl Body for OutsideCall {
    fn subject(&self) -> Option<Subject> {
        (!self.tool.read_only).then(|| Subject::Connection(self.reach.connection.name.clone()))
    }

    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        let (outbound, reach, clock) =
            (scene.engine.outbound.clone(), self.reach.clone(), scene.engine.platform.clock.clone());
        let (tool, arguments, permit) = (self.tool.clone(), self.arguments.clone(), permit.clone());
        let for_subagent = scene.snapshot.agent.kind == Kind::Subagent;
        Ok(Advance::Act(Box::pin(async move {
            let session = Session { identity: permit.identity_for(&reach)?, outbound, reach, for_subagent };
            let call = async {
                match session.reach.connection.kind {
                    ConnectionKind::Http => api::call(&session, &tool.name, &arguments).await,
                    ConnectionKind::Mcp | ConnectionKind::Stdio => mcp::call(&session, &permit, &tool, arguments).await,
                }
            };
            let answer = session.within(&clock, CALL_PATIENCE, call).await?;
            Ok(Answer { content: session.scrubbed(&answer.content), ..answer })
        })))
    }
}

impl Runtime {
    /// Makes or changes a connection, and asks it for its tools.
    pub async fn put_connection(&self, access: &Access, name: &str, terms: ConnectionTerms) -> Result<Connection> {
        let connection = connections::put(access, name, terms).await?;
        self.list_tools(access, &connection.name).await
    }

    /// A server that can't be reached is no error: the connection then says why.
    pub async fn list_tools(&self, access: &Access, name: &str) -> Result<Connection> {
        let reach = Arc::new(connections::begin_listing(access, name).await?);
        if reach.connection.kind == ConnectionKind::Http {
            return Ok(reach.connection.clone());
        }
        let session =
            Session { outbound: self.worker.engine.outbound.clone(), reach, identity: None, for_subagent: false };
        let listing = session.within(&self.platform().clock, LISTING_PATIENCE, mcp::list(&session)).await;
        connections::record_listing(access, name, listing.map_err(|error| error.detail)).await
    }
}
