//! `FileSearch`: finding files in the run's directory, by their names or their text.

use delegant_platform::Result;
use delegant_platform::runs::ToolPermit;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advance, Answer, Body, Scene, Subject};
use crate::sandbox::Job;

pub const DESCRIPTION: &str =
    "Finds the lines in your directory that match a pattern or, without one, lists its files.";

const SCRIPT: &str = r#"set -o pipefail
[[ $2 == /* ]] && place=$2 || place=./$2
if [[ -z $1 ]]; then
  find "${place%/}" -name .git -prune -o ! -type d -name "$3" -print | sort
else
  grep -rnIE --include "$3" --exclude-dir .git -e "$1" -- "${place%/}" | cut -c -500 || (($? == 1))
fi"#;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSearch {
    /// An extended regular expression.
    #[serde(default)]
    pattern: String,
    /// A folder to look in.
    #[serde(default)]
    path: String,
    /// Only files with such a name, as in *.rs.
    glob: Option<String>,
}

impl Body for FileSearch {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Directory)
    }

    fn advance(&self, scene: &Scene<'_>, permit: &ToolPermit) -> Result<Advance> {
        let name = self.glob.as_deref().unwrap_or("*").trim_start_matches("**/");
        let job = Job::new(SCRIPT, [&self.pattern, &self.path, name]);
        Ok(Advance::Work(scene.in_directory(permit, async |directory, permit| {
            let found = directory.run(&permit, job).await?.output()?;
            let text = if found.start.is_empty() { "Nothing matches.".to_owned() } else { found.text() };
            Ok(Answer { cut: found.is_cut(), ..text.into() })
        })))
    }
}
