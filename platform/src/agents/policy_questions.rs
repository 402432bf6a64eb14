//! Asking what would become of a call that is only imagined.

use delegant_policies::team::{Attempt, Occasion};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::agents::agent;
use crate::agents::snapshot::Snapshot;
use crate::kernel::access::Action;
use crate::model::agents::{Agent, Kind};
use crate::model::text;
use crate::model::tools::{Tool, ToolFacts};
use crate::people::members;
use crate::{Access, Error, Result};

/// A call that is only imagined.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyQuestion {
    pub agent: String,
    pub tool: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub arguments: Map<String, Value>,
    /// The email of the member whom the run is for.
    pub person: Option<String>,
    /// The parent that delegated the run.
    pub parent: Option<String>,
    #[serde(default)]
    pub unattended: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PolicyAnswer {
    pub allowed: bool,
    /// The team policy that forbids it, if that is why.
    pub policy: Option<String>,
    pub reason: Option<String>,
    pub needs_approval: bool,
}

/// Would this be allowed?
pub async fn ask(access: &Access, question: PolicyQuestion) -> Result<PolicyAnswer> {
    let grant = access.on_team(Action::InspectTeam)?;
    let (_, snapshot) = access
        .on_snapshot(Action::ViewAgent, &question.agent)
        .await
        .map_err(|error| error.on("agent"))?;
    let name = question.tool.trim();
    let unknown = || {
        Error::invalid(
            "tool",
            format!("The team has no tool {:?}.", text::clip(name, 80)),
        )
    };
    let tool = snapshot.tool(name).ok_or_else(unknown)?;
    let mut person = None;
    let mut parent = None;
    if let Some(email) = &question.person {
        person = Some(
            members::find(grant.db(), &grant, email)
                .await
                .map_err(|error| error.on("person"))?,
        );
    }
    if let Some(name) = &question.parent {
        parent = Some(
            agent::find(grant.db(), grant.team(), name)
                .await
                .map_err(|error| error.on("parent"))?,
        );
    }
    let occasion = Occasion {
        agent: snapshot.agent.party(),
        parent: parent.as_ref().map(Agent::party),
        person: person
            .as_ref()
            .map(|member| (member.email.as_str(), member.role.as_str())),
        unattended: question.unattended,
    };
    let arguments = Value::from(question.arguments);
    let mut verdict = snapshot.team.check_call(&occasion, tool, arguments.clone());
    if let Some(linked) = snapshot
        .links
        .iter()
        .find(|linked| arguments["subagent_type"] == *linked.subagent.name)
    {
        verdict = verdict.and(
            snapshot
                .team
                .policies
                .check(&occasion, &Attempt::Delegate(linked.subagent.party())),
        );
    }
    let (policy, reason) = match verdict {
        Err(prohibition) => (Some(prohibition.policy), Some(prohibition.message)),
        Ok(()) => (
            None,
            (!has(&snapshot, &tool))
                .then(|| format!("{} does not have {name}.", snapshot.agent.name)),
        ),
    };
    Ok(PolicyAnswer {
        allowed: reason.is_none(),
        policy,
        reason,
        needs_approval: snapshot.agent.limits.asks_before(name),
    })
}

fn has(snapshot: &Snapshot, tool: &ToolFacts<'_>) -> bool {
    match tool.name.parse::<Tool>() {
        Ok(tool) if Tool::CHOOSABLE.contains(&tool) => snapshot.agent.tools().contains(&tool),
        Ok(tool) => !tool.delegates() || snapshot.agent.kind == Kind::Agent,
        Err(_) => snapshot
            .granted_tools()
            .any(|granted| granted.name == tool.name),
    }
}
