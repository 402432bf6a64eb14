//! One form of a page.

use std::borrow::Borrow;
use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;

use super::merge::{BASIS, mark};
use super::{Field, Inquiry, Posted};
use crate::frame::{Frame, address};

/// Rendered, it is the hidden fields without which a post is refused.
#[derive(Clone, Template)]
#[template(path = "parts/form.html")]
pub(crate) struct Form<'a> {
    pub(super) frame: &'a Frame,
    action: &'static str,
    subject: String,
    elsewhere: Option<String>,
    basis: String,
    pub(super) editable: bool,
    pub(super) creates: bool,
    keeps_typed: bool,
}

impl HtmlSafe for Form<'_> {}

impl<'a> Form<'a> {
    pub fn new(frame: &'a Frame, action: &'static str) -> Self {
        Self {
            frame,
            action,
            subject: String::new(),
            elsewhere: None,
            basis: String::new(),
            editable: true,
            creates: false,
            keeps_typed: false,
        }
    }

    /// Tells apart the forms of a list's rows.
    pub fn of(self, subject: impl Display) -> Self {
        Self {
            subject: subject.to_string(),
            ..self
        }
    }

    /// Posts to another page, which must offer the same form.
    pub fn at(self, path: impl Display) -> Self {
        Self {
            elsewhere: Some(path.to_string()),
            ..self
        }
    }

    /// For a button that replaces or erases something: it works only while that is still as the page showed it.
    pub fn while_still(self, shown: impl Display) -> Self {
        Self {
            basis: mark(&shown.to_string()),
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

    /// Where it makes something new, its fields' values are stored nowhere and only suggest.
    pub fn creates(self, creates: impl Borrow<bool>) -> Self {
        Self {
            creates: *creates.borrow(),
            ..self
        }
    }

    /// For a form whose answer is shown beside it, such as a preview.
    pub fn keeps_typed(self) -> Self {
        Self {
            keeps_typed: true,
            ..self
        }
    }

    pub fn url(&self) -> String {
        if !self.editable {
            return self.frame.path.clone();
        }
        let (path, query) = match &self.elsewhere {
            Some(path) => (path, Default::default()),
            None => (&self.frame.path, self.frame.query.clone()),
        };
        address(
            path,
            &query.with("do", self.action).with("of", &self.subject),
        )
    }

    fn is_here(&self) -> bool {
        self.editable
            && self
                .elsewhere
                .as_ref()
                .is_none_or(|path| *path == self.frame.path)
    }

    /// Its post, if its fields are to show that again.
    pub(super) fn returned(&self) -> Option<&'a Posted> {
        let posted = self.frame.posted.as_ref().filter(|_| self.is_here())?;
        let is_own = posted.action == self.action && posted.subject == self.subject;
        (is_own && (posted.error.is_some() || self.keeps_typed)).then_some(posted)
    }

    pub fn was_refused(&self) -> bool {
        self.returned().is_some_and(|posted| posted.error.is_some())
    }

    pub(super) fn inquiry(&self) -> Option<&'a Inquiry> {
        let inquiry = self.frame.inquiry.as_deref().filter(|_| self.is_here());
        inquiry.filter(|inquiry| inquiry.is_about(self.action, &self.subject))
    }

    /// Rendering the form is what offers it.
    fn declare(&self) -> &'static str {
        self.inquiry().inspect(|inquiry| inquiry.offer(&self.basis));
        ""
    }

    /// `kind` is an input's type, or `textarea`, `select`, `radios`, `checkboxes`, `list` for any number of texts, or
    /// `secret` for a key of another system.
    pub fn field(&self, kind: &'static str, name: &'static str, label: impl Display) -> Field<'a> {
        Field::new(self.clone(), kind, name, label.to_string())
    }

    /// The whole form as one button.
    pub fn button(&self, label: &'static str) -> Button<'a> {
        Button {
            form: self.clone(),
            label,
            id: self.frame.fresh_id(),
            question: None,
            is_risky: false,
        }
    }
}

#[derive(Template)]
#[template(path = "parts/button.html")]
pub(crate) struct Button<'a> {
    form: Form<'a>,
    label: &'static str,
    id: String,
    question: Option<(String, String)>,
    is_risky: bool,
}

impl HtmlSafe for Button<'_> {}

impl Button<'_> {
    /// Asks first, in a popover, which browsers open without a script.
    pub fn asking(self, question: impl Display, consequence: impl Display) -> Self {
        Self {
            is_risky: true,
            ..self.confirming(question, consequence)
        }
    }

    /// The same, for a step that can be undone.
    pub fn confirming(self, question: impl Display, consequence: impl Display) -> Self {
        Self {
            question: Some((question.to_string(), consequence.to_string())),
            ..self
        }
    }
}
