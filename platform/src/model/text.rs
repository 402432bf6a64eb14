//! Names, email addresses and free text as people type them, checked once on their way in.

use std::fmt;
use std::ops::Deref;

use email_address::{EmailAddress, Options};
use sea_orm::DeriveValueType;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, ErrorKind, Result};

/// The permanent lowercase slug by which a team, agent or provider is addressed.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    DeriveValueType,
)]
pub struct Name(String);

impl Name {
    pub const MAX_CHARS: usize = 64;

    pub(crate) fn new(typed: &str) -> Result<Self> {
        let name = typed.trim();
        let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let hyphen_outside = name.starts_with('-') || name.ends_with('-');
        if (1..=Self::MAX_CHARS).contains(&name.len())
            && name.bytes().all(allowed)
            && !hyphen_outside
        {
            return Ok(Self(name.to_owned()));
        }
        let rule = "A name is 1 to 64 lowercase letters, digits and inner hyphens, such as \"cost-analyst\"";
        Err(Error::invalid(
            "name",
            format!("{rule}. {:?} is not one.", clip(name, 80)),
        ))
    }

    /// A name to look up. One that is ill-formed names nothing.
    pub(crate) fn of(what: &str, typed: &str) -> Result<Self> {
        Self::new(typed).map_err(|_| Error::not_found(what, typed))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// An address in the one form in which it is stored and compared.
pub(crate) fn email(field: &'static str, typed: &str) -> Result<String> {
    let address = typed.trim().to_lowercase();
    match EmailAddress::parse_with_options(&address, Options::default().without_display_text()) {
        Ok(_) if !address.contains(char::is_control) => Ok(address),
        _ => Err(Error::invalid(
            field,
            format!("{:?} is not an email address.", clip(typed, 80)),
        )),
    }
}

/// Text that may be empty. NUL is refused because PostgreSQL can't store it.
pub(crate) fn document(field: &'static str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        let detail = format!(
            "The {field} is {} bytes, over the limit of {} KiB.",
            text.len(),
            max_bytes / 1024
        );
        return Err(Error::new(ErrorKind::TooLarge, "too_large", detail).on(field));
    }
    if text.contains('\0') {
        return Err(Error::invalid(
            field,
            format!("The {field} holds a NUL character, so it is not text."),
        ));
    }
    Ok(())
}

/// A document that must say something.
pub(crate) fn message(field: &'static str, text: &str, max_bytes: usize) -> Result<()> {
    document(field, text, max_bytes)?;
    if text.trim().is_empty() {
        Err(Error::invalid(field, format!("The {field} is empty.")))
    } else {
        Ok(())
    }
}

/// A short text, without the space around it.
pub(crate) fn phrase(field: &'static str, typed: &str, max_chars: usize) -> Result<String> {
    let text = typed.trim();
    let chars = text.chars().count();
    if chars > max_chars {
        return Err(Error::invalid(
            field,
            format!("The {field} has {chars} characters; the limit is {max_chars}."),
        ));
    }
    message(field, text, usize::MAX)?;
    Ok(text.to_owned())
}

/// A key or token as it was pasted, fit to be sent in a header.
pub(crate) fn credential(field: &'static str, typed: &SecretString) -> Result<SecretString> {
    let secret = typed.expose_secret().trim();
    if secret.len() > 8192
        || !secret
            .bytes()
            .all(|byte| byte.is_ascii_graphic() || byte == b' ')
    {
        return Err(Error::invalid(
            field,
            "A secret is one line of ASCII. Copy it again.",
        ));
    }
    Ok(secret.into())
}

/// A model's text, made fit for a column.
pub fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// The first `max_chars` characters.
pub fn clip(text: &str, max_chars: usize) -> &str {
    text.char_indices()
        .nth(max_chars)
        .map_or(text, |(end, _)| &text[..end])
}

/// The text as one line of at most `max_chars` characters, with an ellipsis where it was cut.
pub fn headline(text: &str, max_chars: usize) -> String {
    let words =
        clip(text.trim(), max_chars * 4).split(|c: char| c.is_whitespace() || c.is_control());
    let line = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    if line.chars().count() <= max_chars {
        line
    } else {
        format!("{}…", clip(&line, max_chars - 1).trim_end())
    }
}

/// The words of a text in lowercase ASCII, joined by hyphens, as a name has them. It is empty if there are none.
pub(crate) fn slug(text: &str, max_chars: usize) -> String {
    let spelt = deunicode::deunicode(clip(text, max_chars * 4)).to_lowercase();
    let words = spelt
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    clip(&Vec::from_iter(words).join("-"), max_chars)
        .trim_end_matches('-')
        .to_owned()
}

/// A file's text, with its line ends made alike.
pub fn decode(content: &[u8]) -> Result<String> {
    let (text, _, is_broken) = encoding_rs::UTF_8.decode(content);
    if is_broken || text.contains('\0') {
        return Err(Error::invalid(
            "file",
            "The file is not text in UTF-8, or in UTF-16 with a byte order mark. Save it as UTF-8.",
        ));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Slack reads angle brackets as mentions and links.
pub fn escaped_for_slack(words: &str) -> String {
    words
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// With one space between its words.
pub(crate) fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
