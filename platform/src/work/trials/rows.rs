//! A trial and its items as they are stored, and what is the same for both kinds: reading, waiting and stopping.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, SelectStatement};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait, Select,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::findings::Findings;
use crate::agents::drafts::frozen_drafts;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::store::dialect::total;
use crate::model::audit::Event;
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::{AgentId, ConversationId, RunId, TeamId, TrialId};
use crate::model::money::Money;
use crate::model::page::{Page, Paging};
use crate::model::tables::runs;
use crate::model::text::Name;
use crate::model::time::Time;
use crate::work::checks::Expectation;
use crate::work::runs::control;
use crate::{Access, Error, Result, work};

const LOOK_EVERY: Duration = Duration::from_millis(100);
pub(super) const ERASED: &str = "Its conversation was deleted.";

words! {
    pub enum TrialKind as "lowercase" { Replay, Checks }
}

words! {
    /// It is `cancelled` if a person or a budget stopped it before its last item.
    pub enum TrialStatus as "lowercase" { Running, Completed, Cancelled }
}

table!(trials "trials" { id: TrialId } {
    pub team_id: TeamId,
    pub agent_id: AgentId,
    pub agent: Name,
    pub kind: TrialKind,
    pub status: TrialStatus,
    pub uses_draft: bool,
    pub edition: String,
    pub max_cost: Option<Money>,
    pub max_parallel: i64,
    pub owner_id: Uuid,
    pub stopped_because: Option<String>,
    pub created_at: Time,
    pub finished_at: Option<Time>,
});

table!(trial_items "trial_items" { trial_id: TrialId, number: i64 } {
    pub team_id: TeamId,
    pub past_run_id: Option<RunId>,
    pub check_name: Option<Name>,
    pub expect: Option<AsJson<Expectation>>,
    pub run_id: Option<RunId>,
    pub has_ended: bool,
    pub findings: AsJson<Findings>,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = TrialHead)]
pub struct Trial {
    pub id: TrialId,
    pub agent: Name,
    pub kind: TrialKind,
    pub status: TrialStatus,
    pub stopped_because: Option<String>,
    /// Whether it tried the draft, as that was when it began, or the live agent.
    pub draft: bool,
    pub max_cost_usd: Option<Money>,
    /// Who started it.
    pub owner_id: Uuid,
    pub created_at: Time,
    pub finished_at: Option<Time>,
}

impl From<trials::Model> for Trial {
    fn from(row: trials::Model) -> Self {
        Self {
            id: row.id,
            agent: row.agent,
            kind: row.kind,
            status: row.status,
            stopped_because: row.stopped_because,
            draft: row.uses_draft,
            max_cost_usd: row.max_cost,
            owner_id: row.owner_id,
            created_at: row.created_at,
            finished_at: row.finished_at,
        }
    }
}

pub async fn list(
    access: &Access,
    agent: &str,
    kind: TrialKind,
    paging: &Paging,
) -> Result<Page<Trial>> {
    let (grant, agent) = access.on_agent(Action::ReadAudit, agent).await?;
    let rows = paging
        .fetch(
            grant.db(),
            of_agent(agent.id, kind),
            trials::Column::Id,
            |row| row.id,
        )
        .await?;
    Ok(rows.map(Trial::from))
}

pub(super) fn of_agent(agent: AgentId, kind: TrialKind) -> Select<trials::Entity> {
    trials::Entity::find()
        .filter(trials::Column::AgentId.eq(agent))
        .filter(trials::Column::Kind.eq(kind))
}

pub(super) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    id: TrialId,
) -> Result<trials::Model> {
    let row = trials::Entity::find_by_id(id)
        .filter(trials::Column::TeamId.eq(team))
        .one(database)
        .await?;
    row.ok_or_else(|| Error::not_found("replay or check run", id))
}

async fn find_of_kind(
    database: &impl ConnectionTrait,
    team: TeamId,
    kind: TrialKind,
    id: TrialId,
) -> Result<trials::Model> {
    let noun = if kind == TrialKind::Replay {
        "replay"
    } else {
        "check run"
    };
    Some(find(database, team, id).await?)
        .filter(|row| row.kind == kind)
        .ok_or_else(|| Error::not_found(noun, id))
}

/// A check run is also its agent's owners' business. A replay is not, because it holds other people's tasks.
pub(super) async fn authorize(
    access: &Access,
    id: TrialId,
    on_team: Action,
    on_agent: Action,
) -> Result<Grant> {
    let refusal = match access.on_team(on_team) {
        Ok(grant) => return Ok(grant),
        Err(refusal) => refusal,
    };
    let grant = access.on_team(Action::ViewTeam)?;
    match find(grant.db(), grant.team(), id).await? {
        row if row.kind == TrialKind::Checks => Ok(access.on_agent(on_agent, &row.agent).await?.0),
        _ => Err(refusal),
    }
}

/// A trial of either kind, without its items.
pub async fn head(access: &Access, id: TrialId) -> Result<Trial> {
    let grant = authorize(access, id, Action::InspectTeam, Action::ReadAudit).await?;
    Ok(find(grant.db(), grant.team(), id).await?.into())
}

pub(super) fn items_of(trial: TrialId) -> Select<trial_items::Entity> {
    trial_items::Entity::find().filter(trial_items::Column::TrialId.eq(trial))
}

/// A trial with its items, and what its runs have cost so far.
pub(super) struct Stored {
    pub row: trials::Model,
    pub items: Vec<trial_items::Model>,
    pub cost: Money,
}

impl Stored {
    pub async fn read(
        database: &impl ConnectionTrait,
        team: TeamId,
        kind: TrialKind,
        id: TrialId,
    ) -> Result<Self> {
        let row = find_of_kind(database, team, kind, id).await?;
        let mut items = items_of(id)
            .order_by_asc(trial_items::Column::Number)
            .all(database)
            .await?;
        for unstarted in items
            .iter_mut()
            .filter(|item| item.has_ended && item.run_id.is_none())
        {
            let skipped = &mut unstarted.findings.0.skipped;
            *skipped = skipped.take().or_else(|| row.stopped_because.clone());
        }
        let spent = work::runs::of_team(team)
            .filter(runs::Column::TrialId.eq(id))
            .select_only()
            .expr(total(Expr::col(runs::Column::Cost)));
        let cost = spent.into_tuple().one(database).await?.unwrap_or_default();
        Ok(Self { row, items, cost })
    }
}

pub(super) async fn until_ended(grant: &Grant, id: TrialId) -> Result<()> {
    while find(grant.db(), grant.team(), id)
        .await?
        .finished_at
        .is_none()
    {
        tokio::time::sleep(LOOK_EVERY).await;
    }
    Ok(())
}

/// Stops the runs that are at work, and starts no more. Cancelling a trial that has ended changes nothing.
pub async fn cancel(access: &Access, kind: TrialKind, id: TrialId) -> Result<()> {
    let grant = authorize(access, id, Action::ManageTeam, Action::TuneAgent).await?;
    let mut commit = Commit::begin(&grant).await?;
    let mut row = find_of_kind(&commit, grant.team(), kind, id).await?;
    if row.finished_at.is_none() && row.stopped_because.is_none() {
        stop(&mut commit, &mut row, "A person stopped it.").await?;
        commit
            .finish(
                &grant.about(row.agent_id),
                Event::TrialCancelled { trial_id: id },
            )
            .await?;
    } else {
        drop(commit);
    }
    // The stop binds without this wait, which only makes the answer say so.
    drop(tokio::time::timeout(control::CANCEL_WAIT, until_ended(&grant, id)).await);
    Ok(())
}

async fn stop(commit: &mut Commit, row: &mut trials::Model, reason: &str) -> Result<()> {
    row.stopped_because = Some(reason.to_owned());
    control::stop_where(
        commit,
        row.team_id,
        runs::Column::TrialId.eq(row.id),
        reason,
    )
    .await?;
    commit.save(row.clone()).await
}

fn unfinished(team: TeamId) -> Select<trials::Entity> {
    trials::Entity::find()
        .filter(trials::Column::TeamId.eq(team))
        .filter(trials::Column::FinishedAt.is_null())
}

/// Those at work that a person began.
pub(crate) fn begun_by(team: TeamId, person: Uuid) -> Select<trials::Entity> {
    unfinished(team).filter(trials::Column::OwnerId.eq(person))
}

/// Those at work that replay one of these runs, or that run the checks of one of these agents.
pub(crate) fn using(
    team: TeamId,
    runs: SelectStatement,
    agents: SelectStatement,
) -> Select<trials::Entity> {
    let items =
        trial_items::Entity::find().filter(trial_items::Column::PastRunId.in_subquery(runs));
    let replays = trials::Column::Id.in_subquery(
        items
            .select_only()
            .column(trial_items::Column::TrialId)
            .into_query(),
    );
    let checks = trials::Column::Kind
        .eq(TrialKind::Checks)
        .and(trials::Column::AgentId.in_subquery(agents));
    unfinished(team).filter(replays.or(checks))
}

pub(crate) async fn stop_all(
    commit: &mut Commit,
    which: Select<trials::Entity>,
    reason: &str,
) -> Result<()> {
    for mut row in which
        .filter(trials::Column::StoppedBecause.is_null())
        .all(commit)
        .await?
    {
        stop(commit, &mut row, reason).await?;
    }
    Ok(())
}

/// Whether a replay of one of these runs is at work.
pub(crate) async fn is_replaying(commit: &Commit, runs: SelectStatement) -> Result<bool> {
    use trial_items::Column;
    let at_work = trial_items::Entity::find()
        .filter(Column::PastRunId.in_subquery(runs))
        .filter(Column::RunId.is_not_null())
        .filter(Column::HasEnded.eq(false));
    Ok(at_work.count(commit).await? > 0)
}

/// Erases what trials found out about these runs, and gives the conversations of their replays, which hold copies.
pub(crate) async fn forget_replays_of(
    commit: &Commit,
    team: TeamId,
    past: &[RunId],
) -> Result<Vec<ConversationId>> {
    forget_items(
        commit,
        team,
        trial_items::Column::PastRunId.is_in(past.iter().copied()),
    )
    .await
}

/// The same for the runs of one of an agent's checks.
pub(crate) async fn forget_runs_of_check(
    commit: &Commit,
    team: TeamId,
    agent: AgentId,
    name: &Name,
) -> Result<Vec<ConversationId>> {
    use trial_items::Column;
    let check_runs = of_agent(agent, TrialKind::Checks)
        .select_only()
        .column(trials::Column::Id)
        .into_query();
    let of_check = || {
        Column::TrialId
            .in_subquery(check_runs.clone())
            .and(Column::CheckName.eq(name.clone()))
    };
    trial_items::Entity::update_many()
        .col_expr(Column::Expect, Expr::value(None::<String>))
        .filter(of_check())
        .exec(commit)
        .await?;
    forget_items(commit, team, of_check()).await
}

/// Deletes one of the team's trials that ended before then, and says whether there was one.
pub(crate) async fn delete_one_before(commit: &Commit, team: TeamId, before: Time) -> Result<bool> {
    let ended = trials::Entity::find()
        .filter(trials::Column::TeamId.eq(team))
        .filter(trials::Column::FinishedAt.lt(before));
    let Some(trial) = ended.one(commit).await? else {
        return Ok(false);
    };
    trial_items::Entity::delete_many()
        .filter(trial_items::Column::TrialId.eq(trial.id))
        .exec(commit)
        .await?;
    frozen_drafts::Entity::delete_by_id(trial.id)
        .exec(commit)
        .await?;
    trials::Entity::delete_by_id(trial.id).exec(commit).await?;
    Ok(true)
}

async fn forget_items(commit: &Commit, team: TeamId, wanted: Expr) -> Result<Vec<ConversationId>> {
    use trial_items::Column;
    let of_past = || wanted.clone();
    let replays = trial_items::Entity::find()
        .filter(of_past())
        .filter(Column::RunId.is_not_null());
    let replays: Vec<RunId> = replays
        .select_only()
        .column(Column::RunId)
        .into_tuple()
        .all(commit)
        .await?;
    let nothing = Findings {
        skipped: Some(ERASED.to_owned()),
        ..Findings::default()
    };
    trial_items::Entity::update_many()
        .col_expr(Column::Findings, Expr::value(AsJson(nothing)))
        .filter(of_past())
        .filter(Column::RunId.is_not_null().or(Column::CheckName.is_null()))
        .exec(commit)
        .await?;
    let copies = work::runs::of_team(team).filter(runs::Column::Id.is_in(replays));
    Ok(copies
        .select_only()
        .column(runs::Column::ConversationId)
        .into_tuple()
        .all(commit)
        .await?)
}
