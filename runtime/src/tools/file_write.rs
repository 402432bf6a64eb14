//! `FileWrite`: a whole file in the run's directory.

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::ToolResult;
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Makes or replaces a file in your directory, and its folders.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileWrite {
    path: String,
    content: String,
}

pub fn job(path: &str, content: Vec<u8>) -> Job {
    Job {
        writes: true,
        input: content,
        ..Job::new(r#"mkdir -p -- "$(dirname -- "$1")" && cat >"$1""#, [path])
    }
}

impl Body for FileWrite {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn is_unconfined(&self, context: &ToolContext<'_>) -> bool {
        context.shares_directory()
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let job = job(&self.path, self.content.clone().into());
        let done = format!("Wrote {} bytes.", self.content.len());
        Ok(Advance::Act(context.in_directory(
            permit,
            async |directory, permit| {
                directory
                    .run(&permit, job)
                    .await?
                    .output_or_slip()
                    .map(|_| done.into())
            },
        )))
    }
}
