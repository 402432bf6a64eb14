//! `FileShare`: a file of the run's directory, for whoever asked.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::kernel::upload::MAX_BYTES;
use delegant_platform::model::attachments;
use delegant_platform::work::files::Origin;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str = "Hands a file of your directory to whoever asked.";
const SCRIPT: &str = r#"[[ -f $1 ]] || { echo "There is no file $1." >&2; exit 1; }
head --bytes "$2" <"$1""#;
const MAX_SHARED: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileShare {
    path: String,
}

impl Body for FileShare {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let name = attachments::file_name(&self.path)?;
        if context
            .state
            .calls
            .iter()
            .filter_map(|call| call.result()?.extras.shared.as_ref())
            .count()
            >= MAX_SHARED
        {
            return Err(ToolError::slip(format!(
                "A run shares at most {MAX_SHARED} files. Pack the others into one."
            )));
        }
        // One byte more than fits shows that the file is too large.
        let most = MAX_BYTES + 1;
        let job = Job {
            max_output: most,
            ..Job::new(SCRIPT, [self.path.clone(), most.to_string()])
        };
        let reader = context.reader.clone();
        Ok(Advance::Work(context.in_directory(permit, async move |directory, permit| {
            let bytes = directory.run(&permit, job).await?.output_or_slip()?.start;
            let size = bytes.len();
            let file = reader.read_bytes(permit.team(), name, bytes).await?;
            let shared = permit.keep_file(file, Origin::Shared).await?;
            let mut answer = Answer::from(format!("{:?} is shared, with {size} bytes. It goes with your answer, so give no link to it.", shared.name));
            answer.extras.shared = Some(shared);
            Ok(answer)
        })))
    }
}
