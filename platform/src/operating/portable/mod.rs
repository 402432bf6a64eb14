//! A team as files that suit git: `agents/NAME/agent.yaml` with the six files beside it, and `policies/NAME.cedar`.
//!
//! They hold no secret, no memory and nothing that is kept for one person.

mod apply;
mod sheet;

pub use apply::{Applied, ApplyRequest, FileChange, apply};

use std::collections::BTreeMap;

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
use crate::{Access, Error, Result};

const SHEET: &str = "agent.yaml";

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TeamFiles {
    /// Contents by path.
    pub files: BTreeMap<String, String>,
}

pub async fn export(access: &Access) -> Result<TeamFiles> {
    let grant = access.on_team(Action::InspectTeam)?;
    let commit = Commit::begin(&grant).await?;
    let files = render(&commit, &grant).await?;
    commit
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

async fn render(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for agent in living(database, grant).await? {
        let folder = format!("agents/{}", agent.name);
        let sheet = Sheet::of(database, &grant.about(agent.id), &agent).await?;
        files.insert(
            format!("{folder}/{SHEET}"),
            serde_saphyr::to_string(&sheet).map_err(Error::internal)?,
        );
        for file in workspace::current(database, grant.team(), agent.id).await? {
            files.insert(format!("{folder}/{}.md", file.name), file.content);
        }
    }
    for policy in policies::in_force(database, grant.team()).await? {
        files.insert(format!("policies/{}.cedar", policy.name), policy.source);
    }
    Ok(files)
}
