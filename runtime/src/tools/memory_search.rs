//! `MemorySearch`: the agent's own memories that match a query.

use delegant_platform::agents::memory::{self, Matches};
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::resources::embeddings::Method;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, Body, Subject, ToolContext};

pub const DESCRIPTION: &str =
    "Searches your own memory by meaning and keywords, and gives the best matches with their ids.";

const MAX_RESULTS: u64 = 10;
/// Results are plain text and not JSON, so that a quote from one needs no escapes to be verified.
const BEFORE_EACH: &str = "\n\nid=";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemorySearch {
    query: String,
}

impl Body for MemorySearch {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Memory)
    }

    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let query = self.query.clone();
        Advance::work(async move {
            Ok(listing(
                &memory::search_own(&permit, &query, MAX_RESULTS).await?,
            ))
        })
    }
}

fn listing(Matches { page, total, basis }: &Matches) -> String {
    let mut heading = match page.items.len() {
        0 => "No memory matches.".to_owned(),
        shown if shown < *total => format!("The best {shown} of {total} matches."),
        _ => "Matches, best first.".to_owned(),
    };
    heading += match basis.method {
        Method::Semantic => " Searched by meaning and keywords.",
        Method::Keywords if basis.note.is_some() => {
            " Searched by keywords only, so other words may find more."
        }
        // The model would have added nothing.
        Method::Keywords => "",
    };
    page.items.iter().fold(heading, |listing, memory| {
        format!(
            "{listing}{BEFORE_EACH}{} saved {}\n{}",
            memory.id,
            memory.updated_at.utc().date_naive(),
            memory.content
        )
    })
}

/// The memories in one of this tool's results.
pub fn contents(listing: &str) -> impl Iterator<Item = &str> {
    listing
        .split(BEFORE_EACH)
        .skip(1)
        .filter_map(|entry| Some(entry.split_once('\n')?.1))
}
