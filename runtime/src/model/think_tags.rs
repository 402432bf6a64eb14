//! Reasoning that a server leaves in a reply's text: between `<think>` and `</think>` at its start or, where the
//! model's template has opened the tag already, before a `</think>` alone.

use super::Progress;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// The reasoning and the answer, if the text begins with reasoning.
pub fn split(text: &str) -> Option<(&str, &str)> {
    match (text.trim_start().strip_prefix(OPEN), end_of_reasoning(text)) {
        (_, Some(end)) => {
            let reasoning = text[..end - CLOSE.len()].trim();
            Some((
                reasoning.strip_prefix(OPEN).unwrap_or(reasoning).trim(),
                text[end..].trim_start(),
            ))
        }
        // The reply was cut off while it was still reasoning.
        (Some(reasoning), None) => Some((reasoning.trim(), "")),
        (None, None) => None,
    }
}

/// Where the closing tag ends. A text that merely speaks of the tag has it in code, or in the middle of a sentence.
fn end_of_reasoning(text: &str) -> Option<usize> {
    let (before, after) = text.split_once(CLOSE)?;
    let is_in_code = before.matches('`').count() % 2 == 1;
    let goes_on = after.starts_with(|c: char| c == ' ' || ".,;:)\"'".contains(c));
    let is_in_sentence = goes_on && !before.is_empty() && !before.ends_with('\n');
    let stands_alone = !before.contains(OPEN) && !is_in_code && !is_in_sentence;
    (before.trim_start().starts_with(OPEN) || stands_alone).then_some(before.len() + CLOSE.len())
}

/// Passes a reply's text on as it streams, without its reasoning.
#[derive(Default)]
pub struct Filter {
    text: String,
    /// How much of the text has been passed on or passed over.
    done: usize,
    has_shown: bool,
    has_closed: bool,
}

impl Filter {
    pub fn add(&mut self, piece: &str, progress: &dyn Fn(Progress<'_>)) {
        // A tag may be spread over several pieces.
        let recent = self
            .text
            .floor_char_boundary(self.text.len().saturating_sub(CLOSE.len()));
        self.text.push_str(piece);
        if !self.has_closed {
            let start = self.text.trim_start();
            if let Some(end) = self.text[recent..]
                .contains(CLOSE)
                .then(|| end_of_reasoning(&self.text))
                .flatten()
            {
                self.has_closed = true;
                self.done = end;
                if std::mem::take(&mut self.has_shown) {
                    progress(Progress::Restart);
                }
            } else if start.starts_with(OPEN) || OPEN.starts_with(start) {
                return;
            }
        }
        let new = &self.text[self.done..];
        let new = if self.has_closed && !self.has_shown {
            new.trim_start()
        } else {
            new
        };
        if !new.is_empty() {
            progress(Progress::Text(new));
            self.has_shown = true;
        }
        self.done = self.text.len();
    }
}
