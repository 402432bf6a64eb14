//! Moving an installation from SQLite to PostgreSQL. Tables and columns come from the catalog, so none is forgotten.

use futures_util::TryStreamExt;
use sea_orm::sea_query::Query;
use sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend, Statement, TryGetableMany, Value};
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use uuid::Uuid;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::keys::Keys;
use crate::kernel::store::dialect::Sharing;
use crate::kernel::store::{ROWS_PER_STATEMENT, Store};
use crate::model::audit::Event;
use crate::work::audit;
use crate::{Error, Platform, Result, Settings};

/// A few large rows, such as transcripts, fill a statement before many small ones do.
const BYTES_PER_STATEMENT: usize = 8 << 20;

const TABLES: &str =
    "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename";
const COLUMNS: &str = "SELECT column_name::text, udt_name::text FROM information_schema.columns \
    WHERE table_schema = current_schema() AND table_name = $1 AND is_generated = 'NEVER' ORDER BY ordinal_position";
/// For each foreign key, the statement that drops it and the one that makes it again.
const FOREIGN_KEYS: &str = "SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname), \
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) \
    FROM pg_constraint WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace";
/// The target has its own history of migrations.
const MIGRATIONS: &str = "seaql_migrations";

pub struct Copied {
    pub rows: u64,
    pub chains: usize,
}

/// Copies the SQLite database in the data folder to the empty one at the URL, all or nothing, and checks every chain.
pub async fn copy_to_postgres(settings: Settings) -> Result<Copied> {
    let unnamed = || {
        Error::invalid(
            "database_url",
            "Name the PostgreSQL database with --database-url.",
        )
    };
    settings.database_url.as_ref().ok_or_else(unnamed)?;
    let source = Store::existing_sqlite(&settings.data_dir, Sharing::Alone).await?;
    let target = Store::open(&settings).await?;
    if let Some(table) = catalog::<String>(&target.reader, TABLES, []).await?.first() {
        let detail = format!(
            "The PostgreSQL database is not empty: it has the table {table}. Copy to a new one."
        );
        return Err(Error::conflict("not_empty", detail));
    }
    let migrated = source.migrate().await?;
    Keys::load(&migrated, &settings).await?;
    migrated.commit().await?;

    let mut from = source
        .reader
        .get_sqlite_connection_pool()
        .acquire()
        .await
        .map_err(Error::internal)?;
    let rows = fill(&mut from, target.migrate().await?).await?;
    target.reader.execute_unprepared("ANALYZE").await?;

    let system = Platform::open(settings).await?.system();
    let verdicts = audit::check_all(&system).await?;
    if let Some((chain, fault)) = verdicts
        .iter()
        .find_map(|(chain, verdict)| Some((chain, verdict.fault.as_ref()?)))
    {
        let detail =
            format!("Every row was copied, but the audit chain {chain} is not whole. {fault}");
        return Err(Error::conflict("audit_chain_broken", detail));
    }
    let grant = system.on_installation(Action::ManageInstallation)?;
    let commit = Commit::begin(&grant).await?;
    commit
        .finish(&grant, Event::DatabaseCopied { rows })
        .await?;
    Ok(Copied {
        rows,
        chains: verdicts.len(),
    })
}

async fn fill(from: &mut SqliteConnection, to: DatabaseTransaction) -> Result<u64> {
    // Checked once at the end, they allow tables and rows in any order.
    let foreign_keys = catalog::<(String, String)>(&to, FOREIGN_KEYS, []).await?;
    for (drop, _) in &foreign_keys {
        to.execute_unprepared(drop).await?;
    }
    let mut rows = 0;
    for table in catalog::<String>(&to, TABLES, [])
        .await?
        .into_iter()
        .filter(|table| table != MIGRATIONS)
    {
        let failed = |error| {
            Error::internal(format!(
                "Nothing was copied, because of the table {table}: {error}."
            ))
        };
        rows += copy_table(from, &to, &table).await.map_err(failed)?;
    }
    for (_, add) in &foreign_keys {
        to.execute_unprepared(add).await?;
    }
    to.commit().await?;
    Ok(rows)
}

async fn copy_table(
    from: &mut SqliteConnection,
    to: &DatabaseTransaction,
    table: &str,
) -> Result<u64> {
    let columns = catalog::<(String, String)>(to, COLUMNS, [table.into()]).await?;
    let names = || columns.iter().map(|(name, _)| name.clone());
    let select = Query::select()
        .columns(names())
        .from(table.to_owned())
        .to_owned();
    let mut rows = sqlx::query(AssertSqlSafe(DbBackend::Sqlite.build(&select).sql)).fetch(from);
    let mut copied = 0;
    loop {
        let mut insert = Query::insert()
            .into_table(table.to_owned())
            .columns(names())
            .to_owned();
        let mut count = 0;
        let mut bytes = 0;
        while count < ROWS_PER_STATEMENT
            && bytes < BYTES_PER_STATEMENT
            && let Some(row) = rows.try_next().await.map_err(Error::internal)?
        {
            let values = columns
                .iter()
                .map(|(name, kind)| value(&row, name, kind))
                .collect::<Result<Vec<_>>>()?;
            (count, bytes) = (count + 1, bytes + values.iter().map(length).sum::<usize>());
            insert.values_panic(values.into_iter().map(Into::into));
        }
        if count == 0 {
            return Ok(copied);
        }
        copied += to.execute(&insert).await?.rows_affected();
    }
}

/// SQLite keeps ids as bytes and booleans as numbers, so the target's type says what a value is.
fn value(row: &SqliteRow, column: &str, kind: &str) -> Result<Value> {
    let read = match kind {
        "text" => row.try_get::<Option<String>, _>(column).map(Value::from),
        "uuid" => row.try_get::<Option<Uuid>, _>(column).map(Value::from),
        "bool" => row.try_get::<Option<bool>, _>(column).map(Value::from),
        "int2" | "int4" | "int8" => row.try_get::<Option<i64>, _>(column).map(Value::from),
        "float4" | "float8" => row.try_get::<Option<f64>, _>(column).map(Value::from),
        "bytea" => row.try_get::<Option<Vec<u8>>, _>(column).map(Value::from),
        _ => {
            return Err(Error::internal(format!(
                "its column {column} has the type {kind}, which can't be copied"
            )));
        }
    };
    read.map_err(Error::internal)
}

fn length(value: &Value) -> usize {
    match value {
        Value::String(Some(text)) => text.len(),
        Value::Bytes(Some(bytes)) => bytes.len(),
        _ => 0,
    }
}

async fn catalog<T: TryGetableMany>(
    database: &impl ConnectionTrait,
    query: &str,
    values: impl IntoIterator<Item = Value>,
) -> Result<Vec<T>> {
    let rows = database
        .query_all_raw(Statement::from_sql_and_values(
            DbBackend::Postgres,
            query,
            values,
        ))
        .await?;
    rows.iter()
        .map(|row| Ok(row.try_get_many_by_index()?))
        .collect()
}
