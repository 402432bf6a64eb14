//! Asking what would become of a call that is only imagined.

use delegant_policies::team::{Attempt, Occasion};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::agents::snapshot::Snapshot;
use crate::agents::{agent, links};
use crate::kernel::access::{Action, Grant};
use crate::model::agents::{Agent, State};
use crate::model::people::{Member, Role};
use crate::model::runs::{Assignment, TaskTerms, Trigger, TriggerKind};
use crate::model::text;
use crate::model::tools::ToolFacts;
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

/// Would this be allowed? `lacks` says why a run with that assignment would not have the tool, if it would not.
pub async fn ask(
    access: &Access,
    question: PolicyQuestion,
    lacks: impl FnOnce(&Snapshot, &Assignment, &str) -> Option<String>,
) -> Result<PolicyAnswer> {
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
    let assignment = imagined(&snapshot.agent, parent.as_ref(), question.unattended);
    let tool = snapshot
        .tool(name, assignment.read_only)
        .ok_or_else(unknown)?;
    let arguments = Value::from(question.arguments);
    let obstacle = obstacle(&grant, &snapshot.agent, parent.as_ref(), person.as_ref()).await?;
    let obstacle = obstacle
        .or_else(|| lacks(&snapshot, &assignment, name))
        .or_else(|| off_roster(&snapshot, &tool, &arguments));
    let occasion = Occasion {
        agent: snapshot.agent.party(),
        parent: parent.as_ref().map(Agent::party),
        person: person
            .as_ref()
            .map(|member| (member.email.as_str(), member.role.as_str())),
        unattended: question.unattended,
    };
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
        Ok(()) => (None, obstacle),
    };
    Ok(PolicyAnswer {
        allowed: reason.is_none(),
        policy,
        reason,
        needs_approval: snapshot.agent.limits.asks_before(name),
    })
}

/// What such a run would be asked to do. An unattended one may delegate, as an admin can allow.
fn imagined(agent: &Agent, parent: Option<&Agent>, unattended: bool) -> Assignment {
    let trigger = Trigger {
        kind: TriggerKind::Schedule,
        id: Uuid::nil(),
        name: String::new(),
        may_delegate: true,
    };
    Assignment {
        read_only: parent
            .into_iter()
            .chain([agent])
            .any(|agent| agent.profile.is_read_only()),
        task: parent.map(|_| TaskTerms::default()),
        trigger: unattended.then_some(trigger),
        ..Assignment::default()
    }
}

/// Why there would be no such run at all.
async fn obstacle(
    grant: &Grant,
    agent: &Agent,
    parent: Option<&Agent>,
    person: Option<&Member>,
) -> Result<Option<String>> {
    if let Some(idle) = parent
        .into_iter()
        .chain([agent])
        .find(|agent| !agent.can_run())
    {
        return Ok(Some(format!(
            "{} is {}, so it does not run.",
            idle.name, idle.state
        )));
    }
    if let Some(auditor) = person.filter(|person| person.role == Role::Auditor) {
        return Ok(Some(format!(
            "{} is an auditor, and starts no runs.",
            auditor.email
        )));
    }
    let Some(parent) = parent else {
        return Ok(None);
    };
    let is_on_roster =
        agent.state == State::Active && links::between(grant.db(), parent, agent).await?.is_some();
    Ok((!is_on_roster).then(|| format!("{} is not on the roster of {}.", agent.name, parent.name)))
}

fn off_roster(snapshot: &Snapshot, tool: &ToolFacts<'_>, arguments: &Value) -> Option<String> {
    let named = arguments["subagent_type"]
        .as_str()
        .filter(|_| tool.delegates)?;
    let is_listed = snapshot
        .roster()
        .any(|linked| linked.subagent.name.eq_ignore_ascii_case(named.trim()));
    (!is_listed).then(|| {
        format!(
            "{:?} is not on the roster of {}.",
            text::clip(named, 80),
            snapshot.agent.name
        )
    })
}
