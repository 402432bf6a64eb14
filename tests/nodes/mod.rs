//! The queue, shutting down, and several nodes on one PostgreSQL.

mod queue;
mod shared;
