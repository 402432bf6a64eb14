//! `FileRead`: lines of a file in the run's directory.

use std::num::NonZeroU32;

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Reads a text file in your directory, 1,000 lines at a time.";

const SCRIPT: &str = r#"[[ -f $1 ]] || { echo "There is no file $1." >&2; exit 1; }
sed -n "$2,$3p; $(($3 + 1)){s/.*/[The file goes on at line $(($3 + 1)).]/p;q}" <"$1""#;
const USUAL_LINES: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileRead {
    path: String,
    /// The first line, from 1.
    offset: Option<u32>,
    /// How many lines.
    limit: Option<NonZeroU32>,
}

impl Body for FileRead {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let first = self.offset.unwrap_or(1).max(1);
        let last = first.saturating_add(self.limit.map_or(USUAL_LINES, NonZeroU32::get) - 1);
        let job = Job::new(
            SCRIPT,
            [self.path.clone(), first.to_string(), last.to_string()],
        );
        Ok(Advance::Work(context.in_directory(
            permit,
            async |directory, permit| {
                let lines = directory.run(&permit, job).await?.output_or_slip()?;
                Ok(Answer {
                    cut: lines.is_cut(),
                    ..lines.text().into()
                })
            },
        )))
    }
}
