//! The few operations that span concepts. Each calls down into the floors below, within one commit.

pub mod agents;
pub mod connections;
pub mod conversations;
pub mod embeddings;
pub mod erasing;
mod grants;
pub mod libraries;
pub mod links;
pub mod members;
pub mod price_offers;
pub mod providers;
pub mod repositories;
pub mod skills;
pub mod tokens;
pub mod versions;
