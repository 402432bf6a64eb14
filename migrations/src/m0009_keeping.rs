//! Smaller audit entries, retention, erasure, disabled users, a directory's users and groups, and more budgets.

use sea_orm_migration::prelude::*;
use sea_orm_migration::sea_orm::DbBackend;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut statements = include_str!("m0009/keeping.sql").to_owned();
        if manager.get_database_backend() == DbBackend::Postgres {
            statements = statements.replace("instr(", "strpos(");
        }
        manager
            .get_connection()
            .execute_unprepared(&statements)
            .await?;
        Ok(())
    }
}
