//! What starts runs with nobody watching, and carries their news.

pub mod budget_warnings;
pub mod inbox;
pub mod schedules;
pub mod slack;
pub mod webhooks;
