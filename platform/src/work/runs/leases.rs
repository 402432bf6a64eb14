//! Which worker drives which run. A lease is on a root run and covers its children. Taking it raises the run's epoch,
//! and every write checks the epoch, so a worker that stalled past its lease can do no harm.

use std::collections::HashMap;
use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, LockBehavior, LockType, Query, UnionType};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};

use super::driving::{self, Driving};
use super::{Journal, items};
use crate::kernel::permit::ToolPermit;
use crate::kernel::signals::{Control, Signal};
use crate::kernel::store::{ROWS_PER_STATEMENT, dialect};
use crate::model::ids::{RunId, TeamId};
use crate::model::tables::ledgers;
use crate::model::tables::runs::{self, Column};
use crate::model::time::Time;
use crate::{Platform, Result};

/// The lease time of a run that no worker has lost: it is new, or was handed back.
pub(super) const UNLEASED: Time = Time(0);
const LAPSED: Time = Time(1);
/// The lease time of a run that no lapse frees: a child, which its parent's lease covers, or a run that is parked.
pub(super) const COVERED: Time = Time(i64::MAX);

/// How much longer a run waits for the node that has its directories, before another takes it without them.
const DIRECTORY_GRACE: Duration = Duration::from_secs(30);

/// A worker, as far as the queue cares.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// That of its folder of runs' directories, so it outlasts a restart.
    pub id: String,
    pub labels: Vec<String>,
}

fn unfinished() -> Select<runs::Entity> {
    runs::Entity::find().filter(Column::FinishedAt.is_null())
}

/// The runs that no worker holds and that this one may take. Any node may take one that only needs ending.
fn free_for(
    platform: &Platform,
    node: &Node,
    team: Option<TeamId>,
    now: Time,
) -> Select<runs::Entity> {
    // Each half has an index. Asked with an OR, the database would read every parked run.
    let ids = |runs: Select<runs::Entity>| runs.select_only().column(Column::Id).into_query();
    let not_held = match team {
        Some(team) => unfinished().filter(Column::TeamId.eq(team)),
        None => unfinished().filter(Column::WakesAt.is_null()),
    };
    let due = unfinished().filter(Column::WakesAt.lte(platform.clock.now()));
    let due = due.filter(Condition::all().add_option(team.map(|team| Column::TeamId.eq(team))));
    let mut candidates = ids(not_held.filter(Column::LeasedUntil.lt(now)));
    candidates.union(UnionType::All, ids(due));
    // Leases go by the database's clock, and runs wake by the platform's.
    let free_since = |span: Duration| {
        Column::LeasedUntil
            .lt(now.before(span))
            .or(Column::WakesAt.lte(platform.clock.now().before(span)))
    };
    let has_label = Column::NodeLabel
        .is_null()
        .or(Column::NodeLabel.is_in(node.labels.iter().map(String::as_str)));
    let is_here = Column::Node
        .is_null()
        .or(Column::Node.eq(&node.id))
        .or(free_since(DIRECTORY_GRACE));
    runs::Entity::find()
        .filter(Column::Id.in_subquery(candidates))
        .filter(free_since(Duration::ZERO))
        .filter(has_label.or(Column::Stop.is_not_null()))
        .filter(is_here)
}

/// How many of a team's runs wait for a worker or for their turn.
pub(super) async fn queue_length(platform: &Platform, team: TeamId) -> Result<u64> {
    let waiting = super::of_team(team)
        .filter(Column::FinishedAt.is_null())
        .filter(Column::LeasedUntil.eq(UNLEASED));
    let counted = waiting
        .select_only()
        .expr(Column::LeasedUntil.count())
        .into_tuple::<i64>()
        .one(platform.db())
        .await?;
    Ok(counted.unwrap_or(0).unsigned_abs())
}

/// The teams that have runs which no worker holds.
pub async fn waiting_teams(platform: &Platform, node: &Node) -> Result<Vec<TeamId>> {
    let free = free_for(
        platform,
        node,
        None,
        dialect::lease_time(platform.db()).await?,
    );
    Ok(free
        .select_only()
        .column(Column::TeamId)
        .distinct()
        .into_tuple()
        .all(platform.db())
        .await?)
}

/// A team's oldest runs that are free, and whose turn has come or that only need ending.
fn ready(platform: &Platform, node: &Node, team: TeamId, now: Time) -> Select<runs::Entity> {
    let this = |column: Column| Expr::col((runs::Entity, column));
    let other = |column: Column| Expr::col(("other", column));
    let mut ahead = Query::select();
    ahead
        .expr(Expr::Constant(1.into()))
        .from_as(runs::Entity, "other");
    ahead.and_where(other(Column::ConversationId).eq(this(Column::ConversationId)));
    ahead
        .and_where(other(Column::ParentRunId).is_null())
        .and_where(other(Column::FinishedAt).is_null());
    ahead.and_where(other(Column::Turn).lt(this(Column::Turn)));
    free_for(platform, node, Some(team), now)
        // PostgreSQL looks again at a row that changed while it was being locked, but not at the subquery.
        .filter(Column::FinishedAt.is_null())
        .filter(Column::Stop.is_not_null().or(Expr::exists(ahead).not()))
        .filter(losses().lte(driving::most_losses(platform)))
        // Somebody is waiting for a live run, so it goes before those of trials.
        .order_by_asc(Column::TrialId.is_not_null())
        .order_by_asc(Column::CreatedAt)
}

/// How many workers in a row have lost a free run, the one whose lease has just lapsed included.
fn losses() -> Expr {
    let was_lost = Expr::case(Column::LeasedUntil.is_in([UNLEASED, COVERED]), 0).finally(1);
    Expr::col(Column::Takeovers).add(was_lost)
}

/// Leases up to `most` of a team's runs.
#[expect(clippy::disallowed_methods, reason = "a lease is bookkeeping")]
pub async fn claim(
    platform: &Platform,
    node: &Node,
    team: TeamId,
    most: usize,
    term: Duration,
) -> Result<Vec<Journal>> {
    let transaction = platform.store.transaction().await?;
    let now = dialect::lease_time(&transaction).await?;
    let candidates: Vec<(RunId, i64, i64)> = ready(platform, node, team, now)
        .limit(Ord::min(most, ROWS_PER_STATEMENT) as u64)
        .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked)
        .select_only()
        .columns([Column::Id, Column::Epoch])
        .expr(losses())
        .into_tuple()
        .all(&transaction)
        .await?;
    let mut own = Vec::new();
    let mut taken = HashMap::new();
    for (run, epoch, losses) in candidates {
        if driving::is_driven(platform, (run, epoch)) {
            own.push(run);
        } else if let Some(driving) = Driving::begin(platform, team, (run, epoch + 1), losses) {
            taken.insert(run, driving);
        }
    }
    if own.is_empty() && taken.is_empty() {
        return Ok(Vec::new());
    }
    // This node was only late in renewing these. Taking them anew would repeat the work that it is doing.
    runs::Entity::update_many()
        .col_expr(Column::LeasedUntil, Expr::value(now + term))
        .filter(Column::Id.is_in(own))
        .filter(Column::LeasedUntil.is_not_in([UNLEASED, COVERED]))
        .exec(&transaction)
        .await?;
    let rows = runs::Entity::update_many()
        .col_expr(Column::Epoch, Expr::col(Column::Epoch).add(1))
        .col_expr(Column::Takeovers, losses())
        .col_expr(Column::LeasedUntil, Expr::value(now + term))
        .col_expr(Column::WakesAt, Expr::value(None::<Time>))
        .filter(Column::Id.is_in(taken.keys().copied()))
        .exec_with_returning(&transaction)
        .await?;
    let revision = ledgers::Entity::find_by_id(team)
        .one(&transaction)
        .await?
        .map_or(0, |ledger| ledger.revision);
    transaction.commit().await?;

    let mut journals = Vec::new();
    let mut unread = Vec::new();
    for row in rows {
        if !journals.is_empty() && platform.share_of(team).is_crowded() {
            unread.push(row.id);
            continue;
        }
        match items::after(platform.db(), team, row.id, 0).await {
            Ok(items) => {
                let mut journal = Journal::new(platform, row.clone(), row.epoch, revision, items);
                journal.driving = taken.remove(&row.id);
                journals.push(journal);
            }
            // The others go on. This one is tried again when its lease lapses.
            Err(error) => {
                tracing::error!(run_id = %row.id, %error, "can't read a run's transcript")
            }
        }
    }
    // Put back as if parked, since a lapsed lease would count as a lost worker.
    let due = [
        (Column::LeasedUntil, COVERED.0),
        (Column::WakesAt, platform.clock.now().0),
    ];
    update(platform, unread, due).await?;
    Ok(journals)
}

/// Extends leases, given as run and epoch, and returns those that were lost.
pub async fn renew(
    platform: &Platform,
    held: &[(RunId, i64)],
    term: Duration,
) -> Result<Vec<(RunId, i64)>> {
    update(
        platform,
        driving::clear_harmless(platform, held),
        [(Column::Takeovers, 0)],
    )
    .await?;
    set(platform, held, |now| Expr::value(now + term)).await
}

#[expect(clippy::disallowed_methods, reason = "a lease is bookkeeping")]
async fn update(
    platform: &Platform,
    ids: Vec<RunId>,
    values: impl IntoIterator<Item = (Column, i64)>,
) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let mut change = runs::Entity::update_many().filter(Column::Id.is_in(ids));
    for (column, value) in values {
        change = change.col_expr(column, Expr::value(value));
    }
    let transaction = platform.store.transaction().await?;
    change.exec(&transaction).await?;
    Ok(transaction.commit().await?)
}

/// Hands runs back, for any worker to take up at once. One with a directory first waits for this node to come back.
pub async fn release(platform: &Platform, held: &[(RunId, i64)]) -> Result<()> {
    let until = |now| {
        Expr::case(Column::Node.is_null(), UNLEASED)
            .finally(now)
            .into()
    };
    set(platform, held, until).await?;
    platform.signals.send(Signal::Queued);
    Ok(())
}

#[expect(clippy::disallowed_methods, reason = "a lease is bookkeeping")]
async fn set(
    platform: &Platform,
    held: &[(RunId, i64)],
    until: impl Fn(Time) -> Expr,
) -> Result<Vec<(RunId, i64)>> {
    let mut lost = Vec::new();
    for held in held.chunks(ROWS_PER_STATEMENT) {
        let transaction = platform.store.transaction().await?;
        let rows = runs::Entity::find().filter(Column::Id.is_in(held.iter().map(|(run, _)| *run)));
        // Rows of runs are always locked in the order of their ids, so that two lockers can't deadlock.
        let locked = rows
            .select_only()
            .columns([Column::Id, Column::Epoch])
            .order_by_asc(Column::Id)
            .lock_exclusive();
        let present: Vec<(RunId, i64)> = locked.into_tuple().all(&transaction).await?;
        let (ours, taken): (Vec<_>, Vec<_>) =
            held.iter().partition(|lease| present.contains(lease));
        // Read only now, because the wait for the transaction may have been longer than a lease.
        let now = dialect::lease_time(&transaction).await?;
        let extended = runs::Entity::update_many().col_expr(Column::LeasedUntil, until(now));
        extended
            .filter(Column::Id.is_in(ours.into_iter().map(|(run, _)| run)))
            .exec(&transaction)
            .await?;
        transaction.commit().await?;
        lost.extend(taken);
    }
    Ok(lost)
}

/// A SQLite database has one node, so when that starts, every lease in it was left by a process that is gone.
#[expect(clippy::disallowed_methods, reason = "a lease is bookkeeping")]
pub async fn void_if_alone(platform: &Platform) -> Result<()> {
    if platform.store.is_shared() {
        return Ok(());
    }
    let leased = unfinished()
        .filter(Column::LeasedUntil.gt(LAPSED))
        .filter(Column::LeasedUntil.lt(COVERED))
        .select_only()
        .column(Column::Id);
    let transaction = platform.store.transaction().await?;
    let voided = runs::Entity::update_many().col_expr(Column::LeasedUntil, Expr::value(LAPSED));
    voided
        .filter(Column::Id.in_subquery(leased.into_query()))
        .exec(&transaction)
        .await?;
    Ok(transaction.commit().await?)
}

/// Tells the runs in this process of stops and messages whose signals were lost.
pub async fn poll_controls(platform: &Platform) -> Result<()> {
    let asked = Column::Stop
        .is_not_null()
        .or(Column::Inbox.gt(0))
        .or(Column::Decisions.gt(0));
    let rows = unfinished()
        .filter(Column::WakesAt.is_null())
        .filter(asked)
        .select_only();
    let rows = rows
        .columns([Column::Id, Column::Stop, Column::Inbox, Column::Decisions])
        .into_tuple::<(RunId, Option<String>, i64, i64)>();
    for (run, stop, steering, decisions) in rows.all(platform.db()).await? {
        platform.signals.deliver(Signal::Control(
            run,
            Control {
                stop,
                steering,
                decisions,
            },
        ));
    }
    Ok(())
}

/// Resolves when a run is left in the queue.
pub async fn queued(platform: &Platform) {
    platform.signals.queued.notified().await;
}

/// Those of these runs that have yet to end.
pub async fn still_going(platform: &Platform, ids: &[RunId]) -> Result<Vec<RunId>> {
    let mut going = Vec::new();
    for ids in ids.chunks(ROWS_PER_STATEMENT) {
        let rows = unfinished()
            .filter(Column::Id.is_in(ids.iter().copied()))
            .select_only()
            .column(Column::Id);
        going.extend(rows.into_tuple::<RunId>().all(platform.db()).await?);
    }
    Ok(going)
}

impl ToolPermit {
    /// Notes that the run has a directory on this node.
    #[expect(
        clippy::disallowed_methods,
        reason = "where a run works is bookkeeping"
    )]
    pub async fn stay_on(&self, node: &Node) -> Result<()> {
        let commit = self.begin().await?;
        let pinned = runs::Entity::update_many().col_expr(Column::Node, Expr::value(&node.id));
        pinned
            .filter(Column::Id.eq(self.lease.holder))
            .exec(&commit)
            .await?;
        commit.finish_bookkeeping().await
    }
}
