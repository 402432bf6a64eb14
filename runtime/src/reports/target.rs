//! What a call was about: an HTTP call's method, path and query, a command, a file's path, or else its arguments.

use std::collections::BTreeMap;

use delegant_platform::model::reply::ToolCall;
use delegant_platform::model::text::headline;
use delegant_platform::model::tools::{SEPARATOR, Tool};
use serde_json::Value;

use crate::calling::arguments::{self, Arguments};

pub const SHOWN_CHARS: usize = 160;
const AUDITED_CHARS: usize = 500;
const HTTP_METHODS: [&str; 6] = ["get", "head", "post", "put", "patch", "delete"];
const HTTP_ARGUMENTS: [&str; 4] = ["path", "query", "body", "content_type"];

/// Two calls of one tool are about the same thing if their targets are equal, at their whole length.
pub fn of(call: &ToolCall) -> String {
    let Ok(mut arguments) = arguments::members(&call.arguments) else {
        return call.arguments.clone();
    };
    arguments.retain(|_, value| !value.is_null());
    let text = |name: &str| arguments.get(name).and_then(Value::as_str).map(str::trim);
    let particular = match call.name.parse() {
        Ok(Tool::Shell) => text("command").map(str::to_owned),
        Ok(Tool::FileRead | Tool::FileWrite | Tool::FileEdit | Tool::FileShare) => {
            text("path").map(file_path)
        }
        Ok(Tool::WorkspaceRead | Tool::WorkspaceWrite) => text("file").map(str::to_owned),
        Ok(Tool::ResultRead) => text("evidence").map(str::to_owned),
        Ok(Tool::LibrarySearch) => text("query").map(str::to_owned),
        Ok(Tool::LibraryRead) => text("document").map(str::to_owned),
        Ok(Tool::Skill) => text("name").map(str::to_owned),
        Ok(_) => None,
        Err(_) => request_line(&call.name, &arguments),
    };
    particular.unwrap_or_else(|| {
        let mut sorted = Value::from(arguments);
        sorted.sort_all_objects();
        sorted.to_string()
    })
}

/// What a receipt shows of a target. The parent may not learn what is in an agent's own files or memory.
pub fn shown(tool: &str, target: &str) -> String {
    match tool.parse::<Tool>() {
        Ok(tool) if tool.is_private() || tool == Tool::Report => String::new(),
        _ => headline(target, SHOWN_CHARS),
    }
}

/// What the audit trail keeps beside a call's entry. A delegation has entries of its own.
pub fn audited(call: &ToolCall) -> String {
    match call.name.parse() {
        Ok(tool) if !Tool::is_sandboxed(tool) => String::new(),
        // A tool that does not exist may be a private one, misspelt.
        Err(_) if !call.name.contains(SEPARATOR) => String::new(),
        _ => headline(&of(call), AUDITED_CHARS),
    }
}

fn file_path(path: &str) -> String {
    path.strip_prefix("/work/")
        .unwrap_or(path)
        .trim_start_matches("./")
        .to_owned()
}

/// An API's tools are known by their shape, so that a receipt needs nothing but the transcript.
fn request_line(tool: &str, arguments: &Arguments) -> Option<String> {
    let (_, method) = tool.split_once(SEPARATOR)?;
    if !HTTP_METHODS.contains(&method)
        || !arguments
            .keys()
            .all(|name| HTTP_ARGUMENTS.contains(&name.as_str()))
    {
        return None;
    }
    let path = arguments.get("path")?.as_str()?.trim_start_matches('/');
    let parameters: BTreeMap<String, Value> = match arguments.get("query") {
        None => BTreeMap::new(),
        Some(Value::String(text)) => serde_json::from_str(text).ok()?,
        Some(query) => serde_json::from_value(query.clone()).ok()?,
    };
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(crate::connections::query_pairs(parameters));
    let query = query.finish();
    let separator = if query.is_empty() { "" } else { "?" };
    Some(format!(
        "{} /{path}{separator}{query}",
        method.to_uppercase()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(name: &str, arguments: &str) -> String {
        of(&ToolCall {
            id: String::new(),
            name: name.to_owned(),
            arguments: arguments.to_owned(),
            native: None,
        })
    }

    #[test]
    fn one_thing_has_one_target_however_it_is_written() {
        let cases = [
            (
                "k8s__get",
                r#"{"path": "pods", "query": {"ns": "a b", "limit": 5}}"#,
                "GET /pods?limit=5&ns=a+b",
            ),
            (
                "k8s__get",
                r#"{"query": "{\"limit\": \"5\", \"ns\": \"a b\"}", "path": "/pods"}"#,
                "GET /pods?limit=5&ns=a+b",
            ),
            (
                "k8s__post",
                r#"{"path": "/scale", "body": {"to": 0}, "query": null}"#,
                "POST /scale",
            ),
            (
                "FileEdit",
                r#"{"path": "/work/a.rs", "old_string": "x"}"#,
                "a.rs",
            ),
            ("FileRead", r#"{"path": "./a.rs"}"#, "a.rs"),
            (
                "Shell",
                r#"{"command": " make ", "timeout_seconds": 5}"#,
                "make",
            ),
            (
                "db__get",
                r#"{"path": "a", "branch": "main"}"#,
                r#"{"branch":"main","path":"a"}"#,
            ),
            ("db__query", "{broken", "{broken"),
        ];
        for (tool, arguments, expected) in cases {
            assert_eq!(target(tool, arguments), expected);
        }
    }
}
