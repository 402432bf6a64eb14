//! Whether a quote occurs in a result. A model that copies faithfully still changes line breaks and undoes JSON's escapes.

/// A result in the forms that a quote may have been copied from.
pub struct Quotable([String; 2]);

impl Quotable {
    pub fn new(result: &str) -> Self {
        Self([squeezed(result), squeezed(&unescaped(result))])
    }

    pub fn holds(&self, quote: &str) -> bool {
        let Self(quotes) = Self::new(quote);
        let occurs = |quote: &String| {
            !quote.is_empty() && self.0.iter().any(|result| result.contains(quote))
        };
        quotes.iter().any(occurs)
    }
}

/// White space counts only where it parts two words, so that `1 0` is not `10` and yet `"a": 1` is `"a":1`.
fn squeezed(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        let is_word = |character: char| character.is_ascii_alphanumeric();
        if squeezed.ends_with(is_word) && word.starts_with(is_word) {
            squeezed.push(' ');
        }
        squeezed.push_str(word);
    }
    squeezed
}

/// Undoes each escape that JSON knows. A result need not be JSON as a whole, so any other backslash stays.
fn unescaped(text: &str) -> String {
    // A surrogate pair, one `\uXXXX`, or one letter.
    const LENGTHS: [usize; 3] = [12, 6, 2];
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(place) = rest.find('\\') {
        plain.push_str(&rest[..place]);
        rest = &rest[place..];
        let one_character = |length: usize| {
            let character: char =
                serde_json::from_str(&format!("\"{}\"", rest.get(..length)?)).ok()?;
            Some((character, length))
        };
        let (character, length) = LENGTHS
            .into_iter()
            .find_map(one_character)
            .unwrap_or(('\\', 1));
        plain.push(character);
        rest = &rest[length..];
    }
    plain + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_holds_whatever_its_white_space_and_escapes() {
        let result = Quotable::new(
            r#"{"line":"disk \"orders\"\n    is full","at":"caf\u00e9 \ud83d\ude00 C:\\new","n":10}"#,
        );
        let faithful = [
            "disk \"orders\" is full",
            r#"disk \"orders\"\n    is full"#,
            "disk \\\"orders\\\"\nis full",
            "café 😀",
            r"C:\new",
            r#""n": 10"#,
        ];
        for quote in faithful {
            assert!(result.holds(quote), "{quote}");
        }
        for quote in ["is empty", "isfull", "1 0", "DISK", "", " \n"] {
            assert!(!result.holds(quote), "{quote}");
        }
    }
}
