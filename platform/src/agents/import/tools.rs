//! The tools that an agent file lists, as ours. Whatever is in doubt is left out, and said.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use crate::model::text;
use crate::model::tools::Tool;

const MATCHES: [(&str, &[Tool]); 6] = [
    (
        "bash shell execute powershell terminal runcommands runinterminal run_in_terminal",
        &[Tool::Shell],
    ),
    (
        "read view readfile read_file notebookread",
        &[Tool::FileRead],
    ),
    (
        "grep glob ls list search codebase textsearch filesearch listdirectory",
        &[Tool::FileSearch],
    ),
    (
        "write createfile create_file write_file",
        &[Tool::FileWrite],
    ),
    ("edit multiedit patch notebookedit", &[Tool::FileEdit]),
    ("editfiles", &[Tool::FileWrite, Tool::FileEdit]),
];
const DELEGATING: [&str; 5] = ["task", "agent", "runsubagent", "custom-agent", "taskoutput"];

/// Takes the keys about tools out of the settings. Gives the tools, or `None` for all, and those that need approval.
pub(super) fn read(
    keys: &mut Map<String, Value>,
    warnings: &mut Vec<String>,
) -> (Option<Vec<String>>, Vec<String>) {
    let everything = || BTreeSet::from(Tool::CHOOSABLE);
    let mut denied = keys
        .remove("disallowedtools")
        .map(|value| names(&value))
        .unwrap_or_default();
    for name in &denied {
        let shown = text::clip(name, 80);
        if ours(name).is_empty() && !DELEGATING.contains(&bare(name).as_str()) {
            warnings.push(format!(
                "It disallows {shown:?}, which matches no tool here, so that takes none away."
            ));
        } else if name.contains('(') && !ours(name).is_empty() {
            warnings.push(format!(
                "It disallows {shown:?}. There are no such patterns here, so the whole tool is left out."
            ));
        }
    }
    let listed = keys
        .remove("tools")
        .or_else(|| keys.remove("allowedtools"))
        .map(|value| match &value {
            Value::Object(switches) => {
                let (on, off): (Vec<_>, Vec<_>) = switches
                    .keys()
                    .cloned()
                    .partition(|name| switches[name] == true);
                // In this form a tool that is not named is on, unless the file only turns tools on.
                let is_open = !off.is_empty() && !off.iter().any(|name| name == "*");
                denied.extend(off.into_iter().filter(|name| name != "*"));
                on.into_iter()
                    .chain(is_open.then(|| "*".to_owned()))
                    .collect()
            }
            // In Copilot's lists, `edit` covers creating files too. Claude Code's has a capital.
            other => names(other)
                .into_iter()
                .map(|name| {
                    if name == "edit" {
                        "editfiles".to_owned()
                    } else {
                        name
                    }
                })
                .collect::<Vec<_>>(),
        });
    let (forbidden, mut asking) =
        permissions(keys.remove("permission"), keys.remove("permissions"));

    let mut tools = if listed.is_some() {
        BTreeSet::new()
    } else {
        everything()
    };
    let mut unmatched = Vec::new();
    for name in listed.iter().flatten() {
        match ours(name) {
            _ if DELEGATING.contains(&bare(name).as_str()) => {
                warnings.push(format!(
                    "It lists {:?}, and gets no delegation tool: a subagent can't delegate.",
                    text::clip(name, 80)
                ));
            }
            matched if matched.is_empty() => unmatched.push(name.as_str()),
            matched => {
                // A pattern narrows the tool in a way that ours does not have.
                asking.extend(matched.iter().filter(|_| name.contains('(')));
                tools.extend(matched);
            }
        }
    }
    if keys.remove("memory").is_some() {
        tools.extend([Tool::MemorySave, Tool::MemorySearch, Tool::MemoryForget]);
    }
    tools.retain(|tool| {
        !forbidden.contains(tool) && !denied.iter().any(|name| ours(name).contains(tool))
    });

    let spelt = |tools: &BTreeSet<Tool>| tools.iter().map(Tool::to_string).collect::<Vec<_>>();
    let asking = spelt(&(&asking & &tools));
    if !unmatched.is_empty() {
        warnings.push(format!(
            "These tools have no match and are left out: {}.",
            text::headline(&unmatched.join(", "), 600)
        ));
    }
    if !asking.is_empty() {
        warnings.push(format!(
            "The file limits {} in a way of its own, so each call waits for an admin.",
            asking.join(" and ")
        ));
    }
    ((tools != everything()).then(|| spelt(&tools)), asking)
}

/// The tools that OpenCode's rules deny, and those that they neither deny nor plainly allow. Its first version has a
/// map of them and its second a list. In both, the last rule that matches wins.
fn permissions(map: Option<Value>, list: Option<Value>) -> (BTreeSet<Tool>, BTreeSet<Tool>) {
    let tools = |name: &str| ours(if name == "edit" { "editfiles" } else { name });
    let mut rule_of = BTreeMap::new();
    let named = match map {
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(rules)) => rules,
        Some(for_all) => Map::from_iter([("*".to_owned(), for_all)]),
    };
    // Some releases let a rule for one tool outrank that for all, so allowing all takes back no other rule.
    for (name, rule) in named
        .into_iter()
        .filter(|(name, rule)| name != "*" || rule != "allow")
    {
        rule_of.extend(tools(&name).into_iter().map(|tool| (tool, rule.clone())));
    }
    for rule in list.iter().filter_map(Value::as_array).flatten() {
        let is_for_all = rule["resource"].is_null() || rule["resource"] == "*";
        for tool in tools(rule["action"].as_str().unwrap_or_default()) {
            let effect = rule_of.entry(tool).or_insert("allow".into());
            if *effect != rule["effect"] {
                *effect = if is_for_all {
                    rule["effect"].clone()
                } else {
                    "ask".into()
                };
            }
        }
    }
    rule_of.retain(|_, rule| *rule != "allow");
    rule_of.keys().partition(|tool| rule_of[tool] == "deny")
}

/// Without its pattern or the group before it, as in `Bash(git:*)` and `edit/editFiles`.
fn bare(name: &str) -> String {
    let name = name
        .split('(')
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let groups = ["read/", "edit/", "search/", "execute/", "agent/"];
    groups
        .iter()
        .find_map(|group| name.strip_prefix(group))
        .unwrap_or(&name)
        .to_owned()
}

fn ours(name: &str) -> Vec<Tool> {
    let name = bare(name);
    if ["*", "all", "all tools"].contains(&name.as_str()) {
        return Tool::CHOOSABLE.into();
    }
    let matched = MATCHES
        .iter()
        .find(|(names, _)| names.split(' ').any(|known| known == name));
    let same = Tool::CHOOSABLE
        .into_iter()
        .filter(|tool| tool.as_str().eq_ignore_ascii_case(&name));
    matched.map_or_else(|| same.collect(), |(_, tools)| tools.to_vec())
}

/// From a list, or from text in which commas, or else spaces, part the names outside parentheses.
fn names(value: &Value) -> Vec<String> {
    let text = match value {
        Value::Array(items) => return items.iter().flat_map(names).collect(),
        Value::String(text) => text,
        Value::Null => return Vec::new(),
        other => return vec![other.to_string()],
    };
    let mut depth = 0_u32;
    let by_space = !text.contains([',', '\n']) && !text.trim().eq_ignore_ascii_case("all tools");
    let parts = text.split(|c: char| {
        depth = (depth + u32::from(c == '(')).saturating_sub(u32::from(c == ')'));
        depth == 0 && (c == ',' || c == '\n' || (by_space && c == ' '))
    });
    let trimmed = parts
        .map(|name| name.trim_matches(|c: char| c.is_whitespace() || "[]\"'-“”‘’".contains(c)));
    trimmed
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}
