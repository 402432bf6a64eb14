//! A call of one of a connection's tools.

use std::sync::Arc;

use delegant_platform::Result;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::tools::SEPARATOR;
use delegant_platform::resources::connections::{
    ConnectionKind, ConnectionTool, OutsideTool, Reach,
};

use crate::calling::answer::ToolResult;
use crate::calling::arguments::Arguments;
use crate::connections::{CALL_PATIENCE, Contact, api, mcp};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

#[derive(Clone)]
pub struct OutsideCall {
    reach: Arc<Reach>,
    tool: ConnectionTool,
    arguments: Arguments,
}

impl OutsideCall {
    pub fn new(
        OutsideTool { reach, tool, .. }: OutsideTool<'_>,
        arguments: Arguments,
    ) -> Result<Self, String> {
        if reach.connection.kind == ConnectionKind::Http {
            api::Request::read(&arguments)?;
        }
        Ok(Self {
            reach: reach.clone(),
            tool: tool.clone(),
            arguments,
        })
    }
}

impl Body for OutsideCall {
    fn subject(&self) -> Option<Subject> {
        (!self.tool.read_only).then(|| Subject::Connection(self.reach.connection.name.clone()))
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let Self {
            reach,
            tool,
            arguments,
        } = self.clone();
        let prefix = format!("{}{SEPARATOR}", reach.connection.name);
        let was_used = context
            .state
            .calls
            .iter()
            .any(|call| call.succeeded() && call.call.name.starts_with(&prefix));
        let slot = context.sessions.slot(&reach.connection.name);
        let mut contact = Contact {
            outbound: context.outbound.drawing_on(permit.share()),
            clock: context.clock.clone(),
            reach,
            identity: None,
            for_subagent: context.snapshot.agent.kind == Kind::Subagent,
        };
        let permit = permit.clone();
        Ok(Advance::Act(Box::pin(async move {
            contact.identity = permit.identity_for(&contact.reach)?;
            let outcome = match contact.reach.connection.kind {
                ConnectionKind::Http => {
                    contact
                        .within(CALL_PATIENCE, api::call(&contact, &tool.name, &arguments))
                        .await
                }
                ConnectionKind::Mcp | ConnectionKind::Stdio => {
                    mcp::call(&contact, &slot, was_used, &permit, &tool, arguments).await
                }
            };
            contact.scrubbed_answer(outcome)
        })))
    }
}
