//! Everything that differs between SQLite and PostgreSQL.

use std::path::{Path, PathBuf};
use std::time::Duration;

use delegant_migrations::{Migrator, MigratorTrait};
use sea_orm::sea_query::{Expr, ExprTrait, Func};
use sea_orm::{
    ColumnTrait, ConnectOptions, ConnectionTrait, Database, DatabaseTransaction, DbBackend,
    SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait,
};
use secrecy::{ExposeSecret, SecretString};
use sqlx::Connection;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgPoolOptions};
use sqlx::sqlite::{SqliteJournalMode, SqliteLockingMode, SqliteSynchronous};

use super::Store;
use crate::model::time::Time;
use crate::{Error, ErrorKind, Result, Settings};

pub const SQLITE_FILE: &str = "delegant.db";
/// The name of a backup's copy until it is whole.
pub const UNFINISHED_FILE: &str = "delegant.db.unfinished";
/// How long to wait for a connection, or for another process's lock on the file.
const PATIENCE: Duration = Duration::from_secs(10);
/// A frozen node must not keep a team's lock.
const IDLE_LIMIT: (&str, &str) = ("idle_in_transaction_session_timeout", "10s");
/// For each connection. The system caches the file too, and a reader's cache is dropped at every commit.
const PAGE_CACHE_KIB: u32 = 768;
/// Most pages in the log are written again and again, so a longer log has less to copy into the file.
const CHECKPOINT_PAGES: u32 = 4000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    /// No other process has the file open, and none can open it meanwhile.
    Alone,
}

/// A folder like that has no database, and must not pass for a new installation.
pub fn must_not_be_half_a_backup(data_dir: &Path) -> Result<()> {
    if data_dir.join(SQLITE_FILE).exists() || !data_dir.join(UNFINISHED_FILE).exists() {
        return Ok(());
    }
    let detail = format!(
        "{} holds a backup that was never finished. Delete the folder, and use a backup that was.",
        data_dir.display()
    );
    Err(Error::conflict("unfinished_backup", detail))
}

pub fn existing_file(data_dir: &Path) -> Result<PathBuf> {
    must_not_be_half_a_backup(data_dir)?;
    let file = data_dir.join(SQLITE_FILE);
    let detail = format!(
        "There is no installation at {}. Name its folder with --data-dir.",
        file.display()
    );
    if file.exists() {
        Ok(file)
    } else {
        Err(Error::conflict("no_installation", detail))
    }
}

impl Store {
    pub async fn open(settings: &Settings) -> Result<Self> {
        match &settings.database_url {
            Some(url) => Self::postgres(url, settings.database_direct_url.as_ref()).await,
            None => Self::sqlite(&settings.data_dir).await,
        }
    }

    async fn sqlite(data_dir: &Path) -> Result<Self> {
        let pool = |connections: u32, read_only: bool| {
            let file = data_dir.join(SQLITE_FILE);
            let mut options = ConnectOptions::new("sqlite://");
            options
                .max_connections(connections)
                .sqlx_logging(false)
                .test_before_acquire(false);
            // The path is set here and not in the URL, where `?` or `%` in it would need escaping.
            options.map_sqlx_sqlite_opts(move |sqlite| {
                let durable = sqlite
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Full);
                let opened = durable
                    .filename(&file)
                    .create_if_missing(true)
                    .busy_timeout(PATIENCE);
                // An insert of many rows keeps a journal of its own, which would otherwise go through a temporary file.
                let opened =
                    opened.pragma("temp_store", if read_only { "default" } else { "memory" });
                // What is erased must not stay in the file's free space.
                let opened = opened.pragma("secure_delete", "on");
                let opened = opened.pragma("wal_autocheckpoint", CHECKPOINT_PAGES.to_string());
                let opened = opened.pragma("cache_size", format!("-{PAGE_CACHE_KIB}"));
                opened
                    .statement_cache_capacity(200)
                    .pragma("query_only", read_only.to_string())
            });
            Database::connect(options)
        };
        let writer = pool(1, false).await?;
        // Each has a thread and a megabyte or two. There are two at least, so that one slow page holds up no sign-in.
        let readers = std::thread::available_parallelism()
            .map_or(2, usize::from)
            .clamp(2, 8);
        Ok(Self {
            reader: pool(readers as u32, true).await?,
            writer,
            direct: None,
        })
    }

    /// One connection, for work on the database as a whole.
    pub async fn existing_sqlite(data_dir: &Path, sharing: Sharing) -> Result<Self> {
        const BUSY: &str = "database is locked";
        let file = existing_file(data_dir)?;
        let mut options = ConnectOptions::new("sqlite://");
        options
            .max_connections(1)
            .sqlx_logging(false)
            .map_sqlx_sqlite_opts(move |sqlite| match sharing {
                Sharing::Shared => sqlite.filename(&file).busy_timeout(PATIENCE),
                Sharing::Alone => sqlite
                    .filename(&file)
                    .busy_timeout(Duration::ZERO)
                    .locking_mode(SqliteLockingMode::Exclusive),
            });
        let opening = async {
            let connection = Database::connect(options).await?;
            // SQLite takes its lock at the first read.
            connection
                .execute_unprepared("SELECT count(*) FROM sqlite_schema")
                .await
                .map(|_| connection)
        };
        let connection = opening
            .await
            .map_err(|error| match error.to_string().contains(BUSY) {
                true => Error::conflict(
                    "in_use",
                    "The SQLite database is in use. Stop whatever has it open first.",
                ),
                false => error.into(),
            })?;
        Ok(Self {
            reader: connection.clone(),
            writer: connection,
            direct: None,
        })
    }

    async fn postgres(url: &SecretString, direct_url: Option<&SecretString>) -> Result<Self> {
        let is_pooled = direct_url.is_some();
        reach(url).await?;
        // Writers that wait for a team's lock must not use up the connections that its holder may read with.
        let pool = || {
            let mut options = ConnectOptions::new(url.expose_secret());
            options
                .max_connections(8)
                .sqlx_logging(false)
                .acquire_timeout(PATIENCE);
            options.test_before_acquire_if_idle_for(Duration::from_secs(1));
            options.map_sqlx_postgres_opts(move |postgres| match is_pooled {
                true => plain(postgres),
                false => plain(postgres).options([IDLE_LIMIT]),
            });
            Database::connect(options)
        };
        let direct = match direct_url {
            Some(url) => Some(
                PgPoolOptions::new()
                    .max_connections(1)
                    .connect_lazy_with(reach(url).await?),
            ),
            None => None,
        };
        let reader = pool().await.map_err(|error| {
            if !error.to_string().contains("unsupported startup parameter") {
                return error.into();
            }
            let detail = "The database URL leads to a pooler. Give the database's own address as --database-direct-url too.";
            Error::invalid("database_url", detail)
        })?;
        Ok(Self {
            reader,
            writer: pool().await?,
            direct,
        })
    }

    pub fn is_shared(&self) -> bool {
        self.writer.get_database_backend() == DbBackend::Postgres
    }

    /// One for statements, and one whose connections can listen.
    pub fn postgres_pools(&self) -> Option<(sqlx::PgPool, sqlx::PgPool)> {
        let pool = self
            .is_shared()
            .then(|| self.reader.get_postgres_connection_pool())?;
        Some((pool.clone(), self.direct.as_ref().unwrap_or(pool).clone()))
    }

    /// SQLite's log keeps old pages until it writes over them, and what was erased is on some.
    pub async fn empty_log(&self) -> Result<()> {
        if !self.is_shared() {
            self.writer
                .execute_unprepared("PRAGMA wal_checkpoint(TRUNCATE)")
                .await?;
        }
        Ok(())
    }

    /// Returns once SQLite has moved its log into the file and unlocked it. Connections that are only dropped do that
    /// later, on threads of their own, or never if the process ends first. PostgreSQL needs no notice.
    pub async fn close(&self) -> Result<()> {
        if !self.is_shared() {
            self.reader.close_by_ref().await?;
            self.writer.close_by_ref().await?;
        }
        Ok(())
    }

    /// A transaction for bookkeeping that is no action of anybody's, such as leases. Actions go through `Commit`.
    pub async fn transaction(&self) -> Result<DatabaseTransaction> {
        let options = TransactionOptions {
            sqlite_transaction_mode: Some(SqliteTransactionMode::Immediate),
            ..Default::default()
        };
        let transaction = self.writer.begin_with_options(options).await?;
        if self.direct.is_some() {
            // A pooler lends a connection for one transaction, so no setting lasts longer than that.
            let (name, value) = IDLE_LIMIT;
            transaction
                .execute_unprepared(&format!("SET LOCAL {name} = '{value}'"))
                .await?;
        }
        Ok(transaction)
    }

    /// Brings the schema up to date in a transaction that no other starting node shares, and leaves it open.
    #[expect(clippy::disallowed_methods, reason = "there may be no chain yet")]
    pub async fn migrate(&self) -> Result<DatabaseTransaction> {
        let transaction = self.transaction().await?;
        if self.is_shared() {
            transaction
                .execute_unprepared("SELECT pg_advisory_xact_lock(hashtext('delegant.migrate'))")
                .await?;
        }
        Migrator::up(&transaction, None).await?;
        Ok(transaction)
    }
}

/// Without a start-up parameter that PgBouncer refuses, and that PostgreSQL has not needed since version 12.
fn plain(options: PgConnectOptions) -> PgConnectOptions {
    options.extra_float_digits(None)
}

/// Tries a URL without a pool, which would repeat a bad one, password and all, and say only that it timed out.
async fn reach(url: &SecretString) -> Result<PgConnectOptions> {
    let url = url.expose_secret();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::invalid(
            "database_url",
            "The database URL must begin with postgres://.",
        ));
    }
    let target =
        plain(url.parse().map_err(|error| {
            Error::invalid("database_url", format!("The database URL: {error}."))
        })?);
    let unreachable = |why: &dyn std::fmt::Display| {
        let detail = format!(
            "Can't connect to PostgreSQL at {}:{}: {why}.",
            target.get_host(),
            target.get_port()
        );
        Error::new(ErrorKind::Unavailable, "unavailable", detail)
    };
    let trial = tokio::time::timeout(PATIENCE, async {
        PgConnection::connect_with(&target).await?.close().await
    });
    trial
        .await
        .map_err(|_| unreachable(&"it does not answer"))?
        .map_err(|error| unreachable(&error))?;
    Ok(target)
}

/// The time by which leases are judged. Nodes' clocks may disagree, so where there can be several it is the database's.
#[expect(
    clippy::disallowed_methods,
    reason = "moving the clock in a test must not end every lease"
)]
pub async fn lease_time(database: &impl ConnectionTrait) -> Result<Time> {
    if database.get_database_backend() != DbBackend::Postgres {
        return Ok(Time(chrono::Utc::now().timestamp_millis()));
    }
    let now = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
    let row = database
        .query_one_raw(Statement::from_string(DbBackend::Postgres, now))
        .await?;
    Ok(row
        .ok_or_else(|| Error::internal("the database gave no time"))?
        .try_get_by_index(0)?)
}

/// The sum of integers as an integer, and 0 for no rows. PostgreSQL would widen it to a decimal.
pub fn total(of: impl Into<Expr>) -> Expr {
    Expr::from(Func::coalesce([
        Func::sum(of.into()).into(),
        Expr::Constant(0.into()),
    ]))
    .cast_as("bigint")
}

/// Whether an id or a run of bytes has these digits in it when it is written in hex.
pub fn has_hex_digits(
    database: &impl ConnectionTrait,
    column: impl ColumnTrait,
    digits: &str,
) -> Expr {
    let written = match database.get_database_backend() {
        DbBackend::Postgres => {
            Func::cust("replace").args([Expr::col(column).cast_as("text"), "-".into(), "".into()])
        }
        _ => Func::cust("hex").arg(Expr::col(column)),
    };
    // SQLite writes capitals, and its LIKE ignores case.
    written.like(format!("%{digits}%"))
}
