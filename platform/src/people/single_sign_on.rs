//! The account of a person whom an OpenID provider has vouched for.

use std::str::FromStr;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use self::identities::{Column, Entity, Model};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::UserId;
use crate::model::people::{Role, User};
use crate::model::tables::{credentials, users};
use crate::model::text::{self, Name};
use crate::people::{accounts, second_factor};
use crate::{Error, Result};

table!(identities "identities" { issuer: String, subject: String } {
    pub user_id: UserId,
});

/// What a verified ID token says.
pub struct Vouched {
    pub issuer: String,
    pub subject: String,
    pub email: Option<String>,
    pub email_verified: Option<bool>,
    pub groups: Vec<String>,
}

/// Written `group=team:role`.
#[derive(Clone, Debug)]
pub struct GroupRole {
    pub(crate) group: String,
    pub(crate) team: Name,
    pub(crate) role: Role,
}

impl FromStr for GroupRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (group, place) = text.rsplit_once('=')?;
            let (team, role) = place.split_once(':')?;
            Some(Self {
                group: group.trim().to_owned(),
                team: Name::new(team).ok()?,
                role: role.trim().parse().ok()?,
            })
        };
        read().ok_or("expected GROUP=TEAM:ROLE, where the role is admin, member or auditor")
    }
}

pub(crate) async fn account_of(
    commit: &mut Commit,
    grant: &Grant,
    vouched: Vouched,
) -> Result<User> {
    let identity = Entity::find_by_id((vouched.issuer.clone(), vouched.subject.clone()))
        .one(commit)
        .await?;
    let Some(known) = identity else {
        return first_time(commit, grant, vouched).await;
    };
    let user = users::Entity::find_by_id(known.user_id).one(commit).await?;
    user.map(User::from)
        .ok_or_else(|| Error::internal("an identity has lost its user"))
}

/// The email is used this once, to name a new account or to find the one that the person already has.
async fn first_time(commit: &mut Commit, grant: &Grant, vouched: Vouched) -> Result<User> {
    let unusable = || {
        Error::forbidden("The provider gave no verified email address, and an account needs one.")
    };
    let email = vouched
        .email
        .filter(|_| vouched.email_verified != Some(false))
        .ok_or_else(unusable)?;
    let row = match accounts::by_email(commit, &email).await? {
        Some(row) => {
            let linked = Entity::find()
                .filter(Column::UserId.eq(row.id))
                .filter(Column::Issuer.eq(&vouched.issuer));
            if vouched.email_verified != Some(true) || linked.one(commit).await?.is_some() {
                return Err(Error::forbidden(format!(
                    "{} belongs to an account that this sign-in can't be shown to own.",
                    row.email
                )));
            }
            // Nobody had proved the address when the account was made, so whoever made it must not keep a way in.
            credentials::Entity::delete_many()
                .filter(credentials::Column::UserId.eq(row.id))
                .exec(commit)
                .await?;
            second_factor::remove(commit, row.id).await?;
            users::Model {
                password_hash: String::new(),
                ..row
            }
        }
        None => {
            let id = UserId::generate();
            let email = text::email("email", &email)?;
            commit.record(
                grant,
                Event::UserCreated {
                    user_id: id,
                    operator: false,
                },
            );
            users::Model {
                id,
                email,
                password_hash: String::new(),
                operator: false,
                created_at: commit.now,
            }
        }
    };
    commit.save(row.clone()).await?;
    commit.record(
        grant,
        Event::IdentityLinked {
            user_id: row.id,
            issuer: &vouched.issuer,
        },
    );
    commit
        .insert(Model {
            issuer: vouched.issuer,
            subject: text::storable(&vouched.subject),
            user_id: row.id,
        })
        .await?;
    Ok(row.into())
}
