//! Adding to a link's examples, by hand or from a delegation that took place.

use super::{Link, LinkTerms, MAX_EXAMPLE_CHARS, between, join, unlinked};
use crate::agents::agent;
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::text;
use crate::{Access, Result};

/// Adds one example to a link, unless it has it already.
pub async fn add_example(
    access: &Access,
    parent: &str,
    subagent: &str,
    example: &str,
) -> Result<Link> {
    let example = text::phrase("task", example, MAX_EXAMPLE_CHARS)?;
    extend(access, parent, subagent, None, vec![example]).await
}

/// Adds those of the examples that a link lacks, and may give it a new capability.
pub async fn extend(
    access: &Access,
    parent: &str,
    subagent: &str,
    capability: Option<String>,
    mut examples: Vec<String>,
) -> Result<Link> {
    let (grant, parent) = access.on_agent(Action::ConfigureAgent, parent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let subagent = agent::find(&commit, grant.team(), subagent).await?;
    let row = between(&commit, &parent, &subagent)
        .await?
        .ok_or_else(|| unlinked(&subagent))?;
    examples.retain(|example| !row.examples.0.contains(example));
    if examples.is_empty() && capability.is_none() {
        return Ok(Link::new(row, &parent, &subagent));
    }
    let terms = LinkTerms {
        capability: capability.unwrap_or(row.capability),
        examples: Some([row.examples.0, examples].concat()),
        ..LinkTerms::default()
    };
    let link = join(&mut commit, &grant, &parent, &subagent, terms).await?;
    commit.finish_if_recorded().await?;
    Ok(link)
}
