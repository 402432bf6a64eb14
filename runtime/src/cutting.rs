//! Cutting a tool's output to what one result may hold.

use delegant_platform::model::report::Handle;
use delegant_platform::model::text::clip;

const MOST_CHARS: usize = 50_000;
const LEAST_CHARS: usize = 2000;

/// How long a result may be. At four characters to a token, it takes no more than a quarter of the model's window.
pub fn result_chars(window_tokens: u64) -> usize {
    usize::try_from(window_tokens)
        .unwrap_or(MOST_CHARS)
        .clamp(LEAST_CHARS, MOST_CHARS)
}

/// What the model is sent of an output, if that is longer than `most` characters.
pub fn cut(output: &str, most: usize, shows_end: bool, handle: Handle) -> Option<String> {
    if clip(output, most).len() == output.len() {
        return None;
    }
    let total = output.chars().count();
    let end_chars = if shows_end { most / 3 } else { 0 };
    let start_chars = most - end_chars;
    let start = clip(output, start_chars);
    let end = &output[clip(output, total - end_chars).len()..];
    let mark = format!(
        "[Cut after {start_chars} of {total} characters. ResultRead with the evidence {handle} reads on, or finds a text.]"
    );
    Some(if shows_end {
        format!("{start}\n{mark}\n{end}")
    } else {
        format!("{start}\n{mark}")
    })
}

/// How many characters from the start of an output the model has been sent.
pub fn chars_shown_first(output: &str, shown: &str) -> usize {
    let same = output
        .chars()
        .zip(shown.chars())
        .take_while(|(one, other)| one == other)
        .count();
    // The line break before the mark may happen to be the output's next character too.
    let ends_in_mark = shown.chars().nth(same) == Some('[');
    same.saturating_sub(usize::from(ends_in_mark))
}
