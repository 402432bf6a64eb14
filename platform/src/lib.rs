//! Delegant's operations and storage. Only this crate queries the database.
//!
//! An operation is a function that takes an [`Access`] or a [`Caller`], asks the authorizer, and commits its change
//! together with its audit entry.
//!
//! The modules are floors, listed here from the top. A file imports only from its own floor and those below it.

pub mod operating;

pub mod lifecycle;

pub mod automation;

pub mod work;

pub mod agents;

pub mod resources;

pub mod people;

pub mod kernel;

pub mod model;

pub use kernel::access::{Access, Caller};
pub use kernel::keys::random_text;
pub use kernel::platform::{Platform, make_private_folder};
pub use kernel::settings::Settings;
pub use model::error::{Error, ErrorKind, Result};
