//! Reading an agent's versions, and comparing them.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::agents::parts::{self, PartChange, Parts, SettingsByName, Texts};
use crate::agents::versioning::agent_versions::{Column, Model};
use crate::agents::versioning::{self, VersionLink, link_terms};
use crate::agents::workspace;
use crate::kernel::access::{Action, Grant};
use crate::model::audit::Actor;
use crate::model::ids::RunId;
use crate::model::json;
use crate::model::page::{LARGE_PAGE_BYTES, Page, Paging};
use crate::model::time::Time;
use crate::{Access, Error, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AgentVersion {
    pub version: i64,
    pub time: Time,
    pub actor: Actor,
    /// The run in which the agent made the change itself.
    pub run_id: Option<RunId>,
    #[schema(value_type = Object)]
    pub settings: SettingsByName,
    /// The shared files' contents.
    #[schema(value_type = HashMap<String, String>)]
    pub files: Texts,
    /// To its subagents.
    pub links: Vec<VersionLink>,
}

impl AgentVersion {
    fn parts(&self) -> Parts {
        let mut all = parts::join(self.settings.clone(), self.files.clone());
        all.extend(
            self.links
                .iter()
                .map(|link| (format!("links.{}", link.subagent), json!(link))),
        );
        all
    }
}

pub async fn list(access: &Access, agent: &str, paging: &Paging) -> Result<Page<AgentVersion>> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let rows = paging
        .fetch(
            grant.db(),
            versioning::of_agent(agent.id),
            Column::Version,
            |row| row.version,
        )
        .await?;
    let mut items = Vec::<AgentVersion>::new();
    let mut bytes = 0;
    for row in rows.items {
        if bytes >= LARGE_PAGE_BYTES {
            let next_cursor = items.last().map(|last| last.version.to_string());
            return Ok(Page { items, next_cursor });
        }
        let version = fill(grant.db(), &grant, row).await?;
        bytes += json::size_of(&version);
        items.push(version);
    }
    Ok(Page {
        items,
        next_cursor: rows.next_cursor,
    })
}

/// A version, and how it differs from another. Without one that is the version before it, and for the first nothing.
pub async fn compare(
    access: &Access,
    agent: &str,
    version: i64,
    against: Option<i64>,
) -> Result<(AgentVersion, Vec<PartChange>)> {
    let shown = get(access, agent, Some(version)).await?;
    let mut after = shown.parts();
    let before = match against.or(Some(version - 1).filter(|before| *before > 0)) {
        Some(other) => get(access, agent, Some(other)).await?.parts(),
        None => {
            after.retain(|_, value| !value.is_null() && *value != json!([]) && *value != json!({}));
            Parts::new()
        }
    };
    Ok((shown, parts::changes(&before, &after)))
}

/// The newest, or the one with the given number.
pub async fn get(access: &Access, agent: &str, version: Option<i64>) -> Result<AgentVersion> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    find(grant.db(), &grant, version).await
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    grant: &Grant,
    version: Option<i64>,
) -> Result<AgentVersion> {
    let row = match version {
        Some(version) => {
            versioning::of_agent(grant.agent()?)
                .filter(Column::Version.eq(version))
                .one(database)
                .await?
        }
        None => versioning::latest(database, grant.agent()?).await?,
    };
    fill(
        database,
        grant,
        row.ok_or_else(|| Error::not_found("version", version.unwrap_or(1)))?,
    )
    .await
}

async fn fill(database: &impl ConnectionTrait, grant: &Grant, row: Model) -> Result<AgentVersion> {
    let makeup = row.makeup.0;
    let mut files = BTreeMap::new();
    for (name, revision) in makeup.files {
        files.insert(
            name,
            workspace::revision(database, grant, name, Some(revision))
                .await?
                .content,
        );
    }
    let terms = link_terms::Entity::find()
        .filter(link_terms::Column::TeamId.eq(grant.team()))
        .filter(link_terms::Column::Digest.is_in(makeup.links));
    let mut links = Vec::from_iter(
        terms
            .all(database)
            .await?
            .into_iter()
            .map(|row| row.terms.0),
    );
    links.sort_by(|one, other| one.subagent.cmp(&other.subagent));
    Ok(AgentVersion {
        version: row.version,
        time: row.created_at,
        actor: row.author.0,
        run_id: row.run_id,
        settings: makeup.settings,
        files,
        links,
    })
}
