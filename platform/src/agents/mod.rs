//! An agent, and what is its own.

mod agent;
pub mod bootstrap;
mod creation;
pub mod drafts;
pub mod guards;
pub mod import;
pub mod links;
pub mod memory;
pub mod parts;
pub mod policy_questions;
mod private;
pub mod routing;
mod settings;
pub mod snapshot;
pub mod templates;
pub mod versioning;
pub mod versions;
pub mod workspace;

pub use agent::{AgentFilter, get, list, names};
pub(crate) use agent::{find, names_in, of_team};
pub(crate) use creation::establish;
pub use creation::{Created, FirstLink, NewAgent, create, duplicate};
pub use settings::AgentChange;
pub(crate) use settings::amend;
