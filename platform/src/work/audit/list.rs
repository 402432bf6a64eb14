//! Finding entries.

use std::collections::BTreeMap;
use std::sync::Arc;

use sea_orm::{
    ColumnTrait, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect, RuntimeErr, Select,
};
use serde_json::Value;

use super::Filter;
use super::blocks::overlap;
use crate::kernel::access::Grant;
use crate::kernel::chain;
use crate::kernel::chain::blocks::Series;
use crate::model::audit::Entry;
use crate::model::page::{Page, Paging};
use crate::model::tables::audit_entries::{self, Column};
use crate::work::audit::Trail;
use crate::{Error, Result};

/// The most entries that one page of a text search reads, so that it takes no longer as the trail grows.
const SEARCHED_PER_PAGE: i64 = 65_536;

/// An entry, and the cursor that stands just past it in the list that it came from.
#[derive(Clone, Debug)]
pub struct Listed {
    pub cursor: i64,
    pub entry: Entry,
    /// What a tool call was about, unless its conversation was deleted.
    pub target: Option<String>,
    /// Those that the entry has by digest alone, unless they were erased.
    texts: BTreeMap<String, String>,
}

impl Listed {
    /// With the texts that are kept beside its entry put back, for people to read. It then no longer matches its hash.
    pub fn readable(mut self) -> Self {
        for (place, text) in std::mem::take(&mut self.texts) {
            if let Some(blank @ Value::Null) =
                Arc::make_mut(&mut self.entry.detail).pointer_mut(&place)
            {
                *blank = text.into();
            }
        }
        self
    }
}

/// One entry of the trail's chain.
pub async fn get(Trail { grant, .. }: &Trail, seq: i64) -> Result<Entry> {
    let row = of_chain(grant)
        .filter(Column::Seq.eq(seq))
        .one(grant.db())
        .await
        .map_err(unreadable)?;
    read(&row.ok_or_else(|| Error::not_found("audit entry", seq))?)
}

pub(super) fn of_chain(grant: &Grant) -> Select<audit_entries::Entity> {
    audit_entries::Entity::find().filter(Column::ChainId.eq(grant.chain()))
}

/// Whether the query went through, and a row has a value that its column never holds.
pub(super) fn is_altered(error: &DbErr) -> bool {
    match error {
        DbErr::Query(RuntimeErr::SqlxError(cause)) => {
            matches!(**cause, sqlx::Error::ColumnDecode { .. })
        }
        other => matches!(
            other,
            DbErr::Type(_) | DbErr::Json(_) | DbErr::TryIntoErr { .. }
        ),
    }
}

fn unreadable(error: DbErr) -> Error {
    if is_altered(&error) {
        return chain::broken("An entry was changed: it can't be read.".to_owned());
    }
    error.into()
}

fn read(row: &audit_entries::Model) -> Result<Entry> {
    let changed = || {
        chain::broken(format!(
            "Entry {} of chain {} was changed: it can't be read.",
            row.seq, row.chain_id
        ))
    };
    row.read().ok_or_else(changed)
}

/// In the order that they were committed.
pub async fn list(
    Trail { grant, .. }: &Trail,
    filter: &Filter,
    paging: &Paging,
) -> Result<Page<Listed>> {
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
                .await
                .map_err(unreadable)?,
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
            target: row.target,
            texts: row.texts.map(|texts| texts.0).unwrap_or_default(),
        })
    })
}
