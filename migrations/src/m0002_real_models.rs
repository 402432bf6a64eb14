//! Agents' model settings, providers' headers, prices that vary, and the whole of results that were cut.

use sea_orm_migration::prelude::*;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager
            .get_connection()
            .execute_unprepared(include_str!("m0002/real_models.sql"))
            .await?;
        Ok(())
    }
}
