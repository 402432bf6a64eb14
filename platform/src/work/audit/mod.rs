//! The audit trail: a hash chain for each agent, one for each team, and one for the installation.

mod blocks;
mod export;
mod filter;
mod list;
mod spreadsheet;
mod stream;
mod verify;

pub use export::{ChainCheck, Format, check, check_all, export};
pub use filter::Filter;
pub use list::{Bucket, Listed, activity, get, list, list_installation, start_of_latest};
pub(crate) use stream::batch_after;
pub use verify::{Checkpoint, Fault, verify_export};
