//! Checking a password, and limiting how often one may be guessed.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, OnConflict};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};
use secrecy::SecretString;
use uuid::Uuid;

use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{TeamId, UserId};
use crate::model::tables::{login_attempts, users};
use crate::model::time::MINUTE;
use crate::people::{accounts, passwords};
use crate::{Error, ErrorKind, Platform, Result};

table!(failed_sign_ins "failed_sign_ins" { user_id: UserId } {
    pub failures: i64,
});

const MAX_ATTEMPTS: i64 = 10;
const ATTEMPT_WINDOW: Duration = MINUTE.saturating_mul(5);

impl Platform {
    pub(crate) fn must_take_passwords(&self) -> Result<()> {
        let off = Error::new(
            ErrorKind::Forbidden,
            "passwords_off",
            "Passwords are turned off. Use single sign-on.",
        );
        if self.no_passwords { Err(off) } else { Ok(()) }
    }
}

/// The account, if the password is right. The attempt is counted first, so that parallel guesses count too.
pub(crate) async fn check_password(
    platform: &Platform,
    email: &str,
    password: SecretString,
) -> Result<Option<users::Model>> {
    platform.must_take_passwords()?;
    count_attempt(platform, email).await?;
    let user = accounts::by_email(platform.db(), email).await?;
    let right = passwords::matches(
        password,
        user.as_ref().map(|user| user.password_hash.clone()),
    )
    .await?;
    if !right {
        record_failure(platform, user.as_ref().map(|user| user.id)).await?;
    }
    Ok(user.filter(|_| right))
}

/// Records an account's first failure since it last signed in, then its second, its fourth and so on, so that a million
/// guesses make twenty entries. All the addresses that have no account count as one.
#[expect(
    clippy::disallowed_methods,
    reason = "a stranger must not grow the chain without bound"
)]
pub(crate) async fn record_failure(platform: &Platform, user_id: Option<UserId>) -> Result<()> {
    let grant = platform.on_own_account(TeamId::INSTALLATION)?;
    let commit = Commit::begin(&grant).await?;
    let key = user_id.unwrap_or(UserId(Uuid::nil()));
    let earlier = failed_sign_ins::Entity::find_by_id(key)
        .one(&commit)
        .await?;
    let failures = earlier.map_or(0, |row| row.failures) + 1;
    commit
        .save(failed_sign_ins::Model {
            user_id: key,
            failures,
        })
        .await?;
    if failures.unsigned_abs().is_power_of_two() {
        commit
            .finish(&grant, Event::LoginFailed { user_id, failures })
            .await
    } else {
        commit.finish_bookkeeping().await
    }
}

pub(crate) async fn forget_failures(commit: &Commit, user: UserId) -> Result<()> {
    failed_sign_ins::Entity::delete_by_id(user)
        .exec(commit)
        .await?;
    Ok(())
}

#[expect(
    clippy::disallowed_methods,
    reason = "a stranger must not grow the chain"
)]
pub(crate) async fn count_attempt(platform: &Platform, email: &str) -> Result<()> {
    use login_attempts::{Column, Entity, Model};
    let now = platform.clock.now();
    let transaction = platform.store.transaction().await?;
    Entity::delete_many()
        .filter(Column::Since.lte(now.before(ATTEMPT_WINDOW)))
        .exec(&transaction)
        .await?;
    let mut one_more = OnConflict::column(Column::EmailDigest);
    one_more.value(
        Column::Attempts,
        Expr::col((Entity, Column::Attempts)).add(1),
    );
    let first = Model {
        email_digest: attempts_key(platform, email),
        attempts: 1,
        since: now,
    };
    let counted = Entity::insert(first.into_active_model())
        .on_conflict(one_more)
        .exec_with_returning(&transaction)
        .await?;
    if counted.attempts > MAX_ATTEMPTS {
        let seconds = (counted.since + ATTEMPT_WINDOW).since(now).as_secs() + 1;
        let detail =
            format!("Too many failed attempts for this email. Try again in {seconds} seconds.");
        return Err(Error::new(ErrorKind::TooFast, "too_many_attempts", detail));
    }
    Ok(transaction.commit().await?)
}

pub(crate) async fn forget_attempts(commit: &Commit, email: &str) -> Result<()> {
    login_attempts::Entity::delete_by_id(attempts_key(&commit.platform, email))
        .exec(commit)
        .await?;
    Ok(())
}

/// A digest, because people type passwords into the email field.
fn attempts_key(platform: &Platform, email: &str) -> String {
    platform.keys.mac("login", &email.trim().to_lowercase())
}
