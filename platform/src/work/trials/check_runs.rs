//! Running an agent's saved checks, on the live agent or on its draft.

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::findings::{Judgement, Side, WouldChange};
use super::pacing::{self, NewItem, NewTrial};
use super::rows::{self, Stored, Trial, TrialKind, trials};
use crate::agents::parts::Parts;
use crate::agents::{drafts, versioning};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::ids::{RunId, TrialId};
use crate::model::money::Money;
use crate::model::text::Name;
use crate::work::checks;
use crate::{Access, Error, Result};

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckRunRequest {
    /// Tries the draft in place of the live agent.
    #[serde(default)]
    pub draft: bool,
    /// Answers only once every check has ended.
    #[serde(default)]
    pub wait: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CheckRun {
    #[serde(flatten)]
    pub trial: Trial,
    pub cost_usd: Money,
    pub passed: usize,
    /// A check that could not be run to its end has failed.
    pub failed: usize,
    pub items: Vec<CheckResult>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct CheckResult {
    pub name: Option<Name>,
    pub run_id: Option<RunId>,
    /// `null` until it has ended.
    pub passed: Option<bool>,
    /// Each reason why it did not.
    pub failures: Vec<String>,
    /// Of its rubric, which is judged only if all else holds.
    pub judgement: Option<Judgement>,
    pub result: Option<Side>,
    pub would_change: Vec<WouldChange>,
}

/// Where the draft stands with the checks.
pub enum DraftCheckState {
    NoChecks,
    /// They have not been run since the draft, the live agent or one of them last changed.
    Untried,
    Tried(Box<CheckRun>),
}

impl DraftCheckState {
    /// Why a draft that must pass its checks can't be published, if it can't.
    pub fn obstacle(&self) -> Option<String> {
        match self {
            Self::NoChecks => None,
            Self::Untried => {
                Some("Its checks have not been run on the draft as it is now.".to_owned())
            }
            Self::Tried(run) if run.trial.finished_at.is_none() => {
                Some("Its checks are still running.".to_owned())
            }
            Self::Tried(run) => {
                let failed = run.items.iter().filter(|item| item.passed != Some(true));
                let names = Vec::from_iter(failed.filter_map(|item| item.name.as_deref()));
                (!names.is_empty())
                    .then(|| format!("The draft fails these checks: {}.", names.join(", ")))
            }
        }
    }
}

pub async fn start(access: &Access, agent: &str, request: CheckRunRequest) -> Result<CheckRun> {
    let (grant, live) = access.on_agent(Action::TuneAgent, agent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let parts = match request.draft {
        true => {
            drafts::find(&commit, grant.agent()?)
                .await?
                .ok_or_else(|| drafts::lacking(agent))?
                .parts
                .0
        }
        false => Parts::new(),
    };
    drafts::must_be_all_theirs(access, &live, &parts)?;
    let all = checks::all(&commit, grant.agent()?).await?;
    if all.is_empty() {
        return Err(Error::conflict(
            "no_checks",
            format!("{agent} has no checks."),
        ));
    }
    let edition = edition(&commit, &grant, &parts, &all).await?;
    let item = |check: checks::checks::Model| NewItem {
        past: check.run_id,
        request: Some(format!("Check {}", check.name)),
        check: Some((check.name, check.expect.0)),
    };
    let new = NewTrial {
        kind: TrialKind::Checks,
        parts,
        edition,
        max_cost: None,
        items: all.into_iter().map(item).collect(),
    };
    let id = pacing::begin(&mut commit, &grant, agent, new).await?;
    commit.finish_if_recorded().await?;
    if request.wait {
        rows::until_ended(&grant, id).await?;
    }
    get(access, id).await
}

/// Stands for what was tried: the checks, the draft and the live agent under it. The files in which an agent keeps what
/// it learns are left out, or a busy agent's pass would never last until its draft is published.
async fn edition(
    database: &impl ConnectionTrait,
    grant: &Grant,
    parts: &Parts,
    all: &[checks::checks::Model],
) -> Result<String> {
    let mut live = versioning::latest(database, grant.agent()?)
        .await?
        .map(|version| version.makeup.0);
    if let Some(makeup) = &mut live {
        makeup.files.retain(|file, _| !file.can_be_personal());
    }
    let digests = all.iter().map(|check| check.digest(grant)).chain([
        drafts::digest(grant, parts),
        serde_json::json!(live).to_string(),
    ]);
    Ok(grant.digest(&String::from_iter(digests)))
}

pub async fn get(access: &Access, id: TrialId) -> Result<CheckRun> {
    let grant = rows::authorize(access, id, Action::InspectTeam, Action::ReadAudit).await?;
    read(grant.db(), &grant, id).await
}

async fn read(database: &impl ConnectionTrait, grant: &Grant, id: TrialId) -> Result<CheckRun> {
    let Stored { row, items, cost } =
        Stored::read(database, grant.team(), TrialKind::Checks, id).await?;
    let items = Vec::from_iter(items.into_iter().map(|item| {
        let findings = item.findings.0;
        let mut failures = findings.failures;
        failures.extend(
            findings
                .skipped
                .map(|why| format!("It did not run to its end. {why}")),
        );
        let against = findings
            .judgement
            .as_ref()
            .filter(|judgement| !judgement.passed);
        failures.extend(against.map(|said| {
            format!(
                "The model {} judged that it misses the rubric: {}",
                said.model, said.reason
            )
        }));
        CheckResult {
            name: item.check_name,
            run_id: item.run_id,
            passed: item.has_ended.then_some(failures.is_empty()),
            failures,
            judgement: findings.judgement,
            result: findings.after,
            would_change: findings.would_change,
        }
    }));
    let count = |passed| {
        items
            .iter()
            .filter(|item| item.passed == Some(passed))
            .count()
    };
    Ok(CheckRun {
        trial: row.into(),
        cost_usd: cost,
        passed: count(true),
        failed: count(false),
        items,
    })
}

pub async fn standing(access: &Access, agent: &str) -> Result<DraftCheckState> {
    let (grant, _) = access.on_agent(Action::ReadAudit, agent).await?;
    standing_in(grant.db(), &grant).await
}

pub(crate) async fn standing_in(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<DraftCheckState> {
    let agent = grant.agent()?;
    let all = checks::all(database, agent).await?;
    if all.is_empty() {
        return Ok(DraftCheckState::NoChecks);
    }
    let parts = drafts::parts_of(database, agent).await?;
    let edition = edition(database, grant, &parts, &all).await?;
    let latest = rows::of_agent(agent, TrialKind::Checks)
        .filter(trials::Column::Edition.eq(edition))
        .order_by_desc(trials::Column::Id);
    Ok(match latest.one(database).await? {
        Some(trial) => DraftCheckState::Tried(Box::new(read(database, grant, trial.id).await?)),
        None => DraftCheckState::Untried,
    })
}
