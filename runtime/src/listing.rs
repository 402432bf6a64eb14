//! Asking a connection for its tools.

use std::sync::Arc;
use std::time::Duration;

use delegant_platform::resources::connections::{
    self, Connection, ConnectionKind, ConnectionTerms,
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
        let contact = Contact {
            outbound: self.worker.engine.outbound.drawing_on(access.share()),
            clock: self.platform().clock.clone(),
            reach,
            identity: None,
            for_subagent: false,
        };
        let listing = contact.within(LISTING_PATIENCE, mcp::list(&contact)).await;
        connections::record_listing(
            access,
            name,
            listing.map_err(|error| contact.scrubbed(&error.to_string())),
        )
        .await
    }
}

const LISTING_PATIENCE: Duration = Duration::from_secs(60);
