//! A team as files that suit git: `agents/NAME/agent.yaml` with the six files beside it, `policies/NAME.cedar`,
//! `skills/NAME/`, and five lists.
//!
//! They hold no secret, no memory and nothing that is kept for one person.

mod apply;
mod lists;
mod sheet;
pub mod skills;
mod wanted;

use std::collections::BTreeMap;

pub use apply::{Applied, ApplyRequest, FileChange, apply};
pub use lists::LISTS;
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use serde::Serialize;
use utoipa::ToSchema;

use self::sheet::Sheet;
use crate::agents::{self, workspace};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::{Agent, State};
use crate::model::audit::Event;
use crate::model::tables;
use crate::resources::policies;
use crate::{Access, Result};

const SHEET: &str = "agent.yaml";

/// Contents by path.
type Files = BTreeMap<String, String>;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TeamFiles {
    /// Contents by path.
    pub files: BTreeMap<String, String>,
}

pub async fn export(access: &Access) -> Result<TeamFiles> {
    let grant = access.on_team(Action::InspectTeam)?;
    // Read outside the commit, which would hold up other writers for as long as a large team takes.
    let mut files = render_policies(grant.db(), &grant).await?;
    files.extend(lists::render(grant.db(), &grant, |_| true).await?);
    let mut held_for_skills = access.share().holding();
    let all_skills = crate::resources::skills::all(grant.db(), grant.team()).await?;
    files.extend(skills::render(&grant, &all_skills, &mut held_for_skills).await?);
    let mut holding = access.share().holding();
    let mut bytes = 0;
    for agent in living(grant.db(), &grant).await? {
        let own = render_agent(grant.db(), &grant, &agent).await?;
        bytes += own.values().map(String::len).sum::<usize>();
        holding.ask_for(bytes)?;
        files.extend(own);
    }
    Commit::begin(&grant)
        .await?
        .finish(&grant, Event::TeamExported { files: files.len() })
        .await?;
    Ok(TeamFiles { files })
}

async fn living(database: &impl ConnectionTrait, grant: &Grant) -> Result<Vec<Agent>> {
    let rows =
        agents::of_team(grant.team()).filter(tables::agents::Column::State.ne(State::Archived));
    Ok(rows
        .all(database)
        .await?
        .into_iter()
        .map(Agent::from)
        .collect())
}

async fn render_agent(
    database: &impl ConnectionTrait,
    grant: &Grant,
    agent: &Agent,
) -> Result<Files> {
    let folder = format!("agents/{}", agent.name);
    let sheet = Sheet::of(database, &grant.about(agent.id), agent).await?;
    let mut files = Files::from([(format!("{folder}/{SHEET}"), sheet.written()?)]);
    for file in workspace::current(database, grant.team(), agent.id).await? {
        files.insert(format!("{folder}/{}.md", file.name), file.content);
    }
    Ok(files)
}

async fn render_policies(database: &impl ConnectionTrait, grant: &Grant) -> Result<Files> {
    let mut files = Files::new();
    for policy in policies::in_force(database, grant.team()).await? {
        files.insert(format!("policies/{}.cedar", policy.name), policy.source);
    }
    Ok(files)
}
