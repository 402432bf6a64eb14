//! Lists, a page at a time. A cursor is the key of the last item seen, so a deep page costs the same as the first.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::model::json;
use crate::{Error, Result};

/// A page ends with the item that takes it to this size.
pub(crate) const LARGE_PAGE_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            next_cursor: None,
        }
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            next_cursor: self.next_cursor,
        }
    }

    pub(crate) fn try_map<U>(self, convert: impl FnMut(T) -> Result<U>) -> Result<Page<U>> {
        Ok(Page {
            items: self.items.into_iter().map(convert).collect::<Result<_>>()?,
            next_cursor: self.next_cursor,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Asc,
    Desc,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// 100 unless given, and never more than 1,000. A page of large items ends sooner.
    pub limit: Option<u64>,
    /// Oldest first unless `desc`.
    #[param(inline)]
    pub order: Option<Order>,
}

impl Paging {
    pub const MAX: u64 = 1000;

    pub fn first(limit: u64) -> Self {
        Self {
            limit: Some(limit),
            ..Self::default()
        }
    }

    pub fn newest(limit: u64) -> Self {
        Self {
            order: Some(Order::Desc),
            ..Self::first(limit)
        }
    }

    pub(crate) fn is_descending(&self) -> bool {
        self.order == Some(Order::Desc)
    }

    pub(crate) fn size(&self) -> Result<usize> {
        match self.limit.unwrap_or(100).min(Self::MAX) {
            0 => Err(Error::invalid("limit", "The limit is at least 1.")),
            size => Ok(size as usize),
        }
    }

    pub(crate) fn position<K: FromStr>(&self) -> Result<Option<K>> {
        let unknown = |_| Self::unknown_cursor();
        self.cursor
            .as_deref()
            .filter(|cursor| !cursor.is_empty())
            .map(str::parse)
            .transpose()
            .map_err(unknown)
    }

    pub(crate) fn unknown_cursor() -> Error {
        Error::malformed("The cursor is not one that this list gave.").on("cursor")
    }

    /// A page of a list that is already in memory and in order.
    pub fn slice<T: Serialize>(&self, mut all: Vec<T>) -> Result<Page<T>> {
        if self.is_descending() {
            all.reverse();
        }
        let start = self.position::<usize>()?.unwrap_or(0);
        let size = self.size()?;
        let total = all.len();
        let mut items = Vec::new();
        let mut bytes = 0;
        for item in all.into_iter().skip(start).take(size) {
            if bytes >= LARGE_PAGE_BYTES {
                break;
            }
            bytes += json::size_of(&item);
            items.push(item);
        }
        let end = start + items.len();
        Ok(Page {
            items,
            next_cursor: (end < total).then(|| end.to_string()),
        })
    }
}
