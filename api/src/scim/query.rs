//! What a request asks for: which users or groups, and which of their attributes.

use delegant_platform::people::directory::{Equal, Search};
use delegant_platform::{Error, Result};
use scim_v2::filter::{AttrExp, CompValue, CompareOp, Filter};
use serde::Deserialize;
use serde_json::Value;

use super::attributes::{Kind, core_name};
use super::bad;
use super::patch::{equalities, unsupported};

pub const MOST_PER_PAGE: i64 = 200;

/// The names are a list in a body, and one text with commas in a URL.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Query<Names = Vec<String>> {
    filter: Option<String>,
    start_index: Option<i64>,
    count: Option<i64>,
    attributes: Names,
    excluded_attributes: Names,
}

impl Query {
    pub fn of_url(query: &str) -> Result<Self> {
        let Query {
            filter,
            start_index,
            count,
            attributes,
            excluded_attributes,
        } = actix_web::web::Query::<Query<String>>::from_query(query)
            .map_err(|error| bad("invalidValue", error))?
            .0;
        let split = |names: String| {
            names
                .split_terminator(',')
                .map(|name| name.trim().to_owned())
                .collect()
        };
        Ok(Self {
            filter,
            start_index,
            count,
            attributes: split(attributes),
            excluded_attributes: split(excluded_attributes),
        })
    }

    pub fn of_body(body: Value) -> Result<Self> {
        serde_json::from_value(body).map_err(|error| {
            Error::malformed(format!(
                "That is no SearchRequest: {:.300}.",
                error.to_string()
            ))
        })
    }

    pub fn start(&self) -> u64 {
        self.start_index.unwrap_or(1).max(1).unsigned_abs()
    }

    pub fn search(&self, kind: Kind) -> Result<Search> {
        let mut all_of = Vec::new();
        if let Some(filter) = &self.filter {
            // Entra's way to look for an email is not in the standard's grammar. An account has one address anyway.
            let standard = filter.replace(r#"emails[type eq "work"].value"#, "emails.value");
            let filter = standard
                .parse()
                .map_err(|_| bad("invalidFilter", format!("{filter:.200} is not a filter.")))?;
            gather(kind, &filter, &mut all_of)?;
        }
        Ok(Search {
            all_of,
            skip: self.start() - 1,
            most: self
                .count
                .unwrap_or(MOST_PER_PAGE)
                .clamp(0, MOST_PER_PAGE)
                .unsigned_abs(),
            with_members: self.wants("members"),
        })
    }

    /// Whether an answer has the attribute at a path such as `name` or `name.givenName`, or any part of it.
    pub fn wants(&self, path: &str) -> bool {
        let path = format!("{}.", path.to_lowercase());
        let plain = |name: &String| {
            format!(
                "{}.",
                name.rsplit(':').next().unwrap_or_default().to_lowercase()
            )
        };
        let overlaps = |name: String| path.starts_with(&name) || name.starts_with(&path);
        (self.attributes.is_empty() || self.attributes.iter().map(plain).any(overlaps))
            && !self
                .excluded_attributes
                .iter()
                .any(|name| path.starts_with(&plain(name)))
    }

    pub fn narrow(&self, mut resource: Value) -> Value {
        self.narrow_under("", &mut resource);
        resource
    }

    fn narrow_under(&self, above: &str, value: &mut Value) {
        match value {
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.narrow_under(above, item)),
            Value::Object(members) => members.retain(|name, value| {
                let path = format!("{above}{name}");
                self.narrow_under(&format!("{path}."), value);
                ["id", "schemas"].contains(&path.as_str()) || self.wants(&path)
            }),
            _ => {}
        }
    }
}

fn gather(kind: Kind, filter: &Filter, all_of: &mut Vec<Equal>) -> Result<()> {
    let (path, value) = match filter {
        Filter::And(parts) => return parts.iter().try_for_each(|part| gather(kind, part, all_of)),
        Filter::Attr(AttrExp::Comparison(path, CompareOp::Eq, CompValue::Str(value)))
            if path
                .sub_attr
                .as_ref()
                .is_none_or(|part| part.eq_ignore_ascii_case("value")) =>
        {
            (path, value.clone())
        }
        Filter::ValuePath(picked) => match equalities(&picked.filter)?.remove("value") {
            Some(Value::String(value)) => (&picked.attr, value),
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    };
    all_of.push(
        match (
            kind,
            core_name(path).unwrap_or_default().to_lowercase().as_str(),
        ) {
            (_, "id") => Equal::Id(value),
            (_, "externalid") => Equal::ExternalId(value),
            (Kind::User, "username") | (Kind::Group, "displayname") => Equal::Name(value),
            (_, "emails") => Equal::Email(value),
            (_, "members") => Equal::Member(value),
            _ => return Err(unsupported()),
        },
    );
    Ok(())
}
