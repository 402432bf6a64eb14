//! Looking after an installation: backups, the move to PostgreSQL, keys, metrics and the ids in the log.

mod backup;
mod copy;
pub mod keys;
pub mod metrics;
pub mod portable;
pub mod request_id;
pub mod sample;

pub use backup::back_up;
pub use copy::{Copied, copy_to_postgres};
