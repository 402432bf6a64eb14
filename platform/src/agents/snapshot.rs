//! Everything that an agent's runs depend on, as of one revision of its team.
//!
//! Every change to any of it raises the team's revision, and a step commits only if it was decided at the present one.
//! So runs share a cached snapshot and still obey an unlink or a new limit at their next step, on any node.

use std::collections::HashMap;
use std::sync::Arc;

use delegant_policies::team::TeamPolicies;
use parking_lot::Mutex;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::{Agent, MemoryScope, State};
use crate::access::Action;
use crate::connections::{self, Reach};
use crate::endpoint::Endpoint;
use crate::ids::{AgentId, TeamId, UserId};
use crate::links::{self, Link};
use crate::members::{self, Member};
use crate::money::prices::{self, Price};
use crate::money::tariff::Tariff;
use crate::providers::{self, REHEARSAL};
use crate::store::tables::{agents, budgets, ledgers};
use crate::text::Name;
use crate::time::Time;
use crate::workspace::{self, File};
use crate::{Access, Error, Platform, Result, policies, teams};

const MAX_CACHED: usize = 2048;

pub struct Snapshot {
    pub revision: i64,
    pub agent: Agent,
    pub files: Vec<File>,
    pub links: Vec<Linked>,
    /// Or why it has none.
    pub source: Result<Source, String>,
    /// Whether a call of the agent, or of one of its subagents, may have to wait for an admin.
    pub may_ask: bool,
    pub(crate) team: Arc<TeamSettings>,
    /// The agent's and the team's.
    pub(crate) budgets: Vec<budgets::Model>,
}

/// What the snapshots of a team's agents have in common.
pub(crate) struct TeamSettings {
    revision: i64,
    prices: Vec<Price>,
    pub people: HashMap<UserId, Member>,
    pub connections: Vec<Arc<Reach>>,
    pub policies: TeamPolicies,
    pub policy_revisions: Map<String, Value>,
}

pub struct Linked {
    pub link: Link,
    pub subagent: Agent,
}

/// Where an agent's replies come from.
pub enum Source {
    Rehearsal,
    Provider { name: Name, endpoint: Endpoint, model: String },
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
        self.links.iter().filter(|linked| linked.subagent.state == State::Active)
    }

    /// Whether its conversations can hold what it, or one of its subagents, keeps for one person.
    pub(crate) fn is_personal(&self) -> bool {
        with_subagents(&self.agent, &self.links).any(|agent| agent.memory_scope == MemoryScope::Personal)
    }

    /// The rates for a call with so many input tokens, if the model has a price.
    pub fn tariff(&self, model: &str, input_tokens: u64, now: Time) -> Option<Tariff> {
        match self.source {
            Ok(Source::Rehearsal) => Some(Tariff::default()),
            _ => Some(self.team.prices.iter().find(|price| price.model == model)?.tariff(input_tokens, now)),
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

#[derive(Default)]
pub(crate) struct Snapshots(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    snapshots: HashMap<AgentId, Arc<Snapshot>>,
    teams: HashMap<TeamId, Arc<TeamSettings>>,
    /// Names never change, so these are never stale.
    ids: HashMap<(TeamId, Name), AgentId>,
}

impl Platform {
    /// A snapshot that is at least as new as the given revision.
    pub(crate) async fn snapshot(&self, team: TeamId, agent: AgentId, revision: i64) -> Result<Arc<Snapshot>> {
        let cached =
            self.snapshots.0.lock().snapshots.get(&agent).filter(|cached| cached.revision >= revision).cloned();
        if let Some(snapshot) = cached {
            return Ok(snapshot);
        }
        let snapshot = Arc::new(load(self, team, agent).await?);
        let mut cache = self.snapshots.0.lock();
        if cache.snapshots.len() >= MAX_CACHED {
            *cache = Cache::default();
        }
        cache.ids.insert((team, snapshot.agent.name.clone()), agent);
        cache.snapshots.insert(agent, snapshot.clone());
        Ok(snapshot)
    }

    pub(crate) async fn snapshot_by_name(&self, team: TeamId, name: &str, revision: i64) -> Result<Arc<Snapshot>> {
        let known = self.snapshots.0.lock().ids.get(&(team, Name::of("agent", name)?)).copied();
        let agent = match known {
            Some(agent) => agent,
            None => super::find(self.db(), team, name).await?.id,
        };
        self.snapshot(team, agent, revision).await
    }
}

async fn load(platform: &Platform, team: TeamId, id: AgentId) -> Result<Snapshot> {
    let (database, absent) = (platform.db(), || Error::not_found("agent", id));
    // The revision is read first. What is read after it may be newer, which costs a refused step, but never older.
    let revision = ledgers::Entity::find_by_id(team).one(database).await?.ok_or_else(absent)?.revision;
    let agent: Agent =
        super::of_team(team).filter(agents::Column::Id.eq(id)).one(database).await?.ok_or_else(absent)?.into();
    let holders: [Uuid; 2] = [team.0, id.0];
    let budgets = budgets::Entity::find().filter(budgets::Column::TeamId.eq(team));
    let links = links::with_subagents(database, &agent).await?;
    let may_ask = with_subagents(&agent, &links).any(|agent| !agent.limits.ask_before.is_empty());
    Ok(Snapshot {
        revision,
        files: workspace::current(database, team, id).await?,
        links,
        may_ask,
        source: source(platform, &agent).await?,
        team: team_settings(platform, team, revision).await?,
        budgets: budgets.filter(budgets::Column::HolderId.is_in(holders)).all(database).await?,
        agent,
    })
}

async fn team_settings(platform: &Platform, team: TeamId, revision: i64) -> Result<Arc<TeamSettings>> {
    let cached = platform.snapshots.0.lock().teams.get(&team).filter(|cached| cached.revision >= revision).cloned();
    if let Some(settings) = cached {
        return Ok(settings);
    }
    let rules = policies::in_force(platform.db(), team).await?;
    let settings = Arc::new(TeamSettings {
        revision,
        connections: connections::reaches(platform, team).await?,
        policies: TeamPolicies::new(rules.iter().map(|policy| (policy.name.as_str(), policy.source.as_str()))),
        policy_revisions: rules.iter().map(|policy| (policy.name.to_string(), policy.revision.into())).collect(),
        prices: prices::of_team(team)
            .all(platform.db())
            .await?
            .into_iter()
            .map(|row| Price::of(row, platform.clock.now()))
            .collect(),
        people: members::all(platform.db(), team).await?,
    });
    platform.snapshots.0.lock().teams.insert(team, settings.clone());
    Ok(settings)
}

async fn source(platform: &Platform, agent: &Agent) -> Result<Result<Source, String>> {
    let rows = providers::of_team(agent.team_id).all(platform.db()).await?;
    let chosen = rows.into_iter().find(|row| agent.provider.as_ref().map_or(row.is_default, |name| *name == row.name));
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
        (None, Some(name)) => Err(format!("The provider {name}, which {} uses, no longer exists.", agent.name)),
        (None, None) if teams::row(platform.db(), agent.team_id).await?.rehearses => Ok(Source::Rehearsal),
        (None, None) => Err(format!(
            "The team has no model provider. Add one, or set the provider of {} to {REHEARSAL} to try it without a model.",
            agent.name
        )),
    })
}
