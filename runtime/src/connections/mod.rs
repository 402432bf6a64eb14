//! Calling the tools of a team's connections.

mod api;
mod contact;
mod mcp;

pub use api::query_pairs;
pub use mcp::Sessions;

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::tools::SEPARATOR;
use delegant_platform::resources::connections::{
    self, Connection, ConnectionKind, ConnectionTerms, ConnectionTool, OutsideTool, Reach,
};
use delegant_platform::{Access, Error, Result};

use self::contact::Contact;
use crate::Runtime;
use crate::tools::arguments::Arguments;
use crate::tools::{Advance, Answer, Body, Subject, ToolContext};

/// How long a call may go without an answer or a sign of progress.
const CALL_PATIENCE: Duration = Duration::from_secs(120);
const LISTING_PATIENCE: Duration = Duration::from_secs(60);

fn failure(detail: impl std::fmt::Display) -> Error {
    Error::conflict("connection_failed", detail)
}

#[derive(Clone)]
pub struct OutsideCall {
    reach: Arc<Reach>,
    tool: ConnectionTool,
    arguments: Arguments,
}

impl OutsideCall {
    pub fn new(OutsideTool { reach, tool, .. }: OutsideTool<'_>, arguments: Arguments) -> Result<Self, String> {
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

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> Result<Advance> {
        let Self { reach, tool, arguments } = self.clone();
        let prefix = format!("{}{SEPARATOR}", reach.connection.name);
        let was_used = context.state.calls.iter().any(|call| call.succeeded() && call.call.name.starts_with(&prefix));
        let slot = context.sessions.slot(&reach.connection.name);
        let mut contact = Contact {
            outbound: context.engine.outbound.clone(),
            clock: context.engine.platform.clock.clone(),
            reach,
            identity: None,
            for_subagent: context.snapshot.agent.kind == Kind::Subagent,
        };
        let permit = permit.clone();
        Ok(Advance::Act(Box::pin(async move {
            contact.identity = permit.identity_for(&contact.reach)?;
            let outcome = match contact.reach.connection.kind {
                ConnectionKind::Http => {
                    contact.within(CALL_PATIENCE, api::call(&contact, &tool.name, &arguments)).await
                }
                ConnectionKind::Mcp | ConnectionKind::Stdio => {
                    mcp::call(&contact, &slot, was_used, &permit, &tool, arguments).await
                }
            };
            let answer = outcome.or_else(|error| Answer::of_error(contact.scrubbed_error(error)))?;
            Ok(Answer { content: contact.scrubbed(&answer.content), ..answer })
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
        let contact = Contact {
            outbound: self.worker.engine.outbound.clone(),
            clock: self.platform().clock.clone(),
            reach,
            identity: None,
            for_subagent: false,
        };
        let listing = contact.within(LISTING_PATIENCE, mcp::list(&contact)).await;
        connections::record_listing(access, name, listing.map_err(|error| contact.scrubbed(&error.detail))).await
    }
}
