//! A tool's JSON Schema, in the plain subset that every provider accepts.

use delegant_platform::model::files::FileName;
use delegant_platform::model::runs::Isolation;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

pub fn of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    schema
        .ensure_object()
        .entry("properties")
        .or_insert(json!({}));
    schema.into()
}

/// What a model is shown of a schema. Bounds would cost tokens, and a refusal names them.
pub fn shown(schema: &Value) -> Value {
    let mut shown = Schema::try_from(schema.clone()).unwrap_or_default();
    RecursiveTransform(|schema: &mut Schema| drop(schema.remove("minimum"))).transform(&mut shown);
    shown.into()
}

/// Optional arguments are simply not required, and what a provider would ignore only costs tokens.
fn simplify(schema: &mut Schema) {
    for keyword in ["format", "default", "additionalProperties"] {
        schema.remove(keyword);
    }
    if let Some(Value::Array(types)) = schema.get("type").cloned() {
        schema.insert(
            "type".to_owned(),
            types
                .into_iter()
                .find(|name| name != "null")
                .unwrap_or_default(),
        );
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}

pub fn file_name(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": FileName::ALL})
}

pub fn isolation(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": Isolation::ALL})
}
