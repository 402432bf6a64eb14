//! Approvals as a run meets them: asking for one, reading the decisions, and closing those that are left open.

use std::time::Duration;

use sea_orm::sea_query::ExprTrait;
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select,
};

use super::approvals::{Column, Entity, Model};
use super::settle;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::effect::PendingWrite;
use crate::model::audit::Event;
use crate::model::ids::{RunId, TeamId};
use crate::model::runs::ApprovalStatus;
use crate::model::time::Time;
use crate::{Platform, Result};

/// A call that is to wait for an admin.
#[derive(Clone)]
pub(crate) struct ApprovalRequest(pub Grant, pub Model);
impl PendingWrite for ApprovalRequest {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        let Self(grant, row) = self;
        let event = if row.sign_in_to.is_some() {
            Event::ConsentRequested
        } else {
            Event::ApprovalRequested
        };
        commit.record(&grant, event(row.detail(&grant)));
        commit.insert(row).await
    }
}
/// The open requests of a run that is ending.
#[derive(Clone)]
pub(crate) struct Withdrawal(pub TeamId, pub RunId);
impl PendingWrite for Withdrawal {
    async fn write(self, commit: &mut Commit) -> Result<()> {
        close(commit, self.0, self.1, true).await
    }
}
/// Ends a run's open requests: those whose time is up or, if the run is ending, all.
pub(crate) async fn close(
    commit: &mut Commit,
    team: TeamId,
    run: RunId,
    is_ending: bool,
) -> Result<()> {
    let grant = commit.platform.on_own_account(team)?;
    for row in of_run(run)
        .filter(Column::Status.eq(ApprovalStatus::Pending))
        .all(commit)
        .await?
    {
        let status = match row.expires_at <= commit.now {
            true => ApprovalStatus::Expired,
            false if is_ending => ApprovalStatus::Withdrawn,
            false => continue,
        };
        settle(commit, &grant, Model { status, ..row }).await?;
    }
    Ok(())
}
pub(crate) async fn decided(database: &impl ConnectionTrait, run: RunId) -> Result<Vec<Model>> {
    Ok(of_run(run)
        .filter(Column::Status.ne(ApprovalStatus::Pending))
        .all(database)
        .await?)
}
/// For how long a run or any of its children has waited for an admin, and whether one still does.
pub(crate) async fn time_waited(platform: &Platform, run: RunId) -> Result<(Duration, bool)> {
    let own = Entity::find()
        .filter(Column::RunId.eq(run).or(Column::ParentRunId.eq(run)))
        .order_by_asc(Column::CreatedAt);
    let waits: Vec<(Time, Option<Time>)> = own
        .select_only()
        .columns([Column::CreatedAt, Column::DecidedAt])
        .into_tuple()
        .all(platform.db())
        .await?;
    let mut total = Duration::ZERO;
    let mut counted_to = Time::default();
    for (start, end) in &waits {
        let end = end.unwrap_or_else(|| platform.clock.now());
        total += end.since(Ord::max(*start, counted_to));
        counted_to = Ord::max(counted_to, end);
    }
    Ok((total, waits.iter().any(|(_, end)| end.is_none())))
}
fn of_run(run: RunId) -> Select<Entity> {
    Entity::find().filter(Column::RunId.eq(run))
}
