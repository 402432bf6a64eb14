//! `FindSubagent`: searching a roster that is too long to be in the prompt.

use delegant_platform::agents::routing::{self, Ranking};
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::text::headline;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::calling::answer::ToolResult;
use crate::tool_context::{Advance, Body, ToolContext};

pub const DESCRIPTION: &str =
    "Finds the subagents that best suit a piece of work, among all that you have.";

const MAX_RESULTS: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindSubagent {
    /// The work, in a sentence.
    query: String,
}

impl Body for FindSubagent {
    fn advance(&self, _: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        let permit = permit.clone();
        let query = self.query.clone();
        Advance::work(async move { Ok(listing(&routing::rank_own(&permit, &query).await?)) })
    }
}

fn listing(ranking: &Ranking) -> String {
    let best = ranking.items.iter().take(MAX_RESULTS);
    best.fold("The closest, best first:".to_owned(), |text, found| {
        format!(
            "{text}\n- {}: {}",
            found.subagent,
            headline(&found.capability, 1000)
        )
    })
}
