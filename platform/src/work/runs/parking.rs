//! A run that only waits is parked: a row with a time to wake, which no worker holds.

use std::collections::HashMap;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QuerySelect};

use super::{Journal, leases};
use crate::Result;
use crate::kernel::signals::{Control, Signal};
use crate::model::ids::RunId;
use crate::model::tables::runs::{self, Column};
use crate::model::time::Time;

/// How many steering messages and decisions a waiting run needs not wake for.
#[derive(Clone, Copy)]
pub struct Heard {
    pub steering: i64,
    pub decisions: i64,
}

impl Heard {
    pub fn covers(self, control: &Control) -> bool {
        control.steering <= self.steering && control.decisions <= self.decisions
    }
}

/// Gives up the lease on a run and its children until a time, or until one of them is told something. It does not, and
/// says so, if one was told something that it has not heard.
#[expect(clippy::disallowed_methods, reason = "a lease is bookkeeping")]
pub async fn park(journal: &Journal, until: Time, heard: &HashMap<RunId, Heard>) -> Result<bool> {
    let commit = journal.lease.begin(&journal.platform).await?;
    let tree = Column::Id
        .eq(journal.id())
        .or(Column::ParentRunId.eq(journal.id()));
    let unfinished = runs::Entity::find()
        .filter(tree)
        .filter(Column::FinishedAt.is_null())
        .select_only();
    let columns = [Column::Id, Column::Stop, Column::Inbox, Column::Decisions];
    let rows: Vec<(RunId, Option<String>, i64, i64)> = unfinished
        .columns(columns)
        .into_tuple()
        .all(&commit)
        .await?;
    for (run, stop, steering, decisions) in rows {
        let control = Control {
            stop,
            steering,
            decisions,
        };
        if control.stop.is_some() || heard.get(&run).is_some_and(|heard| !heard.covers(&control)) {
            journal
                .platform
                .signals
                .deliver(Signal::Control(run, control));
            return Ok(false);
        }
    }
    runs::Entity::update_many()
        .col_expr(Column::WakesAt, Expr::value(until))
        .col_expr(Column::LeasedUntil, Expr::value(leases::COVERED))
        .col_expr(Column::Epoch, Expr::col(Column::Epoch).add(1))
        .filter(Column::Id.eq(journal.id()))
        .exec(&commit)
        .await?;
    commit.finish_bookkeeping().await?;
    Ok(true)
}
