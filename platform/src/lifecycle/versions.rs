//! Making a new version of an agent in one step: by publishing its draft, or by restoring an earlier one.

use crate::agents::drafts::{self, Whole};
use crate::agents::links::{self, LinkTerms};
use crate::agents::versioning::{self, VersionLink};
use crate::agents::versions::{self, AgentVersion};
use crate::agents::{self, parts, workspace};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::work::trials::check_runs;
use crate::{Access, Error, Result};

pub async fn publish(access: &Access, agent: &str) -> Result<AgentVersion> {
    let (grant, _) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let live = Whole::named(&commit, &grant, agent).await?;
    let row = drafts::find(&commit, live.agent.id)
        .await?
        .ok_or_else(|| drafts::absent(agent))?;
    drafts::must_be_all_theirs(access, &live.agent, &row.parts.0)?;
    let draft = row.over(&commit, &live).await?;
    if !draft.conflicts.is_empty() {
        let detail = format!(
            "Somebody has changed {} since it was drafted, and publishing would undo that.",
            draft.conflicts.join(", ")
        );
        return Err(Error::conflict("draft_outdated", detail));
    }
    if live.agent.requires_checks
        && let Some(why) = check_runs::standing_in(&commit, &grant).await?.obstacle()
    {
        return Err(Error::conflict(
            "checks_not_passed",
            format!("{agent} must pass its checks first. {why}"),
        ));
    }
    let change = parts::change_to(&draft.settings)?;
    change.must_be_for(access, &live.agent)?;
    agents::amend(&mut commit, &grant, agent, change).await?;
    workspace::make_equal(&mut commit, &grant, draft.files).await?;
    drafts::remove(&mut commit, &grant).await?;
    let digest = drafts::digest(&grant, &row.parts.0);
    commit
        .finish(
            &grant,
            Event::DraftPublished {
                parts: row.part_names(),
                digest,
            },
        )
        .await?;
    versions::find(grant.db(), &grant, None).await
}

/// Makes a new version with an earlier one's settings, files and links. The memory, token, state and draft stay.
pub async fn restore(access: &Access, agent: &str, version: i64) -> Result<AgentVersion> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, agent).await?;
    let wanted = versions::find(grant.db(), &grant, Some(version)).await?;
    let mut commit = Commit::begin(&grant).await?;
    let present = versions::find(&commit, &grant, None).await?;
    let change = parts::change_to(&wanted.settings)?;
    change.must_be_for(access, &agents::find(&commit, grant.team(), agent).await?)?;
    let agent = agents::amend(&mut commit, &grant, agent, change).await?;
    workspace::make_equal(&mut commit, &grant, wanted.files).await?;
    relink(&mut commit, &grant, &agent, &present.links, &wanted.links).await?;
    versioning::note_restoring(&mut commit, &grant, agent.id);
    commit
        .finish(&grant, Event::VersionRestored { version })
        .await?;
    versions::find(grant.db(), &grant, None).await
}

async fn relink(
    commit: &mut Commit,
    grant: &Grant,
    parent: &Agent,
    present: &[VersionLink],
    wanted: &[VersionLink],
) -> Result<()> {
    for link in present
        .iter()
        .filter(|link| wanted.iter().all(|kept| kept.subagent != link.subagent))
    {
        let subagent = agents::find(commit, grant.team(), &link.subagent).await?;
        super::links::sever(commit, grant, parent, &subagent).await?;
    }
    for link in wanted
        .iter()
        .filter(|link| !present.contains(link))
        .cloned()
    {
        let subagent = agents::find(commit, grant.team(), &link.subagent).await?;
        let terms = LinkTerms {
            capability: link.capability,
            examples: Some(link.examples),
            shares_directory: Some(link.shares_directory),
            node_label: link.node_label.map(|label| label.to_string()).into(),
            grant_connections: false,
        };
        links::join(commit, grant, parent, &subagent, terms).await?;
    }
    Ok(())
}
