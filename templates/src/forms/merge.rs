//! Saving only what the person changed.
//!
//! A field carries a mark of the stored value that it was shown with. When its form is posted, the page is first rendered
//! again, to learn whether it still offers that form and what is stored now. A field that the person left alone then
//! takes the present value, and one that both they and somebody else changed is a conflict. A secret is meant for the
//! form as the person saw it, its address above all, so with a secret any change by somebody else is a conflict.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};

use delegant_platform::{Error, Result};

use super::{Fields, Posted};

/// Before a field's name, it names the field that has its marks.
pub(super) const SEEN: &str = "seen:";
/// The field with the mark of what a button is about.
pub(super) const BASIS: &str = "basis";

const GONE: &str = "What it was for has been changed or removed since the page was loaded, or your role has changed.";

pub(super) fn mark(value: &str) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// What is stored for one field.
pub(super) struct Stored {
    pub name: &'static str,
    /// Its values come and go one by one, as ticked boxes do.
    pub is_set: bool,
    pub values: Vec<String>,
    /// Of the values as a browser would send them back untouched.
    pub marks: Vec<String>,
}

/// What a page that is being rendered says of one of its forms.
pub struct Inquiry {
    action: String,
    subject: String,
    basis: String,
    is_offered: Cell<bool>,
    /// Why the page may lack a form that it had.
    reason: RefCell<Option<String>>,
    stored: RefCell<Vec<Stored>>,
    secrets: RefCell<Vec<&'static str>>,
}

impl Inquiry {
    pub fn about(posted: &Posted) -> Self {
        Self {
            action: posted.action.clone(),
            subject: posted.subject.clone(),
            basis: posted.fields.text(BASIS),
            is_offered: Cell::default(),
            reason: RefCell::default(),
            stored: RefCell::default(),
            secrets: RefCell::default(),
        }
    }

    pub(super) fn is_about(&self, action: &str, subject: &str) -> bool {
        self.action == action && self.subject == subject
    }

    pub(super) fn offer(&self, basis: &str) {
        self.is_offered
            .set(self.is_offered.get() || self.basis == basis);
    }

    pub(crate) fn explain(&self, reason: String) {
        self.reason.replace(Some(reason));
    }

    pub(super) fn add(&self, field: Stored) {
        let mut stored = self.stored.borrow_mut();
        match stored.iter_mut().find(|other| other.name == field.name) {
            // Several groups of boxes may share a name, and each marks its own.
            Some(other) => other.marks.extend(field.marks),
            None => stored.push(field),
        }
    }

    pub(super) fn add_secret(&self, name: &'static str) {
        self.secrets.borrow_mut().push(name);
    }

    /// Brings a posted form up to date, or says why it must not be acted on.
    pub fn settle(&self, posted: &mut Posted) -> Result<()> {
        if !self.is_offered.get() {
            let reason = self.reason.take();
            let reason = reason.as_deref().unwrap_or(GONE);
            return Err(Error::conflict(
                "form_gone",
                format!("Nothing was changed. {reason}"),
            ));
        }
        let has_secret = self
            .secrets
            .borrow()
            .iter()
            .any(|name| posted.fields.has(name));
        for stored in self.stored.borrow().iter() {
            if !merge(&mut posted.fields, stored, has_secret) {
                posted.conflicts.push(stored.name);
            }
        }
        if posted.conflicts.is_empty() {
            return Ok(());
        }
        Err(Error::conflict(
            "form_conflict",
            "Nothing was saved: somebody changed the same thing while you were editing.",
        ))
    }
}

/// Says whether it went without a conflict. Either way the field then counts as having seen what is stored.
fn merge(fields: &mut Fields, stored: &Stored, has_secret: bool) -> bool {
    let marks_name = format!("{SEEN}{}", stored.name);
    let seen = Vec::from_iter(fields.all(&marks_name));
    let was_seen = |value: &str| seen.contains(&mark(&value.replace("\r\n", "\n")).as_str());
    let mine = Vec::from_iter(fields.all(stored.name).map(str::to_owned));
    let they_changed = !seen.is_empty() && seen != stored.marks;
    let mut is_clean = true;
    let merged = if stored.is_set {
        let is_in = |values: &[String], value: &str| {
            values.iter().any(|other| other.lines().eq(value.lines()))
        };
        let kept = stored
            .values
            .iter()
            .filter(|value| !was_seen(value) || is_in(&mine, value));
        let added = mine.iter().filter(|value| {
            !value.trim().is_empty() && !was_seen(value) && !is_in(&stored.values, value)
        });
        kept.chain(added).cloned().collect()
    } else if mine.iter().all(|value| was_seen(value)) && !(has_secret && they_changed) {
        stored.values.clone()
    } else {
        is_clean = !they_changed || mine.concat().trim() == stored.values.concat().trim();
        mine
    };
    fields.replace(stored.name, merged);
    fields.replace(&marks_name, stored.marks.clone());
    is_clean
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(is_set: bool, seen: &[&str], mine: &[&str], theirs: &[&str]) -> (Vec<String>, bool) {
        let marks = |values: &[&str]| Vec::from_iter(values.iter().map(|value| mark(value)));
        let texts = |values: &[&str]| Vec::from_iter(values.iter().map(ToString::to_string));
        let mut fields = Fields::default();
        fields.replace("seen:x", marks(seen));
        fields.replace("x", texts(mine));
        let stored = Stored {
            name: "x",
            is_set,
            values: texts(theirs),
            marks: marks(theirs),
        };
        let is_clean = merge(&mut fields, &stored, false);
        (fields.all("x").map(str::to_owned).collect(), is_clean)
    }

    #[test]
    fn a_value_is_that_of_whoever_changed_it() {
        for (mine, theirs, kept, is_clean) in [
            ("a", "b", "b", true),
            ("b", "a", "b", true),
            ("b", "b", "b", true),
            ("", "a", "", true),
            ("b", "c", "b", false),
            ("", "c", "", false),
        ] {
            assert_eq!(
                merged(false, &["a"], &[mine], &[theirs]),
                (vec![kept.to_owned()], is_clean)
            );
        }
    }

    #[test]
    fn a_set_takes_what_each_side_added_and_removed() {
        let (values, is_clean) = merged(
            true,
            &["a", "b", "c"],
            &["a", "b", "d", ""],
            &["a", "c", "e"],
        );
        assert_eq!(values, ["a", "e", "d"]);
        assert!(is_clean);
    }
}
