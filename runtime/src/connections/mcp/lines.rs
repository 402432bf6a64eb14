//! What an MCP server writes, made valid Unicode. A server that cuts a string between the halves of an emoji, or copies
//! a file in Latin-1, writes a message that no JSON parser here would read, and its call would never be answered.

use std::io;

use bytes::Bytes;
use delegant_platform::model::json;
use futures_util::{Stream, StreamExt};
use tokio::io::AsyncRead;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::calling::answer::MAX_OUTPUT_BYTES;

/// `\uXXXX`.
const ESCAPE_BYTES: usize = 6;

/// Each line, mended, with its line break.
pub fn read(from: impl AsyncRead) -> impl Stream<Item = io::Result<Bytes>> {
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_OUTPUT_BYTES);
    FramedRead::new(from, codec).map(|line| {
        let line = line.map_err(io::Error::other)?;
        json::must_be_modest(&line).map_err(io::Error::other)?;
        Ok(Bytes::from(mended(&line) + "\n"))
    })
}

/// JSON text with a replacement character for each invalid byte, and for each escape of half a surrogate pair.
pub fn mended(json: &[u8]) -> String {
    let json = String::from_utf8_lossy(json);
    let mut mended = String::with_capacity(json.len());
    let mut rest = &*json;
    while let Some(place) = rest.find('\\') {
        let (before, escape) = rest.split_at(place);
        let next = escape.get(ESCAPE_BYTES..).and_then(code_unit);
        let (length, is_half) = match (code_unit(escape), next) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (ESCAPE_BYTES * 2, false),
            (Some(0xD800..=0xDFFF), _) => (ESCAPE_BYTES, true),
            _ if escape.starts_with("\\\\") => (2, false),
            _ => (1, false),
        };
        mended.push_str(before);
        mended.push_str(if is_half {
            "\u{fffd}"
        } else {
            &escape[..length]
        });
        rest = &escape[length..];
    }
    mended + rest
}

fn code_unit(escape: &str) -> Option<u16> {
    u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_not_unicode_is_replaced() {
        let json = [
            br#""\ud83d\ude00 \ud83d \ude00\ud83d \\ud83d \u00e9 "#.as_slice(),
            b"caf\xe9\"",
        ]
        .concat();
        let text: String = serde_json::from_str(&mended(&json)).unwrap_or_default();
        assert_eq!(text, "😀 \u{fffd} \u{fffd}\u{fffd} \\ud83d é caf\u{fffd}");
    }
}
