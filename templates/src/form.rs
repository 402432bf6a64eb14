//! Forms and their fields. A field shows what was typed and its own error, so no page has to remember to.

use std::borrow::Borrow;
use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::people::passwords::MIN_CHARS;

use crate::choices::Choice;
use crate::frame::{Frame, Posted, address};

/// Rendered, it is the hidden field without which a post is refused.
#[derive(Clone, Template)]
#[template(
    source = r#"<input type="hidden" name="csrf" value="{{ frame.form_token }}">"#,
    ext = "html"
)]
pub(crate) struct Form<'a> {
    frame: &'a Frame,
    action: &'static str,
    subject: String,
    elsewhere: Option<String>,
    editable: bool,
}

impl HtmlSafe for Form<'_> {}

impl<'a> Form<'a> {
    pub fn new(frame: &'a Frame, action: &'static str) -> Self {
        Self {
            frame,
            action,
            subject: String::new(),
            elsewhere: None,
            editable: true,
        }
    }

    /// Tells apart the forms of a list's rows.
    pub fn of(self, subject: impl Display) -> Self {
        Self {
            subject: subject.to_string(),
            ..self
        }
    }

    /// Posts to another page.
    pub fn at(self, path: impl Display) -> Self {
        Self {
            elsewhere: Some(path.to_string()),
            ..self
        }
    }

    /// For someone who may only look, the fields become plain text.
    pub fn editable(self, editable: impl Borrow<bool>) -> Self {
        Self {
            editable: *editable.borrow(),
            ..self
        }
    }

    pub fn url(&self) -> String {
        if self.editable {
            self.url_to(self.action)
        } else {
            self.frame.path.clone()
        }
    }

    /// For a second button, which sends the same fields to another action.
    pub fn url_to(&self, action: &str) -> String {
        let query = if self.elsewhere.is_some() {
            Default::default()
        } else {
            self.frame.query.clone()
        };
        let path = self.elsewhere.as_ref().unwrap_or(&self.frame.path);
        address(path, &query.with("do", action).with("of", &self.subject))
    }

    fn posted(&self) -> Option<&'a Posted> {
        self.frame
            .posted
            .as_ref()
            .filter(|posted| posted.action == self.action && posted.subject == self.subject)
    }

    pub fn was_refused(&self) -> bool {
        self.posted().is_some_and(|posted| posted.error.is_some())
    }

    /// `kind` is an input's type, or `textarea`, `select`, `radios` or `checkboxes`.
    pub fn field(&self, kind: &'static str, name: &'static str, label: impl Display) -> Field<'a> {
        Field {
            kind,
            name,
            id: self.frame.fresh_id(),
            label: label.to_string(),
            posted: self.posted().filter(|posted| posted.error.is_some()),
            editable: self.editable,
            ..Field::default()
        }
    }

    /// The whole form as one button.
    pub fn button(&self, label: &'static str) -> Button<'a> {
        Button {
            form: self.clone(),
            label,
            id: self.frame.fresh_id(),
            question: None,
        }
    }
}

#[derive(Default, Template)]
#[template(path = "parts/field.html")]
pub(crate) struct Field<'a> {
    kind: &'static str,
    name: &'static str,
    id: String,
    label: String,
    hint: String,
    values: Vec<String>,
    choices: Vec<Choice>,
    attributes: Vec<(&'static str, String)>,
    posted: Option<&'a Posted>,
    editable: bool,
}

impl HtmlSafe for Field<'_> {}

impl Field<'_> {
    pub fn value(self, value: impl Display) -> Self {
        self.values([value])
    }

    /// Takes an `Option` too.
    pub fn values(self, values: impl IntoIterator<Item = impl Display>) -> Self {
        Self {
            values: values.into_iter().map(|value| value.to_string()).collect(),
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
        self.set("required", "")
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
            .set("autocomplete", "off")
            .set("autocapitalize", "none")
            .set("data-slug", "")
    }

    pub fn new_password(self) -> Self {
        let least = MIN_CHARS;
        let field = self
            .required()
            .set("minlength", least)
            .set("autocomplete", "new-password");
        field.hint(format!("At least {least} characters."))
    }

    fn shown(&self) -> Vec<&str> {
        match self.posted {
            _ if self.kind == "password" => Vec::new(),
            Some(posted) => posted.fields.all(self.name).collect(),
            None => self.values.iter().map(String::as_str).collect(),
        }
    }

    fn holds(&self, choice: &Choice) -> bool {
        self.shown().contains(&choice.value.as_str())
    }

    fn in_words(&self) -> String {
        let labels = self
            .choices
            .iter()
            .filter(|choice| self.holds(choice))
            .map(|choice| choice.label.as_str());
        let words = if self.choices.is_empty() {
            self.shown()
        } else {
            labels.collect()
        }
        .join(", ");
        let placeholder = self
            .attributes
            .iter()
            .find(|(name, _)| *name == "placeholder");
        if words.is_empty() {
            placeholder.map_or("None", |(_, text)| text).to_owned()
        } else {
            words
        }
    }

    fn error(&self) -> Option<&str> {
        let posted = self.posted?;
        let error = posted
            .error
            .as_ref()
            .filter(|error| error.field == Some(self.name))?;
        posted.error_shown.set(true);
        Some(&error.detail)
    }
}

#[derive(Template)]
#[template(path = "parts/button.html")]
pub(crate) struct Button<'a> {
    form: Form<'a>,
    label: &'static str,
    id: String,
    question: Option<(String, String)>,
}

impl HtmlSafe for Button<'_> {}

impl Button<'_> {
    /// Asks first, in a popover, which browsers open without a script.
    pub fn asking(self, question: impl Display, consequence: impl Display) -> Self {
        Self {
            question: Some((question.to_string(), consequence.to_string())),
            ..self
        }
    }
}
