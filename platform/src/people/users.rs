//! People's accounts.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::page::{Page, Paging};
use crate::model::people::User;
use crate::model::tables::{credentials, users};
use crate::people::accounts::{NewUser, existing};
use crate::people::attempts::Tally;
use crate::people::teams::Unowned;
use crate::people::{attempts, passwords, senders};
use crate::{Caller, Error, Result};

pub async fn create(caller: &Caller, new: NewUser) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let prepared = new.prepare().await?;
    let (mut commit, unowned) = Unowned::begin(caller.platform()).await?;
    let user = prepared.add(&mut commit, &grant).await?;
    unowned.give_to(&mut commit, &grant, &user).await?;
    commit.finish_if_recorded().await?;
    Ok(user)
}

pub async fn list(caller: &Caller, paging: &Paging) -> Result<Page<User>> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    Ok(paging
        .fetch(
            grant.db(),
            users::Entity::find(),
            users::Column::Id,
            |row| row.id,
        )
        .await?
        .map(User::from))
}

pub async fn get(caller: &Caller, email: &str) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    Ok(existing(grant.db(), email).await?.into())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    #[schema(value_type = String)]
    pub current_password: SecretString,
    #[schema(value_type = String)]
    pub new_password: SecretString,
}

/// Whether the caller can sign in with one.
pub async fn has_password(caller: &Caller) -> Result<bool> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let row = users::Entity::find_by_id(caller.user_id()?)
        .one(grant.db())
        .await?;
    Ok(!caller.platform().no_passwords && row.is_some_and(|row| !row.password_hash.is_empty()))
}

/// For a change that somebody at another person's screen must not be able to make. Gives the caller's email.
pub async fn confirm_password(caller: &Caller, password: SecretString) -> Result<&str> {
    let user = caller
        .user()
        .ok_or_else(|| Error::forbidden("Only a person has a password."))?;
    match attempts::check_password(caller.platform(), None, &user.email, password).await? {
        Some(_) => Ok(&user.email),
        None => Err(Error::invalid(
            "current_password",
            "That is not your current password.",
        )),
    }
}

/// Changes the caller's own password, and ends their other logins. Gives a browser's new pass, as a sign-in does.
pub async fn change_password(caller: &Caller, change: PasswordChange) -> Result<String> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let email = confirm_password(caller, change.current_password).await?;
    let password_hash = passwords::hash("new_password", change.new_password).await?;
    let commit = Commit::begin(&grant).await?;
    let row = existing(&commit, email).await?;
    let others = credentials::Entity::delete_many()
        .filter(credentials::Column::UserId.eq(row.id))
        .filter(credentials::Column::TeamId.is_null())
        .filter(credentials::Column::Id.is_not_in(caller.login));
    others.exec(&commit).await?;
    attempts::forget_attempts(&commit, Tally::Owner(email)).await?;
    let row = users::Model {
        password_hash,
        ..row
    };
    commit.save(row.clone()).await?;
    commit
        .finish(&grant, Event::PasswordChanged { user_id: row.id })
        .await?;
    Ok(senders::pass(caller.platform(), &row))
}
