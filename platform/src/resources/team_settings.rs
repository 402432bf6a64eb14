//! What all the runs of a team's agents depend on, as of one revision of the team.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use delegant_policies::team::{Occasion, Prohibition, TeamPolicies};
use quick_cache::sync::Cache;
use sea_orm::EntityTrait;
use serde_json::Value;
use uuid::Uuid;

use crate::kernel::platform::PerNode;
use crate::model::agents::Agent;
use crate::model::ids::{TeamId, UserId};
use crate::model::people::Member;
use crate::model::tables::ledgers;
use crate::model::tools::{SEPARATOR, Tool, ToolFacts};
use crate::people::members;
use crate::resources::caps::TeamCaps;
use crate::resources::connections::{self, ConnectionKind, OutsideTool, Reach};
use crate::resources::embeddings::{Embedder, Hosted, choice};
use crate::resources::libraries::{self, Catalogued};
use crate::resources::policies;
use crate::resources::prices::{self, Price};
use crate::resources::skills::{self, Skill};
use crate::{Platform, Result, Settings};

/// What the snapshots of a team's agents have in common.
pub(crate) struct TeamSettings {
    revision: i64,
    pub prices: Vec<Price>,
    pub caps: TeamCaps,
    pub people: HashMap<UserId, Member>,
    pub connections: Vec<Arc<Reach>>,
    /// Who has tokens for which connection.
    pub sign_ins: HashSet<(Uuid, UserId)>,
    pub policies: TeamPolicies,
    pub policy_revisions: BTreeMap<String, i64>,
    pub libraries: Vec<Catalogued>,
    pub skills: Vec<Skill>,
    team: TeamId,
    embedding_model: Option<Arc<Hosted>>,
}

const MAX_CACHED: usize = 1024;

struct ByTeam(Cache<TeamId, Arc<TeamSettings>>);

impl PerNode for ByTeam {
    fn new(_: &Settings) -> Self {
        Self(Cache::new(MAX_CACHED))
    }
}

impl TeamSettings {
    /// Settings that are at least as new as the given revision.
    pub async fn of(platform: &Platform, team: TeamId, revision: i64) -> Result<Arc<Self>> {
        let ByTeam(cache) = &*platform.per_node();
        if let Some(settings) = cache
            .get(&team)
            .filter(|cached| cached.revision >= revision)
        {
            return Ok(settings);
        }
        let rules = policies::in_force(platform.db(), team).await?;
        let settings = Arc::new(TeamSettings {
            revision,
            connections: connections::reaches(platform, team).await?,
            sign_ins: connections::tokens::holders(platform.db(), team).await?,
            policies: TeamPolicies::new(
                rules
                    .iter()
                    .map(|policy| (policy.name.as_str(), policy.source.as_str())),
            ),
            policy_revisions: rules
                .iter()
                .map(|policy| (policy.name.to_string(), policy.revision))
                .collect(),
            prices: prices::of_team(team)
                .all(platform.db())
                .await?
                .into_iter()
                .map(|row| Price::of(row, platform.clock.now()))
                .collect(),
            caps: TeamCaps::load(platform.db(), team).await?,
            people: members::all(platform.db(), team).await?,
            libraries: libraries::all(platform.db(), team).await?,
            skills: skills::all(platform.db(), team).await?,
            embedding_model: choice::hosted(platform, team).await?,
            team,
        });
        cache.insert(team, settings.clone());
        Ok(settings)
    }

    /// The settings as they are now, for work that outlasts the request which began it.
    pub async fn present(platform: &Platform, team: TeamId) -> Result<Arc<Self>> {
        let ledger = ledgers::Entity::find_by_id(team).one(platform.db()).await?;
        Self::of(platform, team, ledger.map_or(0, |ledger| ledger.revision)).await
    }

    /// Whether the agent is granted a connection that takes each person's own credentials.
    pub fn has_personal_connection(&self, agent: &Agent) -> bool {
        let mut all = self.connections.iter().map(|reach| &reach.connection);
        all.any(|connection| {
            connection.is_personal() && agent.connections.contains_key(&connection.name)
        })
    }

    pub fn embedder(&self, platform: &Platform) -> Embedder {
        Embedder::new(platform, self.team, self.embedding_model.clone())
    }

    /// A tool of one of the team's connections, by the name that models see.
    pub fn outside_tool(&self, name: &str) -> Option<OutsideTool<'_>> {
        let (connection, tool) = name.split_once(SEPARATOR)?;
        let reach = self
            .connections
            .iter()
            .find(|reach| *reach.connection.name == *connection)?;
        let tool = reach
            .connection
            .tools
            .iter()
            .find(|known| known.name == tool)?;
        Some(OutsideTool {
            name: name.to_owned(),
            reach,
            tool,
        })
    }

    pub(crate) fn check_call(
        &self,
        occasion: &Occasion<'_>,
        tool: ToolFacts<'_>,
        arguments: Value,
    ) -> Result<(), Prohibition> {
        self.check_call_under(&self.policies, occasion, tool, arguments)
    }

    /// Puts a call before policies in the one spelling that they are written for, so that another way of asking for the
    /// same thing meets the same rule.
    pub(crate) fn check_call_under(
        &self,
        policies: &TeamPolicies,
        occasion: &Occasion<'_>,
        tool: ToolFacts<'_>,
        mut arguments: Value,
    ) -> Result<(), Prohibition> {
        if self
            .outside_tool(tool.name)
            .is_some_and(|outside| outside.reach.connection.kind == ConnectionKind::Http)
        {
            if let Some(Value::String(path)) = arguments.get_mut("path") {
                *path = format!("/{}", path.trim_start_matches('/'));
            }
            if let Some(body) = arguments.get_mut("body")
                && let Some(Ok(members @ Value::Object(_))) =
                    body.as_str().map(serde_json::from_str)
            {
                *body = members;
            }
        }
        let check =
            |tool: ToolFacts<'_>, arguments| policies.check(occasion, &tool.attempt(arguments));
        let stages = arguments["stages"]
            .as_array()
            .filter(|_| tool.name == Tool::TaskBatch.as_str());
        stages
            .into_iter()
            .flatten()
            .try_for_each(|stage| check(Tool::Task.facts(false), stage))?;
        check(tool, &arguments)
    }
}
