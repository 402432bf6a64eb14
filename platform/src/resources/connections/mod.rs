//! Connections: a team's MCP servers and HTTP APIs. An agent is granted their tools one by one.

mod catalog;
mod change;
pub(crate) mod portable;
mod reach;
pub mod tokens;

use std::collections::BTreeMap;

pub use catalog::{
    ConnectionTool, Definition, Listing, ToolReview, begin_listing, record_listing, review,
};
pub use change::{ConnectionTerms, OAuthTerms, put};
pub(crate) use reach::reaches;
pub use reach::{OutsideTool, Reach, identity_for_listing};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, Select};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use self::connections::{Column, Entity, Model};
use crate::kernel::access::Action;
use crate::kernel::store;
use crate::model::agents::{Agent, Grants};
use crate::model::columns::{AsJson, table, words};
use crate::model::ids::TeamId;
use crate::model::page::{Page, Paging};
use crate::model::text::{self, Name};
use crate::model::time::Time;
use crate::{Access, Error, Result};

words! {
    /// `mcp` is a server over streamable HTTP, `stdio` an MCP server that is a program on the host, and `http` an API.
    #[derive(Default)]
    pub enum ConnectionKind as "lowercase" { #[default] Mcp, Stdio, Http }
}

words! {
    /// One sign-in serves the whole `team`, or each person's runs use their `personal` one.
    pub enum WhoSignsIn as "lowercase" { Team, Personal }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    pub credentials: WhoSignsIn,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
}

table!(connections "connections" { id: Uuid } {
    pub team_id: TeamId,
    pub name: Name,
    pub kind: ConnectionKind,
    pub description: String,
    pub address: String,
    pub arguments: AsJson<Vec<String>>,
    pub secret_name: Option<String>,
    pub sealed_secret: Option<String>,
    pub value_names: AsJson<Vec<String>>,
    pub sealed_values: Option<String>,
    pub ca_certificate: Option<String>,
    pub oauth: Option<AsJson<OAuth>>,
    pub sealed_client_secret: Option<String>,
    pub sends_identity: bool,
    pub entered_by_operator: bool,
    pub shakes_hands: bool,
    pub tools: AsJson<Vec<ConnectionTool>>,
    pub error: Option<String>,
    pub created_at: Time,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Connection {
    pub name: Name,
    pub kind: ConnectionKind,
    pub description: String,
    /// Its URL, or its program.
    pub address: String,
    pub arguments: Vec<String>,
    /// The header, or for a program the variable, that carries its secret.
    pub secret_name: Option<String>,
    /// Of its `headers` or, for a program, its `environment`. Their values are never shown.
    pub value_names: Vec<String>,
    pub ca_certificate: Option<String>,
    pub oauth: Option<OAuth>,
    pub sends_identity: bool,
    pub tools: Vec<ConnectionTool>,
    /// Why its tools could not be listed the last time.
    pub error: Option<String>,
    pub created_at: Time,
}

impl Connection {
    pub fn is_personal(&self) -> bool {
        self.oauth
            .as_ref()
            .is_some_and(|oauth| oauth.credentials == WhoSignsIn::Personal)
    }
}

impl From<Model> for Connection {
    fn from(row: Model) -> Self {
        let Model {
            name,
            kind,
            description,
            address,
            secret_name,
            sends_identity,
            error,
            created_at,
            ..
        } = row;
        let arguments = row.arguments.0;
        let tools = row.tools.0;
        Self {
            name,
            kind,
            description,
            address,
            arguments,
            value_names: row.value_names.0,
            ca_certificate: row.ca_certificate,
            oauth: row.oauth.map(|oauth| oauth.0),
            secret_name,
            sends_identity,
            tools,
            error,
            created_at,
        }
    }
}

pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Connection>> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(paging
        .fetch(grant.db(), of_team(grant.team()), Column::Id, |row| row.id)
        .await?
        .map(Connection::from))
}

pub async fn get(access: &Access, name: &str) -> Result<Connection> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(find(grant.db(), grant.team(), name).await?.into())
}

pub(crate) async fn checked_grants(
    database: &impl ConnectionTrait,
    team: TeamId,
    wanted: BTreeMap<String, Vec<String>>,
) -> Result<Grants> {
    let rows = of_team(team).all(database).await?;
    let mut grants = Grants::new();
    let absent = |what: &str, name: &str| {
        Error::invalid("connections", format!("{what} {:?}.", text::clip(name, 80)))
    };
    for (name, tools) in wanted.into_iter().filter(|(_, tools)| !tools.is_empty()) {
        let row = rows
            .iter()
            .find(|row| *row.name == *name)
            .ok_or_else(|| absent("There is no connection", &name))?;
        if let Some(unknown) = tools
            .iter()
            .find(|tool| row.tools.0.iter().all(|known| known.name != **tool))
        {
            return Err(absent(&format!("{name} has no tool"), unknown));
        }
        grants.insert(row.name.clone(), tools.into_iter().collect());
    }
    Ok(grants)
}

/// All that these agents are granted, in the form that a change to an agent takes.
pub(crate) fn union<'a>(
    agents: impl IntoIterator<Item = &'a Agent>,
) -> BTreeMap<String, Vec<String>> {
    let mut all = BTreeMap::<String, Vec<String>>::new();
    for (connection, tools) in agents.into_iter().flat_map(|agent| &agent.connections) {
        all.entry(connection.to_string())
            .or_default()
            .extend(tools.iter().cloned());
    }
    all
}

/// The agent's grants without the tools that are gone, which no other team could be granted.
pub(crate) async fn living_grants(
    database: &impl ConnectionTrait,
    agent: &Agent,
) -> Result<BTreeMap<String, Vec<String>>> {
    let mut grants = union([agent]);
    for (name, granted) in &mut grants {
        let tools = find(database, agent.team_id, name).await?.tools.0;
        granted.retain(|granted| tools.iter().any(|tool| tool.name == *granted && !tool.gone));
    }
    grants.retain(|_, granted| !granted.is_empty());
    Ok(grants)
}

fn of_team(team: TeamId) -> Select<Entity> {
    Entity::find().filter(Column::TeamId.eq(team))
}

pub(crate) async fn find(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<Model> {
    store::named(database, of_team(team), "connection", name).await
}
