//! The sample team: one parent and five subagents that rehearse until the team has a provider.

use serde_json::json;

use crate::agents::drafts::{self, Whole};
use crate::agents::{self, FirstLink, NewAgent, memory, templates};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::Kind;
use crate::model::people::Role;
use crate::model::text::Name;
use crate::model::tools::Tool;
use crate::people::{accounts, members, teams};
use crate::work::checks::{self, CheckTerms, Expectation};
use crate::{ErrorKind, Platform, Result};

pub const TEAM: &str = "sample";
const PARENT: &str = "platform-lead";
const TRIED: &str = "database-specialist";

/// Adds the team, with the operators as its admins, unless a team of that name exists.
pub async fn install(platform: &Platform) -> Result<()> {
    let grant = platform
        .system()
        .on_installation(Action::ManageInstallation)?;
    let mut commit = Commit::begin(&grant).await?;
    let grant = match teams::found(&mut commit, &grant, TEAM, Some("Sample team"), true).await {
        Err(error) if error.kind == ErrorKind::Conflict => return Ok(()),
        team => grant.within(team?.id),
    };
    for operator in accounts::operators().all(&commit).await? {
        members::admit(&mut commit, &grant, &operator.into(), Role::Admin).await?;
    }
    for template in templates::ALL {
        let link = FirstLink {
            grant_connections: false,
            parent: PARENT.to_owned(),
            capability: template.capability.to_owned(),
        };
        let new = NewAgent {
            template: Some(template.name.to_owned()),
            link: (template.kind == Kind::Subagent).then_some(link),
            ..NewAgent::named(template.name, template.kind)
        };
        let agent = agents::establish(&mut commit, &grant, new).await?.agent;
        for content in template.sample_memories() {
            memory::Saving::new(&grant.about(agent.id), content.to_owned())?
                .apply(&mut commit)
                .await?;
        }
    }
    add_something_to_try(&mut commit, &grant).await?;
    commit.finish_if_recorded().await
}

/// A draft that takes away the one tool that a rehearsal needs, and a check that catches it.
async fn add_something_to_try(commit: &mut Commit, grant: &Grant) -> Result<()> {
    let live = Whole::named(commit, grant, TRIED).await?;
    let grant = grant.about(live.agent.id);
    let parts =
        serde_json::from_value(json!({"tools": [Tool::WorkspaceRead], "limits.max_steps": 10}))?;
    drafts::keep(commit, &grant, &live, parts).await?;
    let terms = CheckTerms {
        input: "Are the database backups healthy?".to_owned(),
        expect: Expectation {
            calls: vec![Tool::MemorySearch.to_string()],
            contains: vec!["backup".to_owned()],
            ..Expectation::default()
        },
    };
    checks::set(
        commit,
        &grant,
        &live.agent,
        Name::new("looks-up-backups")?,
        terms,
        None,
    )
    .await
    .map(drop)
}
