//! What a team gives its agents.

pub(crate) mod caps;
pub mod connections;
pub mod contents;
mod credential;
pub mod documents;
pub mod embeddings;
pub mod judge;
pub mod libraries;
pub mod policies;
pub mod prices;
pub mod providers;
pub mod repositories;
pub(crate) mod search;
pub mod skills;
pub(crate) mod team_settings;
