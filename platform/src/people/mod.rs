//! Users, signing in, teams and their members.

pub mod accounts;
pub mod api_keys;
pub(crate) mod attempts;
pub mod clients;
pub mod directory;
pub mod invitations;
pub mod logins;
pub mod members;
pub mod passwords;
pub mod second_factor;
pub mod senders;
pub mod setup;
pub mod single_sign_on;
pub mod teams;
pub mod users;
