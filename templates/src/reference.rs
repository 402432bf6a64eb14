//! The API's reference, written from its OpenAPI document.

use std::collections::BTreeMap;

use askama::Template;
use serde_json::Value;

const TEAM_PREFIX: &str = "/api/v1/teams/{team}/";

#[derive(Template)]
#[template(path = "reference.html")]
pub struct Reference {
    sections: BTreeMap<&'static str, Vec<Route>>,
    schemas: Vec<(&'static str, Vec<Field>)>,
    /// Each status, with its meaning.
    refusals: Vec<(&'static str, &'static str)>,
}

struct Route {
    method: String,
    path: String,
    summary: &'static str,
    parameters: Vec<Field>,
    body: Option<Shape>,
    example: Option<String>,
    answer: (&'static str, Option<Shape>),
}

struct Field {
    name: &'static str,
    shape: Shape,
    required: bool,
    description: &'static str,
}

/// A type in words, and the schema that it refers to.
struct Shape(String, Option<&'static str>);

fn members(value: &'static Value) -> impl Iterator<Item = (&'static str, &'static Value)> {
    value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, member)| (name.as_str(), member))
}

fn items(value: &'static Value) -> impl Iterator<Item = &'static Value> {
    value.as_array().into_iter().flatten()
}

fn words(value: &'static Value) -> &'static str {
    value.as_str().unwrap_or_default()
}

impl Reference {
    pub fn of(document: &'static Value) -> Self {
        let mut sections = BTreeMap::<_, Vec<_>>::new();
        for (path, operations) in members(&document["paths"]) {
            for (method, operation) in members(operations) {
                sections
                    .entry(words(&operation["tags"][0]))
                    .or_default()
                    .push(Route::new(method, path, operation));
            }
        }
        let components = &document["components"];
        Self {
            sections,
            schemas: members(&components["schemas"])
                .map(|(name, schema)| (name, fields(schema)))
                .collect(),
            refusals: members(&components["responses"])
                .map(|(status, answer)| (status, words(&answer["description"])))
                .collect(),
        }
    }
}

impl Route {
    fn new(method: &str, path: &str, operation: &'static Value) -> Self {
        let carried = |holder: &'static Value| members(&holder["content"]).next();
        let shaped = |(media_type, content): (&str, &'static Value)| match media_type {
            "application/json" => shape(&content["schema"]),
            other => Shape(other.to_owned(), None),
        };
        let (status, answer) = members(&operation["responses"])
            .find(|(status, _)| status.starts_with('2'))
            .unwrap_or(("200", &Value::Null));
        let example = carried(&operation["requestBody"]).map(|(_, content)| &content["example"]);
        let parameter = |given: &'static Value| Field {
            name: words(&given["name"]),
            shape: shape(&given["schema"]),
            required: false,
            description: words(&given["description"]),
        };
        Self {
            method: method.to_uppercase(),
            path: path.replacen(TEAM_PREFIX, "…/", 1),
            summary: words(&operation["summary"]),
            parameters: items(&operation["parameters"])
                .filter(|given| given["in"] != "path")
                .map(parameter)
                .collect(),
            body: carried(&operation["requestBody"]).map(shaped),
            example: example.map(|example| {
                example
                    .as_str()
                    .map_or_else(|| format!("{example:#}"), str::to_owned)
            }),
            answer: (status, carried(answer).map(shaped)),
        }
    }
}

fn shape(schema: &'static Value) -> Shape {
    let not_null = |kind: &&Value| **kind != "null" && kind["type"] != "null";
    let wrapped = |what: &str, Shape(words, link)| Shape(format!("{what} {words}"), link);
    if let Some(name) = words(&schema["$ref"])
        .rsplit('/')
        .next()
        .filter(|name| !name.is_empty())
    {
        Shape(name.to_owned(), Some(name))
    } else if let Some(inner) = items(&schema["oneOf"]).find(not_null) {
        shape(inner)
    } else if schema["enum"].is_array() {
        Shape(
            items(&schema["enum"])
                .map(words)
                .collect::<Vec<_>>()
                .join(" | "),
            None,
        )
    } else if schema["items"].is_object() {
        wrapped("list of", shape(&schema["items"]))
    } else if schema["properties"]["next_cursor"].is_object() {
        wrapped("page of", shape(&schema["properties"]["items"]["items"]))
    } else {
        Shape(
            items(&schema["type"])
                .find(not_null)
                .unwrap_or(&schema["type"])
                .as_str()
                .unwrap_or("any JSON")
                .to_owned(),
            None,
        )
    }
}

fn fields(schema: &'static Value) -> Vec<Field> {
    let own = members(&schema["properties"]).map(|(name, field)| Field {
        name,
        shape: shape(field),
        required: items(&schema["required"]).any(|required| required == name),
        description: words(&field["description"]),
    });
    let mut fields: Vec<_> = items(&schema["allOf"])
        .chain(items(&schema["oneOf"]))
        .flat_map(fields)
        .chain(own)
        .collect();
    if fields.is_empty() {
        fields.push(Field {
            name: "",
            shape: shape(schema),
            required: false,
            description: words(&schema["description"]),
        });
    }
    fields
}
