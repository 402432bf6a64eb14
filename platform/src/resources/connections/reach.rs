//! What the runtime needs in order to call a connection, and which of its tools an agent has.

use std::sync::Arc;

use sea_orm::QueryOrder;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::connections::{Column, Model};
use super::{Connection, ConnectionKind, ConnectionTool};
use crate::kernel::access::{Action, Grant};
use crate::kernel::keys::signing::Claims;
use crate::kernel::permit::ToolPermit;
use crate::model::addresses::Destination;
use crate::model::ids::{RunId, TeamId, UserId};
use crate::model::text::Name;
use crate::model::tools::ToolFacts;
use crate::{Access, Platform, Result};

const IDENTITY_SECONDS: i64 = 300;

pub struct Reach {
    pub(crate) id: Uuid,
    pub connection: Connection,
    /// A program has none.
    pub destination: Option<Destination>,
    /// With the name of its header or variable.
    pub secret: Option<(String, SecretString)>,
    /// Its other headers or variables.
    pub values: Vec<(String, SecretString)>,
    pub client_secret: Option<SecretString>,
    pub shakes_hands: bool,
}

impl Reach {
    pub(super) fn new(platform: &Platform, row: Model) -> Result<Self> {
        let destination = (row.kind != ConnectionKind::Stdio)
            .then(|| platform.destination(&row.address, row.entered_by_operator));
        let secret = row
            .sealed_secret
            .as_ref()
            .map(|sealed| platform.keys.decrypt(sealed, &row.secret_context()));
        let open = |sealed: &Option<String>, what| {
            sealed
                .as_ref()
                .map(|sealed| platform.keys.decrypt(sealed, &row.context_of(what)))
                .transpose()
        };
        let values = open(&row.sealed_values, "values")?
            .map(|list| serde_json::from_str(list.expose_secret()));
        Ok(Self {
            id: row.id,
            values: values.transpose()?.unwrap_or_default(),
            client_secret: open(&row.sealed_client_secret, "client")?,
            destination: destination.transpose()?,
            secret: row.secret_name.clone().zip(secret.transpose()?),
            shakes_hands: row.shakes_hands,
            connection: row.into(),
        })
    }
}

impl Reach {
    /// Its secret and its other values, each with the name of its header or variable.
    pub fn named_secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .iter()
            .chain(&self.secret)
            .map(|(name, value)| (name.as_str(), value.expose_secret()))
    }
}

pub(crate) async fn reaches(platform: &Platform, team: TeamId) -> Result<Vec<Arc<Reach>>> {
    let rows = super::of_team(team)
        .order_by_asc(Column::Id)
        .all(platform.db())
        .await?;
    // One that was altered is left out, so that it does not stop agents that never use it.
    let open = |row| {
        Reach::new(platform, row)
            .inspect_err(|error| tracing::error!(%error, "a connection is unusable"))
    };
    Ok(rows
        .into_iter()
        .filter_map(|row| open(row).ok())
        .map(Arc::new)
        .collect())
}

/// One tool of one connection.
pub struct OutsideTool<'a> {
    /// As models see it.
    pub name: String,
    pub reach: &'a Arc<Reach>,
    pub tool: &'a ConnectionTool,
}

impl<'a> OutsideTool<'a> {
    pub fn facts(&self, name: &'a str) -> ToolFacts<'a> {
        ToolFacts {
            name,
            writes: !self.tool.read_only,
            delegates: false,
            connection: &self.reach.connection.name,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct CallClaims {
    aud: String,
    /// An agent, or an admin who has the tools listed.
    sub: Uuid,
    jti: Uuid,
    iat: i64,
    exp: i64,
    team_id: TeamId,
    agent: Option<Name>,
    parent: Option<Name>,
    on_behalf_of: Option<UserId>,
    email: Option<String>,
    run_id: Option<RunId>,
}

impl Claims for CallClaims {
    const TYP: &str = "call+jwt";
}

impl ToolPermit {
    /// A token that says who makes this call, if the connection asks for one. Its audience is the connection's address,
    /// so that no admin can have one made for another service.
    pub fn identity_for(&self, reach: &Reach) -> Result<Option<SecretString>> {
        let email = self.person.as_ref().map(|member| member.email.clone());
        identity(
            &self.grant,
            reach,
            self.grant.agent()?.0,
            self.parent.clone(),
            email,
        )
    }
}

/// The same for an admin who has its tools listed. It names no agent.
pub fn identity_for_listing(access: &Access, reach: &Reach) -> Result<Option<SecretString>> {
    let email = access.caller().user().map(|user| user.email.clone());
    identity(
        &access.on_team(Action::ManageTeam)?,
        reach,
        access.caller().id(),
        None,
        email,
    )
}

fn identity(
    grant: &Grant,
    reach: &Reach,
    sub: Uuid,
    parent: Option<Name>,
    email: Option<String>,
) -> Result<Option<SecretString>> {
    if !reach.connection.sends_identity {
        return Ok(None);
    }
    let platform = grant.platform();
    let now = platform.clock.now().utc().timestamp();
    let claims = CallClaims {
        aud: reach.connection.address.clone(),
        sub,
        jti: Uuid::now_v7(),
        iat: now,
        exp: now + IDENTITY_SECONDS,
        team_id: grant.team(),
        agent: grant.author.actor.name.clone(),
        parent,
        on_behalf_of: grant.author.on_behalf_of,
        email,
        run_id: grant.author.run,
    };
    Ok(Some(platform.keys.token.sign(&claims)?.into()))
}
