//! Delegant's operations and storage.

pub mod addresses;
pub mod endpoint;
pub mod reply;
