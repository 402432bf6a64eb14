//! People, teams, agents, runs and the audit trail.

use sea_orm_migration::prelude::*;
use sea_orm_migration::sea_orm::DbBackend;

#[derive(DeriveMigrationName)]
pub struct Migration;

// Triggers are the one thing that the two databases can't say in the same words.
const FIXED_KIND_SQLITE: &str = "
    CREATE TRIGGER agents_are_fixed BEFORE UPDATE OF kind, team_id, name ON agents
    WHEN new.kind <> old.kind OR new.team_id <> old.team_id OR new.name <> old.name
    BEGIN SELECT RAISE(ABORT, 'the kind, team and name of an agent never change'); END";

const FIXED_KIND_POSTGRES: &str = "
    CREATE FUNCTION refuse_agent_change() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE EXCEPTION 'the kind, team and name of an agent never change'; END $$;
    CREATE TRIGGER agents_are_fixed BEFORE UPDATE OF kind, team_id, name ON agents FOR EACH ROW
    WHEN (new.kind <> old.kind OR new.team_id <> old.team_id OR new.name <> old.name)
    EXECUTE FUNCTION refuse_agent_change()";

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let database = manager.get_connection();
        database.execute_unprepared(include_str!("m0001_foundation.sql")).await?;
        let postgres = manager.get_database_backend() == DbBackend::Postgres;
        database.execute_unprepared(if postgres { FIXED_KIND_POSTGRES } else { FIXED_KIND_SQLITE }).await?;
        Ok(())
    }
}
