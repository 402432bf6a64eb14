//! What of a parent's conversation a subagent may be told.
//!
//! It is built by picking what is known to be shareable, never by removing what is known to be private. So it holds
//! no system prompt, no reasoning, and nothing that went into or came out of any tool but the delegation tools.

use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded, Source};
use delegant_platform::work::runs::History;

/// The end of a longer conversation is what a task is most likely about.
const MAX_BYTES: usize = 200_000;

pub const SUMMARY_PROMPT: &str = include_str!("summary.md");

pub fn conversation(history: &History, items: &[Recorded]) -> String {
    let passages = history
        .items()
        .chain(items)
        .filter_map(|recorded| match &recorded.item {
            Item::Message {
                source: Source::Input | Source::Steering { .. },
                content,
            } => Some(format!("User: {content}")),
            Item::Message {
                source: Source::Report { .. },
                content,
            } => Some(content.to_string()),
            Item::Replied { reply, .. } => Some(reply.text())
                .filter(|text| !text.is_empty())
                .map(|text| format!("Parent: {text}")),
            Item::Returned(result)
                if result.failure.is_none() && result.tool.parse().is_ok_and(Tool::delegates) =>
            {
                Some(format!("Result of {}: {}", result.tool, result.content))
            }
            _ => None,
        });
    let text = passages.collect::<Vec<_>>().join("\n\n");
    match text.len().checked_sub(MAX_BYTES) {
        Some(excess) => format!(
            "[The start is left out.] {}",
            &text[text.ceil_char_boundary(excess)..]
        ),
        None => text,
    }
}
