//! The database: its connections, its tables, and the one path by which anything is written to it.

mod columns;
mod commit;
pub(crate) mod dialect;
pub(crate) mod tables;

pub(crate) use columns::{AsJson, natural_key, table, words};
pub(crate) use commit::Commit;
use sea_orm::PrimaryKeyToColumn;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ConnectionTrait, DatabaseConnection, EntityTrait, Iterable, ModelTrait};

use crate::Result;

pub(crate) struct Store {
    pub reader: DatabaseConnection,
    /// On SQLite this is a single connection, so that writers queue here and not on the file's lock.
    writer: DatabaseConnection,
}

/// Keeps the widest table under both databases' limits on parameters.
pub(crate) const ROWS_PER_STATEMENT: usize = 256;

type Table<M> = <M as ModelTrait>::Entity;

/// Each number of rows makes a statement of its own, which SQLite keeps compiled. Larger ones go by this step, so that
/// few are kept.
const ROW_STEP: usize = 8;

pub(crate) async fn insert<M: ModelTrait + Sync>(
    database: &impl ConnectionTrait,
    rows: impl IntoIterator<Item = M>,
    on_conflict: Option<OnConflict>,
) -> Result<()> {
    insert_borrowed(database, Vec::from_iter(rows).iter().collect(), on_conflict).await
}

/// Inserts rows with few statements.
pub(crate) async fn insert_borrowed<M: ModelTrait + Sync>(
    database: &impl ConnectionTrait,
    rows: Vec<&M>,
    on_conflict: Option<OnConflict>,
) -> Result<()> {
    let columns = <Table<M> as EntityTrait>::Column::iter;
    let (stepped, odd) = rows.split_at(rows.len() - rows.len() % ROW_STEP);
    for rows in stepped.chunks(ROWS_PER_STATEMENT).chain(odd.chunks(ROW_STEP)) {
        let mut statement = sea_orm::sea_query::Query::insert();
        statement.into_table(Table::<M>::default()).columns(columns());
        for row in rows {
            statement.values_panic(columns().map(|column| row.get(column).into()));
        }
        if let Some(on_conflict) = &on_conflict {
            statement.on_conflict(on_conflict.clone());
        }
        database.execute(&statement).await?;
    }
    Ok(())
}

/// The clause that meets a row with the same primary key.
pub(crate) fn on_same_key<E: EntityTrait>() -> OnConflict {
    OnConflict::columns(E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column))
}
