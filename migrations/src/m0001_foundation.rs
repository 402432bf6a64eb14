//! People, teams, agents, runs and the audit trail.

use sea_orm_migration::prelude::*;
use sea_orm_migration::sea_orm::DbBackend;

/// What is the same in both databases.
const SHARED: &[&str] = &[
    include_str!("m0001/foundation.sql"),
    include_str!("m0001/embeddings.sql"),
    include_str!("m0001/schedules.sql"),
    include_str!("m0001/tools.sql"),
];

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let database = manager.get_connection();
        let postgres = manager.get_database_backend() == DbBackend::Postgres;
        let own = if postgres {
            include_str!("m0001/postgres.sql")
        } else {
            include_str!("m0001/sqlite.sql")
        };
        for statements in SHARED.iter().chain([&own]) {
            database.execute_unprepared(statements).await?;
        }
        Ok(())
    }
}
