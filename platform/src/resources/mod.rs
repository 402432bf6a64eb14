//! What a team gives its agents.

pub mod connections;
pub mod embeddings;
pub mod judge;
pub mod policies;
pub mod prices;
pub mod providers;
pub mod repositories;
pub(crate) mod team_settings;
