//! Asking a connection for its tools.

use std::sync::Arc;

use delegant_platform::resources::connections::{
    self, Connection, ConnectionKind, ConnectionTerms, tokens,
};
use delegant_platform::{Access, Result};

use crate::Runtime;
use crate::connections::{Contact, mcp};

impl Runtime {
    /// Makes or changes a connection, and asks it for its tools.
    pub async fn put_connection(
        &self,
        access: &Access,
        name: &str,
        terms: ConnectionTerms,
    ) -> Result<Connection> {
        let connection = connections::put(access, name, terms).await?;
        self.list_tools(access, &connection.name).await
    }

    /// A server that can't be reached is no error: the connection then says why.
    pub async fn list_tools(&self, access: &Access, name: &str) -> Result<Connection> {
        let reach = Arc::new(connections::begin_listing(access, name).await?);
        if reach.connection.kind == ConnectionKind::Http {
            return Ok(reach.connection.clone());
        }
        let keyring = match reach.connection.oauth {
            Some(_) => Some(tokens::open(access, name).await?.1),
            None => None,
        };
        let identity = connections::identity_for_listing(access, &reach)?;
        let outbound = self.worker.engine.outbound.drawing_on(access.share());
        let listing = match Contact::new(self.platform(), outbound, reach, keyring) {
            Ok(mut contact) => {
                contact.identity = identity;
                mcp::list(&mut contact)
                    .await
                    .map_err(|error| contact.scrubbed(&error.to_string()))
            }
            Err(error) => Err(error.to_string()),
        };
        connections::record_listing(access, name, listing).await
    }
}
