//! The one-time link that makes the first operator. There is no default password.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, PaginatorTrait, QueryFilter};

use crate::kernel::access::Action;
use crate::kernel::keys;
use crate::kernel::store::{self, SameKey};
use crate::model::tables::setup_links;
use crate::model::time::DAY;
use crate::people::accounts::{self, NewUser};
use crate::people::logins::{self, Credentials, Login};
use crate::people::teams::Unowned;
use crate::{Error, ErrorKind, Platform, Result};

pub async fn is_needed(platform: &Platform) -> Result<bool> {
    Ok(accounts::operators().count(platform.db()).await? == 0)
}

/// A new secret for the set-up link, or `None` once there is an operator.
#[expect(
    clippy::disallowed_methods,
    reason = "nobody acts until the link is used"
)]
pub async fn issue_token(platform: &Platform) -> Result<Option<String>> {
    if !is_needed(platform).await? {
        return Ok(None);
    }
    let token = keys::random_text()?;
    let link = setup_links::Model {
        digest: platform.keys.fingerprint(&token),
        expires_at: platform.clock.now() + DAY,
    };
    let transaction = platform.store.transaction().await?;
    store::insert(&transaction, [link], SameKey::Fail).await?;
    transaction.commit().await?;
    Ok(Some(token))
}

pub async fn check_token(platform: &Platform, token: &str) -> Result<()> {
    check(platform, platform.db(), token).await
}

async fn check(platform: &Platform, database: &impl ConnectionTrait, token: &str) -> Result<()> {
    let link = setup_links::Entity::find_by_id(platform.keys.fingerprint(token));
    let fresh = link
        .filter(setup_links::Column::ExpiresAt.gt(platform.clock.now()))
        .count(database)
        .await?
        > 0;
    if fresh && accounts::operators().count(database).await? == 0 {
        return Ok(());
    }
    let detail = "This set-up link is wrong, used or expired. Until there is an operator, each start prints a new one.";
    Err(Error::new(
        ErrorKind::NotFound,
        "setup_link_invalid",
        detail,
    ))
}

/// Makes the first operator, gives them the teams that wait for an admin, and signs them in.
pub async fn complete(platform: &Platform, token: &str, account: Credentials) -> Result<Login> {
    check_token(platform, token).await?;
    let grant = platform
        .system()
        .on_installation(Action::ManageInstallation)?;
    let prepared = NewUser {
        email: account.email,
        password: account.password,
        operator: true,
    }
    .prepare()
    .await?;
    let (mut commit, unowned) = Unowned::begin(platform).await?;
    check(platform, &commit, token).await?;
    setup_links::Entity::delete_many().exec(&commit).await?;
    let operator = prepared.add(&mut commit, &grant).await?;
    unowned.give_to(&mut commit, &grant, &operator).await?;
    let login = logins::open(&mut commit, operator).await?;
    commit.finish_if_recorded().await?;
    Ok(login)
}
