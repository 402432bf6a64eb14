//! The few operations that span concepts. Each calls down into the floors below, within one commit.

pub mod agents;
pub mod chores;
pub mod connections;
pub mod conversations;
pub mod directory;
pub mod embeddings;
mod erasing;
mod grants;
pub mod group_roles;
pub mod libraries;
pub mod links;
pub mod members;
pub mod personal_data;
pub mod price_offers;
pub mod providers;
pub mod repositories;
pub mod retention;
pub mod skills;
pub mod tokens;
pub mod users;
pub mod versions;
