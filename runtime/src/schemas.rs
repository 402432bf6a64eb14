//! Reading the JSON Schemas of tools, which outside servers write in every way that the standard allows.

use serde_json::Value;

pub const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// References may form a circle, so the search for alternatives has an end.
const MAX_ALTERNATIVES: usize = 64;

/// A schema, and all those that it stands for through `$ref` and the combinators.
pub fn alternatives<'a>(
    schemas: impl IntoIterator<Item = &'a Value>,
    root: &'a Value,
) -> Vec<&'a Value> {
    let mut found = Vec::from_iter(schemas);
    for index in 0..MAX_ALTERNATIVES {
        let Some(&schema) = found.get(index) else {
            break;
        };
        found.extend(referred_to(schema, root));
        found.extend(
            COMBINATORS
                .iter()
                .filter_map(|name| schema[name].as_array())
                .flatten(),
        );
    }
    found
}

pub fn referred_to<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// The types that a schema names itself or, if it names none, those that its other keywords imply.
pub fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::String(name) => vec![name],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ if schema.get("properties").is_some() => vec!["object"],
        _ if schema.get("items").is_some() => vec!["array"],
        _ => schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(schema.get("const"))
            .map(type_of)
            .collect(),
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

pub fn is_of_type(value: &Value, name: &str) -> bool {
    type_of(value) == name || (name == "number" && value.is_number())
}
