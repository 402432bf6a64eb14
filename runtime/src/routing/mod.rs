//! The parts of routing that reach outside: fetching the embedding model, and asking a parent's model for its choice
//! or a subagent's for the words of its link.

mod download;
mod drafting;
mod trial;

pub use drafting::{LinkDraft, read_link_draft};
pub use trial::{Choice, Trial, TrialRequest};

use crate::Runtime;

pub(crate) fn start(runtime: &Runtime) {
    tokio::spawn(download::on_need(runtime.platform().clone()));
}
