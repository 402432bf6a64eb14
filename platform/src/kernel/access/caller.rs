//! Turning a bearer token into a caller, and a caller into a member of a team.

use delegant_policies::{Action, Principal, Resource};
use secrecy::SecretString;
use uuid::Uuid;

use super::client_tokens::{self, Audience};
use super::lookup::{Credential, Seat};
use super::{Access, Grant, agent_tokens, grant};
use crate::kernel::watch::Watch;
use crate::model::agents::Agent;
use crate::model::audit::{Actor, ActorType, Author};
use crate::model::ids::{CredentialId, TeamId, UserId};
use crate::model::people::User;
use crate::model::text::Name;
use crate::{Error, Platform, Result};

#[derive(Clone, Debug)]
pub enum Identity {
    /// The server itself, and whoever runs its command line.
    System,
    User(User),
    Agent(Box<Agent>),
}

#[derive(Clone)]
pub struct Caller {
    pub(super) identity: Identity,
    pub(crate) platform: Platform,
    pub(super) token: Option<SecretString>,
    pub(crate) login: Option<CredentialId>,
    /// An API key holds in one team only.
    pub(crate) api_key: Option<(CredentialId, TeamId)>,
    /// The parent that an MCP client was granted, if its token is one of those.
    pub(super) client_of: Option<String>,
    pub(super) watch: Option<Watch>,
}

impl Platform {
    pub fn system(&self) -> Caller {
        self.caller(Identity::System)
    }

    /// For what the server does in a team by itself, in nobody's name.
    pub(crate) fn on_own_account(&self, team: TeamId) -> Result<Grant> {
        Ok(self
            .system()
            .on_installation(Action::ManageInstallation)?
            .within(team))
    }

    pub(crate) fn caller(&self, identity: Identity) -> Caller {
        Caller {
            identity,
            platform: self.clone(),
            token: None,
            login: None,
            api_key: None,
            client_of: None,
            watch: None,
        }
    }

    /// Accepts a user's token, an API key or an agent's token.
    pub async fn authenticate(&self, token: &str) -> Result<Caller> {
        Ok(self.holder(token, None, None).await?.0)
    }

    /// The same as to authenticate and then enter the team.
    pub async fn admit(&self, token: &str, team: &str) -> Result<Access> {
        self.admit_at(token, team, None).await
    }

    /// With `mcp_of`, the request is to that parent's MCP address, where its clients' tokens are good too.
    pub async fn admit_at(&self, token: &str, team: &str, mcp_of: Option<&str>) -> Result<Access> {
        let audience = mcp_of.map(|parent| (team, parent));
        match self
            .holder(token, Name::of("team", team).ok(), audience)
            .await?
        {
            (caller, Some(seat)) => caller.take(seat, team),
            (caller, None) => caller.enter(team).await,
        }
    }

    pub(super) async fn holder(
        &self,
        token: &str,
        team: Option<Name>,
        audience: Option<Audience<'_>>,
    ) -> Result<(Caller, Option<Seat>)> {
        let holding = |identity| Caller {
            token: Some(token.into()),
            ..self.caller(identity)
        };
        if token.contains('.') {
            return Ok((
                holding(Identity::Agent(Box::new(
                    agent_tokens::holder(self, token).await?,
                ))),
                None,
            ));
        }
        let client = audience.and_then(|audience| client_tokens::grant_of(self, audience, token));
        let client_of = client.and(audience).map(|(_, parent)| parent.to_owned());
        let digest = client.map_or_else(|| self.keys.fingerprint(token), client_tokens::digest_of);
        match Credential::find(self.db(), digest, team).await? {
            Some(found) if found.expires_at.is_none_or(|end| end > self.clock.now()) => {
                let api_key = found.only_in.map(|team| (found.id, team));
                let login = api_key.is_none().then_some(found.id);
                Ok((
                    Caller {
                        login,
                        api_key,
                        client_of,
                        ..holding(Identity::User(found.user))
                    },
                    found.seat,
                ))
            }
            _ => Err(Error::unauthenticated(
                "The token is unknown, revoked or expired.",
            )),
        }
    }
}

impl Caller {
    pub fn platform(&self) -> &Platform {
        &self.platform
    }

    /// The same caller, whose next write is refused if anybody edits an account from now on.
    pub async fn watching(&self) -> Result<Self> {
        let watch = Watch::begin(self.platform.db(), TeamId::INSTALLATION).await?;
        Ok(Self {
            watch: Some(watch),
            ..self.clone()
        })
    }

    /// Whether it is an MCP client to which a person has consented.
    pub fn is_client(&self) -> bool {
        self.client_of.is_some()
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn user(&self) -> Option<&User> {
        match &self.identity {
            Identity::User(user) => Some(user),
            _ => None,
        }
    }

    /// The id that owns the caller's conversations.
    pub fn id(&self) -> Uuid {
        match &self.identity {
            Identity::System => Uuid::nil(),
            Identity::User(user) => user.id.0,
            Identity::Agent(agent) => agent.id.0,
        }
    }

    pub(crate) fn user_id(&self) -> Result<UserId> {
        self.user()
            .map(|user| user.id)
            .ok_or_else(|| Error::forbidden("Only a person can do this."))
    }

    pub(super) fn principal(&self, membership: Option<(Uuid, &'static str)>) -> Principal {
        match &self.identity {
            Identity::System => Principal::System,
            Identity::Agent(agent) => Principal::Agent(agent.facts()),
            Identity::User(user) => Principal::User {
                id: user.id.0,
                operator: user.operator,
                api_key: self.api_key.is_some(),
                membership,
            },
        }
    }

    pub fn can(&self, action: Action) -> bool {
        self.on_installation(action).is_ok()
    }

    pub(crate) fn on_installation(&self, action: Action) -> Result<Grant> {
        let decision =
            self.platform
                .authorizer
                .decide(&self.principal(None), action, &Resource::Installation);
        let permit = decision
            .map_err(|_| Error::forbidden(format!("You may not {}.", grant::in_words(action))))?;
        Ok(Grant::new(
            permit,
            &self.platform,
            TeamId::INSTALLATION,
            0,
            Author::of(self),
        )
        .watched_by(self.watch.clone()))
    }

    /// A team that the caller does not belong to answers as one that does not exist, to operators too.
    pub async fn enter(&self, team: &str) -> Result<Access> {
        let seat = Seat::find(
            self.platform.db(),
            UserId(self.id()),
            Name::of("team", team)?,
        )
        .await?;
        self.clone()
            .take(seat.ok_or_else(|| Error::not_found("team", team))?, team)
    }

    fn take(self, seat: Seat, asked_for: &str) -> Result<Access> {
        let Seat {
            team,
            team_name,
            team_title,
            revision,
            role,
        } = seat;
        let belongs = match &self.identity {
            Identity::System => true,
            Identity::Agent(agent) => agent.team_id == team,
            Identity::User(user) => {
                role.is_some()
                    && !user.disabled
                    && self.api_key.is_none_or(|(_, only)| only == team)
            }
        };
        let person = self.user().map(|user| user.id);
        belongs
            .then_some(Access {
                caller: self,
                team_name,
                team_title,
                role,
                team,
                revision,
                person,
            })
            .ok_or_else(|| Error::not_found("team", asked_for))
    }
}

impl Author {
    pub fn of(caller: &Caller) -> Self {
        let api_key = caller.api_key.map(|(key, _)| key);
        let actor = match &caller.identity {
            Identity::System => Actor {
                kind: ActorType::System,
                id: None,
                name: None,
                api_key,
            },
            Identity::User(user) => Actor {
                kind: ActorType::User,
                id: Some(user.id.0),
                name: None,
                api_key,
            },
            Identity::Agent(agent) => Actor::agent(agent.id, &agent.name),
        };
        Self {
            actor,
            on_behalf_of: caller.user().map(|user| user.id),
            run: None,
            parent_run: None,
        }
    }
}
