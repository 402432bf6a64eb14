//! Trials: replays of past runs, and runs of saved checks. Each item of a trial is an ordinary run that changes nothing.
//!
//! A trial has no worker of its own. Its first runs are queued with it, and the commit that ends one of them stores
//! what it found and queues the next. So it survives whatever its runs survive.

pub mod check_runs;
mod ending;
pub mod findings;
mod judging;
mod pacing;
pub mod replays;
mod rows;
pub mod verdict;

pub use ending::on_end;
pub use rows::{Trial, TrialKind, TrialStatus, cancel, head, list};
pub(crate) use rows::{
    begun_by, delete_one_before, forget_replays_of, forget_runs_of_check, is_replaying, stop_all,
    using,
};
