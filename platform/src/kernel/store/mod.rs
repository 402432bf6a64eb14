//! The database: its connections, its tables, and the one path by which anything is written to it.

pub(crate) mod dialect;
mod insert;
mod paging;
pub(crate) mod search;

pub(crate) use insert::{SameKey, insert, insert_borrowed};
use sea_orm::DatabaseConnection;
pub(crate) use search::named;

pub(crate) struct Store {
    pub reader: DatabaseConnection,
    /// On SQLite this is a single connection, so that writers queue here and not on the file's lock.
    writer: DatabaseConnection,
    /// Present if the other two go through a pooler.
    direct: Option<sqlx::PgPool>,
}

/// The most rows that one statement names or fetches, which is well under both databases' limits on parameters.
pub(crate) const ROWS_PER_STATEMENT: usize = 256;
