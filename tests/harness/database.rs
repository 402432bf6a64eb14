//! A test's own data folder and database: SQLite, or PostgreSQL when `DELEGANT_TEST_DATABASE_URL` names a server.

use std::path::Path;

use sea_orm::{ConnectionTrait, DatabaseConnection, Statement};
use tempfile::TempDir;
use url::Url;
use uuid::Uuid;

pub struct Database {
    folder: TempDir,
    postgres: Option<Url>,
}

impl Database {
    pub async fn empty() -> Self {
        let mut postgres = server();
        if let Some(url) = &mut postgres {
            let name = format!("test_{}", Uuid::now_v7().simple());
            execute(url.as_str(), &format!("CREATE DATABASE {name}"))
                .await
                .unwrap();
            url.set_path(&name);
        }
        Self {
            folder: TempDir::new().unwrap(),
            postgres,
        }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn postgres_url(&self) -> Option<&str> {
        self.postgres.as_ref().map(Url::as_str)
    }

    /// Runs statements behind the server's back. The error is the database's own message.
    pub async fn try_execute(&self, sql: &str) -> Result<u64, String> {
        execute(&self.url(), sql).await
    }

    /// How many rows the statements changed.
    pub async fn execute(&self, sql: &str) -> u64 {
        self.try_execute(sql).await.unwrap()
    }

    /// Runs a statement in a transaction that keeps its locks until it is ended.
    pub async fn holding(&self, sql: &str) -> sea_orm::DatabaseTransaction {
        let transaction = sea_orm::TransactionTrait::begin(&connect(&self.url()).await)
            .await
            .unwrap();
        transaction.execute_unprepared(sql).await.unwrap();
        transaction
    }

    /// The first column of a query's rows, which must be text.
    pub async fn texts(&self, sql: &str) -> Vec<String> {
        let connection = connect(&self.url()).await;
        let statement = Statement::from_string(connection.get_database_backend(), sql);
        let rows = connection.query_all_raw(statement).await.unwrap();
        connection.close().await.unwrap();
        rows.iter()
            .map(|row| row.try_get_by_index(0).unwrap())
            .collect()
    }

    /// Makes every insert into a table fail while the SQL condition holds, until [`Self::allow_inserts`].
    pub async fn refuse_inserts(&self, table: &str, condition: &str) {
        let sql = if self.postgres.is_some() {
            format!(
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS \
                 $$ BEGIN IF {condition} THEN RAISE EXCEPTION 'refused'; END IF; RETURN new; END $$; \
                 CREATE TRIGGER refuse BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION refuse()"
            )
        } else {
            format!(
                "CREATE TRIGGER refuse BEFORE INSERT ON {table} WHEN {condition} BEGIN SELECT RAISE(ABORT, 'refused'); END"
            )
        };
        self.execute(&sql).await;
    }

    pub async fn allow_inserts(&self) {
        self.execute(if self.postgres.is_some() {
            "DROP FUNCTION refuse CASCADE"
        } else {
            "DROP TRIGGER refuse"
        })
        .await;
    }

    /// Lets so many more commits through, and fails all later ones. The installation's own do not count.
    pub async fn allow_commits(&self, count: u32) {
        if self
            .try_execute(&format!("UPDATE commits SET allowed = {count}"))
            .await
            .is_ok()
        {
            return;
        }
        let is_out = "(SELECT allowed FROM commits) <= 0";
        let count_down =
            "UPDATE commits SET allowed = allowed - 1 WHERE new.team_id IN (SELECT id FROM teams);";
        let trigger = if self.postgres.is_some() {
            format!(
                "CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS \
                 $$ BEGIN IF {is_out} THEN RAISE EXCEPTION 'refused'; END IF; {count_down} RETURN new; END $$; \
                 CREATE TRIGGER counted BEFORE INSERT ON ledgers FOR EACH ROW EXECUTE FUNCTION counted()"
            )
        } else {
            format!(
                "CREATE TRIGGER counted BEFORE INSERT ON ledgers BEGIN SELECT RAISE(ABORT, 'refused') WHERE {is_out}; {count_down} END"
            )
        };
        self.execute(&format!("CREATE TABLE commits (allowed integer); INSERT INTO commits VALUES ({count}); {trigger}")).await;
    }

    /// How many rows a table has, or a table with a condition.
    pub async fn count(&self, rows: &str) -> usize {
        self.texts(&format!("SELECT CAST(count(*) AS text) FROM {rows}"))
            .await[0]
            .parse()
            .unwrap()
    }

    /// Has PostgreSQL drop and refuse all connections to this database, or take them again.
    pub async fn set_reachable(&self, reachable: bool) {
        let name = self
            .postgres
            .as_ref()
            .expect("this test needs DELEGANT_TEST_DATABASE_URL")
            .path()
            .trim_start_matches('/');
        let server = server().unwrap();
        execute(
            server.as_str(),
            &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {reachable}"),
        )
        .await
        .unwrap();
        if !reachable {
            let drop_all = format!(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
            );
            execute(server.as_str(), &drop_all).await.unwrap();
        }
    }

    /// Every table's rows, as text and sorted.
    pub async fn tables(&self) -> std::collections::BTreeMap<String, Vec<String>> {
        // Each gives a table's name, and the query for its rows.
        let queries = if self.postgres.is_some() {
            "SELECT tablename || ' SELECT t::text FROM \"' || tablename || '\" t' FROM pg_tables WHERE schemaname = 'public'"
        } else {
            "SELECT t.name || ' SELECT ' || group_concat('quote(\"' || c.name || '\")', ' || ') || ' FROM \"' || t.name || '\"' \
         FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name"
        };
        let mut tables = std::collections::BTreeMap::new();
        for line in self.texts(queries).await {
            let (name, query) = line.split_once(' ').unwrap();
            let mut rows = self.texts(query).await;
            rows.sort();
            tables.insert(name.to_owned(), rows);
        }
        tables
    }

    /// Whether the text is stored anywhere in clear.
    pub async fn holds(&self, text: &str) -> bool {
        if self.postgres.is_some() {
            let tables = "SELECT query_to_xml('TABLE ' || tablename, true, false, '')::text \
                          FROM pg_tables WHERE schemaname = 'public'";
            return self
                .texts(tables)
                .await
                .iter()
                .any(|table| table.contains(text));
        }
        // Closing a database file in the process that has it open would drop SQLite's locks on it.
        let copy = TempDir::new().unwrap();
        let file = copy.path().join("copy.db");
        self.execute(&format!("VACUUM INTO '{}'", file.display()))
            .await;
        String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text)
    }

    fn url(&self) -> String {
        let sqlite = || format!("sqlite://{}", self.folder().join("delegant.db").display());
        self.postgres_url().map_or_else(sqlite, str::to_owned)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Some((server, own)) = server().zip(self.postgres.take()) else {
            return;
        };
        let sql = format!(
            "DROP DATABASE {} WITH (FORCE)",
            own.path().trim_start_matches('/')
        );
        let dropping = move || {
            tokio::runtime::Runtime::new()
                .unwrap()
                .block_on(execute(server.as_str(), &sql))
        };
        std::thread::spawn(dropping).join().ok();
    }
}

fn server() -> Option<Url> {
    std::env::var("DELEGANT_TEST_DATABASE_URL")
        .ok()
        .map(|url| url.parse().unwrap())
}

async fn connect(url: &str) -> DatabaseConnection {
    sea_orm::Database::connect(url).await.unwrap()
}

async fn execute(url: &str, sql: &str) -> Result<u64, String> {
    let connection = connect(url).await;
    let outcome = connection.execute_unprepared(sql).await;
    connection.close().await.unwrap();
    outcome
        .map(|done| done.rows_affected())
        .map_err(|error| error.to_string())
}
