//! People's accounts.

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};
use secrecy::SecretString;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::page::{Page, Paging};
use crate::model::people::User;
use crate::model::tables::{credentials, users};
use crate::people::accounts::{NewUser, existing, operators};
use crate::people::attempts::Tally;
use crate::people::teams::Unowned;
use crate::people::{attempts, passwords, second_factor, senders};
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

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    /// Resets the password, ends the person's logins and API keys, and turns their one-time codes off.
    #[schema(value_type = Option<String>)]
    pub password: Option<SecretString>,
    pub operator: Option<bool>,
}

pub async fn update(caller: &Caller, email: &str, change: UserChange) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let hash = match change.password {
        Some(password) => Some(passwords::hash("password", password).await?),
        None => None,
    };
    let mut commit = Commit::begin(&grant).await?;
    let mut row = existing(&commit, email).await?;
    if let Some(operator) = change.operator.filter(|operator| *operator != row.operator) {
        if !operator && operators().count(&commit).await? == 1 {
            return Err(Error::conflict(
                "last_operator",
                "The last operator can't step down. Appoint another first.",
            ));
        }
        row.operator = operator;
        commit.record(
            &grant,
            Event::UserUpdated {
                user_id: row.id,
                operator,
            },
        );
    }
    if let Some(hash) = hash {
        row.password_hash = hash;
        // A reset may be the answer to a stolen account, and the thief may have made keys.
        credentials::Entity::delete_many()
            .filter(credentials::Column::UserId.eq(row.id))
            .exec(&commit)
            .await?;
        second_factor::remove(&commit, row.id).await?;
        attempts::forget_attempts(&commit, Tally::Email(&row.email)).await?;
        attempts::forget_attempts(&commit, Tally::Owner(&row.email)).await?;
        commit.record(&grant, Event::PasswordReset { user_id: row.id });
    }
    commit.save(row.clone()).await?;
    commit.finish_if_recorded().await?;
    Ok(row.into())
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
