//! The JSON Schema that a parent may set for a report's `data`. A model writes it, so its cost is bounded.

use delegant_platform::model::text;
use delegant_platform::{Error, Result};
use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

const MAX_BYTES: usize = 32 * 1024;
const MAX_DEPTH: usize = 24;
/// A short pattern can take long to compile, and the worker's thread waits for that.
const MAX_PATTERNS: usize = 20;
const MAX_PATTERN_CHARS: usize = 200;
const MAX_COMPILED_PATTERN_BYTES: usize = 512 * 1024;
/// References can make a small schema take exponential time, or name another host.
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

pub fn check(schema: &Value) -> Result<()> {
    if schema.to_string().len() > MAX_BYTES {
        return Err(invalid(format!("is larger than {} KiB", MAX_BYTES / 1024)));
    }
    check_shape(schema, 0)?;
    let patterns = patterns(schema);
    if patterns.len() > MAX_PATTERNS
        || patterns
            .iter()
            .any(|pattern| pattern.chars().count() > MAX_PATTERN_CHARS)
    {
        return Err(invalid(format!(
            "may have {MAX_PATTERNS} patterns of {MAX_PATTERN_CHARS} characters at most"
        )));
    }
    validator(schema).map(drop)
}

pub fn check_data(schema: &Value, data: &Value) -> Result<()> {
    let validator = validator(schema)?;
    let describe = |error: jsonschema::ValidationError<'_>| {
        format!("data{}: {}", error.instance_path(), error)
    };
    let faults: Vec<_> = validator
        .iter_errors(data)
        .take(5)
        .map(|error| text::headline(&describe(error), 300))
        .collect();
    if faults.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(
        "data",
        format!(
            "The data does not fit the schema. Mend it and send it again. {}",
            faults.join("; ")
        ),
    ))
}

fn check_shape(schema: &Value, depth: usize) -> Result<()> {
    match schema {
        _ if depth > MAX_DEPTH => Err(invalid(format!("is nested more than {MAX_DEPTH} deep"))),
        Value::Object(members)
            if REFERENCES
                .iter()
                .any(|name| members.get(*name).is_some_and(Value::is_string)) =>
        {
            Err(invalid("uses $ref. Write each part out in place"))
        }
        Value::Object(members) => members
            .values()
            .try_for_each(|member| check_shape(member, depth + 1)),
        Value::Array(items) => items
            .iter()
            .try_for_each(|item| check_shape(item, depth + 1)),
        _ => Ok(()),
    }
}

fn patterns(schema: &Value) -> Vec<&str> {
    let of_names = schema["patternProperties"]
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys());
    let members = schema
        .as_object()
        .into_iter()
        .flat_map(|members| members.values());
    let within = members
        .chain(schema.as_array().into_iter().flatten())
        .flat_map(patterns);
    schema["pattern"]
        .as_str()
        .into_iter()
        .chain(of_names.map(String::as_str))
        .chain(within)
        .collect()
}

fn validator(schema: &Value) -> Result<Validator> {
    let linear_time = jsonschema::options()
        .with_pattern_options(PatternOptions::regex().size_limit(MAX_COMPILED_PATTERN_BYTES));
    linear_time
        .build(schema)
        .map_err(|error| invalid(format!("is not a JSON Schema: {error}")))
}

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::invalid("output_schema", format!("The output_schema {why}."))
}
