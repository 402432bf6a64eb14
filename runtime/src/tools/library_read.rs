//! `LibraryRead`: a document of one of the agent's libraries, from a place on.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::resources::documents::search::{self, Stretch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::library_search::add_passage;
use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str =
    "Reads a document of your libraries, from its start or from an offset that a search gave.";
const MOST_CHARS: usize = 20_000;
/// Left for the line that says where to go on.
const LAST_LINE_CHARS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LibraryRead {
    /// As a search names it.
    document: String,
    /// In characters.
    #[serde(default)]
    offset: u32,
}

impl Body for LibraryRead {
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let libraries = Vec::from_iter(context.snapshot.libraries().cloned());
        let (permit, document, offset) = (permit.clone(), self.document.clone(), self.offset);
        let room = context.result_chars.min(MOST_CHARS) - LAST_LINE_CHARS;
        Advance::work(async move {
            let Stretch {
                passages,
                mut next_offset,
            } = search::read_granted(&permit, &libraries, &document, offset.into()).await?;
            let mut answer = Answer::default();
            let mut page = None;
            for passage in passages {
                let (its_page, its_offset) = (passage.place.page, passage.place.offset);
                let before = its_page
                    .filter(|_| its_page != page)
                    .map(|page| format!("\n[Page {page}]\n"));
                if !add_passage(&mut answer, &before.unwrap_or_default(), passage, room) {
                    next_offset = Some(its_offset);
                    break;
                }
                page = its_page;
            }
            answer.content += &next_offset.map_or_else(
                || "\n[That is the end.]".to_owned(),
                |next| format!("\n[Go on with offset {next}.]"),
            );
            Ok(answer)
        })
    }
}
