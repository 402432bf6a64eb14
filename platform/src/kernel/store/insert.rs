//! Inserts of many rows with few statements, each of whose text is written only once.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict, Query};
use sea_orm::{
    ConnectionTrait, DbBackend, EntityTrait, IdenStatic, Iterable, ModelTrait, PrimaryKeyToColumn,
    Statement, Value,
};

use crate::Result;

/// Each number of rows makes a statement of its own, which SQLite keeps compiled. These keep them few and small.
const ROW_STEP: usize = 8;
const MOST_ROWS: usize = 32;

/// What becomes of a row that has the primary key of a new one. Columns are given by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SameKey {
    Fail,
    Keep,
    Replace,
    ReplaceOnly(&'static [&'static str]),
    AddTo(&'static [&'static str]),
}

pub(crate) async fn insert<M: ModelTrait + Sync>(
    database: &impl ConnectionTrait,
    rows: impl IntoIterator<Item = M>,
    same_key: SameKey,
) -> Result<()> {
    insert_borrowed(database, Vec::from_iter(rows).iter().collect(), same_key).await
}

pub(crate) async fn insert_borrowed<M: ModelTrait + Sync>(
    database: &impl ConnectionTrait,
    rows: Vec<&M>,
    same_key: SameKey,
) -> Result<()> {
    let backend = database.get_database_backend();
    let columns = <M::Entity as EntityTrait>::Column::iter;
    let (stepped, odd) = rows.split_at(rows.len() - rows.len() % ROW_STEP);
    for rows in stepped.chunks(MOST_ROWS).chain(odd.chunks(ROW_STEP)) {
        let mut values = Vec::with_capacity(rows.len() * columns().count());
        rows.iter()
            .for_each(|row| values.extend(columns().map(|column| row.get(column))));
        let sql = sql::<M::Entity>(backend, rows.len(), same_key);
        database
            .execute_raw(Statement::from_sql_and_values(backend, sql, values))
            .await?;
    }
    Ok(())
}

fn sql<E: EntityTrait>(backend: DbBackend, rows: usize, same_key: SameKey) -> String {
    type Shape = (bool, &'static str, usize, SameKey);
    static WRITTEN: Mutex<BTreeMap<Shape, String>> = Mutex::new(BTreeMap::new());
    let write = || {
        let mut statement = Query::insert();
        statement
            .into_table(E::default())
            .columns(E::Column::iter());
        for _ in 0..rows {
            statement.values_panic(E::Column::iter().map(|_| Value::Bool(None).into()));
        }
        if let Some(clause) = same_key.clause::<E>() {
            statement.on_conflict(clause);
        }
        backend.build(&statement).sql
    };
    let shape = (
        backend == DbBackend::Postgres,
        E::default().table_name(),
        rows,
        same_key,
    );
    WRITTEN.lock().entry(shape).or_insert_with(write).clone()
}

impl SameKey {
    fn clause<E: EntityTrait>(self) -> Option<OnConflict> {
        let key = || E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column);
        // Setting the key, even to itself, would rewrite its index.
        let others =
            E::Column::iter().filter(|column| key().all(|part| part.as_str() != column.as_str()));
        let mut clause = OnConflict::columns(key());
        let sum = |&name: &&'static str| {
            (
                name.into(),
                Expr::col((E::default(), name)).add(Expr::col(("excluded", name))),
            )
        };
        match self {
            Self::Fail => return None,
            Self::Keep => clause.do_nothing(),
            Self::Replace => clause.update_columns(others),
            Self::ReplaceOnly(names) => clause.update_columns(names.iter().copied()),
            Self::AddTo(names) => clause.values::<sea_orm::DynIden, _>(names.iter().map(sum)),
        };
        Some(clause)
    }
}
