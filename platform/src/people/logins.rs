//! Signing in and out. A login is a random token of which the database holds only a keyed digest.

use std::time::Duration;

use sea_orm::sea_query::ExprTrait;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant, Identity};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::audit::Event;
use crate::model::ids::CredentialId;
use crate::model::people::User;
use crate::model::tables::{credentials, users};
use crate::model::time::{DAY, Time};
use crate::people::attempts::{Tally, check_password, forget_attempts};
use crate::people::senders::{self, Sender};
use crate::people::{accounts, second_factor};
use crate::{Caller, Error, ErrorKind, Platform, Result};

pub const LIFETIME: Duration = DAY.saturating_mul(14);
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Credentials {
    pub email: String,
    #[schema(value_type = String)]
    pub password: SecretString,
    /// From an authenticator, for an account that has one.
    pub code: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Login {
    pub token: String,
    pub expires_at: Time,
    /// For a browser to show at later sign-ins, so that a stranger's guesses don't lock it out.
    #[serde(skip)]
    pub pass: String,
}

pub async fn sign_in(
    platform: &Platform,
    sender: &Sender,
    credentials: Credentials,
) -> Result<Login> {
    let wrong = || {
        Error::new(
            ErrorKind::Unauthenticated,
            "wrong_credentials",
            "The email or the password is wrong.",
        )
    };
    let checked = check_password(
        platform,
        Some(sender),
        &credentials.email,
        credentials.password,
    )
    .await?
    .ok_or_else(wrong)?;
    let tally = Tally::of(platform, Some(sender), &credentials.email).await?;
    let mut commit = Commit::begin(&account_grant(platform, checked.clone().into())?).await?;
    // The password may have been reset while it was being checked.
    if users::Entity::find_by_id(checked.id)
        .one(&commit)
        .await?
        .as_ref()
        != Some(&checked)
    {
        return Err(wrong());
    }
    if let Err(refusal) =
        second_factor::require(&commit, checked.id, credentials.code.as_deref()).await
    {
        drop(commit);
        if refusal.code == "wrong_code" {
            super::attempts::record_failure(platform, Some(checked.id)).await?;
        }
        return Err(refusal);
    }
    forget_attempts(&commit, tally).await?;
    let login = open(&mut commit, checked.into()).await?;
    commit.finish_if_recorded().await?;
    Ok(login)
}

fn account_grant(platform: &Platform, user: User) -> Result<Grant> {
    platform
        .caller(Identity::User(user))
        .on_installation(Action::ManageAccount)
}

/// Signs in a person who has just proved who they are.
pub(crate) async fn open(commit: &mut Commit, user: User) -> Result<Login> {
    if user.disabled {
        return Err(Error::new(
            ErrorKind::Forbidden,
            "account_disabled",
            "This account is disabled. Ask an operator.",
        ));
    }
    let login = Login {
        token: format!("dlu_{}", keys::random_text()?),
        expires_at: commit.now + LIFETIME,
        pass: senders::pass(
            &commit.platform,
            &accounts::existing(commit, &user.email).await?,
        ),
    };
    super::attempts::forget_failures(commit, user.id).await?;
    let expired = credentials::Column::UserId
        .eq(user.id)
        .and(credentials::Column::ExpiresAt.lt(commit.now));
    credentials::Entity::delete_many()
        .filter(expired)
        .filter(credentials::Column::TeamId.is_null())
        .exec(commit)
        .await?;
    let row = credentials::Model {
        id: CredentialId::generate(),
        digest: commit.platform.keys.fingerprint(&login.token),
        user_id: user.id,
        team_id: None,
        name: String::new(),
        expires_at: Some(login.expires_at),
        created_at: commit.now,
    };
    commit.record(
        &account_grant(&commit.platform, user)?,
        Event::LoginStarted { login_id: row.id },
    );
    commit.insert(row).await?;
    Ok(login)
}

/// Ends the login with which the caller came.
pub async fn sign_out(caller: &Caller) -> Result<()> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let commit = Commit::begin(&grant).await?;
    credentials::Entity::delete_many()
        .filter(credentials::Column::Id.is_in(caller.login))
        .exec(&commit)
        .await?;
    commit
        .finish(
            &grant,
            Event::LoginEnded {
                login_id: caller.login,
            },
        )
        .await
}
