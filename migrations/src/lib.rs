//! The history of Delegant's schema, for SQLite and PostgreSQL alike. A released migration is never edited.

mod m0001_foundation;
mod m0009_keeping;

pub use sea_orm_migration::MigratorTrait;
use sea_orm_migration::prelude::*;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_foundation::Migration),
            // Agents' model settings, providers' headers, prices that vary, and the whole of results that were cut.
            Sql::boxed("m0002_real_models", include_str!("m0002/real_models.sql")),
            // Parked runs, and the count of failed sign-ins.
            Sql::boxed("m0003_parking", include_str!("m0003/parking.sql")),
            // What the console shows of conversations, runs, spend and tool calls.
            Sql::boxed("m0004_console", include_str!("m0004/console.sql")),
            // Erasing in pieces, and the check that a node can write.
            Sql::boxed("m0005_neighbours", include_str!("m0005/neighbours.sql")),
            // Versions, drafts, checks and trials.
            Sql::boxed("m0006_trying", include_str!("m0006/trying.sql")),
            // Files, libraries, skills and branches.
            Sql::boxed("m0007_files", include_str!("m0007/files.sql")),
            // Owners, approvers, a fallback, alerts that make one story, OAuth both ways, and Slack.
            Sql::boxed("m0008_company", include_str!("m0008/company.sql")),
            Box::new(m0009_keeping::Migration),
        ]
    }
}

/// A migration that is the same in both databases. They remember it by its name.
struct Sql {
    name: &'static str,
    statements: &'static str,
}

impl Sql {
    fn boxed(name: &'static str, statements: &'static str) -> Box<Self> {
        Box::new(Self { name, statements })
    }
}

impl MigrationName for Sql {
    fn name(&self) -> &str {
        self.name
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Sql {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager
            .get_connection()
            .execute_unprepared(self.statements)
            .await?;
        Ok(())
    }
}
