//! Everything that an agent's runs depend on, as of one revision of its team.
//!
//! Every change to any of it raises the team's revision, and a step commits only if it was decided at the present one.
//! So runs share a cached snapshot and still obey an unlink or a new limit at their next step, on any node.

use std::sync::Arc;

use quick_cache::sync::Cache;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde_json::json;

use crate::agents::drafts::{self, Whole};
use crate::agents::links::{self, Linked};
use crate::agents::parts::Parts;
use crate::agents::workspace::File;
use crate::agents::{agent, versioning};
use crate::kernel::access::{Action, Grant};
use crate::kernel::permit::ToolPermit;
use crate::kernel::platform::PerNode;
use crate::model::agents::{Agent, MemoryScope, State};
use crate::model::endpoint::Endpoint;
use crate::model::files::FileName;
use crate::model::ids::{AgentId, TeamId};
use crate::model::money::tariff::Tariff;
use crate::model::people::Member;
use crate::model::runs::Variant;
use crate::model::tables::{agents, ledgers};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::model::tools::{SEPARATOR, Tool, ToolFacts};
use crate::people::teams;
use crate::resources::connections::{OutsideTool, Reach};
use crate::resources::judge::{self, Judge};
use crate::resources::libraries::Catalogued;
use crate::resources::providers::{self, REHEARSAL};
use crate::resources::skills::Skill;
use crate::resources::team_settings::TeamSettings;
use crate::{Access, Error, Platform, Result, Settings};

const MAX_CACHED: usize = 2048;

pub struct Snapshot {
    pub revision: i64,
    pub agent: Agent,
    /// The agent's newest, which a draft is laid over.
    pub version: i64,
    /// Whether anything here is not as in that version.
    pub is_draft: bool,
    /// Whether any of that is for admins alone to try.
    pub(crate) is_admins_draft: bool,
    pub drafted_files: Vec<FileName>,
    pub files: Vec<File>,
    pub links: Vec<Linked>,
    /// Or why it has none.
    pub source: Result<Source, String>,
    pub fallback: Option<Source>,
    /// Whether a call of the agent, or of one of its subagents, may have to wait for a person.
    pub may_ask: bool,
    pub(crate) team: Arc<TeamSettings>,
}

/// Where an agent's replies come from.
pub enum Source {
    Rehearsal,
    Provider {
        name: Name,
        endpoint: Endpoint,
        model: String,
    },
}

impl Source {
    /// The provider's name and the model's.
    pub fn names(&self) -> (&str, &str) {
        match self {
            Self::Rehearsal => (REHEARSAL, REHEARSAL),
            Self::Provider { name, model, .. } => (name, model),
        }
    }
}

impl Snapshot {
    /// The subagents that can be delegated to now.
    pub fn roster(&self) -> impl Iterator<Item = &Linked> {
        self.links
            .iter()
            .filter(|linked| linked.subagent.state == State::Active)
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Catalogued> {
        self.team
            .libraries
            .iter()
            .filter(|library| self.agent.libraries.contains(&library.name))
    }

    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.team
            .skills
            .iter()
            .filter(|skill| self.agent.skills.iter().any(|name| **name == *skill.name))
    }

    /// Whether its conversations can hold what it, or one of its subagents, keeps for one person.
    pub(crate) fn is_personal(&self) -> bool {
        let mut agents = with_subagents(&self.agent, &self.links);
        agents.any(|agent| agent.memory_scope == MemoryScope::Personal)
            || self.uses_personal_credentials()
    }

    pub(crate) fn uses_personal_credentials(&self) -> bool {
        with_subagents(&self.agent, &self.links)
            .any(|agent| self.team.has_personal_connection(agent))
    }

    /// Whether the person has yet to sign in to a connection that takes each person's own credentials.
    pub fn awaits_sign_in(&self, reach: &Reach, permit: &ToolPermit) -> bool {
        let has_signed_in =
            |person: &Member| self.team.sign_ins.contains(&(reach.id, person.user_id));
        reach.connection.is_personal()
            && permit
                .person
                .as_ref()
                .is_some_and(|person| !has_signed_in(person))
    }

    /// The rates for a call with so many input tokens, if the model has a price.
    pub fn tariff(&self, model: &str, input_tokens: u64, now: Time) -> Option<Tariff> {
        match self.source {
            Ok(Source::Rehearsal) => Some(Tariff::default()),
            _ => Some(
                self.team
                    .prices
                    .iter()
                    .find(|price| price.model == model)?
                    .tariff(input_tokens, now),
            ),
        }
    }
}

fn with_subagents<'a>(agent: &'a Agent, links: &'a [Linked]) -> impl Iterator<Item = &'a Agent> {
    links.iter().map(|linked| &linked.subagent).chain([agent])
}

/// The links of an agent, with the subagents' settings from which its roster is written.
pub async fn linked(access: &Access, name: &str) -> Result<Vec<Linked>> {
    let (grant, agent) = access.on_agent(Action::ViewAgent, name).await?;
    links::with_subagents(grant.db(), &agent).await
}

pub(crate) struct Snapshots {
    by_id: Cache<(AgentId, Variant), Arc<Snapshot>>,
    /// Names never change, so these are never stale.
    ids: Cache<(TeamId, Name), AgentId>,
}

impl PerNode for Snapshots {
    fn new(_: &Settings) -> Self {
        Self {
            by_id: Cache::new(MAX_CACHED),
            ids: Cache::new(MAX_CACHED),
        }
    }
}

impl Platform {
    /// A snapshot that is at least as new as the given revision.
    pub(crate) async fn snapshot(
        &self,
        team: TeamId,
        agent: AgentId,
        variant: Variant,
        revision: i64,
    ) -> Result<Arc<Snapshot>> {
        let cache = self.per_node::<Snapshots>();
        if let Some(snapshot) = cache
            .by_id
            .get(&(agent, variant))
            .filter(|cached| cached.revision >= revision)
        {
            return Ok(snapshot);
        }
        let snapshot = Arc::new(load(self, team, agent, variant).await?);
        cache.ids.insert((team, snapshot.agent.name.clone()), agent);
        cache.by_id.insert((agent, variant), snapshot.clone());
        Ok(snapshot)
    }

    async fn snapshot_by_name(
        &self,
        team: TeamId,
        name: &str,
        revision: i64,
    ) -> Result<Arc<Snapshot>> {
        let agent = match self
            .per_node::<Snapshots>()
            .ids
            .get(&(team, Name::of("agent", name)?))
        {
            Some(agent) => agent,
            None => agent::find(self.db(), team, name).await?.id,
        };
        self.snapshot(team, agent, Variant::Live, revision).await
    }
}

async fn load(
    platform: &Platform,
    team: TeamId,
    id: AgentId,
    variant: Variant,
) -> Result<Snapshot> {
    let database = platform.db();
    let absent = || Error::not_found("agent", id);
    // The revision is read first. What is read after it may be newer, which costs a refused step, but never older.
    let revision = ledgers::Entity::find_by_id(team)
        .one(database)
        .await?
        .ok_or_else(absent)?
        .revision;
    let row = agent::of_team(team)
        .filter(agents::Column::Id.eq(id))
        .one(database)
        .await?
        .ok_or_else(absent)?;
    let live = Whole::of(database, row).await?;
    let parts = parts_of(database, &live.agent, variant).await?;
    let (
        Whole {
            agent, mut files, ..
        },
        unfit,
    ) = match variant {
        Variant::Live => (live, None),
        _ => match live.with(database, &parts).await {
            Ok(changed) => (changed, None),
            Err(error) if error.is_ours() => return Err(error),
            Err(unfit) => (live, Some(unfit.detail)),
        },
    };
    let mut links = links::with_subagents(database, &agent).await?;
    if variant == Variant::Judge {
        files.clear();
        links.clear();
    }
    let settings = TeamSettings::of(platform, team, revision).await?;
    let may_ask = with_subagents(&agent, &links).any(|agent| {
        !agent.limits.ask_before.is_empty() || settings.has_personal_connection(agent)
    });
    Ok(Snapshot {
        revision,
        version: versioning::latest(database, id)
            .await?
            .map_or(1, |latest| latest.version),
        is_draft: !parts.is_empty(),
        is_admins_draft: !parts.keys().all(|part| drafts::is_an_owners(part)),
        drafted_files: drafts::files_in(&parts),
        files,
        links,
        may_ask,
        source: match unfit {
            Some(why) => Err(why),
            None => source(platform, &agent).await?,
        },
        fallback: fallback(platform, &agent).await?,
        team: settings,

        agent,
    })
}

/// What a variant has in place of the agent's own.
async fn parts_of(
    database: &impl ConnectionTrait,
    agent: &Agent,
    variant: Variant,
) -> Result<Parts> {
    match variant {
        Variant::Live => Ok(Parts::new()),
        Variant::Draft => drafts::parts_of(database, agent.id).await,
        Variant::Frozen(trial) => drafts::frozen_parts(database, trial).await,
        Variant::Judge => {
            let Judge { provider, model } = judge::of(database, agent.team_id).await?;
            Ok(serde_json::from_value(json!({
                "provider": provider, "model": model, "fallback": null, "temperature": null, "effort": null, "max_output_tokens": null,
                "limits.max_tokens": null, "limits.max_cost_usd": null,
            }))?)
        }
    }
}

/// One whose provider is gone, or whose key can't be opened, counts as none.
async fn fallback(platform: &Platform, agent: &Agent) -> Result<Option<Source>> {
    let Some(wanted) = &agent.fallback else {
        return Ok(None);
    };
    let rows = providers::of_team(agent.team_id).all(platform.db()).await?;
    Ok(rows
        .into_iter()
        .find(|row| *row.name == wanted.provider)
        .and_then(|row| {
            Some(Source::Provider {
                endpoint: row.endpoint(platform).ok()?,
                name: row.name,
                model: wanted.model.clone().unwrap_or(row.default_model),
            })
        }))
}

async fn source(platform: &Platform, agent: &Agent) -> Result<Result<Source, String>> {
    let rows = providers::of_team(agent.team_id).all(platform.db()).await?;
    let chosen = rows.into_iter().find(|row| {
        agent
            .provider
            .as_ref()
            .map_or(row.is_default, |name| *name == row.name)
    });
    Ok(match (chosen, &agent.provider) {
        (Some(row), _) => match row.endpoint(platform) {
            Ok(endpoint) => Ok(Source::Provider {
                name: row.name,
                endpoint,
                model: agent.model.clone().unwrap_or(row.default_model),
            }),
            Err(error) => Err(error.public_detail().to_owned()),
        },
        (None, Some(name)) if name.as_str() == REHEARSAL => Ok(Source::Rehearsal),
        (None, Some(name)) => Err(format!(
            "The provider {name}, which {} uses, no longer exists.",
            agent.name
        )),
        (None, None) if teams::row(platform.db(), agent.team_id).await?.rehearses => {
            Ok(Source::Rehearsal)
        }
        (None, None) => Err(format!(
            "The team has no model provider. Add one, or set the provider of {} to {REHEARSAL} to try it without a model.",
            agent.name
        )),
    })
}

impl Snapshot {
    /// A tool of one of the team's connections, whether or not this agent has it.
    pub fn outside_tool(&self, name: &str) -> Option<OutsideTool<'_>> {
        self.team.outside_tool(name)
    }

    /// Those that the agent is granted and that its profile allows, unless they are gone or have changed.
    pub fn granted_tools(&self) -> impl Iterator<Item = OutsideTool<'_>> {
        let may_write = self.agent.profile.writes_outside();
        let names = self
            .agent
            .connections
            .iter()
            .flat_map(|(connection, tools)| {
                tools
                    .iter()
                    .map(move |tool| format!("{connection}{SEPARATOR}{tool}"))
            });
        let known = names.filter_map(|name| self.outside_tool(&name));
        known.filter(move |OutsideTool { tool, .. }| {
            !tool.gone && tool.changed.is_none() && (may_write || tool.read_only)
        })
    }

    /// A built-in tool or a connection's, by the name that models see.
    pub(crate) fn tool<'a>(&'a self, name: &'a str, read_only: bool) -> Option<ToolFacts<'a>> {
        let built_in = name.parse::<Tool>().ok().map(|tool| tool.facts(read_only));
        built_in.or_else(|| Some(self.outside_tool(name)?.facts(name)))
    }
}

impl Access {
    /// Asks about an agent from the snapshot that its runs share, so that starting one reads nothing again.
    pub(crate) async fn on_snapshot(
        &self,
        action: Action,
        name: &str,
    ) -> Result<(Grant, Arc<Snapshot>)> {
        let load =
            async |team, revision| self.platform().snapshot_by_name(team, name, revision).await;
        self.on_loaded_agent(action, load, |snapshot| &snapshot.agent)
            .await
    }
}

/// Whether the agent, or one of its subagents, keeps memories or uses credentials for each person apart.
pub async fn is_personal(access: &Access, name: &str) -> Result<bool> {
    Ok(access
        .on_snapshot(Action::ViewAgent, name)
        .await?
        .1
        .is_personal())
}

pub async fn must_allow(access: &Access, action: Action, name: &str) -> Result<()> {
    access.on_snapshot(action, name).await.map(drop)
}

/// The file as the run already holds it, unless the person that the run is for may have their own.
pub fn own_in<'a>(snapshot: &'a Snapshot, permit: &ToolPermit, file: FileName) -> Option<&'a File> {
    snapshot
        .files
        .iter()
        .find(|held| held.name == file)
        .filter(|_| permit.grant.person.is_none() || !file.can_be_personal())
}
