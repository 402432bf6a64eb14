//! `FileSearch`: finding files in the run's directory, by their names or their text.

use delegant_platform::kernel::permit::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolError, ToolResult};
use crate::sandbox::Job;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Finds lines in your directory that match a pattern or, without one, lists its files.";

const SCRIPT: &str = r#"set -o pipefail
pattern=$1
[[ $2 == /* ]] && place=$2 || place=./$2
shift 2
if [[ -z $pattern ]]; then
  find "${place%/}" -name .git -prune -o ! -type d '(' "$@" ')' -print | sort
else
  find "${place%/}" -name .git -prune -o -type f '(' "$@" ')' -print0 | sort -z |
    xargs -0r bash -c 'grep -HnIE -e "$0" -- "$@"; (($? < 2))' "$pattern" | cut -c -500
fi"#;

/// The tests by which `find` picks what a glob means. Its `*` matches slashes too, and it knows no braces.
fn tests_for(glob: &str) -> ToolResult<Vec<String>> {
    let glob = glob
        .trim_start_matches("./")
        .trim_start_matches("**/")
        .replace("**/", "*");
    let braced = glob
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let (before, (choices, after)) = braced.unwrap_or((&glob, ("", "")));
    if choices.contains('{') || after.contains('{') {
        return Err(ToolError::slip("A glob has one pair of braces at most."));
    }
    let test = |choice: &str| match format!("{before}{choice}{after}") {
        path if path.contains('/') => [
            "-o".to_owned(),
            "-path".to_owned(),
            format!("*/{}", path.trim_start_matches('/')),
        ],
        name => ["-o".to_owned(), "-name".to_owned(), name],
    };
    Ok(choices.split(',').flat_map(test).skip(1).collect())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSearch {
    /// An extended regular expression.
    #[serde(default)]
    pattern: String,
    /// A folder to look in.
    #[serde(default)]
    path: String,
    /// Only files with such a name or path, as in src/**/*.rs.
    glob: Option<String>,
}

impl Body for FileSearch {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let tests = tests_for(
            self.glob
                .as_deref()
                .filter(|glob| !glob.is_empty())
                .unwrap_or("*"),
        )?;
        let job = Job::new(
            SCRIPT,
            [&self.pattern, &self.path].into_iter().chain(&tests),
        );
        Ok(Advance::Work(context.in_directory(
            permit,
            async |directory, permit| {
                let found = directory.run(&permit, job).await?.output_or_slip()?;
                let text = if found.start.is_empty() {
                    "Nothing matches.".to_owned()
                } else {
                    found.text()
                };
                Ok(Answer {
                    cut: found.is_cut(),
                    ..text.into()
                })
            },
        )))
    }
}
