//! `ResultRead`: more of one of the run's own results that was cut, or of one of its files.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::attachments::{FileRef, Shown};
use delegant_platform::model::ids::FileId;
use delegant_platform::model::report::Handle;
use delegant_platform::model::text::clip;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{ToolError, ToolResult};
use crate::cutting;
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = "Reads on in a tool result or a file that was cut.";

/// Shown on each side of a match.
const CONTEXT_CHARS: usize = 200;
/// Left for the lines that say where a page lies.
const HEADING_CHARS: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultRead {
    /// Its handle, such as e1, or the file's name.
    evidence: String,
    /// In characters. From the cut unless given.
    offset: Option<usize>,
    /// Shows only the places with this text.
    find: Option<String>,
}

impl Body for ResultRead {
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let room = context.result_chars.saturating_sub(HEADING_CHARS);
        let offset = self.offset;
        let find = self.find.clone().filter(|text| !text.is_empty());
        let show = move |whole: &str, cut_at: usize| match find {
            Some(wanted) => matches(whole, &wanted, offset.unwrap_or(0), room),
            None => page(whole, offset.unwrap_or(cut_at), room),
        };
        let permit = permit.clone();
        let Some(result) = context
            .state
            .evidence(&self.evidence)
            .and_then(|call| call.result())
        else {
            if let Ok(&FileRef { id, .. }) = context.file(&self.evidence) {
                return Advance::work(async move {
                    with_text_of(&permit, id, |whole| show(whole, 0)).await
                });
            }
            let cut = context
                .state
                .calls
                .iter()
                .filter(|call| call.result().is_some_and(|result| result.cut));
            let handles: Vec<_> = cut
                .map(|call| Handle::own(call.number).to_string())
                .collect();
            if handles.is_empty() {
                return Err(ToolError::slip(
                    "No result has been cut, and this tool reads nothing else. Use another tool.",
                ));
            }
            let typed = clip(&self.evidence, 40);
            let detail = format!(
                "This run has no result {typed:?}. Those that were cut are: [{}].",
                handles.join(", ")
            );
            return Err(ToolError::slip(detail));
        };
        let call = result.call;
        let shown = result.content.clone();
        Advance::work(async move {
            let whole = permit.long_result(call).await?;
            let cut_at = whole
                .as_ref()
                .map_or(0, |whole| cutting::chars_shown_first(whole, &shown));
            Ok(show(&whole.unwrap_or(shown), cut_at))
        })
    }
}

async fn with_text_of(
    permit: &ToolPermit,
    id: FileId,
    show: impl FnOnce(&str) -> String,
) -> ToolResult<String> {
    let open = permit
        .open_files(vec![id])
        .await?
        .remove(&id)
        .ok_or_else(|| ToolError::no_answer("The file was deleted."))?;
    let Some((Shown::Text { chars, .. }, content)) = open.shown else {
        return Err(ToolError::slip(
            open.file
                .problem
                .unwrap_or_else(|| "It is an image, and has no text.".to_owned()),
        ));
    };
    let mut holding = permit.share().holding();
    holding.ask_for(chars)?;
    Ok(show(&String::from_utf8_lossy(&content.whole().await?)))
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
