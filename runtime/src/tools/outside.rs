//! A call of one of a connection's tools.

use std::sync::Arc;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::agents::Kind;
use delegant_platform::model::attachments::Shown;
use delegant_platform::model::tools::SEPARATOR;
use delegant_platform::resources::connections::{
    ConnectionKind, ConnectionTool, OutsideTool, Reach,
};
use delegant_platform::work::files::Origin;
use delegant_platform::{Error, Result};

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::calling::arguments::Arguments;
use crate::connections::{CALL_PATIENCE, Contact, api, mcp};
use crate::reader::Reader;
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
        if context.assignment.in_trial.is_some() && reach.connection.is_personal() {
            return Err(ToolError::denied(
                "A replay or a check never uses a person's own credentials.",
            ));
        }
        let keyring = permit.keyring(&reach)?;
        let mut contact = Contact::new(
            context.platform,
            context.outbound.drawing_on(permit.share()),
            reach,
            keyring,
        )?;
        contact.for_subagent = context.snapshot.agent.kind == Kind::Subagent;
        let permit = permit.clone();
        let reader = context.reader.clone();
        Ok(Advance::Act(Box::pin(async move {
            contact.identity = permit.identity_for(&contact.reach)?;
            let outcome = match contact.reach.connection.kind {
                ConnectionKind::Http => {
                    contact
                        .within(CALL_PATIENCE, api::call(&contact, &tool.name, &arguments))
                        .await
                }
                ConnectionKind::Mcp | ConnectionKind::Stdio => {
                    mcp::call(&mut contact, &slot, was_used, &permit, &tool, arguments).await
                }
            };
            keep_images(contact.scrubbed_answer(outcome)?, &reader, &permit).await
        })))
    }
}

/// The call has been made, so an image that can't be kept costs only itself.
async fn keep_images(
    mut answer: Answer,
    reader: &Reader,
    permit: &ToolPermit,
) -> ToolResult<Answer> {
    for (bytes, number) in std::mem::take(&mut answer.images).into_iter().zip(1..) {
        let keeping = async {
            let mut file = reader
                .read_bytes(permit.team(), format!("e{}-{number}", permit.call()), bytes)
                .await?;
            if !matches!(file.reading.shown, Some(Shown::Image { .. })) {
                return Err(Error::invalid(
                    "file",
                    "It is broken, or not in PNG, JPEG, GIF or WebP.",
                ));
            }
            file.name += &file.reading.media_type.replace("image/", ".");
            permit.keep_file(file, Origin::Received).await
        };
        let told = match keeping.await {
            Ok(file) => {
                let told = format!("[The image {:?}]", file.name);
                answer.extras.images.push(file);
                told
            }
            Err(error) => format!("[An image is left out. {}]", error.public_detail()),
        };
        answer.content = format!("{}\n{told}", answer.content)
            .trim_start()
            .to_owned();
    }
    Ok(answer)
}
