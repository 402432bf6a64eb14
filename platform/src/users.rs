//! People's accounts.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::access::{Action, Grant};
use crate::ids::UserId;
use crate::page::{Page, Paging};
pub use crate::passwords::MIN_CHARS as MIN_PASSWORD_CHARS;
use crate::store::Commit;
use crate::store::tables::{credentials, users};
use crate::teams::Unowned;
use crate::time::Time;
use crate::{Access, Caller, Error, Result, logins, passwords, second_factor, text};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct User {
    pub id: UserId,
    pub email: String,
    /// Operators add users and teams. That does not make them members of any team.
    pub operator: bool,
    pub created_at: Time,
}

impl From<users::Model> for User {
    fn from(row: users::Model) -> Self {
        Self { id: row.id, email: row.email, operator: row.operator, created_at: row.created_at }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub email: String,
    #[schema(value_type = String)]
    pub password: SecretString,
    #[serde(default)]
    pub operator: bool,
}

/// An account that is checked and hashed, so that no transaction waits for Argon2.
pub(crate) struct Prepared(users::Model);

impl NewUser {
    pub(crate) async fn prepare(self) -> Result<Prepared> {
        let email = text::email("email", &self.email)?;
        let password_hash = passwords::hash("password", self.password).await?;
        let (id, operator) = (UserId::generate(), self.operator);
        Ok(Prepared(users::Model { id, email, password_hash, operator, created_at: Time::default() }))
    }
}

impl Prepared {
    pub(crate) async fn add(self, commit: &mut Commit, grant: &Grant) -> Result<User> {
        let row = users::Model { created_at: commit.now, ..self.0 };
        if by_email(&**commit, &row.email).await?.is_some() {
            return Err(Error::conflict("email_taken", format!("{} already has an account.", row.email)).on("email"));
        }
        commit.insert(row.clone()).await?;
        commit.record(grant, "user.created", json!({"user_id": row.id, "operator": row.operator}));
        Ok(row.into())
    }
}

pub async fn create(caller: &Caller, new: NewUser) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    let prepared = new.prepare().await?;
    let (mut commit, unowned) = Unowned::begin(caller.platform()).await?;
    let user = prepared.add(&mut commit, &grant).await?;
    unowned.give_to(&mut commit, &grant, &user).await?;
    commit.finish().await?;
    Ok(user)
}

pub async fn list(caller: &Caller, paging: &Paging) -> Result<Page<User>> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    Ok(paging.fetch(grant.db(), users::Entity::find(), users::Column::Id, |row| row.id).await?.map(User::from))
}

pub async fn get(caller: &Caller, email: &str) -> Result<User> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    Ok(existing(grant.db(), email).await?.into())
}

/// The emails of people whom the team's records name by id, including those who have left it.
pub async fn emails(access: &Access, ids: impl IntoIterator<Item = UserId>) -> Result<HashMap<UserId, String>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let rows = users::Entity::find().filter(users::Column::Id.is_in(ids)).all(grant.db()).await?;
    Ok(rows.into_iter().map(|row| (row.id, row.email)).collect())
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
    let mut row = existing(&*commit, email).await?;
    if let Some(operator) = change.operator.filter(|operator| *operator != row.operator) {
        if !operator && operators().count(&*commit).await? == 1 {
            return Err(Error::conflict("last_operator", "The last operator can't step down. Appoint another first."));
        }
        row.operator = operator;
        commit.record(&grant, "user.updated", json!({"user_id": row.id, "operator": operator}));
    }
    if let Some(hash) = hash {
        row.password_hash = hash;
        // A reset may be the answer to a stolen account, and the thief may have made keys.
        credentials::Entity::delete_many().filter(credentials::Column::UserId.eq(row.id)).exec(&*commit).await?;
        second_factor::remove(&commit, row.id).await?;
        logins::forget_attempts(&commit, &row.email).await?;
        commit.record(&grant, "password.reset", json!({"user_id": row.id}));
    }
    commit.save(row.clone()).await?;
    commit.finish().await?;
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
    let row = users::Entity::find_by_id(caller.user_id()?).one(grant.db()).await?;
    Ok(!caller.platform().no_passwords && row.is_some_and(|row| !row.password_hash.is_empty()))
}

/// Changes the caller's own password, and ends their other logins.
pub async fn change_password(caller: &Caller, change: PasswordChange) -> Result<()> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let email = &caller.user().ok_or_else(|| Error::forbidden("Only a person has a password."))?.email;
    if logins::check_password(caller.platform(), email, change.current_password).await?.is_none() {
        return Err(Error::invalid("current_password", "That is not your current password."));
    }
    let password_hash = passwords::hash("new_password", change.new_password).await?;
    let mut commit = Commit::begin(&grant).await?;
    let row = existing(&*commit, email).await?;
    let others = credentials::Entity::delete_many()
        .filter(credentials::Column::UserId.eq(row.id))
        .filter(credentials::Column::TeamId.is_null())
        .filter(credentials::Column::Id.is_not_in(caller.login));
    others.exec(&*commit).await?;
    logins::forget_attempts(&commit, email).await?;
    commit.record(&grant, "password.changed", json!({"user_id": row.id}));
    commit.save(users::Model { password_hash, ..row }).await?;
    commit.finish().await
}

pub(crate) fn operators() -> sea_orm::Select<users::Entity> {
    users::Entity::find().filter(users::Column::Operator.eq(true))
}

pub(crate) async fn by_email(database: &impl ConnectionTrait, typed: &str) -> Result<Option<users::Model>> {
    let Ok(email) = text::email("email", typed) else { return Ok(None) };
    Ok(users::Entity::find().filter(users::Column::Email.eq(email)).one(database).await?)
}

pub(crate) async fn existing(database: &impl ConnectionTrait, typed: &str) -> Result<users::Model> {
    by_email(database, typed).await?.ok_or_else(|| Error::not_found("user", typed.trim()).on("email"))
}
