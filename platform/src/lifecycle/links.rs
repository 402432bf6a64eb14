//! What links and runs do to each other: unlinking stops tasks, and a past task can become an example.

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, EntityTrait};

use crate::agents::links::{Link, MAX_EXAMPLE_CHARS, add_example, before_edit, between, unlinked};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::ids::RunId;
use crate::model::tables::{links, runs};
use crate::model::text;
use crate::work::runs::control;
use crate::{Access, Error, Result, agents, work};

/// Unlinks, and stops the tasks that are running over the link. The subagent stays as it is.
pub async fn remove(access: &Access, parent: &str, subagent: &str) -> Result<()> {
    let (grant, parent) = access.on_agent(Action::ConfigureAgent, parent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let subagent = agents::find(&commit, grant.team(), subagent).await?;
    sever(&mut commit, &grant, &parent, &subagent).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn sever(
    commit: &mut Commit,
    grant: &Grant,
    parent: &Agent,
    subagent: &Agent,
) -> Result<()> {
    let row = between(commit, parent, subagent)
        .await?
        .ok_or_else(|| unlinked(subagent))?;
    before_edit::keep(commit, parent, subagent, Some(&row)).await?;
    links::Entity::delete_by_id(row.id).exec(commit).await?;
    agents::versioning::note_change(commit, grant, parent.id);
    commit.revise(grant.team())?;
    let tasks = runs::Column::ParentAgentId
        .eq(parent.id)
        .and(runs::Column::AgentId.eq(subagent.id));
    let reason = format!("{} was unlinked from {}.", subagent.name, parent.name);
    control::stop_where(commit, grant.team(), tasks, &reason).await?;
    for end in [parent, subagent] {
        let event = Event::LinkRemoved {
            parent: &parent.name,
            subagent: &subagent.name,
            revision: row.revision,
        };
        commit.record(&grant.about(end.id), event);
    }
    Ok(())
}

/// Makes the prompt of a past delegation an example on the link that it went over.
pub async fn learn_from(access: &Access, task: RunId) -> Result<Link> {
    let run = work::runs::get(access, task).await?;
    let undelegated = || {
        Error::invalid(
            "run",
            "Only a run that a parent delegated can become an example.",
        )
    };
    let parent = work::runs::get(access, run.parent_run_id.ok_or_else(undelegated)?)
        .await?
        .agent;
    let prompt = work::runs::first_message(access, task).await?;
    let prompt = prompt
        .ok_or_else(|| Error::conflict("run_erased", "The run's conversation was deleted."))?;
    add_example(access, &parent, &run.agent, as_example(&prompt.text())).await
}

/// As much of a task's prompt as becomes an example.
pub fn as_example(prompt: &str) -> &str {
    text::clip(without_background(prompt).trim(), MAX_EXAMPLE_CHARS)
}

/// A parent may append its conversation, earlier reports and a schema to a prompt, each as a paragraph of its own. They are no
/// part of the task, and every member can read a link's examples.
fn without_background(prompt: &str) -> &str {
    let first = ["\n<conversation>\n", "\n<reports>\n", "\n<schema>\n"]
        .iter()
        .filter_map(|tag| prompt.find(tag))
        .min();
    first.map_or(prompt, |tag| {
        &prompt[..prompt[..tag].rfind("\n\n").unwrap_or(tag)]
    })
}
