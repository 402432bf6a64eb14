//! The parts of routing that reach outside: fetching the embedding model, and asking a parent's model for its choice.

use crate::Runtime;

pub(crate) fn start(_runtime: &Runtime) {}
