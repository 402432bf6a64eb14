//! Adding to a link's examples, by hand or from a delegation that took place.

use super::{Link, LinkTerms, MAX_EXAMPLE_CHARS, between, join, unlinked};
use crate::access::Action;
use crate::ids::RunId;
use crate::runs::transcript::{Item, Source};
use crate::store::Commit;
use crate::{Access, Error, Result, agents, text};

/// Adds one example to a link, unless it has it already.
pub async fn add_example(access: &Access, parent: &str, subagent: &str, example: &str) -> Result<Link> {
    let (grant, parent) = access.on_agent(Action::ConfigureAgent, parent).await?;
    let example = text::phrase("task", example, MAX_EXAMPLE_CHARS)?;
    let mut commit = Commit::begin(&grant).await?;
    let subagent = agents::find(&*commit, grant.team(), subagent).await?;
    let row = between(&*commit, &parent, &subagent).await?.ok_or_else(|| unlinked(&subagent))?;
    if row.examples.0.contains(&example) {
        return Ok(Link::new(row, &parent, &subagent));
    }
    let terms = LinkTerms {
        capability: row.capability,
        examples: Some([row.examples.0, vec![example]].concat()),
        ..LinkTerms::default()
    };
    let link = join(&mut commit, &grant, &parent, &subagent, terms).await?;
    commit.finish().await?;
    Ok(link)
}

/// Makes the prompt of a past delegation an example on the link that it went over.
pub async fn learn_from(access: &Access, task: RunId) -> Result<Link> {
    let run = crate::runs::get(access, task).await?;
    let undelegated = || Error::invalid("run", "Only a run that a parent delegated can become an example.");
    let parent = crate::runs::get(access, run.parent_run_id.ok_or_else(undelegated)?).await?.agent;
    let prompt = crate::runs::transcript(access, task).await?.into_iter().find_map(|recorded| match recorded.item {
        Item::Message { source: Source::Input, text } => Some(text),
        _ => None,
    });
    let prompt = prompt.ok_or_else(|| Error::conflict("run_erased", "The run's conversation was deleted."))?;
    add_example(access, &parent, &run.agent, text::clip(without_background(&prompt).trim(), MAX_EXAMPLE_CHARS)).await
}

/// A parent may append its conversation, earlier reports and a schema to a prompt, each as a paragraph of its own. They are no
/// part of the task, and every member can read a link's examples.
fn without_background(prompt: &str) -> &str {
    let first = ["\n<conversation>\n", "\n<reports>\n", "\n<schema>\n"].iter().filter_map(|tag| prompt.find(tag)).min();
    first.map_or(prompt, |tag| &prompt[..prompt[..tag].rfind("\n\n").unwrap_or(tag)])
}
