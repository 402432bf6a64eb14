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
use crate::model::time::{MINUTE, Time};
use crate::people::senders::{self, Sender};
use crate::people::{accounts, passwords};
use crate::{Error, ErrorKind, Platform, Result};

table!(failed_sign_ins "failed_sign_ins" { user_id: UserId } {
    pub failures: i64,
});

const MAX_OF_EMAIL: i64 = 10;
const MAX_OF_SOURCE: i64 = 100;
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

/// What attempts are counted under.
#[derive(Clone, Copy)]
pub(crate) enum Tally<'a> {
    /// Anybody's attempts at an email.
    Email(&'a str),
    /// Those by somebody who is signed in with that email, or whose browser has been. No stranger can use them up.
    Owner(&'a str),
    /// The failures that came from one address.
    Source(&'a str),
}

impl<'a> Tally<'a> {
    /// `sender` is absent for somebody who is signed in.
    pub async fn of(platform: &Platform, sender: Option<&Sender>, email: &'a str) -> Result<Self> {
        Ok(match sender {
            Some(sender) if !sender.has_signed_in_as(platform, email).await? => Self::Email(email),
            _ => Self::Owner(email),
        })
    }

    /// A digest, because people type passwords into the email field.
    fn key(self, platform: &Platform) -> String {
        let (purpose, name) = match self {
            Self::Email(email) => ("login", email),
            Self::Owner(email) => ("login by owner", email),
            Self::Source(source) => ("login from", source),
        };
        platform.keys.mac(purpose, &name.trim().to_lowercase())
    }

    /// Whether one more attempt would be refused, found without a write.
    async fn must_have_room(self, platform: &Platform) -> Result<()> {
        match login_attempts::Entity::find_by_id(self.key(platform))
            .one(platform.db())
            .await?
        {
            Some(counted) => {
                self.must_allow(counted.attempts + 1, counted.since, platform.clock.now())
            }
            None => Ok(()),
        }
    }

    fn must_allow(self, attempts: i64, since: Time, now: Time) -> Result<()> {
        let (most, whose) = match self {
            Self::Email(_) | Self::Owner(_) => (MAX_OF_EMAIL, "for this email"),
            Self::Source(_) => (MAX_OF_SOURCE, "from your address"),
        };
        let ends_at = since + ATTEMPT_WINDOW;
        if attempts <= most || ends_at <= now {
            return Ok(());
        }
        let seconds = ends_at.since(now).as_secs() + 1;
        let detail = format!("Too many failed attempts {whose}. Try again in {seconds} seconds.");
        Err(Error::new(ErrorKind::TooFast, "too_many_attempts", detail))
    }
}

/// The account, if the password is right. `sender` is absent for somebody who is signed in.
pub(crate) async fn check_password(
    platform: &Platform,
    sender: Option<&Sender>,
    email: &str,
    password: SecretString,
) -> Result<Option<users::Model>> {
    platform.must_take_passwords()?;
    let tally = Tally::of(platform, sender, email).await?;
    let Some(stranger) = sender.filter(|_| matches!(tally, Tally::Email(_))) else {
        let _turn = senders::take_turn(platform, &tally.key(platform)).await?;
        return check_counted(platform, tally, email, password).await;
    };
    let source = stranger.own_source().map(Tally::Source);
    // Whoever is over a limit is told so at once, and takes nobody's turn.
    for tally in source.into_iter().chain([tally]) {
        tally.must_have_room(platform).await?;
    }
    let _turn = stranger.take_turn(platform).await?;
    let checked = check_counted(platform, tally, email, password).await?;
    if let (None, Some(source)) = (&checked, source) {
        count_attempt(platform, source).await?;
    }
    Ok(checked)
}

/// The attempt is counted first, so that guesses on other nodes count too.
async fn check_counted(
    platform: &Platform,
    tally: Tally<'_>,
    email: &str,
    password: SecretString,
) -> Result<Option<users::Model>> {
    count_attempt(platform, tally).await?;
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
pub(crate) async fn count_attempt(platform: &Platform, tally: Tally<'_>) -> Result<()> {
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
        email_digest: tally.key(platform),
        attempts: 1,
        since: now,
    };
    let counted = Entity::insert(first.into_active_model())
        .on_conflict(one_more)
        .exec_with_returning(&transaction)
        .await?;
    tally.must_allow(counted.attempts, counted.since, now)?;
    Ok(transaction.commit().await?)
}

pub(crate) async fn forget_attempts(commit: &Commit, tally: Tally<'_>) -> Result<()> {
    login_attempts::Entity::delete_by_id(tally.key(&commit.platform))
        .exec(commit)
        .await?;
    Ok(())
}
