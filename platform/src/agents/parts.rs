//! An agent as a list of named parts, such as `model`, `limits.max_steps`, `files.soul` and `links.dba`. A draft holds
//! some of them, and two versions are compared by them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::agents::settings::AgentChange;
use crate::agents::workspace::File;
use crate::model::agents::{Agent, SETTINGS};
use crate::model::files::FileName;
use crate::model::text;
use crate::{Error, Result};

/// Settings under the names that `PATCH` has for them.
pub type SettingsByName = Map<String, Value>;
pub type Texts = BTreeMap<FileName, String>;
pub(crate) type Parts = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PartChange {
    pub part: String,
    /// As text. It is empty for what is not set.
    pub before: String,
    pub after: String,
}

pub(crate) fn of_agent(agent: &Agent, files: &[File]) -> Parts {
    let texts = files.iter().map(|file| (file.name, file.content.clone()));
    join(agent.settings(), texts.collect())
}

pub(crate) fn join(mut settings: SettingsByName, files: Texts) -> Parts {
    let mut parts = Parts::new();
    if let Some(Value::Object(limits)) = settings.remove("limits") {
        parts.extend(
            limits
                .into_iter()
                .map(|(name, value)| (format!("limits.{name}"), value)),
        );
    }
    parts.extend(settings);
    parts.extend(
        files
            .into_iter()
            .map(|(name, text)| (of_file(name), text.into())),
    );
    parts
}

pub(crate) fn of_file(name: FileName) -> String {
    format!("files.{name}")
}

pub(crate) fn split(parts: &Parts) -> (SettingsByName, Texts) {
    let mut settings = Map::new();
    let mut files = Texts::new();
    for (part, value) in parts {
        match part.split_once('.') {
            Some(("files", name)) => {
                files.extend(name.parse().ok().zip(value.as_str().map(str::to_owned)))
            }
            Some((group, name)) => settings.entry(group).or_insert(json!({}))[name] = value.clone(),
            None => drop(settings.insert(part.clone(), value.clone())),
        }
    }
    (settings, files)
}

/// The change that gives an agent these settings.
pub(crate) fn change_to(settings: &SettingsByName) -> Result<AgentChange> {
    let refusal = |why: String| Error::invalid("settings", text::clip(&why, 500));
    if let Some(other) = settings
        .keys()
        .find(|name| !SETTINGS.contains(&name.as_str()))
    {
        let other = text::clip(other, 80);
        return Err(refusal(format!(
            "{other:?} is not one of {}.",
            SETTINGS.join(", ")
        )));
    }
    serde_path_to_error::deserialize(Value::from(settings.clone()))
        .map_err(|error| refusal(format!("settings.{error}.")))
}

pub(crate) fn changes(before: &Parts, after: &Parts) -> Vec<PartChange> {
    let names = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let changed = names
        .into_iter()
        .filter(|part| before.get(*part) != after.get(*part));
    let change = |part: &String| PartChange {
        part: part.clone(),
        before: before.get(part).map(as_text).unwrap_or_default(),
        after: after.get(part).map(as_text).unwrap_or_default(),
    };
    changed.map(change).collect()
}

/// With a line for each item, so that a diff shows which one changed.
pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "(none)".to_owned(),
        Value::Array(items) => Vec::from_iter(items.iter().map(as_text)).join("\n"),
        Value::Object(members) => {
            let lines = members.iter().flat_map(|(name, value)| {
                Vec::from_iter(as_text(value).lines().map(|line| format!("{name}: {line}")))
            });
            Vec::from_iter(lines).join("\n")
        }
        other => other.to_string(),
    }
}
