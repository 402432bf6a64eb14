//! The rehearsal provider, which has no language model. A parent picks a subagent by matching the task against the
//! capability lines, the subagent searches its own memory, and the parent relays what was found. Its replies go through
//! the real loop, gate and audit trail, and each says that it is a rehearsal.

use delegant_platform::Platform;
use delegant_platform::agents::routing;
use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::reply::{Part, Reply, ToolCall};
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::text::{Name, clip, headline};
use delegant_platform::model::tools::Tool;
use serde_json::{Value, json};

use crate::instructions::Instructions;
use crate::tools::memory_search;

const LABEL: &str = "[Rehearsal]";
const MAX_MEMORIES: usize = 3;

pub async fn reply(
    platform: &Platform,
    state: &State,
    snapshot: &Snapshot,
    offered: &Instructions,
) -> Reply {
    let (text, call) = match state.calls.last() {
        None => begin(platform, &state.input.text(), snapshot, offered).await,
        Some(call) if call.is(Tool::Task) => (relay(call), None),
        Some(call) if call.is(Tool::MemorySearch) => recall(call, &state.input.text(), offered),
        Some(_) => (
            "A rehearsal can't follow further instructions.".to_owned(),
            None,
        ),
    };
    let id = format!("rehearsal-{}", state.calls.len() + 1);
    let call = call.map(|(tool, arguments)| ToolCall {
        id,
        name: tool.to_string(),
        arguments: arguments.to_string(),
        native: None,
    });
    let text = Part::Text {
        text: format!("{LABEL} {text}"),
        native: None,
    };
    Reply::of([text].into_iter().chain(call.map(Part::Call)).collect())
}

/// Without a model, the only summary is the end of the conversation itself.
pub fn summary(conversation: &str) -> Reply {
    let end =
        &conversation[conversation.ceil_char_boundary(conversation.len().saturating_sub(2000))..];
    Reply::of(vec![Part::Text {
        text: format!("{LABEL} {end}"),
        native: None,
    }])
}

type Move = (String, Option<(Tool, Value)>);

async fn begin(
    platform: &Platform,
    task: &str,
    snapshot: &Snapshot,
    offered: &Instructions,
) -> Move {
    if offered.offer(Tool::Task)
        && let Some((name, why)) = choose(platform, task, snapshot).await
    {
        let arguments =
            json!({"subagent_type": name, "description": headline(task, 60), "prompt": task});
        return (
            format!("Asking {name}, because {why}."),
            Some((Tool::Task, arguments)),
        );
    }
    let unmatched = if offered.offer(Tool::Task) {
        "No subagent's capability matches that. "
    } else {
        ""
    };
    if offered.offer(Tool::MemorySearch) {
        return (
            format!("{unmatched}Searching my memory."),
            Some((Tool::MemorySearch, json!({"query": clip(task, 2000)}))),
        );
    }
    let text =
        format!("{unmatched}I may not search my memory, and a rehearsal can do nothing else.");
    conclude(
        offered,
        text,
        json!({"status": "failed", "incomplete_because": "MemorySearch is not among my tools."}),
    )
}

async fn choose(
    platform: &Platform,
    task: &str,
    snapshot: &Snapshot,
) -> Option<(Name, &'static str)> {
    if let Some(name) = routing::named(snapshot, task).max_by_key(|name| name.len()) {
        return Some((name.clone(), "you named it"));
    }
    let best = routing::rank(platform, snapshot, task)
        .await
        .items
        .into_iter()
        .next();
    best.filter(|best| best.plausible)
        .map(|best| (best.subagent, "its capability is the closest match"))
}

fn recall(search: &Call, task: &str, offered: &Instructions) -> Move {
    let result = search.result().map_or("", |result| result.content.as_str());
    if !search.succeeded() {
        let report = json!({"status": "failed", "incomplete_because": result});
        return conclude(
            offered,
            format!("I could not search my memory: {result}"),
            report,
        );
    }
    let memories: Vec<_> = memory_search::contents(result).take(MAX_MEMORIES).collect();
    let text = match memories.as_slice() {
        [] => "Nothing in my memory matches that.".to_owned(),
        found => found
            .iter()
            .fold("From my memory:\n".to_owned(), |text, memory| {
                format!("{text}\n- {memory}")
            }),
    };
    let finding = |memory: &&str| {
        let claim = headline(memory.split_inclusive(". ").next().unwrap_or(memory), 160);
        json!({"claim": claim, "evidence": format!("e{}", search.number), "quote": clip(memory, 300)})
    };
    let found: Vec<_> = memories.iter().map(finding).collect();
    conclude(
        offered,
        text,
        json!({"status": "complete", "searched": [format!("my memory, for “{}”", headline(task, 80))], "found": found}),
    )
}

/// Reports if the run was delegated, and otherwise says the same in plain text.
fn conclude(offered: &Instructions, text: String, mut report: Value) -> Move {
    if !offered.offer(Tool::Report) {
        return (text, None);
    }
    report["summary"] = json!(format!("{LABEL} {text}"));
    ("Reporting.".to_owned(), Some((Tool::Report, report)))
}

fn relay(task: &Call) -> String {
    let result = task.result().map_or("", |result| result.content.as_str());
    let Ok(report) = serde_json::from_str::<Value>(result) else {
        return format!("I could not delegate: {result}");
    };
    let field = |name: &str| report[name].as_str().unwrap_or_default();
    let heading = match field("status") {
        "complete" => format!("**{}** reports:", field("subagent")),
        status => format!(
            "**{}** ended with the status {status}. {}",
            field("subagent"),
            field("incomplete_because")
        ),
    };
    let quoted = field("summary")
        .trim_start_matches(LABEL)
        .trim()
        .lines()
        .map(|line| format!("\n> {line}"));
    format!("{heading}\n{}", quoted.collect::<String>())
}
