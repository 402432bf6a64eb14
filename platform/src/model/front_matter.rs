//! The settings at the top of an agent file or a skill. They are meant as YAML, and often are not.

use serde_json::{Map, Value};

use crate::{Error, Result};

/// Words that begin a line of an example dialogue, and that YAML would take for keys.
const DIALOGUE: [&str; 7] = [
    "user",
    "assistant",
    "context",
    "commentary",
    "example",
    "examples",
    "human",
];
const KNOWN: &str = "name description tools disallowedtools allowedtools model color permissionmode maxturns skills \
                     mcpservers hooks memory background effort isolation mode temperature permission handoffs target";

/// The settings, under keys in lower case without hyphens, and the body.
pub(crate) fn split<'a>(
    text: &'a str,
    warnings: &mut Vec<String>,
) -> Result<(Map<String, Value>, &'a str)> {
    let missing = |why: &str| Error {
        code: "not_an_agent",
        ..Error::invalid("file", format!("The file {why}."))
    };
    let text = text.trim_start();
    // Editors that generate these files sometimes leave their code fence around them.
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| Some(rest.split_once('\n')?.1.trim_end().trim_end_matches('`')));
    let text = fenced.unwrap_or(text);
    let mut lines = text.split_inclusive('\n');
    let is_rule = |line: &str| line.trim_end() == "---";
    let opening = lines.next().filter(|line| is_rule(line)).map(str::len);
    let opening = opening
        .ok_or_else(|| missing("has no front matter: it does not begin with a line of ---"))?;
    let end = opening
        + lines
            .take_while(|line| !is_rule(line))
            .map(str::len)
            .sum::<usize>();
    if end == text.len() {
        return Err(Error::invalid(
            "file",
            "The file never closes its front matter with a second line of ---.",
        ));
    }
    let source = &text[opening..end];
    let body = text[end..].split_once('\n').map_or("", |(_, body)| body);

    let pieces = pieces(source);
    let as_yaml = yaml(source).filter(|keys| {
        keys.keys()
            .all(|key| !DIALOGUE[..4].contains(&key.as_str()))
    });
    let mut keys = as_yaml.unwrap_or_else(|| {
        warnings.push("The front matter is not valid YAML, so it was read key by key.".to_owned());
        pieces
            .iter()
            .map(|(key, text)| (key.clone(), value(text)))
            .collect()
    });
    for (key, text) in &pieces {
        // YAML would end these at " #". That begins a comment only in a name, and only with a space after it.
        if ["name", "description"].contains(&key.as_str())
            && is_plain(text)
            && keys.get(key).is_some_and(Value::is_string)
        {
            let comment = text.find(" # ").filter(|_| key == "name");
            keys.insert(
                key.clone(),
                text[..comment.unwrap_or(text.len())].trim().into(),
            );
        }
    }
    let is_tools = |line: &str| key_of(line.trim_start()).is_some_and(|(key, _)| key == "tools");
    let swallowed = ["name", "description"]
        .iter()
        .filter_map(|key| keys.get(*key)?.as_str())
        .any(|text| text.lines().any(is_tools));
    if swallowed && !keys.contains_key("tools") {
        return Err(Error::invalid(
            "file",
            "The front matter has `tools:` inside its description. Put it at the start of a line, after any example.",
        ));
    }
    Ok((keys, body))
}

fn yaml(source: &str) -> Option<Map<String, Value>> {
    let keys: Map<String, Value> = serde_saphyr::from_str(source).ok()?;
    Some(
        keys.into_iter()
            .map(|(key, value)| (folded(&key), value))
            .collect(),
    )
}

fn folded(key: &str) -> String {
    key.to_lowercase().replace(['-', '_'], "")
}

fn is_plain(text: &str) -> bool {
    !text.trim_start().starts_with(['"', '\'', '|', '>'])
}

/// One key's value as YAML, or else as it stands.
fn value(text: &str) -> Value {
    let read = yaml(&format!("value: {text}"))
        .filter(|keys| keys.len() == 1)
        .and_then(|mut keys| keys.remove("value"));
    let text = text.trim();
    let unquoted = ['"', '\'']
        .iter()
        .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
    let unmarked = text
        .split_once('\n')
        .filter(|(mark, _)| mark.trim().len() <= 2 && mark.starts_with(['|', '>']));
    read.unwrap_or_else(|| {
        unquoted
            .or(unmarked.map(|(_, rest)| rest))
            .unwrap_or(text)
            .into()
    })
}

fn key_of(line: &str) -> Option<(String, &str)> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_word.then(|| (folded(key), rest))
}

/// Each key at the margin, with all the text up to the next.
fn pieces(source: &str) -> Vec<(String, String)> {
    let mut pieces = Vec::<(String, String)>::new();
    let mut offset = 0;
    let mut in_example = false;
    let last_close = source.rfind("</example>").unwrap_or(0);
    for line in source.split_inclusive('\n') {
        let in_description = pieces.last().is_some_and(|(key, _)| key == "description");
        let begins_piece = |(key, rest): &(String, &str)| {
            let is_known = KNOWN.split(' ').any(|known| known == key);
            let looks_like_one =
                line.starts_with(|c: char| c.is_ascii_lowercase()) && rest.starts_with([' ', '\n']);
            !(in_example && offset < last_close)
                && (is_known
                    || !in_description
                    || (looks_like_one && !DIALOGUE.contains(&key.as_str())))
        };
        match (key_of(line).filter(begins_piece), pieces.last_mut()) {
            (Some((key, rest)), _) => pieces.push((key, rest.to_owned())),
            (None, Some((_, text))) if !line.starts_with('#') || in_example => text.push_str(line),
            (None, _) => {}
        }
        let opened = line.rfind("<example>");
        let closed = line.rfind("</example>");
        in_example = if opened.is_some() || closed.is_some() {
            opened > closed
        } else {
            in_example
        };
        offset += line.len();
    }
    pieces
}
