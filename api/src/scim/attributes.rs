//! Users and groups as SCIM writes them, and as directories really do.

use std::fmt::Display;

use delegant_platform::people::directory::{Group, Profile, Stored};
use delegant_platform::{Error, Result};
use scim_v2::filter::AttrPath;
use scim_v2::schema_urns;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    User,
    Group,
}

impl Kind {
    pub fn name(self) -> &'static str {
        if self == Self::User { "User" } else { "Group" }
    }

    pub fn schema(self) -> &'static str {
        if self == Self::User {
            schema_urns::USER
        } else {
            schema_urns::GROUP
        }
    }

    pub fn location(self, root: &str, id: impl Display) -> String {
        format!("{root}/{}s/{id}", self.name())
    }
}

/// The attributes and sub-attributes that are kept. Any other is ignored, so that a directory's default mappings work.
const KEPT: [&str; 13] = [
    "active",
    "displayName",
    "emails",
    "externalId",
    "familyName",
    "formatted",
    "givenName",
    "members",
    "name",
    "primary",
    "type",
    "userName",
    "value",
];

/// Names are the same in any case.
pub fn kept(name: &str) -> Option<&'static str> {
    KEPT.into_iter()
        .find(|kept| kept.eq_ignore_ascii_case(name))
}

/// `None` for an extension's attribute.
pub fn core_name(path: &AttrPath) -> Option<&str> {
    let is_core = |uri: &String| {
        [Kind::User, Kind::Group]
            .iter()
            .any(|kind| kind.schema().eq_ignore_ascii_case(uri))
    };
    path.uri.as_ref().is_none_or(is_core).then_some(&path.name)
}

/// With only the attributes that are kept, each under its usual name. Entra writes a boolean as `"False"`.
pub fn tidied(name: &str, value: Value) -> Value {
    match value {
        Value::String(text) if ["active", "primary"].contains(&name) => text
            .to_lowercase()
            .parse()
            .map_or(Value::String(text), Value::Bool),
        Value::Array(items) => items.into_iter().map(|item| tidied(name, item)).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .filter_map(|(name, value)| kept(&name).map(|name| (name, tidied(name, value))))
            .collect(),
        other => other,
    }
}

/// SCIM leaves out what has no value.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name, without_nulls(value)))
            .collect(),
        other => other,
    }
}

fn read<T: serde::de::DeserializeOwned>(given: Value) -> Result<T> {
    if !given.is_object() {
        return Err(Error::malformed("The body must be a JSON object."));
    }
    serde_path_to_error::deserialize(tidied("", given))
        .map_err(|error| Error::invalid("body", format!("{:.300}.", error.to_string())))
}

pub fn to_profile(given: Value) -> Result<Profile> {
    read(given)
}

pub fn to_group(given: Value) -> Result<Group> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Written {
        display_name: String,
        external_id: Option<String>,
        members: Vec<Member>,
    }
    #[derive(Deserialize)]
    struct Member {
        value: delegant_platform::model::ids::UserId,
    }
    let Written {
        display_name,
        external_id,
        members,
    } = read(given)?;
    Ok(Group {
        name: display_name,
        external_id,
        members: members.into_iter().map(|member| member.value).collect(),
    })
}

pub fn of_group(root: &str, group: &Group) -> Value {
    let members = group
        .members
        .iter()
        .map(|id| json!({"value": id, "$ref": Kind::User.location(root, id)}));
    json!({"displayName": group.name, "externalId": group.external_id, "members": Vec::from_iter(members)})
}

pub fn resource<Id: Display, T>(
    kind: Kind,
    root: &str,
    stored: &Stored<Id, T>,
    mut content: Value,
) -> Value {
    content["schemas"] = json!([kind.schema()]);
    content["id"] = json!(stored.id.to_string());
    content["meta"] = json!({
        "resourceType": kind.name(),
        "created": stored.created_at,
        "lastModified": stored.updated_at,
        "location": kind.location(root, &stored.id),
    });
    content
}
