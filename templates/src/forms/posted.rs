//! A form that came back, to be shown again as it was typed.

use std::cell::{Cell, RefCell};

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::Error;

use super::Fields;
use super::merge::{SEEN, mark};

/// Before the name of a field that is typed in, it names the field that has its label.
pub(super) const LABEL: &str = "label:";
/// Before the name of a secret, it names the field that carries it, encrypted, through a refusal.
pub const SEALED: &str = "sealed:";

#[derive(Clone, Default)]
pub struct Posted {
    pub action: String,
    pub subject: String,
    pub fields: Fields,
    /// Its detail is fit to be shown.
    pub error: Option<Error>,
    /// The fields that somebody else has changed too.
    pub(super) conflicts: Vec<&'static str>,
    /// A field has shown the error, so the page need not.
    pub(crate) error_shown: Cell<bool>,
    /// The fields that the page still has, which hold what was typed.
    pub(super) fields_shown: RefCell<Vec<&'static str>>,
}

impl Posted {
    pub fn new(action: &str, subject: &str, fields: Fields) -> Self {
        Self {
            action: action.to_owned(),
            subject: subject.to_owned(),
            fields,
            ..Self::default()
        }
    }

    pub(crate) fn unsent(&self) -> Unsent {
        Unsent::but_for(&self.fields, &self.fields_shown.borrow())
    }
}

/// What was typed into fields that are no longer there to hold it.
#[derive(Default, Template)]
#[template(path = "parts/unsent.html")]
pub struct Unsent {
    /// Each with its field's label.
    texts: Vec<(String, String)>,
}

impl HtmlSafe for Unsent {}

impl Unsent {
    pub fn of(fields: &Fields) -> Self {
        Self::but_for(fields, &[])
    }

    fn but_for(fields: &Fields, shown: &[&str]) -> Self {
        let mut texts = Vec::new();
        let labels = fields.starting_with(LABEL);
        for (name, label) in labels.filter(|(name, _)| !shown.contains(name)) {
            let marks_name = format!("{SEEN}{name}");
            let is_new = |text: &&str| {
                !text.trim().is_empty() && fields.all(&marks_name).all(|seen| seen != mark(text))
            };
            texts.extend(
                fields
                    .all(name)
                    .filter(is_new)
                    .map(|text| (label.to_owned(), text.to_owned())),
            );
        }
        Self { texts }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }
}
