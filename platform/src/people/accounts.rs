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
use crate::model::tables::users;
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
            created_at: Time::default(),
        }))
    }
}

impl Prepared {
    pub(crate) async fn add(self, commit: &mut Commit, grant: &Grant) -> Result<User> {
        let row = users::Model {
            created_at: commit.now,
            ..self.0
        };
        if by_email(commit, &row.email).await?.is_some() {
            return Err(Error::conflict(
                "email_taken",
                format!("{} already has an account.", row.email),
            )
            .on("email"));
        }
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
