//! `WorkspaceWrite`: a new revision of one of the agent's own files.

use delegant_platform::agents::workspace::{self, Edit, OwnEdit};
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::files::FileName;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolFailure, ToolResult};
use crate::calling::schema;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Replaces the whole of one of your own workspace files. The new text is in your prompt \
                               from your next run on. Only people write agent-guide.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceWrite {
    #[schemars(schema_with = "schema::file_name")]
    file: FileName,
    content: String,
}

impl Body for WorkspaceWrite {
    fn check(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<()> {
        Ok(permit.may_write(self.file)?)
    }

    fn subject(&self) -> Option<Subject> {
        Some(Subject::File(self.file))
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let file = self.file;
        let edit = Edit {
            content: self.content.clone(),
            version: context.state.version_seen(file),
        };
        let permit = permit.clone();
        Advance::work(async move {
            Ok(match workspace::write_own(&permit, file, edit).await? {
                OwnEdit::Written(written) => Answer {
                    file: Some((file, written.version)),
                    ..format!("Wrote {file}.").into()
                },
                OwnEdit::Proposed(effect) => {
                    let told = format!(
                        "Proposed. {file} stays as it is unless an admin accepts the change. Tell the user so."
                    );
                    Answer::with_effect(told, effect)
                }
                OwnEdit::Stale(now) => {
                    let told = format!(
                        "Not written, because {file} has changed since you saw it. Write it again, keeping what is new in it:\n{}",
                        now.content
                    );
                    Answer {
                        file: Some((file, now.version)),
                        ..Answer::failed(ToolFailure::Slip, told)
                    }
                }
            })
        })
    }
}
