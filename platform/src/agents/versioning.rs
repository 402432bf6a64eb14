//! Making a version of an agent. Whatever changes its settings, shared files or links says so here, and the commit then
//! ends with one new version of it.

use std::collections::BTreeMap;

use sea_orm::sea_query::Query;
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use self::agent_versions::{Column, Entity, Model};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::effect::{Effect, PendingWrite};
use crate::kernel::keys;
use crate::kernel::store::{self, SameKey};
use crate::model::agents::Agent;
use crate::model::audit::{Actor, Author};
use crate::model::columns::{AsJson, table};
use crate::model::files::FileName;
use crate::model::ids::{AgentId, RunId, TeamId, UserId};
use crate::model::tables::{agents, file_revisions, links};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::{Error, Platform, Result};

table!(agent_versions "agent_versions" { agent_id: AgentId, version: i64 } {
    pub team_id: TeamId,
    pub makeup: AsJson<Makeup>,
    pub author: AsJson<Actor>,
    pub run_id: Option<RunId>,
    pub created_at: Time,
});

table!(link_terms "link_terms" { team_id: TeamId, digest: String } {
    pub terms: AsJson<VersionLink>,
});

/// Files and links are large and seldom change, so a version only points to them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Makeup {
    pub settings: Map<String, Value>,
    /// The revision of each.
    pub files: BTreeMap<FileName, i64>,
    /// The digest of the terms of each.
    pub links: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VersionLink {
    pub subagent: Name,
    pub capability: String,
    pub examples: Vec<String>,
    pub shares_directory: bool,
    pub node_label: Option<Name>,
}

#[derive(Clone)]
struct Versioning {
    agent: AgentId,
    author: Author,
    even_if_same: bool,
}

/// A change that leaves the agent as it was makes no version.
pub(crate) fn note_change(commit: &mut Commit, grant: &Grant, agent: AgentId) {
    note(commit, grant, agent, false);
}

/// It must come after the changes.
pub(crate) fn note_restoring(commit: &mut Commit, grant: &Grant, agent: AgentId) {
    note(commit, grant, agent, true);
}

fn note(commit: &mut Commit, grant: &Grant, agent: AgentId, even_if_same: bool) {
    let author = grant.author.clone();
    Effect::of(Versioning {
        agent,
        author,
        even_if_same,
    })
    .apply_last(commit, agent.0);
}

impl PendingWrite for Versioning {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let row = agents::Entity::find_by_id(self.agent).one(commit).await?;
        let agent = Agent::from(row.ok_or_else(|| Error::not_found("agent", self.agent))?);
        let mut links = links_of(commit, &agent).await?;
        let makeup = Makeup {
            settings: agent.settings(),
            files: file_revisions_of(commit, agent.id).await?,
            links: links.iter().map(|link| link.digest.clone()).collect(),
        };
        let latest = latest(commit, agent.id).await?;
        if let Some(Model {
            makeup: AsJson(last),
            ..
        }) = &latest
        {
            if *last == makeup && !self.even_if_same {
                return Ok(());
            }
            links.retain(|link| !last.links.contains(&link.digest));
        }
        store::insert(commit, links, SameKey::Keep).await?;
        commit.revise(agent.team_id)?;
        commit
            .insert(Model {
                agent_id: agent.id,
                version: latest.map_or(1, |latest| latest.version + 1),
                team_id: agent.team_id,
                makeup: AsJson(makeup),
                author: AsJson(self.author.actor),
                run_id: self.author.run,
                created_at: commit.now,
            })
            .await
    }
}

async fn file_revisions_of(commit: &Commit, agent: AgentId) -> Result<BTreeMap<FileName, i64>> {
    use file_revisions::Column;
    let newest = file_revisions::Entity::find()
        .filter(Column::AgentId.eq(agent))
        .filter(Column::PersonId.eq(UserId::EVERYBODY))
        .group_by(Column::File)
        .select_only()
        .column(Column::File)
        .expr(Column::Version.max());
    Ok(BTreeMap::from_iter(newest.into_tuple().all(commit).await?))
}

/// In the order of their subagents' names.
async fn links_of(commit: &Commit, parent: &Agent) -> Result<Vec<link_terms::Model>> {
    let rows = links::Entity::find()
        .filter(links::Column::ParentId.eq(parent.id))
        .all(commit)
        .await?;
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let named = agents::Entity::find()
        .filter(agents::Column::Id.is_in(rows.iter().map(|row| row.subagent_id)))
        .select_only()
        .columns([agents::Column::Id, agents::Column::Name]);
    let names = BTreeMap::<AgentId, Name>::from_iter(named.into_tuple().all(commit).await?);
    let mut all = Vec::new();
    for row in rows {
        let terms = VersionLink {
            subagent: names
                .get(&row.subagent_id)
                .cloned()
                .ok_or_else(|| Error::not_found("agent", row.subagent_id))?,
            capability: row.capability,
            examples: row.examples.0,
            shares_directory: row.shares_directory,
            node_label: row.node_label,
        };
        let digest = keys::sha256(&serde_json::to_vec(&terms)?);
        all.push(link_terms::Model {
            team_id: parent.team_id,
            digest,
            terms: AsJson(terms),
        });
    }
    all.sort_by(|one, other| one.terms.0.subagent.cmp(&other.terms.0.subagent));
    Ok(all)
}

pub(crate) fn of_agent(agent: AgentId) -> Select<Entity> {
    Entity::find().filter(Column::AgentId.eq(agent))
}

pub(crate) async fn latest(
    database: &impl ConnectionTrait,
    agent: AgentId,
) -> Result<Option<Model>> {
    Ok(of_agent(agent)
        .order_by_desc(Column::Version)
        .one(database)
        .await?)
}

/// Gives each agent that an earlier release made its first version.
#[expect(
    clippy::disallowed_methods,
    reason = "the agent itself does not change"
)]
pub async fn begin_missing(platform: &Platform) -> Result<()> {
    let versioned = Query::select()
        .column(Column::AgentId)
        .from(Entity)
        .and_where(Column::Version.eq(1))
        .take();
    let missing = agents::Entity::find()
        .filter(agents::Column::Id.not_in_subquery(versioned))
        .select_only()
        .columns([agents::Column::TeamId, agents::Column::Id]);
    for (team, agent) in missing.into_tuple().all(platform.db()).await? {
        let grant = platform.on_own_account(team)?;
        let mut commit = Commit::begin(&grant).await?;
        note_change(&mut commit, &grant, agent);
        commit.finish_bookkeeping().await?;
    }
    Ok(())
}
