//! Delegant's agent loop, tools, model providers and worker.

pub mod model;
pub mod outbound;
