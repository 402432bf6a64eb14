//! How large JSON is, or would be once parsed.

use serde::Serialize;

use crate::{Error, ErrorKind, Result};

/// A parsed value takes 32 bytes or more, however short its text, so 4 MiB of `0,` would take hundreds of megabytes.
const MAX_VALUES: usize = 100_000;

/// Refuses JSON text that has too many values to parse. It need not be valid.
pub fn must_be_modest(json: &[u8]) -> Result<()> {
    if json.len() <= MAX_VALUES || count_values(json) <= MAX_VALUES {
        return Ok(());
    }
    let detail = "The JSON has more than 100,000 values.";
    Err(Error::new(ErrorKind::TooLarge, "too_large", detail))
}

/// For JSON from outside that can be done without.
pub fn parse_if_modest(json: &[u8]) -> Option<serde_json::Value> {
    must_be_modest(json).ok()?;
    serde_json::from_slice(json).ok()
}

/// Each value but the outermost follows a comma or an opening bracket.
fn count_values(json: &[u8]) -> usize {
    let mut count = 0;
    let mut in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

/// The bytes that it takes as JSON.
pub fn size_of(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_a_string_is_no_value() {
        assert_eq!(
            count_values(br#"{"a,[": [1, "\",{", "\\"], "b": {"c": 2}}"#),
            6
        );
    }
}
