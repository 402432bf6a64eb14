//! One-time links by which a person joins a team, making an account on the way if they have none.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant, Identity};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::audit::Event;
use crate::model::ids::{InvitationId, TeamId};
use crate::model::page::{Page, Paging};
use crate::model::people::{Role, User};
use crate::model::tables::invitations::{self, Column};
use crate::model::text::{self, Name};
use crate::model::time::{DAY, Time};
use crate::people::accounts::{self, NewUser};
use crate::people::attempts::Tally;
use crate::people::logins::{self, Login};
use crate::people::senders::Sender;
use crate::people::{attempts, members, second_factor, teams};
use crate::{Access, Caller, Error, ErrorKind, Platform, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Invitation {
    pub id: InvitationId,
    pub email: String,
    pub role: Role,
    pub expires_at: Time,
    /// The secret of the link `/join/{token}`. Present only in the answer that made the invitation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl From<invitations::Model> for Invitation {
    fn from(row: invitations::Model) -> Self {
        Self {
            id: row.id,
            email: row.email,
            role: row.role,
            expires_at: row.expires_at,
            token: None,
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvitation {
    pub email: String,
    pub role: Role,
}

/// It takes the place of any earlier invitation of that address.
pub async fn create(access: &Access, new: NewInvitation) -> Result<Invitation> {
    let grant = access.on_team(Action::ManageTeam)?;
    let email = text::email("email", &new.email)?;
    let token = keys::random_text()?;
    let mut commit = Commit::begin(&grant).await?;
    if members::find(&commit, &grant, &email).await.is_ok() {
        return Err(already_member(&email));
    }
    let earlier = invitations::Entity::delete_many()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::Email.eq(&email));
    for replaced in earlier.exec_with_returning(&commit).await? {
        commit.record(
            &grant,
            Event::InvitationRevoked {
                invitation_id: replaced.id,
            },
        );
    }
    let row = invitations::Model {
        id: InvitationId::generate(),
        team_id: grant.team(),
        digest: commit.platform.keys.fingerprint(&token),
        email,
        role: new.role,
        invited_by: access.caller().user_id()?,
        expires_at: commit.now + DAY * 7,
        created_at: commit.now,
    };
    commit.insert(row.clone()).await?;
    commit
        .finish(
            &grant,
            Event::InvitationCreated {
                invitation_id: row.id,
                role: row.role,
            },
        )
        .await?;
    Ok(Invitation {
        token: Some(token),
        ..row.into()
    })
}

/// Those that can still be accepted.
pub async fn list(access: &Access, paging: &Paging) -> Result<Page<Invitation>> {
    let grant = access.on_team(Action::InspectTeam)?;
    let open = open(access.platform()).filter(Column::TeamId.eq(grant.team()));
    Ok(paging
        .fetch(grant.db(), open, Column::Id, |row| row.id)
        .await?
        .map(Invitation::from))
}

pub async fn revoke(access: &Access, id: InvitationId) -> Result<()> {
    let grant = access.on_team(Action::ManageTeam)?;
    let commit = Commit::begin(&grant).await?;
    let deleted = invitations::Entity::delete_by_id(id)
        .filter(Column::TeamId.eq(grant.team()))
        .exec(&commit)
        .await?;
    if deleted.rows_affected == 0 {
        return Err(Error::not_found("invitation", id));
    }
    commit
        .finish(&grant, Event::InvitationRevoked { invitation_id: id })
        .await
}

/// What the holder of a link is told before accepting.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Offer {
    pub team: Name,
    pub team_title: String,
    pub email: String,
    pub role: Role,
    /// Accepting takes the account's password if there is one, and a new password if not.
    pub has_account: bool,
}

pub async fn offer(platform: &Platform, token: &str) -> Result<Offer> {
    let row = by_token(platform, platform.db(), token).await?;
    let team = teams::row(platform.db(), row.team_id).await?;
    let has_account = accounts::by_email(platform.db(), &row.email)
        .await?
        .is_some();
    Ok(Offer {
        team: team.name,
        team_title: team.title,
        email: row.email,
        role: row.role,
        has_account,
    })
}

/// Joins the team and signs in. The link alone never opens an existing account, since the admin who made it has it too.
pub async fn accept(
    platform: &Platform,
    sender: &Sender,
    token: &str,
    password: SecretString,
    code: Option<&str>,
) -> Result<Login> {
    platform.must_take_passwords()?;
    let row = by_token(platform, platform.db(), token).await?;
    let tally = Tally::of(platform, Some(sender), &row.email).await?;
    let account = if accounts::by_email(platform.db(), &row.email)
        .await?
        .is_some()
    {
        let checked =
            attempts::check_password(platform, Some(sender), &row.email, password).await?;
        Ok(User::from(checked.ok_or_else(|| {
            Error::invalid("password", "That is not this account's password.")
        })?))
    } else {
        Err(NewUser {
            email: row.email.clone(),
            password,
            operator: false,
        }
        .prepare()
        .await?)
    };

    let mut commit = Commit::across(
        &platform.on_own_account(TeamId::INSTALLATION)?,
        [TeamId::INSTALLATION, row.team_id],
    )
    .await?;
    by_token(platform, &commit, token).await?;
    let user = match account {
        Ok(existing) => existing,
        Err(new) => {
            new.add(
                &mut commit,
                &platform
                    .system()
                    .on_installation(Action::ManageInstallation)?,
            )
            .await?
        }
    };
    second_factor::require(&commit, user.id, code).await?;
    let grant = platform
        .caller(Identity::User(user.clone()))
        .on_installation(Action::ManageAccount)?;
    join(&mut commit, &grant.within(row.team_id), &user, &row).await?;
    attempts::forget_attempts(&commit, tally).await?;
    let login = logins::open(&mut commit, user).await?;
    commit.finish_if_recorded().await?;
    Ok(login)
}

/// Joins the team as somebody who is signed in already, by whatever means, with the address that was invited.
pub async fn accept_as(caller: &Caller, token: &str) -> Result<Offer> {
    let platform = caller.platform();
    let grant = caller.on_installation(Action::ManageAccount)?;
    let offer = offer(platform, token).await?;
    let user = caller.user().filter(|user| user.email == offer.email);
    let user = user.ok_or_else(|| {
        Error::forbidden(format!(
            "This invitation is for {}. Sign in with that address.",
            offer.email
        ))
    })?;
    let grant = grant.within(by_token(platform, platform.db(), token).await?.team_id);
    let mut commit = Commit::begin(&grant).await?;
    let row = by_token(platform, &commit, token).await?;
    join(&mut commit, &grant, user, &row).await?;
    commit.finish_if_recorded().await?;
    Ok(offer)
}

async fn join(
    commit: &mut Commit,
    grant: &Grant,
    user: &User,
    row: &invitations::Model,
) -> Result<()> {
    if members::find(commit, grant, &row.email).await.is_ok() {
        return Err(already_member(&row.email));
    }
    commit.record(
        grant,
        Event::InvitationAccepted {
            invitation_id: row.id,
            invited_by: row.invited_by,
        },
    );
    members::admit(commit, grant, user, row.role)
        .await
        .map(drop)
}

fn open(platform: &Platform) -> sea_orm::Select<invitations::Entity> {
    invitations::Entity::find().filter(Column::ExpiresAt.gt(platform.clock.now()))
}

async fn by_token(
    platform: &Platform,
    database: &impl ConnectionTrait,
    token: &str,
) -> Result<invitations::Model> {
    let found = open(platform)
        .filter(Column::Digest.eq(platform.keys.fingerprint(token)))
        .one(database)
        .await?;
    let detail =
        "This invitation is wrong, used, revoked or expired. Ask the team's admin for a new one.";
    found.ok_or_else(|| Error::new(ErrorKind::NotFound, "invitation_invalid", detail))
}

fn already_member(email: &str) -> Error {
    Error::conflict("already_member", format!("{email} is already in the team.")).on("email")
}
