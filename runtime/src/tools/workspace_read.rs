//! `WorkspaceRead`: one of the agent's own files, as it is now.

use delegant_platform::agents::snapshot;
use delegant_platform::agents::workspace::{self, File};
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::files::FileName;
use delegant_platform::model::tools::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::calling::schema;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Reads one of your own workspace files as it is now.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceRead {
    #[schemars(schema_with = "schema::file_name")]
    file: FileName,
}

impl Body for WorkspaceRead {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::File(self.file))
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        // The snapshot lacks what another call of this reply has written and not yet committed.
        let only_reads = context
            .state
            .latest_calls()
            .iter()
            .all(|call| call.is(Tool::WorkspaceRead));
        // The database has no drafted text, and under a draft nothing writes a file.
        let is_drafted = context.snapshot.drafted_files.contains(&self.file);
        if let Some(file) = snapshot::own_in(context.snapshot, permit, self.file)
            .filter(|_| only_reads || is_drafted)
        {
            return Ok(Advance::Answer(showing(file.clone())));
        }
        let permit = permit.clone();
        let file = self.file;
        Advance::work(async move { Ok(showing(workspace::read_own(&permit, file).await?)) })
    }
}

fn showing(file: File) -> Answer {
    Answer {
        file: Some((file.name, file.version)),
        ..file.content.into()
    }
}
