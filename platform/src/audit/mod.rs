//! The audit trail: a hash chain for each agent, one for each team, and one for the installation.

pub(crate) mod chain;
mod entry;
mod export;
mod list;
mod spreadsheet;
mod verify;

pub use entry::{Actor, ActorType, Entry, Outcome};
pub(crate) use entry::{Author, Draft};
pub use export::{Format, Verdict, check, export};
pub use list::{Bucket, Filter, Listed, activity, get, list, list_installation};
pub use verify::{Checkpoint, Fault, verify_export};
