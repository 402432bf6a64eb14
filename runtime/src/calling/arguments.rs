//! Reading a call's arguments as models really write them, and saying all that is wrong with those that don't fit.

use delegant_platform::model::json;
use delegant_platform::model::text::clip;
use serde_json::{Map, Value};

use crate::schemas;

/// A list of faults this long already tells the model that it has misread the tool.
const MAX_FAULTS: usize = 12;

pub type Arguments = Map<String, Value>;

/// Models write nothing for no arguments, and some put the whole object in a string.
pub fn members(text: &str) -> Result<Arguments, String> {
    if text.trim().is_empty() {
        return Ok(Arguments::new());
    }
    let unwrapped = serde_json::from_str::<String>(text);
    let text = unwrapped.as_deref().unwrap_or(text);
    json::must_be_modest(text.as_bytes()).map_err(|error| error.detail)?;
    serde_json::from_str(text).map_err(|error| format!("They are not a JSON object ({error})."))
}

/// The arguments, with each text that stands for a value of the type that the schema asks for replaced by that value.
pub fn read(text: &str, schema: &Value) -> Result<Arguments, String> {
    let mut members = members(text)?;
    conform_members(
        &mut members,
        &schemas::alternatives([schema], schema),
        schema,
    );
    members.retain(|name, value| !value.is_null() || !is_left_out_by_null(name, schema));
    Ok(members)
}

/// Models write `null` for an optional argument that they have no use for, and servers refuse that.
fn is_left_out_by_null(name: &str, schema: &Value) -> bool {
    let is_required = schema["required"]
        .as_array()
        .is_some_and(|names| names.iter().any(|required| required == name));
    let types = schemas::types(&schema["properties"][name]);
    !is_required && !types.is_empty() && !types.contains(&"null")
}

/// The same for a built-in tool, whose schema lets no argument be `null`.
pub fn read_built_in(text: &str, schema: &Value) -> Result<Arguments, String> {
    let mut arguments = read(text, schema)?;
    drop_nulls(&mut arguments, schema);
    Ok(arguments)
}

/// Only where the schema names the members, since a `null` inside a report's data is the model's to keep.
fn drop_nulls(members: &mut Arguments, schema: &Value) {
    members.retain(|_, value| !value.is_null());
    for (name, value) in members {
        let of_items = &schema["properties"][name]["items"];
        let items = value
            .as_array_mut()
            .filter(|_| of_items["properties"].is_object());
        items
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .for_each(|item| drop_nulls(item, of_items));
    }
}

/// Reads any value as [`read`] does arguments. Text stays text wherever the schema allows text, or names no type.
pub fn conform(value: &mut Value, schema: &Value) {
    conform_to(value, &schemas::alternatives([schema], schema), schema);
}

fn conform_to(value: &mut Value, alternatives: &[&Value], root: &Value) {
    if let Some(meant) = value.as_str().and_then(|text| meant_by(text, alternatives)) {
        *value = meant;
    }
    match value {
        Value::Object(members) => conform_members(members, alternatives, root),
        Value::Array(items) => {
            let of_items = schemas::alternatives(
                alternatives.iter().filter_map(|schema| schema.get("items")),
                root,
            );
            items
                .iter_mut()
                .for_each(|item| conform_to(item, &of_items, root));
        }
        _ => {}
    }
}

fn conform_members(members: &mut Arguments, alternatives: &[&Value], root: &Value) {
    for (name, member) in members {
        let declared = alternatives.iter().filter_map(|schema| {
            schema["properties"]
                .get(name)
                .or_else(|| schema.get("additionalProperties"))
        });
        conform_to(member, &schemas::alternatives(declared, root), root);
    }
}

fn meant_by(text: &str, alternatives: &[&Value]) -> Option<Value> {
    let types: Vec<_> = alternatives
        .iter()
        .flat_map(|schema| schemas::types(schema))
        .collect();
    if types.is_empty() || types.contains(&"string") {
        return None;
    }
    let parsed = match text.trim() {
        // As Python writes them.
        "True" => Value::Bool(true),
        "False" => Value::Bool(false),
        written => {
            json::must_be_modest(written.as_bytes()).ok()?;
            serde_json::from_str(written).ok()?
        }
    };
    types
        .iter()
        .any(|name| schemas::is_of_type(&parsed, name))
        .then_some(parsed)
}

/// One thing that is wrong with an argument.
pub struct Fault {
    /// The argument, or the one that it lies within.
    pub argument: String,
    /// What to send instead.
    pub cure: String,
}

/// What keeps arguments from fitting the schema of a built-in tool, which has no references or combinators.
pub fn faults(arguments: &Arguments, schema: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (argument, cure) in member_faults(arguments, schema, "") {
        faults.push(Fault { argument, cure });
    }
    faults.truncate(MAX_FAULTS);
    faults
}

fn member_faults(members: &Arguments, schema: &Value, within: &str) -> Vec<(String, String)> {
    let Some(properties) = schema["properties"].as_object() else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    let required = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let required: Vec<_> = required.collect();
    for name in required
        .iter()
        .copied()
        .filter(|name| !members.contains_key(*name))
    {
        let wanted = in_words(&schema["properties"][name]);
        faults.push((
            name.to_owned(),
            format!("`{within}{name}` is missing: give it as {wanted}."),
        ));
    }
    for (name, value) in members.iter().filter(|(_, value)| !value.is_null()) {
        let path = format!("{within}{}", clip(name, 60));
        let cures = match properties.get(name) {
            Some(property) => {
                let mut cures = value_faults(value, property, &path);
                if !cures.is_empty() && !required.contains(&name.as_str()) {
                    cures.push(format!("Or leave `{path}` out."));
                }
                cures
            }
            None => vec![format!(
                "`{path}` is no argument of this tool: leave it out."
            )],
        };
        faults.extend(cures.into_iter().map(|cure| (name.clone(), cure)));
    }
    faults
}

fn value_faults(value: &Value, schema: &Value, path: &str) -> Vec<String> {
    let types = schemas::types(schema);
    let has_type = types.is_empty() || types.iter().any(|name| schemas::is_of_type(value, name));
    let is_listed = schema["enum"]
        .as_array()
        .is_none_or(|choices| choices.contains(value));
    let is_too_small = value
        .as_f64()
        .zip(schema["minimum"].as_f64())
        .is_some_and(|(given, least)| given < least);
    match value {
        _ if !has_type || !is_listed || is_too_small => {
            vec![format!("`{path}` must be {}.", in_words(schema))]
        }
        Value::Object(members) => member_faults(members, schema, &format!("{path}."))
            .into_iter()
            .map(|(_, cure)| cure)
            .collect(),
        Value::Array(items) => {
            let of_item =
                |(index, item)| value_faults(item, &schema["items"], &format!("{path}[{index}]"));
            items
                .iter()
                .enumerate()
                .flat_map(of_item)
                .take(MAX_FAULTS)
                .collect()
        }
        _ => Vec::new(),
    }
}

fn in_words(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return format!(
            "one of {}",
            choices
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    match schema["type"].as_str() {
        Some("string") => "text".to_owned(),
        Some("boolean") => "true or false".to_owned(),
        Some("integer") => format!(
            "a whole number from {}",
            schema["minimum"].as_u64().unwrap_or(0)
        ),
        Some("array") => format!("a list, each item {}", in_words(&schema["items"])),
        _ => match schema["required"].as_array() {
            Some(names) => {
                format!(
                    "an object with {}",
                    names
                        .iter()
                        .map(Value::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            None => "an object".to_owned(),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn conformed(mut value: Value, schema: Value) -> Value {
        conform(&mut value, &schema);
        value
    }

    #[test]
    fn text_becomes_the_type_that_was_asked_for() {
        let cases = [
            (json!({"type": "integer"}), "8", json!(8)),
            (json!({"type": "number"}), " 0.5", json!(0.5)),
            (json!({"type": ["boolean", "null"]}), "True", json!(true)),
            (json!({"enum": [1, 2]}), "2", json!(2)),
            (
                json!({"anyOf": [{"type": "array", "items": {"type": "integer"}}]}),
                r#"["1", 2]"#,
                json!([1, 2]),
            ),
            (
                json!({"$ref": "#/$defs/n", "$defs": {"n": {"properties": {"a": {"type": "integer"}}}}}),
                r#"{"a": "3"}"#,
                json!({"a": 3}),
            ),
        ];
        for (schema, text, meant) in cases {
            assert_eq!(conformed(json!(text), schema), meant);
        }
    }

    #[test]
    fn null_leaves_out_an_optional_argument_that_cannot_be_null() {
        let [text, nullable] = [
            json!({"type": "string"}),
            json!({"type": ["string", "null"]}),
        ];
        let schema = json!({"properties": {"a": text, "b": text, "c": nullable, "d": {}}, "required": ["b"]});

        let read = read(r#"{"a": null, "b": null, "c": null, "d": null}"#, &schema).unwrap();

        assert_eq!(Vec::from_iter(read.keys()), ["b", "c", "d"]);
    }

    #[test]
    fn text_stays_where_text_is_allowed_or_it_parses_to_another_type() {
        let schemas = [
            json!({}),
            json!({"type": "string"}),
            json!({"type": "boolean"}),
            json!({"anyOf": [{"type": "integer"}, {"type": "string"}]}),
            json!({"$ref": "#"}),
        ];
        for schema in schemas {
            assert_eq!(conformed(json!("8"), schema), json!("8"));
        }
    }
}
