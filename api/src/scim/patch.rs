//! Applying a PATCH to a user or a group.

use std::collections::HashSet;

use delegant_platform::{Error, Result};
use scim_v2::filter::{AttrExp, CompValue, CompareOp, PatchPath, ValFilter};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::attributes::{core_name, kept, tidied};
use super::bad;

const LISTS: [&str; 2] = ["emails", "members"];
const MAX_OPERATIONS: usize = 1000;

#[derive(Deserialize)]
pub struct Patch {
    #[serde(rename = "Operations", alias = "operations")]
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    op: Verb,
    path: Option<String>,
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    #[serde(alias = "Add")]
    Add,
    #[serde(alias = "Remove")]
    Remove,
    #[serde(alias = "Replace")]
    Replace,
}

/// What an operation is about: `name[picked].part`.
struct Target {
    name: &'static str,
    /// The values that an item of a list must have.
    picked: Option<Map<String, Value>>,
    part: Option<&'static str>,
}

impl Patch {
    pub fn read(body: Value) -> Result<Self> {
        let patch: Self = serde_json::from_value(body).map_err(|error| {
            Error::malformed(format!("That is no PatchOp: {:.300}.", error.to_string()))
        })?;
        if patch.operations.len() > MAX_OPERATIONS {
            return Err(bad(
                "tooMany",
                format!("A PATCH has at most {MAX_OPERATIONS} operations."),
            ));
        }
        Ok(patch)
    }

    pub fn apply(self, mut resource: Value) -> Result<Value> {
        for Operation { op, path, value } in self.operations {
            // Without a path, the value's keys are paths. Entra writes `name.givenName` there.
            let changes = match (path, value) {
                (Some(path), value) => vec![(path, value)],
                (None, Value::Object(values)) if op != Verb::Remove => values.into_iter().collect(),
                (None, _) => {
                    return Err(bad(
                        "noTarget",
                        "An operation needs a path, or else an object as its value.",
                    ));
                }
            };
            for (path, value) in changes {
                if let Some(target) = Target::of(&path)? {
                    let value = tidied(target.part.unwrap_or(target.name), value);
                    target.change(&mut resource[target.name], op, value);
                }
            }
        }
        Ok(resource)
    }
}

impl Target {
    /// `None` for an attribute that is not kept.
    fn of(path: &str) -> Result<Option<Self>> {
        let parsed = path
            .parse()
            .map_err(|_| bad("invalidPath", format!("{path:.200} is not a path.")))?;
        let (attribute, filter, part) = match parsed {
            PatchPath::Attr(attribute) => (attribute.clone(), None, attribute.sub_attr),
            PatchPath::Value(picked) => (picked.attr, Some(picked.filter), picked.sub_attr),
        };
        let Some(name) = core_name(&attribute).and_then(kept) else {
            return Ok(None);
        };
        let part = match part.as_deref().map(kept) {
            Some(None) => return Ok(None),
            part => part.flatten(),
        };
        let picked = filter.as_ref().map(equalities).transpose()?;
        Ok(Some(Self { name, picked, part }))
    }

    fn change(&self, attribute: &mut Value, verb: Verb, value: Value) {
        if !LISTS.contains(&self.name) {
            return self.change_one(attribute, verb, value);
        }
        let mut items = into_list(attribute.take());
        let no_values = Map::new();
        let picked = self.picked.as_ref().unwrap_or(&no_values);
        let is_picked = |item: &Value| {
            picked
                .iter()
                .all(|(name, value)| is_same(&item[name], value))
        };
        match (verb, &self.picked, self.part) {
            (Verb::Add, None, None) => {
                let new = into_list(value);
                let known: HashSet<String> = new.iter().map(Value::to_string).collect();
                items.retain(|item| !known.contains(&item.to_string()));
                items.extend(new);
            }
            (Verb::Replace, None, None) => items = into_list(value),
            // Entra names the members that go in the value, where the standard would have all of them go.
            (Verb::Remove, None, None) if !value.is_null() => {
                let key = |item: &Value| item["value"].to_string().to_lowercase();
                let gone: HashSet<String> = into_list(value).iter().map(key).collect();
                items.retain(|item| !gone.contains(&key(item)));
            }
            (Verb::Remove, _, None) => items.retain(|item| !is_picked(item)),
            _ => {
                // Entra sets `emails[type eq "work"].value` whether or not there is such an email.
                if verb != Verb::Remove && !items.iter().any(is_picked) {
                    items.push(picked.clone().into());
                }
                for item in items.iter_mut().filter(|item| is_picked(item)) {
                    self.change_one(item, verb, value.clone());
                }
            }
        }
        *attribute = items.into();
    }

    fn change_one(&self, place: &mut Value, verb: Verb, value: Value) {
        let value = if verb == Verb::Remove {
            Value::Null
        } else {
            value
        };
        let value = match self.part {
            Some(part) => json!({part: value}),
            None => value,
        };
        match (place, value) {
            (Value::Object(old), Value::Object(new)) => old.extend(new),
            (place, value) => *place = value,
        }
    }
}

fn into_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    one.as_str()
        .zip(other.as_str())
        .map_or(one == other, |(one, other)| one.eq_ignore_ascii_case(other))
}

/// The values that a filter in brackets asks for.
pub fn equalities(filter: &ValFilter) -> Result<Map<String, Value>> {
    match filter {
        ValFilter::Attr(AttrExp::Comparison(path, CompareOp::Eq, value)) => {
            let value = match value {
                CompValue::Str(text) => json!(text),
                other => json!(*other == CompValue::True),
            };
            let name = kept(&path.name).unwrap_or(&path.name);
            Ok(Map::from_iter([(name.to_owned(), tidied(name, value))]))
        }
        ValFilter::And(all) => all.iter().try_fold(Map::new(), |mut values, filter| {
            values.extend(equalities(filter)?);
            Ok(values)
        }),
        _ => Err(unsupported()),
    }
}

pub fn unsupported() -> Error {
    bad(
        "invalidFilter",
        "A filter can have `eq` and `and`, on ids, names, emails and members.",
    )
}
