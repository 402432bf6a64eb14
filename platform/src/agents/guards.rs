//! Pointing out a guard that names nothing. It is kept, since what it names may yet be added, but a misspelt name
//! guards nothing. The names are checked whenever the guard is shown, because tools come and go.

use std::collections::BTreeSet;

use delegant_policies::team::TeamPolicies;
use serde::Serialize;
use utoipa::ToSchema;

use super::agent;
use crate::kernel::access::{Action, Grant};
use crate::model::agents::Agent;
use crate::model::page::Page;
use crate::model::text::clip;
use crate::model::tools::{SEPARATOR, Tool};
use crate::resources::policies::Policy;
use crate::resources::team_settings::TeamSettings;
use crate::{Access, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CheckedAgent {
    #[serde(flatten)]
    pub agent: Agent,
    /// One for each name in `ask_before` that stands for no tool.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CheckedPolicy {
    #[serde(flatten)]
    pub policy: Policy,
    /// One for each tool or agent that it names and that the team does not have.
    pub warnings: Vec<String>,
}

pub async fn check_agent(access: &Access, agent: Agent) -> Result<CheckedAgent> {
    let mut warnings = Vec::new();
    // Those who may not see the team's connections learn nothing of them here.
    if let Ok(grant) = access.on_team(Action::InspectTeam)
        && !agent.limits.ask_before.is_empty()
    {
        let tools = tools_of(&grant).await?;
        let stands_for_one = |name: &&String| match name.strip_suffix('*') {
            Some(start) => tools.iter().any(|tool| tool.starts_with(start)),
            None => tools.contains(*name),
        };
        warnings.extend(
            agent
                .limits
                .ask_before
                .iter()
                .filter(|name| !stands_for_one(name))
                .map(|name| unknown("tool", name)),
        );
    }
    Ok(CheckedAgent { agent, warnings })
}

pub async fn check_policy(access: &Access, policy: Policy) -> Result<CheckedPolicy> {
    Ok(Known::in_team(access).await?.check(policy))
}

pub async fn check_policies(
    access: &Access,
    policies: Page<Policy>,
) -> Result<Page<CheckedPolicy>> {
    let known = Known::in_team(access).await?;
    Ok(policies.map(|policy| known.check(policy)))
}

struct Known {
    tools: BTreeSet<String>,
    agents: BTreeSet<String>,
}

impl Known {
    async fn in_team(access: &Access) -> Result<Self> {
        let tools = tools_of(&access.on_team(Action::InspectTeam)?).await?;
        let agents = agent::names(access)
            .await?
            .values()
            .map(ToString::to_string)
            .collect();
        Ok(Self { tools, agents })
    }

    fn check(&self, policy: Policy) -> CheckedPolicy {
        let named = TeamPolicies::names_in(&policy.source);
        let tools = named
            .tools
            .difference(&self.tools)
            .map(|name| unknown("tool", name));
        let agents = named
            .agents
            .difference(&self.agents)
            .map(|name| unknown("agent", name));
        CheckedPolicy {
            warnings: tools.chain(agents).collect(),
            policy,
        }
    }
}

/// By the names that models see.
async fn tools_of(grant: &Grant) -> Result<BTreeSet<String>> {
    let mut names: BTreeSet<_> = Tool::ALL.iter().map(ToString::to_string).collect();
    for reach in &TeamSettings::of(grant.platform(), grant.team(), grant.revision)
        .await?
        .connections
    {
        let offered = reach.connection.tools.iter().filter(|tool| !tool.gone);
        names.extend(
            offered.map(|tool| format!("{}{SEPARATOR}{}", reach.connection.name, tool.name)),
        );
    }
    Ok(names)
}

fn unknown(what: &str, name: &str) -> String {
    format!(
        "The team has no {what} {:?}, so that name guards nothing.",
        clip(name, 200)
    )
}
