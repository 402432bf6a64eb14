//! Trying a policy on past calls: which of them would it have denied? Nothing is run or stored.

use std::collections::HashMap;

use delegant_policies::team::{Attempt, Occasion, Party, TeamPolicies};
use sea_orm::{ColumnTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::agents::snapshot::Snapshot;
use crate::kernel::access::{Action, Grant};
use crate::model::agents::Agent;
use crate::model::ids::{AgentId, RunId};
use crate::model::page::Paging;
use crate::model::reply::ToolCall;
use crate::model::run_state::{Call, State};
use crate::model::runs::Variant;
use crate::model::tables::runs::{Column, Model};
use crate::model::text::Name;
use crate::model::time::{DAY, Time};
use crate::resources::policies;
use crate::work::runs::{self, items};
use crate::{Access, Result, agents};

/// It reads the latest runs first, and stops at whichever of these it meets.
const MOST_RUNS: usize = 5000;
const MOST_BYTES: usize = 256 << 20;
const MOST_LISTED: usize = 1000;

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyTrialRequest {
    /// Cedar, as for a policy.
    pub source: String,
    /// Without it, the last seven days.
    pub since: Option<Time>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PolicyTrial {
    /// How many calls it was tried on: those that were allowed, in live runs whose conversations still exist.
    pub calls: usize,
    /// How far back it looked. That is later than was asked if there were more than 5,000 runs.
    pub since: Time,
    pub denied_calls: usize,
    /// The latest thousand of those.
    pub denied: Vec<DeniedCall>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct DeniedCall {
    pub run_id: RunId,
    pub agent: Name,
    pub tool: String,
    /// The call's number in its run.
    pub call: u32,
    pub target: String,
    pub time: Time,
}

/// How the gate reads a call.
pub struct ParsedCall {
    pub arguments: Value,
    pub target: String,
}

/// Agents' profiles and people's roles count as they are now.
pub async fn run(
    access: &Access,
    request: PolicyTrialRequest,
    read: impl Fn(&Snapshot, &ToolCall) -> ParsedCall,
) -> Result<PolicyTrial> {
    let grant = access.on_team(Action::InspectTeam)?;
    policies::must_be_valid(&request.source)?;
    let rules = TeamPolicies::new([("trial", request.source.as_str())]);
    let since = request
        .since
        .unwrap_or_else(|| grant.platform().clock.now().before(DAY * 7));
    let mut trial = PolicyTrial {
        calls: 0,
        since,
        denied_calls: 0,
        denied: Vec::new(),
    };
    let mut subagents = HashMap::new();
    let mut runs_read = 0;
    let mut bytes_read = 0;
    let mut paging = Paging::newest(100);
    loop {
        let live = runs::of_team(grant.team()).filter(Column::TrialId.is_null());
        let page = paging
            .fetch(grant.db(), live, Column::Id, |row| row.id)
            .await?;
        for run in page.items {
            if run.created_at < since {
                return Ok(trial);
            }
            let state = State::of(&items::after(grant.db(), grant.team(), run.id, 0).await?);
            let snapshot = snapshot_of(&grant, run.agent_id).await?;
            for task in &state.tasks {
                let name = &task.started.subagent;
                if !subagents.contains_key(name) {
                    subagents.insert(
                        name.clone(),
                        agents::find(grant.db(), grant.team(), name).await?,
                    );
                }
            }
            let past = PastCalls {
                rules: &rules,
                snapshot: &snapshot,
                run: &run,
                state: &state,
                subagents: &subagents,
            };
            past.add_to(&mut trial, &read);
            runs_read += 1;
            bytes_read += state.bytes;
            if runs_read == MOST_RUNS || bytes_read >= MOST_BYTES {
                return Ok(PolicyTrial {
                    since: run.created_at,
                    ..trial
                });
            }
        }
        paging.cursor = page.next_cursor;
        if paging.cursor.is_none() {
            return Ok(trial);
        }
    }
}

async fn snapshot_of(grant: &Grant, agent: AgentId) -> Result<std::sync::Arc<Snapshot>> {
    grant
        .platform()
        .snapshot(grant.team(), agent, Variant::Live, grant.revision)
        .await
}

/// The calls of one run.
struct PastCalls<'a> {
    rules: &'a TeamPolicies,
    snapshot: &'a Snapshot,
    run: &'a Model,
    state: &'a State,
    subagents: &'a HashMap<Name, Agent>,
}

impl PastCalls<'_> {
    fn add_to(&self, trial: &mut PolicyTrial, read: impl Fn(&Snapshot, &ToolCall) -> ParsedCall) {
        for call in self.state.calls.iter().rev() {
            let Some(time) = call.admitted_at else {
                continue;
            };
            let ParsedCall { arguments, target } = read(self.snapshot, &call.call);
            trial.calls += 1;
            if self.allows(call, arguments) {
                continue;
            }
            trial.denied_calls += 1;
            if trial.denied.len() < MOST_LISTED {
                let (run_id, agent, tool) =
                    (self.run.id, self.run.agent.clone(), call.call.name.clone());
                trial.denied.push(DeniedCall {
                    run_id,
                    agent,
                    tool,
                    call: call.number,
                    target,
                    time,
                });
            }
        }
    }

    fn allows(&self, call: &Call, arguments: Value) -> bool {
        let asked = &self.run.assignment.0;
        let team = &self.snapshot.team;
        // A connection's tool that is gone can't be called again.
        let Some(tool) = self.snapshot.tool(&call.call.name, asked.read_only) else {
            return true;
        };
        let parent = asked.task.as_ref().and_then(|task| task.parent.as_ref());
        let person = self
            .run
            .person_id
            .and_then(|person| team.people.get(&person));
        let occasion = Occasion {
            agent: self.snapshot.agent.party(),
            parent: parent.map(|(name, profile, _)| Party {
                name,
                subagent: false,
                profile: profile.as_str(),
            }),
            person: person.map(|member| (member.email.as_str(), member.role.as_str())),
            unattended: asked.trigger.is_some(),
        };
        let tasks = self
            .state
            .tasks
            .iter()
            .filter(|task| task.started.call == call.number);
        let mut subagents = tasks.filter_map(|task| self.subagents.get(&task.started.subagent));
        team.check_call_under(self.rules, &occasion, tool, arguments)
            .is_ok()
            && subagents.all(|subagent| {
                self.rules
                    .check(&occasion, &Attempt::Delegate(subagent.party()))
                    .is_ok()
            })
    }
}
