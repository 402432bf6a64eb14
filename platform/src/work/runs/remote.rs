//! Children that run on another node. The parent puts one in the queue when it has a place for it, and waits.

use std::time::Duration;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{Journal, control, items, leases};
use crate::Result;
use crate::kernel::lease::Lease;
use crate::kernel::signals::Signal;
use crate::model::tables::runs::{self, Column};
use crate::model::time::MINUTE;

const POLL: Duration = Duration::from_secs(1);
/// A task that no node takes for this long is stopped, so that a wrong label does not use up its parent's time.
const UNCLAIMED: Duration = MINUTE;

/// Leaves this child to a node with its label, and gives it back once it has ended.
#[expect(
    clippy::disallowed_methods,
    reason = "the task records its own start and end"
)]
pub async fn run_elsewhere(journal: Journal) -> Result<Journal> {
    let platform = &journal.platform;
    let team = journal.team();
    let id = journal.id();
    // This is the parent's doing. The child gets a lease of its own when a node takes it.
    let parents_lease = Lease {
        run: journal.lease.root,
        holder: journal.lease.root,
        ..journal.lease
    };
    let mut commit = parents_lease.begin(platform).await?;
    let queued =
        runs::Entity::update_many().col_expr(Column::LeasedUntil, Expr::value(leases::UNLEASED));
    queued
        .filter(Column::Id.eq(id))
        .filter(Column::Epoch.eq(0))
        .exec(&commit)
        .await?;
    commit.then(Signal::Queued);
    commit.finish_bookkeeping().await?;

    let channel = platform.signals.tune(id);
    let deadline = journal.now() + UNCLAIMED;
    let mut ended = channel.ended.subscribe();
    loop {
        let row = super::find(platform.db(), team, id).await?;
        if row.finished_at.is_some() {
            let items = items::after(platform.db(), team, id, 0).await?;
            return Ok(Journal::new(
                platform,
                row,
                journal.epoch(),
                journal.revision,
                items,
            ));
        }
        if let Some(label) = row
            .node_label
            .filter(|_| row.epoch == 0 && row.stop.is_none() && journal.now() >= deadline)
        {
            let mut commit = parents_lease.begin(platform).await?;
            let reason =
                format!("No worker node with the label {label} took the task within a minute.");
            control::stop_where(&mut commit, team, Column::Id.eq(id), &reason).await?;
            commit.finish_bookkeeping().await?;
        }
        let _ = tokio::time::timeout(POLL, ended.changed()).await;
    }
}
