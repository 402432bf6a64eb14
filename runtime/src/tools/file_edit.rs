//! `FileEdit`: replacing exact text in a file of the run's directory.

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::file_write;
use crate::calling::answer::{ToolError, ToolResult};
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Replaces exact text in a file of your directory. It must occur once, unless you replace all.";

const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileEdit {
    path: String,
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

impl FileEdit {
    fn applied_to(&self, text: &str) -> ToolResult<(String, usize)> {
        // Models write LF, whatever the file has.
        let has_crlf = text.contains("\r\n") && !self.old_string.contains('\r');
        let [old, new] = [&self.old_string, &self.new_string].map(|part| {
            if has_crlf {
                part.replace('\n', "\r\n")
            } else {
                part.clone()
            }
        });
        let refused = |why: String| Err(ToolError::slip(why));
        match text.matches(&old).count() {
            _ if old.is_empty() => refused("old_string is empty.".to_owned()),
            0 => refused("old_string is not in the file. Read it again.".to_owned()),
            many @ 2.. if !self.replace_all => refused(format!(
                "old_string occurs {many} times. Give more of the text around it."
            )),
            count if count.saturating_mul(new.len()) > MAX_BYTES => {
                refused("The result would be over 4 MiB.".to_owned())
            }
            count => Ok((text.replace(&old, &new), count)),
        }
    }
}

impl Body for FileEdit {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn is_unconfined(&self, context: &ToolContext<'_>) -> bool {
        context.shares_directory()
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let edit = self.clone();
        Ok(Advance::Act(context.in_directory(
            permit,
            async move |directory, permit| {
                let reading = Job {
                    max_output: MAX_BYTES,
                    ..Job::new(r#"cat <"$1""#, [&edit.path])
                };
                let file = directory.run(&permit, reading).await?.output_or_slip()?;
                let text = str::from_utf8(&file.start).ok().filter(|_| !file.is_cut());
                let (edited, count) = edit.applied_to(text.ok_or_else(|| {
                    ToolError::slip("The file is not UTF-8, or is over 4 MiB.")
                })?)?;
                directory
                    .run(&permit, file_write::job(&edit.path, edited.into()))
                    .await?
                    .output()?;
                Ok(format!("Replaced {count}.").into())
            },
        )))
    }
}
