//! `LibrarySearch`: the passages of the agent's libraries that match a query.

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::resources::documents::search::{self, Passage};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::{Answer, ToolResult};
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str = "Searches your libraries by meaning and keywords, and gives the best passages with their documents.";
const MAX_RESULTS: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LibrarySearch {
    query: String,
}

impl Body for LibrarySearch {
    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let libraries = Vec::from_iter(context.snapshot.libraries().cloned());
        let (permit, query, room) = (permit.clone(), self.query.clone(), context.result_chars);
        Advance::work(async move {
            let (passages, note) =
                search::search_granted(&permit, &libraries, &query, MAX_RESULTS).await?;
            let mut heading = if passages.is_empty() {
                "No passage matches."
            } else {
                "Passages, best first."
            }
            .to_owned();
            heading
                .extend(note.map(|_| " Searched by keywords only, so other words may find more."));
            let mut answer = Answer::from(heading);
            for passage in passages {
                let place = &passage.place;
                let page = place
                    .page
                    .map(|page| format!(", page {page}"))
                    .unwrap_or_default();
                let before = format!(
                    "\n\n[{}/{}{page}, offset {}]\n",
                    place.library, place.document, place.offset
                );
                if !add_passage(&mut answer, &before, passage, room) {
                    break;
                }
            }
            Ok(answer)
        })
    }
}

/// Notes where it stands, so that a quote from it can be linked. It is false if the answer would be over `room`.
pub(super) fn add_passage(
    answer: &mut Answer,
    before: &str,
    Passage { place, text }: Passage,
    room: usize,
) -> bool {
    let chars: usize = [&answer.content, before, &text]
        .iter()
        .map(|text| text.chars().count())
        .sum();
    if chars > room && !answer.extras.passages.is_empty() {
        return false;
    }
    answer.content += before;
    let start = answer.content.len();
    answer.content += &text;
    answer
        .extras
        .passages
        .push((start..answer.content.len(), place));
    true
}
