//! Conversations, runs, approvals, what they spend, and the audit trail that they leave.

pub mod approvals;
pub mod audit;
pub mod budgets;
pub mod conversations;
pub mod link_outcomes;
pub mod runs;
pub mod spend;
