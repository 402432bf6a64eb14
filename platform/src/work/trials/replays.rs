//! Replays: an agent's past runs, played again under its draft.

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::findings::{Side, WouldChange};
use super::pacing::{self, NewItem, NewTrial};
use super::rows::{self, Stored, Trial, TrialKind};
use super::verdict::{StatusChange, Verdict};
use crate::agents::drafts;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::ids::{RunId, TrialId};
use crate::model::money::Money;
use crate::model::page::Paging;
use crate::model::reply::Tokens;
use crate::model::runs::{RunStatus, Variant};
use crate::model::tables::conversations;
use crate::model::tables::runs::{Column, Entity, Model};
use crate::work::runs::{self, items};
use crate::{Access, Error, Result};

pub const USUAL_RUNS: usize = 20;
pub const MAX_RUNS: usize = 500;
/// So many of an agent's latest runs are looked through for those that can be replayed.
const MOST_SEARCHED: usize = 2000;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplayRequest {
    /// How many of the agent's latest runs. 20 unless given, and at most 500.
    pub last: Option<usize>,
    /// These runs, in place of the latest.
    pub runs: Option<Vec<RunId>>,
    /// For the whole replay.
    pub max_cost_usd: Option<Money>,
    /// Answers only once the replay has ended.
    #[serde(default)]
    pub wait: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Replay {
    #[serde(flatten)]
    pub trial: Trial,
    /// What it has cost so far.
    pub cost_usd: Money,
    pub verdict: Verdict,
    /// The oldest first.
    pub items: Vec<ReplayItem>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ReplayItem {
    /// The past run.
    pub run_id: Option<RunId>,
    /// The run that plays it again, once that is queued.
    pub replay_run_id: Option<RunId>,
    pub request: Option<String>,
    /// Why it was not compared.
    pub skipped: Option<String>,
    /// Like `before` and `after`, it is `null` until the item has ended.
    pub change: Option<StatusChange>,
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// The first hundred, with the new ones first.
    pub would_change: Vec<WouldChange>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EstimateQuery {
    /// As for a replay.
    pub last: Option<usize>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ReplayEstimate {
    /// How many runs would be replayed.
    pub runs: usize,
    /// The draft's model.
    pub model: Option<String>,
    /// Their own tokens at that model's price, with nothing cached. It is `null` if the model has no price.
    pub likely_cost_usd: Option<Money>,
}

/// Without a draft it replays the live agent, which shows how much its answers vary by themselves.
pub async fn start(access: &Access, agent: &str, request: ReplayRequest) -> Result<Replay> {
    let (grant, _) = access.on_agent(Action::ConfigureAgent, agent).await?;
    let past = match (request.last, request.runs) {
        (Some(_), Some(_)) => return Err(Error::invalid("last", "Give either last or runs.")),
        (None, Some(ids)) => named(&grant, ids).await?,
        (last, None) => latest(&grant, last).await?,
    };
    if past.is_empty() {
        return Err(Error::conflict(
            "nothing_to_replay",
            format!("{agent} has no past run that can be replayed."),
        ));
    }
    let item = |run: PastTask| NewItem {
        past: Some(run.id),
        check: None,
        request: run.request,
    };
    let mut commit = Commit::begin(&grant).await?;
    let parts = drafts::parts_of(&commit, grant.agent()?).await?;
    let new = NewTrial {
        kind: TrialKind::Replay,
        edition: drafts::digest(&grant, &parts),
        parts,
        max_cost: request.max_cost_usd,
        items: past.into_iter().map(item).collect(),
    };
    let id = pacing::begin(&mut commit, &grant, agent, new).await?;
    commit.finish_if_recorded().await?;
    if request.wait {
        rows::until_ended(&grant, id).await?;
    }
    get(access, id).await
}

pub async fn get(access: &Access, id: TrialId) -> Result<Replay> {
    let grant = access.on_team(Action::InspectTeam)?;
    let Stored { row, items, cost } =
        Stored::read(grant.db(), grant.team(), TrialKind::Replay, id).await?;
    let verdict = Verdict::of(items.iter().map(|item| &item.findings.0));
    let items = items.into_iter().map(|item| {
        let findings = item.findings.0;
        ReplayItem {
            run_id: item.past_run_id,
            replay_run_id: item.run_id,
            change: StatusChange::of(&findings),
            request: findings.request,
            skipped: findings.skipped,
            before: findings.before,
            after: findings.after,
            would_change: findings.would_change,
        }
    });
    Ok(Replay {
        trial: row.into(),
        cost_usd: cost,
        verdict,
        items: items.collect(),
    })
}

pub async fn estimate(
    access: &Access,
    agent: &str,
    query: &EstimateQuery,
) -> Result<ReplayEstimate> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let past = latest(&grant, query.last).await?;
    let snapshot = grant
        .platform()
        .snapshot(grant.team(), agent.id, Variant::Draft, grant.revision)
        .await?;
    let model = snapshot.source.as_ref().ok().map(|source| source.names().1);
    let tariff = model.and_then(|model| snapshot.tariff(model, 0, grant.platform().clock.now()));
    Ok(ReplayEstimate {
        runs: past.len(),
        model: model.map(str::to_owned),
        likely_cost_usd: tariff.map(|tariff| {
            past.iter()
                .fold(Money(0), |sum, run| sum + tariff.of(run.tokens))
        }),
    })
}

struct PastTask {
    id: RunId,
    request: Option<String>,
    tokens: Tokens,
}

/// The agent's live runs that started and have ended, and whose conversations are still there.
fn candidates(grant: &Grant) -> Result<Select<Entity>> {
    let conversation = conversations::Entity::find()
        .filter(
            conversations::Column::Id
                .into_expr()
                .equals((Entity, Column::ConversationId)),
        )
        .select_only()
        .column(conversations::Column::Id);
    Ok(runs::of_team(grant.team())
        .filter(Column::AgentId.eq(grant.agent()?))
        .filter(Column::StartedAt.is_not_null())
        .filter(Column::FinishedAt.is_not_null())
        .filter(Expr::exists(conversation.into_query())))
}

/// `None` for a run that was no task for the agent, such as a routing trial or a call of a parent that runs elsewhere.
async fn as_task(grant: &Grant, run: Model) -> Result<Option<PastTask>> {
    let asked = &run.assignment.0;
    if asked.only_routes
        || asked.words_only
        || items::input(grant.db(), grant.team(), run.id)
            .await?
            .is_none()
    {
        return Ok(None);
    }
    let tokens = Tokens {
        input: run.input_tokens.unsigned_abs(),
        output: run.output_tokens.unsigned_abs(),
        ..Tokens::default()
    };
    Ok(Some(PastTask {
        id: run.id,
        request: run.request,
        tokens,
    }))
}

/// A run that was cancelled or was of a draft shows nothing of the live agent, so it is replayed only if it is named.
async fn latest(grant: &Grant, last: Option<usize>) -> Result<Vec<PastTask>> {
    let wanted = last.unwrap_or(USUAL_RUNS);
    if !(1..=MAX_RUNS).contains(&wanted) {
        return Err(Error::invalid(
            "last",
            format!("A replay has 1 to {MAX_RUNS} runs."),
        ));
    }
    let mut found = Vec::new();
    let mut searched = 0;
    let mut paging = Paging::newest(wanted.max(USUAL_RUNS) as u64);
    while found.len() < wanted && searched < MOST_SEARCHED {
        let ended = candidates(grant)?.filter(Column::Status.ne(RunStatus::Cancelled));
        let page = paging
            .fetch(grant.db(), ended, Column::Id, |row| row.id)
            .await?;
        searched += page.items.len();
        for run in page
            .items
            .into_iter()
            .filter(|run| run.assignment.0.draft_of.is_none())
        {
            found.extend(as_task(grant, run).await?);
        }
        paging.cursor = page.next_cursor;
        if paging.cursor.is_none() {
            break;
        }
    }
    found.truncate(wanted);
    found.reverse();
    Ok(found)
}

async fn named(grant: &Grant, mut ids: Vec<RunId>) -> Result<Vec<PastTask>> {
    ids.sort();
    ids.dedup();
    if !(1..=MAX_RUNS).contains(&ids.len()) {
        return Err(Error::invalid(
            "runs",
            format!("A replay has 1 to {MAX_RUNS} runs."),
        ));
    }
    let mut found = Vec::new();
    for id in ids {
        let task = match candidates(grant)?
            .filter(Column::Id.eq(id))
            .one(grant.db())
            .await?
        {
            Some(run) => as_task(grant, run).await?,
            None => None,
        };
        let unfit = || {
            Error::invalid(
                "runs",
                format!(
                    "{id} is no run of this agent that began with a message, has ended and still has its transcript."
                ),
            )
        };
        found.push(task.ok_or_else(unfit)?);
    }
    Ok(found)
}
