//! The history of Delegant's schema, for SQLite and PostgreSQL alike.
