//! Finding entries.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::Serialize;
use utoipa::ToSchema;

use super::Filter;
use super::blocks::overlap;
use crate::kernel::access::{Action, Grant};
use crate::kernel::chain;
use crate::kernel::chain::blocks::Series;
use crate::kernel::store::dialect::total;
use crate::model::audit::{Entry, Outcome};
use crate::model::page::{Page, Paging};
use crate::model::tables::audit_entries::{self, Column};
use crate::model::time::{self, Time};
use crate::{Access, Caller, Error, Result};

/// The most entries that one page of a text search reads, so that it takes no longer as the trail grows.
const SEARCHED_PER_PAGE: i64 = 65_536;

/// An entry, and the cursor that stands just past it in the list that it came from.
#[derive(Clone, Debug)]
pub struct Listed {
    pub cursor: i64,
    pub entry: Entry,
}

/// The entries of one agent's chain, or those of the team and all its agents in the order that they were committed.
pub async fn list(
    access: &Access,
    agent: Option<&str>,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Listed>> {
    page(&scope(access, agent).await?, filter, paging).await
}

/// What concerns no team, such as accounts and sign-ins.
pub async fn list_installation(
    caller: &Caller,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Listed>> {
    page(
        &caller.on_installation(Action::ManageInstallation)?,
        filter,
        paging,
    )
    .await
}

/// One entry of an agent's chain, or of the team's own.
pub async fn get(access: &Access, agent: Option<&str>, seq: i64) -> Result<Entry> {
    let grant = scope(access, agent).await?;
    let row = of_chain(&grant)
        .filter(Column::Seq.eq(seq))
        .one(grant.db())
        .await?;
    read(&row.ok_or_else(|| Error::not_found("audit entry", seq))?)
}

pub(super) fn of_chain(grant: &Grant) -> Select<audit_entries::Entity> {
    audit_entries::Entity::find().filter(Column::ChainId.eq(grant.chain()))
}

fn read(row: &audit_entries::Model) -> Result<Entry> {
    let changed = |_| {
        chain::broken(format!(
            "Entry {} of chain {} was changed: it can't be read.",
            row.seq, row.chain_id
        ))
    };
    serde_json::from_str(&row.entry).map_err(changed)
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
    access: &Access,
    agent: Option<&str>,
    filter: &Filter,
    span: Duration,
) -> Result<Vec<Bucket>> {
    let grant = scope(access, agent).await?;
    let width = Ord::max(time::millis(span), 1);
    // A literal, because PostgreSQL can't tell that two parameters group alike.
    let bucket = || Expr::col(Column::Time).div(Expr::Constant(width.into()));
    let problem = Expr::case(Column::Outcome.eq(Outcome::Ok), 0).finally(1);
    let series = Series::of(&grant);
    let wanted = filter.conditions(&grant).await?;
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

/// The time from which [`activity`] reads no more than `most` entries, unless there are fewer in all.
pub async fn start_of_latest(
    access: &Access,
    agent: Option<&str>,
    filter: &Filter,
    most: i64,
) -> Result<Option<Time>> {
    let grant = scope(access, agent).await?;
    let series = Series::of(&grant);
    let wanted = filter.conditions(&grant).await?;
    let earliest = series.bounds(grant.db(), &wanted).await?.end() - most;
    let first = series.between(earliest..=earliest);
    Ok(first
        .select_only()
        .column(Column::Time)
        .into_tuple()
        .one(grant.db())
        .await?)
}

pub(super) async fn scope(access: &Access, agent: Option<&str>) -> Result<Grant> {
    access
        .on_agent_or_team(agent, Action::ReadAudit, Action::InspectTeam)
        .await
}

async fn page(grant: &Grant, filter: &Filter, paging: &Paging) -> Result<Page<Listed>> {
    let series = Series::of(grant);
    let wanted = filter.conditions(grant).await?;
    let size = paging.size()?;
    let descending = paging.is_descending();
    let unseen = match paging.position::<i64>()? {
        None => 1..=i64::MAX,
        Some(seen) if descending => 1..=seen.saturating_sub(1),
        Some(seen) => seen.saturating_add(1)..=i64::MAX,
    };
    let mut unread = overlap(&series.numbers(grant.db()).await?, &unseen);
    let mut allowance = if wanted.is_search {
        SEARCHED_PER_PAGE
    } else {
        i64::MAX
    };
    let mut rows = Vec::new();
    let mut stopped_at = None;
    while stopped_at.is_none() && !unread.is_empty() {
        let stretch = series
            .next_stretch(grant.db(), &wanted, &unread, descending)
            .await?;
        if stretch.is_empty() {
            break;
        }
        let (start, end) = stretch.clone().into_inner();
        let reach = if descending {
            end.saturating_sub(allowance - 1)..=end
        } else {
            start..=start.saturating_add(allowance - 1)
        };
        let part = overlap(&stretch, &reach);
        let query = series.between(part.clone()).filter(wanted.on_entries());
        let query = if descending {
            query.order_by_desc(series.number())
        } else {
            query.order_by_asc(series.number())
        };
        rows.extend(
            query
                .limit((size + 1 - rows.len()) as u64)
                .all(grant.db())
                .await?,
        );
        allowance -= part.end() - part.start() + 1;
        unread = if descending {
            *unread.start()..=part.start() - 1
        } else {
            part.end() + 1..=*unread.end()
        };
        if rows.len() > size {
            rows.truncate(size);
            stopped_at = rows.last().map(|row| series.number_of(row));
        } else if allowance == 0 {
            stopped_at = Some(if descending {
                *part.start()
            } else {
                *part.end()
            });
        }
    }
    let page = Page {
        items: rows,
        next_cursor: stopped_at.map(|number| number.to_string()),
    };
    page.try_map(|row| {
        Ok(Listed {
            cursor: series.number_of(&row),
            entry: read(&row)?,
        })
    })
}
