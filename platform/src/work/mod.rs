//! Conversations, runs, approvals, what they spend, and the audit trail that they leave.

pub mod approvals;
pub mod audit;
pub mod budgets;
pub mod checks;
pub mod conversations;
pub mod files;
pub mod link_outcomes;
pub mod policy_trials;
pub mod runs;
pub mod spend;
pub mod trials;
pub mod version_outcomes;
