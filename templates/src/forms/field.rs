//! One field of a form.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::people::passwords::MIN_CHARS;

use super::merge::{SEEN, Stored, mark};
use super::posted::LABEL;
use super::{Form, SEALED};
use crate::choices::Choice;

#[derive(Template)]
#[template(path = "parts/field.html")]
pub(crate) struct Field<'a> {
    form: Form<'a>,
    kind: &'static str,
    name: &'static str,
    id: String,
    label: String,
    hint: String,
    /// Absent if the field edits nothing that exists.
    stored: Option<Vec<String>>,
    suggested: Option<Vec<String>>,
    choices: Vec<Choice>,
    attributes: Vec<(&'static str, String)>,
}

impl HtmlSafe for Field<'_> {}

fn texts(values: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

impl<'a> Field<'a> {
    pub(super) fn new(
        form: Form<'a>,
        kind: &'static str,
        name: &'static str,
        label: String,
    ) -> Self {
        Self {
            id: form.frame.fresh_id(),
            form,
            kind,
            name,
            label,
            hint: String::new(),
            stored: None,
            suggested: None,
            choices: Vec::new(),
            attributes: Vec::new(),
        }
    }

    /// What is stored now. A person who leaves it alone saves whatever is stored by then.
    pub fn value(self, value: impl Display) -> Self {
        self.values([value])
    }

    /// Takes an `Option` too.
    pub fn values(self, values: impl IntoIterator<Item = impl Display>) -> Self {
        if self.form.creates {
            return self.suggest(values);
        }
        Self {
            stored: Some(texts(values)),
            ..self
        }
    }

    /// What the field holds at first, and sends unless the person changes it. Takes an `Option` too.
    pub fn suggest(self, values: impl IntoIterator<Item = impl Display>) -> Self {
        Self {
            suggested: Some(texts(values)),
            ..self
        }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self {
            hint: hint.to_string(),
            ..self
        }
    }

    pub fn choices(self, choices: Vec<Choice>) -> Self {
        Self { choices, ..self }
    }

    pub fn set(mut self, attribute: &'static str, value: impl Display) -> Self {
        self.attributes.push((attribute, value.to_string()));
        self
    }

    pub fn required(self) -> Self {
        if self.is_kept() {
            self
        } else {
            self.set("required", "")
        }
    }

    pub fn placeholder(self, text: impl Display) -> Self {
        self.set("placeholder", text)
    }

    pub fn range(self, min: u64, max: u64) -> Self {
        self.set("min", min).set("max", max)
    }

    pub fn dollars(self) -> Self {
        self.set("min", 0).set("step", "any")
    }

    /// A permanent name, which a script proposes from the form's title.
    pub fn slug(self) -> Self {
        self.required()
            .set("maxlength", 64)
            .set("autocapitalize", "none")
            .set("data-slug", "")
    }

    pub fn new_password(self) -> Self {
        let field = self
            .required()
            .set("minlength", MIN_CHARS)
            .set("autocomplete", "new-password");
        field.hint(format!("At least {MIN_CHARS} characters."))
    }
}

/// What the template asks.
impl Field<'_> {
    fn is_set(&self) -> bool {
        matches!(self.kind, "checkboxes" | "list")
    }

    fn is_hidden_text(&self) -> bool {
        matches!(self.kind, "password" | "secret")
    }

    fn attribute(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.attributes.iter().find(|(name, _)| *name == wanted)?;
        Some(value)
    }

    fn shown(&self) -> Vec<&str> {
        match self.form.returned() {
            _ if self.is_hidden_text() => Vec::new(),
            Some(posted) => posted.fields.all(self.name).collect(),
            None => self
                .suggested
                .as_ref()
                .or(self.stored.as_ref())
                .into_iter()
                .flatten()
                .map(String::as_str)
                .collect(),
        }
    }

    fn holds(&self, choice: &Choice) -> bool {
        self.shown().contains(&choice.value.as_str())
    }

    /// A value that is no longer among the choices. A select that lacked it would send another without a word.
    fn stray(&self) -> Option<&str> {
        let value = *self.shown().first().filter(|value| !value.is_empty())?;
        self.choices
            .iter()
            .all(|choice| choice.value != value)
            .then_some(value)
    }

    fn in_words(&self, values: &[impl AsRef<str>]) -> String {
        let label = |value: &str| {
            let choice = self.choices.iter().find(|choice| choice.value == value);
            choice.map_or(value, |choice| &choice.label).to_owned()
        };
        let words = Vec::from_iter(values.iter().map(|value| label(value.as_ref()))).join(", ");
        if words.is_empty() {
            self.attribute("placeholder").unwrap_or("None").to_owned()
        } else {
            words
        }
    }

    fn error(&self) -> Option<&str> {
        let posted = self.form.returned()?;
        let error = posted
            .error
            .as_ref()
            .filter(|error| error.field == Some(self.name))?;
        posted.error_shown.set(true);
        Some(&error.detail)
    }

    /// What somebody else has made of it, if the person changed it too.
    fn theirs(&self) -> Option<&[String]> {
        let posted = self
            .form
            .returned()
            .filter(|posted| posted.conflicts.contains(&self.name))?;
        posted.error_shown.set(true);
        self.stored.as_deref()
    }

    /// Whether it is a secret that was typed before a refusal.
    fn is_kept(&self) -> bool {
        self.kind == "secret"
            && self
                .form
                .returned()
                .is_some_and(|posted| posted.fields.has(self.name))
    }

    fn as_stored(&self) -> Option<Stored> {
        let stored = self.stored.as_ref()?;
        let values = if self.is_set() {
            stored.clone()
        } else {
            vec![stored.join("\n")]
        };
        let has_control = |value: &&String| {
            self.kind != "checkboxes" || self.choices.iter().any(|choice| choice.value == **value)
        };
        let as_sent = |value: &String| match self.kind {
            "textarea" | "list" => value.replace("\r\n", "\n").replace('\r', "\n"),
            _ => value.replace(['\r', '\n'], ""),
        };
        let marks = values
            .iter()
            .filter(has_control)
            .map(|value| mark(&as_sent(value)))
            .collect();
        Some(Stored {
            name: self.name,
            is_set: self.is_set(),
            values,
            marks,
        })
    }

    /// The hidden fields that go with it. Rendering them is what tells an inquiry of it.
    fn companions(&self) -> Vec<(String, String)> {
        let named = |prefix: &str| format!("{prefix}{}", self.name);
        let returned = self.form.returned();
        returned.inspect(|posted| posted.fields_shown.borrow_mut().push(self.name));
        let stored = self.as_stored();
        let marks = match returned {
            Some(posted) => texts(posted.fields.all(&named(SEEN))),
            None => stored
                .iter()
                .flat_map(|stored| stored.marks.clone())
                .collect(),
        };
        if let (Some(inquiry), Some(stored)) = (self.form.inquiry(), stored) {
            inquiry.add(stored);
        }
        if self.kind == "secret" || self.attribute("data-private").is_some() {
            self.form
                .inquiry()
                .inspect(|inquiry| inquiry.add_secret(self.name));
        }
        let mut hidden = Vec::from_iter(marks.into_iter().map(|mark| (named(SEEN), mark)));
        if self.is_kept() {
            let sealed =
                returned.and_then(|posted| self.form.frame.seal(posted.fields.get(self.name)));
            hidden.extend(sealed.map(|sealed| (named(SEALED), sealed)));
        } else if !self.is_hidden_text()
            && !matches!(self.kind, "select" | "radios" | "checkboxes" | "file")
        {
            hidden.push((named(LABEL), self.label.clone()));
        }
        hidden
    }
}
