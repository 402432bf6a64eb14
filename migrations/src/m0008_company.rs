//! Owners, approvers, a fallback, alerts that make one story, OAuth both ways, and Slack.

use sea_orm_migration::prelude::*;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager
            .get_connection()
            .execute_unprepared(include_str!("m0008/company.sql"))
            .await?;
        Ok(())
    }
}
