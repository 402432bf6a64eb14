//! Fetching one page of a query.

use std::fmt::Display;
use std::str::FromStr;

use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, Select, Value,
};

use crate::Result;
use crate::model::page::{Page, Paging};

impl Paging {
    /// The rows of a query, in the order of a column that is unique among them.
    pub(crate) async fn fetch<E: EntityTrait, K: FromStr + Display + Into<Value>>(
        &self,
        database: &impl ConnectionTrait,
        mut query: Select<E>,
        column: E::Column,
        key: impl Fn(&E::Model) -> K,
    ) -> Result<Page<E::Model>> {
        let size = self.size()?;
        let descending = self.is_descending();
        if let Some(last) = self.position::<K>()? {
            query = query.filter(if descending {
                column.lt(last)
            } else {
                column.gt(last)
            });
        }
        let query = if descending {
            query.order_by_desc(column)
        } else {
            query.order_by_asc(column)
        };
        let mut items = query.limit(size as u64 + 1).all(database).await?;
        let more = items.len() > size;
        items.truncate(size);
        Ok(Page {
            next_cursor: items
                .last()
                .filter(|_| more)
                .map(|row| key(row).to_string()),
            items,
        })
    }
}
