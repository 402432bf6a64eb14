//! What `Task` and `TaskBatch` share: the order that a subagent is given, and the plans by which tasks start.

pub mod attempts;
pub mod batch;
pub mod batch_result;
pub mod context;
pub mod order;
pub mod output_schema;
pub mod problems;
