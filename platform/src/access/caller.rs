//! Turning a bearer token into a caller, and a caller into a member of a team.

use delegant_policies::{Action, Principal, Resource};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, JoinType, QueryFilter, QuerySelect, QueryTrait};
use secrecy::SecretString;
use uuid::Uuid;

use super::{Access, Grant, grant};
use crate::agents::{self, Agent};
use crate::audit::Author;
use crate::ids::{CredentialId, TeamId, UserId};
use crate::members::Role;
use crate::store::tables::{credentials, ledgers, members, teams, users};
use crate::text::Name;
use crate::users::User;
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
    pub identity: Identity,
    pub(crate) platform: Platform,
    pub(super) token: Option<SecretString>,
    pub(crate) login: Option<CredentialId>,
    /// An API key holds in one team only.
    pub(crate) api_key: Option<(CredentialId, TeamId)>,
}

impl Platform {
    pub fn system(&self) -> Caller {
        self.caller(Identity::System)
    }

    /// For what the server does in a team by itself, in nobody's name.
    pub(crate) fn on_own_account(&self, team: TeamId) -> Result<Grant> {
        Ok(self.system().on_installation(Action::ManageInstallation)?.within(team))
    }

    pub(crate) fn caller(&self, identity: Identity) -> Caller {
        Caller { identity, platform: self.clone(), token: None, login: None, api_key: None }
    }

    /// Accepts a user's token, an API key or an agent's token.
    pub async fn authenticate(&self, token: &str) -> Result<Caller> {
        Ok(Caller { token: Some(token.into()), ..self.holder(token).await? })
    }

    async fn holder(&self, token: &str) -> Result<Caller> {
        if token.contains('.') {
            return Ok(self.caller(Identity::Agent(Box::new(agents::tokens::holder(self, token).await?))));
        }
        let owner =
            credentials::Entity::belongs_to(users::Entity).from(credentials::Column::UserId).to(users::Column::Id);
        let found = credentials::Entity::find()
            .join(JoinType::InnerJoin, owner.into())
            .filter(credentials::Column::Digest.eq(self.keys.fingerprint(token)))
            .select_also(users::Entity);
        match found.one(self.db()).await? {
            Some((credential, Some(user))) if credential.expires_at.is_none_or(|end| end > self.clock.now()) => {
                let api_key = credential.team_id.map(|team| (credential.id, team));
                let login = api_key.is_none().then_some(credential.id);
                Ok(Caller { login, api_key, ..self.caller(Identity::User(user.into())) })
            }
            _ => Err(Error::unauthenticated("The token is unknown, revoked or expired.")),
        }
    }
}

impl Caller {
    pub fn platform(&self) -> &Platform {
        &self.platform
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
        self.user().map(|user| user.id).ok_or_else(|| Error::forbidden("Only a person can do this."))
    }

    pub(super) fn principal(&self, membership: Option<(Uuid, &'static str)>) -> Principal {
        match &self.identity {
            Identity::System => Principal::System,
            Identity::Agent(agent) => Principal::Agent(agent.facts()),
            Identity::User(user) => {
                Principal::User { id: user.id.0, operator: user.operator, api_key: self.api_key.is_some(), membership }
            }
        }
    }

    pub fn can(&self, action: Action) -> bool {
        self.on_installation(action).is_ok()
    }

    pub(crate) fn on_installation(&self, action: Action) -> Result<Grant> {
        let decision = self.platform.authorizer.decide(&self.principal(None), action, &Resource::Installation);
        let permit = decision.map_err(|_| Error::forbidden(format!("You may not {}.", grant::in_words(action))))?;
        Ok(Grant::new(permit, &self.platform, TeamId::INSTALLATION, 0, Author::of(self)))
    }

    /// A team that the caller does not belong to answers as one that does not exist, to operators too.
    pub async fn enter(&self, team: &str) -> Result<Access> {
        let absent = || Error::not_found("team", team);
        let team_name = Name::of("team", team)?;
        // One query, because every request makes it.
        let ledger = teams::Entity::belongs_to(ledgers::Entity).from(teams::Column::Id).to(ledgers::Column::TeamId);
        let own = members::Entity::find().filter(members::Column::UserId.eq(UserId(self.id())));
        let own =
            own.filter(Expr::col(members::Column::TeamId.as_column_ref()).equals(teams::Column::Id.as_column_ref()));
        let found = teams::Entity::find()
            .join(JoinType::InnerJoin, ledger.into())
            .filter(teams::Column::Name.eq(team_name.clone()))
            .select_only()
            .columns([teams::Column::Id, teams::Column::Title])
            .column(ledgers::Column::Revision)
            .expr(Expr::from(own.select_only().column(members::Column::Role).into_query()))
            .into_tuple::<(TeamId, String, i64, Option<Role>)>();
        let (team, team_title, revision, role) = found.one(self.platform.db()).await?.ok_or_else(absent)?;
        let belongs = match &self.identity {
            Identity::System => true,
            Identity::Agent(agent) => agent.team_id == team,
            Identity::User(_) => role.is_some() && self.api_key.is_none_or(|(_, only)| only == team),
        };
        let person = self.user().map(|user| user.id);
        belongs
            .then(|| Access { caller: self.clone(), team_name, team_title, role, team, revision, person })
            .ok_or_else(absent)
    }
}
