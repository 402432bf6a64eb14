//! Keeping secrets out of text that comes back from outside. Servers echo what they are sent, most of all in their
//! errors, and they escape it, encode it and cut it short. So any stretch of a secret is replaced, in any usual form.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::bytes::{Captures, Regex};

const REPLACEMENT: &str = "[secret]";
/// A shorter secret would match ordinary words.
const LEAST_SECRET: usize = 6;
/// Of a longer one, this much is taken for an echo.
const STRETCH: usize = 12;

/// One character as JSON, a URL or HTML escapes it, once or more.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"(?-u)(?:\\+u00|\\+x|%(?:25)*)([0-9a-fA-F]{2})|&#[xX]0*([0-9a-fA-F]{2});|&#([0-9]{2,3});|&(quot|amp|lt|gt|apos);|\\+";
    Regex::new(forms).expect("the pattern above is well formed")
});

pub fn scrub<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let forms: Vec<_> = secrets
        .into_iter()
        .flat_map(secret_words)
        .flat_map(forms_of)
        .collect();
    if forms.is_empty() {
        return text.to_owned();
    }
    let stretches = forms
        .iter()
        .flat_map(|form| form.windows(STRETCH.min(form.len())));
    let Ok(finder) = AhoCorasick::new(stretches) else {
        return REPLACEMENT.to_owned();
    };

    let mut found: Vec<_> = joined(finder.find_overlapping_iter(text).map(|echo| echo.range()));
    if ESCAPE.is_match(text.as_bytes()) {
        let (plain, places) = unescaped(text.as_bytes());
        found.extend(joined(
            finder
                .find_overlapping_iter(&plain)
                .map(|echo| places[echo.start()]..places[echo.end()]),
        ));
        found.sort_by_key(|echo| echo.start);
    }

    let mut scrubbed = String::new();
    let mut copied = 0;
    for echo in joined(found) {
        scrubbed += &text[copied..text.floor_char_boundary(echo.start).max(copied)];
        scrubbed += REPLACEMENT;
        copied = text.ceil_char_boundary(echo.end);
    }
    scrubbed + &text[copied..]
}

/// In `Bearer abc`, the first word is no secret.
fn secret_words(secret: &str) -> impl Iterator<Item = &str> {
    let credential = secret
        .split_once(' ')
        .filter(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
    let credential = credential.map_or(secret, |(_, rest)| rest);
    [credential]
        .into_iter()
        .filter(|word| word.len() >= LEAST_SECRET)
}

fn forms_of(secret: &str) -> Vec<Vec<u8>> {
    let bytes = secret.as_bytes();
    let mut forms = vec![bytes.to_vec(), unescaped(bytes).0];
    // Base64 encodes three bytes at a time, so a secret looks different at each of three places in a longer text.
    for start in 0..3 {
        let whole_groups = &bytes[start..start + (bytes.len() - start) / 3 * 3];
        forms.extend(
            [STANDARD_NO_PAD, URL_SAFE_NO_PAD]
                .map(|alphabet| alphabet.encode(whole_groups).into_bytes()),
        );
    }
    forms.retain(|form| form.len() >= LEAST_SECRET);
    forms
}

/// The text with its escapes undone, and where each of its bytes, and its end, lay before.
fn unescaped(text: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let mut plain = Vec::with_capacity(text.len());
    let mut places = Vec::with_capacity(text.len() + 1);
    let mut copied = 0;
    for escape in ESCAPE.captures_iter(text) {
        let Range { start, end } = escape.get_match().range();
        plain.extend(&text[copied..start]);
        places.extend(copied..start);
        if let Some(byte) = meaning(&escape) {
            plain.push(byte);
            places.push(start);
        }
        copied = end;
    }
    plain.extend(&text[copied..]);
    places.extend(copied..=text.len());
    (plain, places)
}

/// `None` for backslashes, which only protect what follows them.
fn meaning(escape: &Captures<'_>) -> Option<u8> {
    let part = |group: usize| str::from_utf8(escape.get(group)?.as_bytes()).ok();
    match (part(1).or(part(2)), part(3), part(4)) {
        (Some(hex), ..) => u8::from_str_radix(hex, 16).ok(),
        (_, Some(decimal), _) => decimal.parse().ok(),
        (.., Some("quot")) => Some(b'"'),
        (.., Some("amp")) => Some(b'&'),
        (.., Some("lt")) => Some(b'<'),
        (.., Some("gt")) => Some(b'>'),
        (.., Some("apos")) => Some(b'\''),
        _ => None,
    }
}

/// Joins the ranges that touch, of a list that is in order.
fn joined(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match all.last_mut().filter(|last| range.start <= last.end) {
            Some(last) => *last = last.start.min(range.start)..last.end.max(range.end),
            None => all.push(range),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = r#"k7/Q"m+9&x/Vd4=Rt/8Zp"#;

    #[test]
    fn a_secret_is_replaced_however_it_is_escaped_or_cut() {
        let echoes = [
            SECRET,
            r#"k7\/Q\"m+9\u0026x\/Vd4=Rt\/8Zp"#,
            r#"k7\\\/Q\\\"m+9&x\\\/Vd4=Rt\\\/8Zp"#,
            "k7%2FQ%22m%2B9%26x%2fVd4%3DRt%252F8Zp",
            "k7&#x2F;Q&quot;m+9&amp;x&#47;Vd4=Rt/8Zp",
            &SECRET[..13],
            &SECRET[7..],
            &STANDARD_NO_PAD.encode(SECRET),
        ];

        let scrubbed = echoes.map(|echo| {
            scrub(
                &format!("é {echo} é"),
                [format!("Bearer {SECRET}").as_str()],
            )
        });

        assert_eq!(scrubbed, ["é [secret] é"; 8]);
    }

    #[test]
    fn a_secret_is_found_inside_longer_base64() {
        for user in ["a:", "ab:", "abc:"] {
            assert!(
                scrub(&STANDARD_NO_PAD.encode(format!("{user}{SECRET}")), [SECRET])
                    .contains(REPLACEMENT)
            );
        }
    }

    #[test]
    fn other_text_stays_as_it_is() {
        let text = r#"Bearer of 100%25 \"news\" &amp; a short key"#;

        assert_eq!(scrub(text, [SECRET, "Bearer key"]), text);
    }
}
