//! Fetching one page of a query.

use std::fmt::Display;
use std::str::FromStr;

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, Iterable, ModelTrait, Order, QueryFilter,
    QueryOrder, QuerySelect, Select, Value,
};

use crate::Result;
use crate::model::page::{LARGE_PAGE_BYTES, Page, Paging};

/// A row may take megabytes, so a page is read in parts, and no more is read once it is large.
const ROWS_PER_PART: usize = 32;

impl Paging {
    /// The rows of a query, in the order of a column that is unique among them.
    pub(crate) async fn fetch<E: EntityTrait, K: FromStr + Display + Into<Value>>(
        &self,
        database: &impl ConnectionTrait,
        query: Select<E>,
        column: E::Column,
        key: impl Fn(&E::Model) -> K,
    ) -> Result<Page<E::Model>> {
        let size = self.size()?;
        let descending = self.is_descending();
        let query = query.order_by(column, if descending { Order::Desc } else { Order::Asc });
        let past = |last: K| {
            if descending {
                column.lt(last)
            } else {
                column.gt(last)
            }
        };
        let mut unread = self.position::<K>()?.map(past);
        let mut items = Vec::new();
        let mut bytes = 0;
        loop {
            // One more than the page takes shows whether there is another page.
            let wanted = ROWS_PER_PART.min(size + 1 - items.len());
            let part = unread.into_iter().fold(query.clone(), Select::filter);
            let rows = part.limit(wanted as u64).all(database).await?;
            let is_last_part = rows.len() < wanted;
            for row in rows {
                if items.len() == size || bytes >= LARGE_PAGE_BYTES {
                    let next_cursor = items.last().map(|last| key(last).to_string());
                    return Ok(Page { items, next_cursor });
                }
                bytes += text_bytes::<E>(&row);
                items.push(row);
            }
            if is_last_part {
                return Ok(Page {
                    items,
                    next_cursor: None,
                });
            }
            unread = items.last().map(&key).map(past);
        }
    }
}

fn text_bytes<E: EntityTrait>(row: &E::Model) -> usize {
    let bytes = |column| match row.get(column) {
        Value::String(Some(text)) => text.len(),
        _ => 0,
    };
    E::Column::iter().map(bytes).sum()
}
