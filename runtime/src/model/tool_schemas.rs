//! A tool's schema in a shape that every format accepts. One that a provider dislikes fails the whole call, and with
//! it every other tool.

use serde_json::{Map, Value, json};

use crate::schemas::{self, COMBINATORS};

/// OpenAI refuses these at the root, as Anthropic does the combinators.
const REFUSED_AT_ROOT: [&str; 4] = ["$ref", "enum", "const", "not"];

/// An object with properties, into which the branches at the root are merged. The tool's server still checks the rest.
pub fn acceptable(schema: &Value) -> Value {
    let mut root = schema.as_object().cloned().unwrap_or_default();
    root.retain(|keyword, _| {
        !COMBINATORS.contains(&keyword.as_str()) && !REFUSED_AT_ROOT.contains(&keyword.as_str())
    });
    let mut properties = Map::new();
    for branch in schemas::alternatives([schema], schema) {
        for (name, property) in branch["properties"].as_object().into_iter().flatten() {
            properties
                .entry(name)
                .and_modify(|known| widen(known, property))
                .or_insert_with(|| property.clone());
        }
    }
    properties.values_mut().for_each(give_arrays_items);
    let mut required = always_required(schema, schema, 0);
    required.retain(|name| {
        name.as_str()
            .is_some_and(|name| properties.contains_key(name))
    });
    root.insert("type".to_owned(), json!("object"));
    root.insert("properties".to_owned(), properties.into());
    root.shift_remove("required");
    if !required.is_empty() {
        root.insert("required".to_owned(), json!(required));
    }
    root.into()
}

/// Lets a property also be what another branch says of it, as the values of a discriminator must.
fn widen(known: &mut Value, other: &Value) {
    if let Some(choices) = known.get_mut("anyOf").and_then(Value::as_array_mut) {
        if !choices.contains(other) {
            choices.push(other.clone());
        }
    } else if known != other {
        *known = json!({"anyOf": [known.take(), other]});
    }
}

/// What a schema requires whichever of its branches is taken.
fn always_required<'a>(schema: &'a Value, root: &'a Value, depth: usize) -> Vec<&'a Value> {
    const MAX_DEPTH: usize = 2;
    let mut required = Vec::from_iter(schema["required"].as_array().into_iter().flatten());
    if depth > MAX_DEPTH {
        return required;
    }
    let branches = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let of_branch = |branch| always_required(branch, root, depth + 1);
    let mut more: Vec<_> = branches("allOf")
        .chain(schemas::referred_to(schema, root))
        .flat_map(of_branch)
        .collect();
    for keyword in ["anyOf", "oneOf"] {
        let common = branches(keyword).map(of_branch).reduce(|mut common, next| {
            common.retain(|name| next.contains(name));
            common
        });
        more.extend(common.unwrap_or_default());
    }
    for name in more {
        if !required.contains(&name) {
            required.push(name);
        }
    }
    required
}

/// OpenAI and Gemini refuse an array that does not say what it holds.
fn give_arrays_items(schema: &mut Value) {
    let is_array = schemas::types(schema).contains(&"array");
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    if is_array {
        keywords.entry("items").or_insert(json!({}));
    }
    for (keyword, within) in keywords {
        match (keyword.as_str(), within) {
            ("properties", Value::Object(properties)) => {
                properties.values_mut().for_each(give_arrays_items)
            }
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(give_arrays_items)
            }
            ("items" | "additionalProperties", within) => give_arrays_items(within),
            _ => {}
        }
    }
}
