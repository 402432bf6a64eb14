//! The audit trail: a hash chain for each agent, one for each team, and one for the installation.

mod blocks;
pub(crate) mod expiry;
mod export;
mod filter;
mod list;
mod people;
mod reader;
mod spreadsheet;
mod stream;
mod summary;
mod text_search;
mod trail;
mod verify;

pub use export::{ChainCheck, Format, check, check_all, export};
pub use filter::Filter;
pub use list::{Listed, get, list};
pub use people::people;
pub use spreadsheet::extract;
pub(crate) use stream::batch_after;
pub use summary::{Bucket, Summary, activity, summary};
pub use text_search::Words;
pub use trail::Trail;
pub use verify::{Checkpoint, Fault, Verified, verify_export};
