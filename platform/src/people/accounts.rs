//! Finding an account, and making one.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::UserId;
use crate::model::people::User;
use crate::model::tables::{credentials, erased_people, users};
use crate::model::text;
use crate::model::time::Time;
use crate::people::passwords;
use crate::{Access, Error, Result};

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
        let id = UserId::generate();
        let operator = self.operator;
        Ok(Prepared(users::Model {
            id,
            email,
            password_hash,
            operator,
            disabled_by: None,
            created_at: Time::default(),
        }))
    }
}

impl Prepared {
    /// For somebody who signs in elsewhere.
    pub(crate) fn without_password(email: &str) -> Result<Self> {
        Ok(Self(users::Model {
            id: UserId::generate(),
            email: text::email("email", email)?,
            password_hash: String::new(),
            operator: false,
            disabled_by: None,
            created_at: Time::default(),
        }))
    }

    pub(crate) async fn add(self, commit: &mut Commit, grant: &Grant) -> Result<User> {
        let row = users::Model {
            created_at: commit.now,
            ..self.0
        };
        must_be_free(commit, &row.email).await?;
        commit.insert(row.clone()).await?;
        commit.record(
            grant,
            Event::UserCreated {
                user_id: row.id,
                operator: row.operator,
            },
        );
        Ok(row.into())
    }
}

/// The emails of people whom the team's records name by id, including those who have left it.
pub async fn emails(
    access: &Access,
    ids: impl IntoIterator<Item = UserId>,
) -> Result<HashMap<UserId, String>> {
    let grant = access.on_team(Action::ViewTeam)?;
    let rows = users::Entity::find()
        .filter(users::Column::Id.is_in(ids))
        .all(grant.db())
        .await?;
    Ok(rows.into_iter().map(|row| (row.id, row.email)).collect())
}

pub(crate) fn operators() -> sea_orm::Select<users::Entity> {
    users::Entity::find().filter(users::Column::Operator.eq(true))
}

pub(crate) async fn must_be_free(commit: &Commit, email: &str) -> Result<()> {
    match by_email(commit, email).await? {
        Some(_) => Err(
            Error::conflict("email_taken", format!("{email} already has an account.")).on("email"),
        ),
        None => Ok(()),
    }
}

/// Somebody must be left who can sign in as an operator.
pub(crate) async fn must_not_be_last_operator(
    commit: &Commit,
    user: &users::Model,
    doing: &str,
) -> Result<()> {
    let others = operators()
        .filter(users::Column::Id.ne(user.id))
        .filter(users::Column::DisabledBy.is_null());
    if user.operator && others.one(commit).await?.is_none() {
        return Err(Error::conflict(
            "last_operator",
            format!("The last operator can't {doing}. Appoint another first."),
        ));
    }
    Ok(())
}

pub(crate) async fn must_not_be_in_erasure(commit: &Commit, user: UserId) -> Result<()> {
    match erased_people::Entity::find_by_id(user).one(commit).await? {
        Some(_) => Err(Error::conflict(
            "being_erased",
            "That person is being erased.",
        )),
        None => Ok(()),
    }
}

/// Ends the person's logins, API keys and grants to MCP clients, and says how many there were.
pub(crate) async fn end_credentials(commit: &Commit, user: UserId) -> Result<u64> {
    let theirs = credentials::Entity::delete_many().filter(credentials::Column::UserId.eq(user));
    Ok(theirs.exec(commit).await?.rows_affected)
}

pub(crate) async fn by_id(database: &impl ConnectionTrait, id: UserId) -> Result<users::Model> {
    users::Entity::find_by_id(id)
        .one(database)
        .await?
        .ok_or_else(|| Error::not_found("user", id))
}

pub(crate) async fn by_email(
    database: &impl ConnectionTrait,
    typed: &str,
) -> Result<Option<users::Model>> {
    let Ok(email) = text::email("email", typed) else {
        return Ok(None);
    };
    Ok(users::Entity::find()
        .filter(users::Column::Email.eq(email))
        .one(database)
        .await?)
}

pub(crate) async fn existing(database: &impl ConnectionTrait, typed: &str) -> Result<users::Model> {
    by_email(database, typed)
        .await?
        .ok_or_else(|| Error::not_found("user", typed.trim()).on("email"))
}
