//! The names and values of a query string or a posted form.

use std::str::FromStr;

use delegant_platform::model::money::Money;
use delegant_platform::model::text;
use delegant_platform::{Error, Result};

#[derive(Clone, Default)]
pub struct Fields(Vec<(String, String)>);

/// Browsers send every line break as CRLF, and this is the one place that undoes it.
impl FromIterator<(String, String)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name, value.replace("\r\n", "\n")))
                .collect(),
        )
    }
}

/// Far more than any form has. Each takes some fifty bytes, however short it is.
const MAX_FIELDS: usize = 20_000;

impl Fields {
    pub fn decode(encoded: &[u8]) -> Result<Self> {
        if encoded
            .split(|byte| *byte == b'&')
            .nth(MAX_FIELDS)
            .is_some()
        {
            return Err(Error::new(
                delegant_platform::ErrorKind::TooLarge,
                "too_large",
                "A form has at most 20,000 fields.",
            ));
        }
        serde_urlencoded::from_bytes::<Vec<_>>(encoded)
            .map(Self::from_iter)
            .map_err(Error::malformed)
    }

    pub fn encode(&self) -> String {
        serde_urlencoded::to_string(&self.0).unwrap_or_default()
    }

    /// The same fields with one replaced, or removed if the value is empty.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|(other, _)| other != name);
        self.0
            .extend((!value.is_empty()).then(|| (name.to_owned(), value.to_owned())));
        self
    }

    pub fn replace(&mut self, name: &str, values: Vec<String>) {
        self.0.retain(|(other, _)| other != name);
        self.0
            .extend(values.into_iter().map(|value| (name.to_owned(), value)));
    }

    /// The rest of each name that has this start, with its value.
    pub fn starting_with<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(start)?, value.as_str())))
    }

    /// The values that are not blank.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.all(name)
            .filter(|value| !value.trim().is_empty())
            .map(str::to_owned)
            .collect()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |(other, _)| other == name)
            .map(|(_, value)| value.as_str())
    }

    /// The value as it was typed, or nothing.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).to_owned()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).trim().is_empty()
    }

    /// The value, unless it was left blank.
    pub fn given(&self, name: &str) -> Option<String> {
        self.has(name).then(|| self.get(name).trim().to_owned())
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        self.get(name)
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Names with commas or spaces between them.
    pub fn words(&self, name: &str) -> Vec<String> {
        let words = self.get(name).split([',', ' ', '\n']);
        words
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// `expected` completes "… is not".
    pub fn parsed<T: FromStr>(&self, name: &'static str, expected: &str) -> Result<Option<T>> {
        let wrong = |typed: &str| {
            Error::invalid(
                name,
                format!("{:?} is not {expected}.", text::clip(typed, 40)),
            )
        };
        self.given(name)
            .map(|typed| typed.parse().map_err(|_| wrong(&typed)))
            .transpose()
    }

    pub fn number<T: FromStr>(&self, name: &'static str) -> Result<Option<T>> {
        self.parsed(name, "a whole number in the allowed range")
    }

    pub fn choice<T: FromStr>(&self, name: &'static str) -> Result<Option<T>> {
        self.parsed(name, &format!("a known {name}"))
    }

    pub fn chosen<T: FromStr>(&self, name: &'static str) -> Result<T> {
        self.choice(name)?
            .ok_or_else(|| Error::invalid(name, format!("Choose the {name}.")))
    }

    pub fn money(&self, name: &'static str) -> Result<Option<Money>> {
        let dollars = self.parsed(name, "an amount such as 2.50")?;
        let amount = dollars.map(Money::from_dollars).transpose();
        let amount = amount.map_err(|why| Error::invalid(name, format!("Out of range: {why}.")))?;
        if amount.map(Money::dollars) != dollars {
            return Err(Error::invalid(
                name,
                "An amount has at most six decimal places. A price is for a million tokens.",
            ));
        }
        Ok(amount)
    }
}
