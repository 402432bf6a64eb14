//! Delegant's operations and storage, a module per concept. Only this crate queries the database.
//!
//! An operation is a function that takes an [`Access`] or a [`Caller`], asks the authorizer, and commits its change
//! together with its audit entry.

pub mod access;
pub mod addresses;
pub mod agents;
pub mod api_keys;
pub mod approvals;
pub mod audit;
pub mod connections;
pub mod conversations;
pub mod embeddings;
pub mod endpoint;
mod error;
pub mod ids;
pub mod import;
pub mod inbox;
mod installation;
pub mod invitations;
mod keys;
pub mod keywords;
pub mod links;
pub mod logins;
pub mod members;
pub mod memory;
pub mod money;
pub mod operating;
pub mod page;
mod passwords;
pub mod patch;
pub mod policies;
pub mod portable;
pub mod providers;
pub mod reply;
pub mod repositories;
pub mod routing;
pub mod runs;
pub mod sample;
pub mod schedules;
pub mod second_factor;
pub mod setup;
pub mod single_sign_on;
mod store;
pub mod teams;
pub mod text;
pub mod time;
pub mod tools;
pub mod users;
pub mod webhooks;
pub mod workspace;
pub mod zones;

pub use access::{Access, Caller};
pub use error::{Error, ErrorKind, Result};
pub use installation::{Platform, Settings, make_private_folder};
pub use keys::random_text;
