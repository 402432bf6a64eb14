//! The account of a person whom an OpenID provider has vouched for.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use self::identities::{Column, Entity, Model};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::UserId;
use crate::model::people::User;
use crate::model::tables::users;
use crate::model::text;
use crate::people::accounts::{self, Prepared};
use crate::people::second_factor;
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
    /// `None` if the provider says that the person has groups, but not which.
    pub groups: Option<Vec<String>>,
}

/// Whether the person has ever signed in through a provider.
pub(crate) async fn is_proved(commit: &Commit, user: UserId) -> Result<bool> {
    Ok(Entity::find()
        .filter(Column::UserId.eq(user))
        .one(commit)
        .await?
        .is_some())
}

/// For an account whose address somebody else has just vouched for. Nobody had proved that address when the account
/// was made, so whoever made it must not keep a way in.
pub(crate) async fn take_over(commit: &Commit, row: users::Model) -> Result<users::Model> {
    accounts::end_credentials(commit, row.id).await?;
    second_factor::remove(commit, row.id).await?;
    let row = users::Model {
        password_hash: String::new(),
        ..row
    };
    commit.save(row.clone()).await?;
    Ok(row)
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
    Ok(accounts::by_id(commit, known.user_id).await?.into())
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
    let user: User = match accounts::by_email(commit, &email).await? {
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
            take_over(commit, row).await?.into()
        }
        None => {
            Prepared::without_password(&email)?
                .add(commit, grant)
                .await?
        }
    };
    commit.record(
        grant,
        Event::IdentityLinked {
            user_id: user.id,
            issuer: &vouched.issuer,
        },
    );
    commit
        .insert(Model {
            issuer: vouched.issuer,
            subject: text::storable(&vouched.subject),
            user_id: user.id,
        })
        .await?;
    Ok(user)
}
