//! An agent's saved checks: a message, and what its run must and must not do.

use std::collections::BTreeSet;

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder, Select,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::checks::{Column, Entity, Model};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::agents::Agent;
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::{AgentId, RunId, TeamId, UserId};
use crate::model::page::{Page, Paging};
use crate::model::report::ReportStatus;
use crate::model::run_state::State;
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::model::tools::{self, Tool};
use crate::work::runs::{self, items};
use crate::{Access, Error, Result, agents};

const MAX_CHECKS: u64 = 100;
const MAX_INPUT_BYTES: usize = 64 * 1024;
const MAX_PHRASES: usize = 20;
const MAX_PHRASE_CHARS: usize = 500;
const MAX_RUBRIC_BYTES: usize = 4 * 1024;

table!(checks "checks" { agent_id: AgentId, name: Name } {
    pub team_id: TeamId,
    pub input: String,
    pub expect: AsJson<Expectation>,
    pub run_id: Option<RunId>,
    pub person_id: Option<UserId>,
    pub updated_at: Time,
});

words! {
    /// How a task's report or another run ends. `complete` and `completed` mean the same.
    pub enum EndStatus as "snake_case" { Complete, Completed, Partial, Failed, TimedOut, Cancelled }
}

impl EndStatus {
    pub(crate) fn of(status: crate::model::runs::RunStatus, report: Option<ReportStatus>) -> Self {
        let word = report.map_or(status.as_str(), ReportStatus::as_str);
        word.parse().unwrap_or(Self::Failed)
    }

    /// The higher, the better.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::Complete | Self::Completed => 2,
            Self::Partial => 1,
            Self::Failed | Self::TimedOut | Self::Cancelled => 0,
        }
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::Complete | Self::Completed)
    }

    fn is_like(self, other: Self) -> bool {
        self == other || (self.is_success() && other.is_success())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// Without it, any end will do but one that failed, timed out or was cancelled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<EndStatus>,
    /// Texts that must all be in the answer, in any case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contains: Vec<String>,
    /// Tools that it must call, and be allowed to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    /// Tools that it must not even try.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub never_calls: Vec<String>,
    /// What the team's judge, a model, is to find true of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<String>,
}

impl Expectation {
    fn checked(self) -> Result<Self> {
        if self.contains.len() > MAX_PHRASES {
            return Err(Error::invalid(
                "contains",
                format!("At most {MAX_PHRASES} texts can be listed."),
            ));
        }
        if let Some(rubric) = &self.rubric {
            text::message("rubric", rubric, MAX_RUBRIC_BYTES)?;
        }
        let contains = self
            .contains
            .iter()
            .map(|text| text::phrase("contains", text, MAX_PHRASE_CHARS));
        Ok(Self {
            contains: contains.collect::<Result<_>>()?,
            calls: tools::checked_names("calls", self.calls)?,
            never_calls: tools::checked_names("never_calls", self.never_calls)?,
            ..self
        })
    }

    /// Each way in which a run falls short, apart from the rubric.
    pub(crate) fn failures(
        &self,
        ended: EndStatus,
        output: &str,
        calls: &CallsMade,
    ) -> Vec<String> {
        let mut failures = Vec::new();
        match self.status {
            Some(wanted) if !wanted.is_like(ended) => {
                failures.push(format!("It ended as {ended}, and not as {wanted}."))
            }
            None if ended.rank() == 0 => failures.push(format!("It ended as {ended}.")),
            _ => {}
        }
        let said = text::one_line(output).to_lowercase();
        let missing = self
            .contains
            .iter()
            .filter(|text| !said.contains(&text.to_lowercase()));
        failures.extend(missing.map(|text| format!("Its answer lacks {text:?}.")));
        let uncalled = self
            .calls
            .iter()
            .filter(|tool| !calls.admitted.contains(*tool));
        failures.extend(uncalled.map(|tool| format!("It did not call {tool}.")));
        let called = self
            .never_calls
            .iter()
            .filter(|tool| calls.tried.contains(*tool));
        failures.extend(called.map(|tool| format!("It called {tool}.")));
        failures
    }
}

/// The names of the tools that a run called.
#[derive(Clone)]
pub(crate) struct CallsMade {
    tried: BTreeSet<String>,
    admitted: BTreeSet<String>,
}

impl CallsMade {
    pub fn of(state: &State) -> Self {
        let admitted = state.calls.iter().filter(|call| call.admitted_at.is_some());
        Self {
            tried: state
                .calls
                .iter()
                .map(|call| call.call.name.clone())
                .collect(),
            admitted: admitted.map(|call| call.call.name.clone()).collect(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckTerms {
    pub input: String,
    #[serde(default)]
    pub expect: Expectation,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Check {
    pub name: Name,
    pub agent: Name,
    pub input: String,
    pub expect: Expectation,
    /// The past run that it was made from. While that exists, the check gets its recorded results.
    pub run_id: Option<RunId>,
    pub updated_at: Time,
}

impl Check {
    fn of(row: Model, agent: &Agent) -> Self {
        Self {
            name: row.name,
            agent: agent.name.clone(),
            input: row.input,
            expect: row.expect.0,
            run_id: row.run_id,
            updated_at: row.updated_at,
        }
    }
}

pub async fn list(access: &Access, agent: &str, paging: &Paging) -> Result<Page<Check>> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let rows = all(grant.db(), agent.id).await?;
    paging.slice(rows.into_iter().map(|row| Check::of(row, &agent)).collect())
}

pub async fn get(access: &Access, agent: &str, name: &str) -> Result<Check> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let row = find(grant.db(), agent.id, &Name::of("check", name)?).await?;
    Ok(Check::of(
        row.ok_or_else(|| Error::not_found("check", name))?,
        &agent,
    ))
}

/// Makes a check, or changes it.
pub async fn put(access: &Access, agent: &str, name: &str, terms: CheckTerms) -> Result<Check> {
    let (grant, agent) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let row = set(&mut commit, &grant, &agent, Name::new(name)?, terms, None).await?;
    commit.finish_if_recorded().await?;
    Ok(Check::of(row, &agent))
}

/// Makes a check that expects what went well in a past run, so that mending the rest does not fail it. A run makes one.
pub async fn from_run(access: &Access, id: RunId) -> Result<Check> {
    let (_, run) = runs::authorize(access, Action::ReadTranscript, id).await?;
    let (grant, _) = access.on_agent(Action::TuneAgent, &run.agent).await?;
    let state = State::of(&items::after(grant.db(), grant.team(), id, 0).await?);
    let input = items::input(grant.db(), grant.team(), id).await?;
    let input = input.filter(|_| run.finished_at.is_some() && run.trial_id.is_none()).ok_or_else(|| {
        Error::conflict("not_replayable", "Only a run that began with a message, has ended and still has its transcript can become a check.")
    })?;
    if input.files().next().is_some() {
        return Err(Error::conflict(
            "not_replayable",
            "A check holds only text, and this run was given files. A replay has them.",
        ));
    }
    let worked = state.calls.iter().filter(|call| call.succeeded());
    let mut calls = BTreeSet::from_iter(worked.map(|call| call.call.name.clone()));
    calls.remove(Tool::Report.as_str());
    let expect = Expectation {
        status: Some(EndStatus::of(run.status, run.report_status))
            .filter(|status| status.is_success()),
        calls: calls.into_iter().collect(),
        ..Expectation::default()
    };
    let mut commit = Commit::begin(&grant).await?;
    let agent = agents::find(&commit, grant.team(), &run.agent).await?;
    let existing = all(&commit, agent.id).await?;
    if let Some(same) = existing.iter().find(|row| row.run_id == Some(id)) {
        return Ok(Check::of(same.clone(), &agent));
    }
    let name = free_name(&existing)?;
    let row = set(
        &mut commit,
        &grant,
        &agent,
        name,
        CheckTerms {
            input: input.to_string(),
            expect,
        },
        Some((id, run.person_id)),
    )
    .await?;
    commit.finish_if_recorded().await?;
    Ok(Check::of(row, &agent))
}

/// A name goes into the audit trail for good, so it takes no words from a private message.
fn free_name(existing: &[Model]) -> Result<Name> {
    let mut names = (1..=existing.len() + 1).map(|number| format!("task-{number}"));
    let free = names.find(|name| existing.iter().all(|row| *row.name != **name));
    Name::new(&free.unwrap_or_default())
}

/// A check keeps its past run for as long as its input stays the same.
pub(crate) async fn set(
    commit: &mut Commit,
    grant: &Grant,
    agent: &Agent,
    name: Name,
    terms: CheckTerms,
    from: Option<(RunId, Option<UserId>)>,
) -> Result<Model> {
    agent.must_not_be_archived()?;
    text::message("input", &terms.input, MAX_INPUT_BYTES)?;
    let old = find(commit, agent.id, &name).await?;
    if old.is_none() && of_agent(agent.id).count(commit).await? >= MAX_CHECKS {
        return Err(Error::conflict(
            "too_many",
            format!("An agent has at most {MAX_CHECKS} checks."),
        ));
    }
    let same_input = old.filter(|old| old.input == terms.input);
    let from = from.or(same_input.and_then(|old| Some((old.run_id?, old.person_id))));
    let row = Model {
        agent_id: agent.id,
        name,
        team_id: grant.team(),
        run_id: from.map(|(run, _)| run),
        person_id: from.and_then(|(_, person)| person),
        input: terms.input,
        expect: AsJson(terms.expect.checked()?),
        updated_at: commit.now,
    };
    commit.record(
        grant,
        Event::CheckSaved {
            name: &row.name,
            digest: row.digest(grant),
        },
    );
    commit.save(row.clone()).await?;
    Ok(row)
}

pub async fn delete(access: &Access, agent: &str, name: &str) -> Result<()> {
    let (grant, _) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    remove(&mut commit, &grant, Name::of("check", name)?).await?;
    commit.finish_if_recorded().await
}

pub(crate) async fn remove(commit: &mut Commit, grant: &Grant, name: Name) -> Result<()> {
    if Entity::delete_by_id((grant.agent()?, name.clone()))
        .exec(commit)
        .await?
        .rows_affected
        == 0
    {
        return Err(Error::not_found("check", name));
    }
    commit.record(grant, Event::CheckDeleted { name: &name });
    Ok(())
}

impl Model {
    pub(crate) fn digest(&self, grant: &Grant) -> String {
        grant.digest(&serde_json::json!([self.name, self.input, self.expect.0]).to_string())
    }
}

fn of_agent(agent: AgentId) -> Select<Entity> {
    Entity::find().filter(Column::AgentId.eq(agent))
}

pub(crate) async fn all(database: &impl ConnectionTrait, agent: AgentId) -> Result<Vec<Model>> {
    Ok(of_agent(agent)
        .order_by_asc(Column::Name)
        .all(database)
        .await?)
}

pub(crate) async fn of_team(database: &impl ConnectionTrait, team: TeamId) -> Result<Vec<Model>> {
    Ok(Entity::find()
        .filter(Column::TeamId.eq(team))
        .all(database)
        .await?)
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    agent: AgentId,
    name: &Name,
) -> Result<Option<Model>> {
    Ok(Entity::find_by_id((agent, name.clone()))
        .one(database)
        .await?)
}
