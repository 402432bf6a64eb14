//! An agent file's description, as a link's capability line and its examples.

use crate::agents::links::{MAX_CAPABILITY_CHARS, MAX_EXAMPLE_CHARS, MAX_EXAMPLES};
use crate::model::text::{self, one_line};

pub(super) struct Description {
    pub capability: String,
    pub examples: Vec<String>,
    /// A file that holds all of it, if the capability does not.
    pub in_full: Option<String>,
}

impl Description {
    pub fn read(whole: &str, title: &str, warnings: &mut Vec<String>) -> Self {
        let whole = with_line_breaks(whole);
        let mut parts = whole.split("<example>");
        let lead = one_line(parts.next().unwrap_or_default());
        let mut examples: Vec<_> = parts
            .map(asked)
            .filter(|example| !example.is_empty())
            .collect();
        examples.truncate(MAX_EXAMPLES);

        let labels = [
            "<examples>",
            "-",
            "Examples:",
            "Example:",
            "Examples include:",
            "For example:",
        ];
        let lead = labels.iter().fold(lead.as_str(), |lead, label| {
            lead.trim_end_matches(label).trim_end()
        });
        let capability = match text::clip(lead, MAX_CAPABILITY_CHARS) {
            "" => title.to_owned(),
            start if start.len() == lead.len() => lead.to_owned(),
            start => {
                warnings.push("The description is over 1,000 characters, so the capability is its first sentences. The Vision file has all of it.".to_owned());
                let end = [". ", "! ", "? ", "。"]
                    .iter()
                    .filter_map(|stop| Some(start.rfind(stop)? + stop.len()))
                    .max();
                end.map_or_else(
                    || text::headline(lead, MAX_CAPABILITY_CHARS),
                    |end| start[..end].trim_end().to_owned(),
                )
            }
        };
        let in_full = (capability != one_line(&whole))
            .then(|| format!("# What you are called on for\n\n{}\n", whole.trim()));
        Self {
            capability,
            examples,
            in_full,
        }
    }
}

/// Claude Code writes a description with examples on one line, with `\n` or `\\n` for each break. In any other
/// description, and before a word in lower case as in `C:\new`, a backslash stays what it is.
fn with_line_breaks(text: &str) -> String {
    let signs = [r"\n\n", r"\n\\n", r"\n<example", r">\n", r">\\n"];
    if !signs.iter().any(|sign| text.contains(sign)) {
        return text.to_owned();
    }
    let mut pieces = text.split(r"\n");
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_speaker = piece.starts_with("user:") || piece.starts_with("assistant:");
        if piece.starts_with(char::is_lowercase) && !is_speaker {
            whole.push_str(r"\n");
        } else {
            whole.truncate(whole.strip_suffix('\\').unwrap_or(&whole).len());
            whole.push('\n');
        }
        whole.push_str(piece);
    }
    whole
}

/// What the user says in an example, or all of it if nobody speaks.
fn asked(example: &str) -> String {
    let example = example.split("</example>").next().unwrap_or_default();
    let lower = example.to_ascii_lowercase();
    let start = lower.find("user:").map_or(0, |label| label + "user:".len());
    let ends = ["assistant:", "<commentary>"]
        .iter()
        .filter_map(|label| lower[start..].find(label));
    let said = one_line(&example[start..ends.min().map_or(example.len(), |end| start + end)])
        .replace("\\\"", "\"");
    text::clip(
        said.trim_matches(['"', '\'', '“', '”', ' ']),
        MAX_EXAMPLE_CHARS,
    )
    .trim()
    .to_owned()
}
