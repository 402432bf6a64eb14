//! A connection as a team's files have it: with its tools, so that agents can be granted them, and without its secret.

use std::collections::{BTreeMap, BTreeSet};

use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::connections::Model;
use super::{
    ConnectionKind, ConnectionTerms, ConnectionTool, Definition, Listing, OAuth, OAuthTerms, change,
};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::text;
use crate::{Access, Error, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConnectionSheet {
    kind: ConnectionKind,
    address: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    arguments: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    methods: Vec<String>,
    /// Present if it has a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    secret_name: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sends_identity: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    oauth: Option<OAuth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ca_certificate: Option<String>,
    /// The tools that only read. Left out, they stay as they are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    read_only: Option<BTreeSet<String>>,
    /// An MCP server's, as an admin has read them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    tools: BTreeMap<String, ToolSheet>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolSheet {
    #[serde(default)]
    description: String,
    parameters: Value,
}

impl From<Model> for ConnectionSheet {
    fn from(row: Model) -> Self {
        let is_api = row.kind == ConnectionKind::Http;
        let offered = || row.tools.0.iter().filter(|tool| !tool.gone);
        let sheet = |ConnectionTool {
                         name, definition, ..
                     }: &ConnectionTool| {
            (
                name.clone(),
                ToolSheet {
                    description: definition.description.clone(),
                    parameters: definition.parameters.clone(),
                },
            )
        };
        Self {
            methods: offered()
                .filter(|_| is_api)
                .map(|tool| tool.name.to_uppercase())
                .collect(),
            read_only: Some(
                offered()
                    .filter(|tool| tool.read_only)
                    .map(|tool| tool.name.clone())
                    .collect(),
            ),
            tools: offered().filter(|_| !is_api).map(sheet).collect(),
            kind: row.kind,
            address: row.address,
            arguments: row.arguments.0,
            description: row.description,
            secret_name: row.secret_name,
            sends_identity: row.sends_identity,
            oauth: row.oauth.map(|oauth| oauth.0),
            ca_certificate: row.ca_certificate,
        }
    }
}

pub(crate) async fn sheets(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<BTreeMap<String, ConnectionSheet>> {
    let rows = super::of_team(grant.team()).all(database).await?;
    Ok(rows
        .into_iter()
        .map(|row| (row.name.to_string(), row.into()))
        .collect())
}

impl ConnectionSheet {
    /// Whether it names a secret that this installation has not been given.
    pub fn lacks_secret(&self, stored: Option<&Self>) -> bool {
        self.secret_name.is_some() && stored.is_none_or(|stored| stored.secret_name.is_none())
    }

    /// A stored secret stays.
    pub async fn apply(
        mut self,
        commit: &mut Commit,
        access: &Access,
        grant: &Grant,
        name: &str,
        stored: Option<&Self>,
    ) -> Result<()> {
        if self.lacks_secret(stored) || self.secret_name.is_none() {
            self.secret_name = stored.and_then(|stored| stored.secret_name.clone());
        }
        if stored == Some(&self) {
            return Ok(());
        }
        let terms = ConnectionTerms {
            kind: self.kind,
            address: self.address,
            arguments: self.arguments,
            description: self.description,
            methods: Some(self.methods).filter(|methods| !methods.is_empty()),
            secret_name: self.secret_name,
            secret: None,
            sends_identity: self.sends_identity,
            headers: None,
            environment: None,
            ca_certificate: self.ca_certificate,
            oauth: self.oauth.map(
                |OAuth {
                     credentials,
                     client_id,
                     scopes,
                 }| OAuthTerms {
                    credentials,
                    client_id,
                    client_secret: None,
                    scopes,
                },
            ),
        };
        let mut row = change::set(commit, access, grant, name, terms).await?;
        let before = row.tools.0.clone();
        if self.kind != ConnectionKind::Http {
            define(&mut row.tools.0, self.tools)?;
        }
        if let Some(read_only) = self.read_only {
            mark_read_only(&mut row.tools.0, &read_only)?;
        }
        for tool in row.tools.0.iter().filter(|tool| !before.contains(tool)) {
            let event = Event::ConnectionToolReviewed {
                name,
                tool: &tool.name,
                read_only: tool.read_only,
                digest: &tool.definition.digest,
            };
            commit.record(grant, event);
        }
        commit.save(row).await
    }
}

/// The admin who applies the file vouches for its definitions. A server that says otherwise is still held back at its next call.
fn define(known: &mut Vec<ConnectionTool>, wanted: BTreeMap<String, ToolSheet>) -> Result<()> {
    let tools = wanted
        .into_iter()
        .map(|(name, tool)| (name, Definition::new(tool.description, tool.parameters)));
    let listing = Listing {
        tools: tools.collect(),
        shakes_hands: false,
    };
    if let Some(fault) = listing.fault() {
        return Err(Error::invalid("tools", fault));
    }
    for (name, definition) in listing.tools {
        let new = ConnectionTool {
            name,
            definition,
            read_only: false,
            changed: None,
            gone: false,
        };
        match known.iter_mut().find(|tool| tool.name == new.name) {
            Some(tool) if tool.definition.digest == new.definition.digest => {}
            Some(tool) => *tool = new,
            None => known.push(new),
        }
    }
    Ok(())
}

fn mark_read_only(known: &mut [ConnectionTool], names: &BTreeSet<String>) -> Result<()> {
    if let Some(unknown) = names
        .iter()
        .find(|name| known.iter().all(|tool| tool.name != **name))
    {
        return Err(Error::invalid(
            "read_only",
            format!("There is no tool {:?}.", text::clip(unknown, 80)),
        ));
    }
    for tool in known.iter_mut().filter(|tool| !tool.gone) {
        tool.read_only = names.contains(&tool.name);
    }
    Ok(())
}
