//! What every operation goes through: the database, the keys, the authorizer's proof and the commit.

pub mod access;
pub mod body;
pub mod chain;
pub mod clock;
pub(crate) mod commit;
pub mod effect;
pub(crate) mod keys;
pub(crate) mod lease;
pub mod metrics;
pub mod permit;
pub(crate) mod platform;
mod readiness;
pub mod relay;
pub(crate) mod settings;
pub mod share;
pub mod signals;
pub(crate) mod store;
mod turns;
pub mod upload;
pub mod watch;
