//! OAuth to an MCP server. The MCP library finds the issuer and registers with it. Tokens are got and refreshed here,
//! because they live in the database, where any node may need them.

mod discovery;
mod grant;

pub use discovery::begin;
pub use grant::{Issuer, Returned, access_token};
