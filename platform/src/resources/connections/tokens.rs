//! The OAuth tokens of a connection: the team's, or each person's own. Here they are one sealed text, and what that
//! holds is the runtime's business.

use std::collections::HashSet;
use std::time::Duration;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use secrecy::SecretString;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::connection_tokens::{Column, Entity, Model};
use super::{Reach, WhoSignsIn, connections};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::kernel::permit::ToolPermit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{TeamId, UserId};
use crate::model::text::{self, Name};
use crate::model::time::{MINUTE, Time};
use crate::people::teams;
use crate::{Access, Caller, Error, Result};

const TIME_TO_SIGN_IN: Duration = MINUTE.saturating_mul(30);
/// Longer than a refresh may take, so that only a node which has died loses its claim.
pub const CLAIM_LASTS: Duration = Duration::from_secs(45);

table!(begun_sign_ins "begun_sign_ins" { digest: String } {
    pub team_id: TeamId,
    pub connection_id: Uuid,
    pub user_id: UserId,
    pub sealed: String,
    pub expires_at: Time,
});

table!(connection_tokens "connection_tokens" { connection_id: Uuid, holder_id: UserId } {
    pub team_id: TeamId,
    pub id: Uuid,
    pub sealed: String,
    pub claimed_until: Time,
    pub error: Option<String>,
    pub created_at: Time,
});

/// Whether a connection that uses OAuth has the tokens that the caller's runs would use.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SignIn {
    pub connection: Name,
    pub credentials: WhoSignsIn,
    pub signed_in_at: Option<Time>,
    /// Why the tokens could not be refreshed the last time.
    pub error: Option<String>,
}

/// The place of one holder's tokens for one connection.
#[derive(Clone)]
pub struct Keyring {
    grant: Grant,
    connection_id: Uuid,
    pub connection: Name,
    /// Without a person, they are the team's.
    pub person: Option<UserId>,
}

pub struct Tokens {
    /// New each time that they are replaced.
    pub id: Uuid,
    pub secret: SecretString,
}

/// Those of all the team's connections that use OAuth.
pub async fn list(access: &Access) -> Result<Vec<SignIn>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let with_oauth = super::of_team(grant.team()).filter(connections::Column::Oauth.is_not_null());
    let mut all = Vec::new();
    for row in with_oauth
        .order_by_asc(connections::Column::Id)
        .all(grant.db())
        .await?
    {
        let Some(oauth) = row.oauth else { continue };
        let credentials = oauth.0.credentials;
        let holder = match credentials {
            WhoSignsIn::Team => UserId::EVERYBODY,
            WhoSignsIn::Personal => UserId(access.caller().id()),
        };
        let tokens = Entity::find_by_id((row.id, holder)).one(grant.db()).await?;
        all.push(SignIn {
            connection: row.name,
            credentials,
            signed_in_at: tokens.as_ref().map(|tokens| tokens.created_at),
            error: tokens.and_then(|tokens| tokens.error),
        });
    }
    Ok(all)
}

/// The connection, and the caller's place in it, for signing in or out.
pub async fn open(access: &Access, name: &str) -> Result<(Reach, Keyring)> {
    access.on_team(Action::ViewTeam)?;
    let grant = access.on_own_files()?;
    let reach = Reach::new(
        grant.platform(),
        super::find(grant.db(), grant.team(), name).await?,
    )?;
    let grant = if reach.connection.is_personal() {
        grant
    } else {
        access.on_team(Action::ManageTeam)?
    };
    let keyring = Keyring::of(grant, &reach, Some(access.caller().user_id()?))?;
    let no_oauth = || {
        Error::conflict(
            "no_oauth",
            format!("{} does not use OAuth.", reach.connection.name),
        )
    };
    let keyring = keyring.ok_or_else(no_oauth)?;
    Ok((reach, keyring))
}

/// Takes up the sign-in that this state stands for, once. Only who began it may end it: otherwise one member could
/// send another the link, and have the other's account serve their own runs.
#[expect(
    clippy::disallowed_methods,
    reason = "nothing is given until the tokens are stored"
)]
pub async fn resume(
    caller: &Caller,
    state: &str,
) -> Result<(Access, Reach, Keyring, SecretString)> {
    let platform = caller.platform();
    let unknown = || {
        Error::conflict(
            "sign_in_expired",
            "This sign-in has ended or has expired. Begin it again.",
        )
    };
    let digest = platform.keys.fingerprint(state);
    let found = begun_sign_ins::Entity::find_by_id(digest.clone())
        .one(platform.db())
        .await?;
    let row = found
        .filter(|row| row.expires_at > platform.clock.now())
        .ok_or_else(unknown)?;
    if row.user_id != caller.user_id()? {
        return Err(Error::forbidden(
            "Somebody else began this sign-in, so nothing was stored.",
        ));
    }
    let access = caller
        .enter(&teams::row(platform.db(), row.team_id).await?.name)
        .await?;
    let connection = connections::Entity::find_by_id(row.connection_id)
        .one(platform.db())
        .await?;
    let (reach, keyring) = open(&access, &connection.ok_or_else(unknown)?.name).await?;
    let commit = Commit::begin(&keyring.grant).await?;
    if begun_sign_ins::Entity::delete_by_id(digest)
        .exec(&commit)
        .await?
        .rows_affected
        == 0
    {
        return Err(unknown());
    }
    commit.finish_bookkeeping().await?;
    Ok((
        access,
        reach,
        keyring,
        platform.keys.decrypt(&row.sealed, &row.digest)?,
    ))
}

pub(crate) async fn holders(
    database: &impl ConnectionTrait,
    team: TeamId,
) -> Result<HashSet<(Uuid, UserId)>> {
    let rows = Entity::find().filter(Column::TeamId.eq(team)).select_only();
    let pairs = rows
        .columns([Column::ConnectionId, Column::HolderId])
        .into_tuple();
    Ok(HashSet::from_iter(pairs.all(database).await?))
}

pub(crate) async fn forget_all_of(commit: &Commit, grant: &Grant, person: UserId) -> Result<u64> {
    begun_sign_ins::Entity::delete_many()
        .filter(begun_sign_ins::Column::TeamId.eq(grant.team()))
        .filter(begun_sign_ins::Column::UserId.eq(person))
        .exec(commit)
        .await?;
    let theirs = Entity::delete_many().filter(Column::TeamId.eq(grant.team()));
    Ok(theirs
        .filter(Column::HolderId.eq(person))
        .exec(commit)
        .await?
        .rows_affected)
}

pub(super) async fn forget_all_for(commit: &Commit, connection: Uuid) -> Result<()> {
    Entity::delete_many()
        .filter(Column::ConnectionId.eq(connection))
        .exec(commit)
        .await?;
    let begun = begun_sign_ins::Entity::delete_many();
    begun
        .filter(begun_sign_ins::Column::ConnectionId.eq(connection))
        .exec(commit)
        .await?;
    Ok(())
}

impl ToolPermit {
    /// `None` if the connection does not use OAuth.
    pub fn keyring(&self, reach: &Reach) -> Result<Option<Keyring>> {
        let person = self.person.as_ref().map(|member| member.user_id);
        Keyring::of(self.grant.within(self.team()), reach, person)
    }
}

impl Keyring {
    fn of(grant: Grant, reach: &Reach, person: Option<UserId>) -> Result<Option<Self>> {
        let connection = reach.connection.name.clone();
        if reach.connection.is_personal() && person.is_none() {
            return Err(Error::forbidden(format!(
                "{connection} takes a person's own credentials, and this run is for nobody."
            )));
        }
        let person = person.filter(|_| reach.connection.is_personal());
        Ok(reach.connection.oauth.as_ref().map(|_| Self {
            grant,
            connection_id: reach.id,
            connection,
            person,
        }))
    }

    fn key(&self) -> (Uuid, UserId) {
        (self.connection_id, self.person.unwrap_or(UserId::EVERYBODY))
    }

    fn context(&self) -> String {
        format!("tokens {} {}", self.connection_id, self.key().1)
    }

    pub(crate) fn grant(&self) -> &Grant {
        &self.grant
    }

    /// Keeps what a sign-in needs when the browser comes back with this state.
    #[expect(
        clippy::disallowed_methods,
        reason = "nothing is given until the tokens are stored"
    )]
    pub async fn begin_sign_in(&self, state: &str, kept: &SecretString) -> Result<()> {
        use begun_sign_ins::Column;
        let keys = &self.grant.platform().keys;
        let user_id = self.grant.author.on_behalf_of.unwrap_or(UserId::EVERYBODY);
        let commit = Commit::begin(&self.grant).await?;
        let expired =
            begun_sign_ins::Entity::delete_many().filter(Column::TeamId.eq(self.grant.team()));
        expired
            .filter(Column::ExpiresAt.lte(commit.now))
            .exec(&commit)
            .await?;
        let digest = keys.fingerprint(state);
        let row = begun_sign_ins::Model {
            sealed: keys.encrypt(kept, &digest)?,
            digest,
            team_id: self.grant.team(),
            connection_id: self.connection_id,
            user_id,
            expires_at: commit.now + TIME_TO_SIGN_IN,
        };
        commit.insert(row).await?;
        commit.finish_bookkeeping().await
    }

    pub(crate) async fn store(&self, commit: &mut Commit, secret: &SecretString) -> Result<()> {
        let (connection_id, holder_id) = self.key();
        let row = Model {
            connection_id,
            holder_id,
            team_id: self.grant.team(),
            id: Uuid::now_v7(),
            sealed: self
                .grant
                .platform()
                .keys
                .encrypt(secret, &self.context())?,
            claimed_until: Time::default(),
            error: None,
            created_at: commit.now,
        };
        commit.save(row).await?;
        commit.revise(self.grant.team())?;
        commit.record(
            &self.grant,
            Event::ConsentGiven {
                connection: &self.connection,
                personal: self.person.is_some(),
            },
        );
        Ok(())
    }

    pub async fn read(&self) -> Result<Option<Tokens>> {
        let row = Entity::find_by_id(self.key()).one(self.grant.db()).await?;
        let open = |row: Model| {
            Ok(Tokens {
                id: row.id,
                secret: self
                    .grant
                    .platform()
                    .keys
                    .decrypt(&row.sealed, &self.context())?,
            })
        };
        row.map(open).transpose()
    }

    /// Says whether the caller now has the sole right, among all nodes, to refresh these tokens. An issuer that sees
    /// one refresh token twice ends the whole grant.
    pub async fn claim(&self, tokens: Uuid) -> Result<bool> {
        let claim = |row: Model, now| {
            (row.claimed_until <= now).then(|| Model {
                claimed_until: now + CLAIM_LASTS,
                ..row
            })
        };
        self.change(tokens, claim).await
    }

    /// Ends a claim with new tokens, or with why there are none.
    pub async fn release(
        &self,
        tokens: Uuid,
        refreshed: Result<&SecretString, &str>,
    ) -> Result<()> {
        let sealed = refreshed
            .ok()
            .map(|secret| self.grant.platform().keys.encrypt(secret, &self.context()))
            .transpose()?;
        let release = |row: Model, _| {
            let (id, sealed) = sealed.map_or((row.id, row.sealed.clone()), |sealed| {
                (Uuid::now_v7(), sealed)
            });
            let error = refreshed.err().map(|why| text::headline(why, 500));
            Some(Model {
                id,
                sealed,
                error,
                claimed_until: Time::default(),
                ..row
            })
        };
        self.change(tokens, release).await.map(drop)
    }

    #[expect(
        clippy::disallowed_methods,
        reason = "a refresh leaves the consent as it was"
    )]
    async fn change(
        &self,
        tokens: Uuid,
        change: impl FnOnce(Model, Time) -> Option<Model>,
    ) -> Result<bool> {
        let commit = Commit::begin(&self.grant).await?;
        let row = Entity::find_by_id(self.key())
            .filter(Column::Id.eq(tokens))
            .one(&commit)
            .await?;
        let Some(changed) = row.and_then(|row| change(row, commit.now)) else {
            return Ok(false);
        };
        commit.save(changed).await?;
        commit.finish_bookkeeping().await.map(|()| true)
    }

    /// Erases these tokens or, without an id, whichever there are.
    pub async fn forget(&self, tokens: Option<Uuid>) -> Result<()> {
        let mut commit = Commit::begin(&self.grant).await?;
        let row = Entity::find_by_id(self.key()).one(&commit).await?;
        if row.is_some_and(|row| tokens.is_none_or(|id| id == row.id)) {
            Entity::delete_by_id(self.key()).exec(&commit).await?;
            commit.revise(self.grant.team())?;
            commit.record(
                &self.grant,
                Event::ConsentWithdrawn {
                    connection: &self.connection,
                    holder_id: self.person,
                },
            );
        }
        commit.finish_if_recorded().await
    }
}
