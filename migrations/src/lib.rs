//! The history of Delegant's schema, for SQLite and PostgreSQL alike. A released migration is never edited.

mod m0001_foundation;
mod m0002_real_models;
mod m0003_parking;
mod m0004_console;
mod m0005_neighbours;
mod m0006_trying;
mod m0007_files;
mod m0008_company;
mod m0009_keeping;

pub use sea_orm_migration::MigratorTrait;

use sea_orm_migration::MigrationTrait;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_foundation::Migration),
            Box::new(m0002_real_models::Migration),
            Box::new(m0003_parking::Migration),
            Box::new(m0004_console::Migration),
            Box::new(m0005_neighbours::Migration),
            Box::new(m0006_trying::Migration),
            Box::new(m0007_files::Migration),
            Box::new(m0008_company::Migration),
            Box::new(m0009_keeping::Migration),
        ]
    }
}
