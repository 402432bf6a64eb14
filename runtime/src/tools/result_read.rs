//! `ResultRead`: more of one of the run's own results that was cut.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::report::Handle;
use delegant_platform::model::text::clip;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::cutting;
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = "Reads on in a tool result that says that it was cut.";

/// Shown on each side of a match.
const CONTEXT_CHARS: usize = 200;
/// Left for the lines that say where a page lies.
const HEADING_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultRead {
    /// Its handle, such as e1.
    evidence: String,
    /// In characters. From the cut unless given.
    offset: Option<usize>,
    /// Shows only the places with this text.
    find: Option<String>,
}

impl Body for ResultRead {
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let Some(result) = context
            .state
            .evidence(&self.evidence)
            .and_then(|call| call.result())
        else {
            let cut = context
                .state
                .calls
                .iter()
                .filter(|call| call.result().is_some_and(|result| result.cut));
            let handles: Vec<_> = cut
                .map(|call| Handle::own(call.number).to_string())
                .collect();
            let typed = clip(&self.evidence, 40);
            let detail = format!(
                "This run has no result {typed:?}. Those that were cut are: [{}].",
                handles.join(", ")
            );
            return Err(ToolError::slip(detail));
        };
        let call = result.call;
        let shown = result.content.clone();
        let room = context.result_chars.saturating_sub(HEADING_CHARS);
        let offset = self.offset;
        let find = self.find.clone().filter(|text| !text.is_empty());
        let permit = permit.clone();
        Advance::work(async move {
            let whole = permit.long_result(call).await?;
            let cut_at = whole
                .as_ref()
                .map_or(0, |whole| cutting::chars_shown_first(whole, &shown));
            let whole = whole.unwrap_or(shown);
            Ok(match find {
                Some(wanted) => matches(&whole, &wanted, offset.unwrap_or(0), room),
                None => page(&whole, offset.unwrap_or(cut_at), room),
            })
        })
    }
}

fn page(whole: &str, offset: usize, room: usize) -> String {
    let total = whole.chars().count();
    let start = offset.min(total);
    let end = total.min(start + room);
    let text = clip(&whole[clip(whole, start).len()..], room);
    let more = if end < total {
        format!("Go on with offset {end}.")
    } else {
        "That is the end.".to_owned()
    };
    format!("[Characters {start} to {end} of {total}. {more}]\n{text}")
}

/// The places from `offset` on that hold a text, in either case, each with what stands around it.
fn matches(whole: &str, wanted: &str, offset: usize, mut room: usize) -> String {
    let rest = &whole[clip(whole, offset).len()..];
    // ASCII's lowercase keeps every byte in its place.
    let lowered = rest.to_ascii_lowercase();
    let wanted = wanted.to_ascii_lowercase();
    let mut found = Vec::new();
    let mut shown_bytes = 0;
    let mut shown_chars = offset;
    for (place, _) in lowered.match_indices(&wanted) {
        if place + wanted.len() <= shown_bytes {
            continue;
        }
        let before = rest[..place]
            .char_indices()
            .nth_back(CONTEXT_CHARS - 1)
            .map_or(0, |(start, _)| start);
        let start = before.max(shown_bytes);
        let passage = clip(&rest[start..], CONTEXT_CHARS * 2 + wanted.chars().count());
        let from = shown_chars + rest[shown_bytes..start].chars().count();
        let entry = format!("[At offset {from}]\n{passage}");
        let Some(left) = room.checked_sub(entry.chars().count() + 1) else {
            found.push(format!(
                "[There are more. Go on with offset {shown_chars}.]"
            ));
            break;
        };
        room = left;
        found.push(entry);
        shown_bytes = start + passage.len();
        shown_chars = from + passage.chars().count();
    }
    if found.is_empty() {
        "The text does not occur there.".to_owned()
    } else {
        found.join("\n")
    }
}
