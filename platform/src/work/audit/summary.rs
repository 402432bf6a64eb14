//! Counting the entries that match a filter: in all, and over time.

use std::time::Duration;

use sea_orm::sea_query::{Expr, Func};
use sea_orm::{ColumnTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;

use super::filter::is_change;
use super::{Filter, Trail};
use crate::Result;
use crate::kernel::chain::blocks::Series;
use crate::kernel::store::dialect::total;
use crate::model::audit::Outcome;
use crate::model::tables::audit_entries::Column;
use crate::model::time::{self, Time};

/// A count reads no more entries than this, so that it takes no longer as the trail grows.
const MOST_COUNTED: i64 = 50_000;

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Summary {
    pub entries: i64,
    /// Delegated runs that have any of them.
    pub tasks: i64,
    /// Those for whom something was done.
    pub people: i64,
    pub denials: i64,
    /// Edits, and tool calls that may have changed something.
    pub changes: i64,
    /// Present if there were too many to count them all. Entries before this time are then left out.
    pub counted_since: Option<Time>,
}

pub async fn summary(Trail { grant, .. }: &Trail, filter: &Filter) -> Result<Summary> {
    let series = Series::of(grant);
    let wanted = filter.conditions(grant).await?;
    let (first, last) = series.bounds(grant.db(), &wanted).await?.into_inner();
    let earliest = Ord::max(first, last - MOST_COUNTED + 1);
    let count = |is_one: Expr| total(Expr::case(is_one, 1).finally(0));
    let task = Expr::case(Column::ParentRunId.is_not_null(), Expr::col(Column::RunId));
    let counted = series
        .between(earliest..=last)
        .filter(wanted.on_entries())
        .select_only()
        .expr(Column::Seq.count())
        .expr(Func::count_distinct(task))
        .expr(Func::count_distinct(Expr::col(Column::OnBehalfOf)))
        .expr(count(Column::Outcome.eq(Outcome::Denied)))
        .expr(count(is_change()));
    let (entries, tasks, people, denials, changes) = counted
        .into_tuple()
        .one(grant.db())
        .await?
        .unwrap_or_default();
    let mut counted_since = None;
    if earliest > first {
        let time = series
            .between(earliest..=earliest)
            .select_only()
            .column(Column::Time);
        counted_since = time.into_tuple().one(grant.db()).await?;
    }
    Ok(Summary {
        entries,
        tasks,
        people,
        denials,
        changes,
        counted_since,
    })
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Bucket {
    pub start: Time,
    pub entries: i64,
    /// Those that were denied or ended in an error.
    pub problems: i64,
}

/// How many entries match in each span of time. Spans without any are left out.
pub async fn activity(
    Trail { grant, .. }: &Trail,
    filter: &Filter,
    span: Duration,
) -> Result<Vec<Bucket>> {
    let width = Ord::max(time::millis(span), 1);
    // A literal, because PostgreSQL can't tell that two parameters group alike.
    let bucket = || Expr::col(Column::Time).div(Expr::Constant(width.into()));
    let problem = Expr::case(Column::Outcome.eq(Outcome::Ok), 0).finally(1);
    let series = Series::of(grant);
    let wanted = filter.conditions(grant).await?;
    let matching = series
        .between(series.bounds(grant.db(), &wanted).await?)
        .filter(wanted.on_entries());
    let counted = matching
        .select_only()
        .expr(bucket())
        .expr(Column::Seq.count())
        .expr(total(problem));
    let rows: Vec<(i64, i64, i64)> = counted
        .group_by(bucket())
        .order_by_asc(bucket())
        .into_tuple()
        .all(grant.db())
        .await?;
    Ok(rows
        .into_iter()
        .map(|(index, entries, problems)| Bucket {
            start: Time(index * width),
            entries,
            problems,
        })
        .collect())
}
