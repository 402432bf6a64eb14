//! The parts of routing that reach outside: fetching the embedding model, and asking a parent's model for its choice.

mod download;
mod trial;

pub use trial::{Choice, Trial, TrialRequest};

use crate::Runtime;

pub(crate) fn start(runtime: &Runtime) {
    tokio::spawn(download::on_need(runtime.platform().clone()));
}
