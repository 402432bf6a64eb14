//! Time-based one-time codes (RFC 6238), as a second proof for an account with a password.

use sea_orm::EntityTrait;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use totp_rs::{Builder, Totp};
use utoipa::ToSchema;

use self::second_factors::{Entity, Model};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::UserId;
use crate::people::attempts::{self, Tally};
use crate::{Caller, Error, ErrorKind, Platform, Result};

const SECRET_BYTES: usize = 20;

table!(second_factors "second_factors" { user_id: UserId } {
    pub sealed_secret: String,
    pub last_step: Option<i64>,
});

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct SecondFactor {
    pub enabled: bool,
    /// An `otpauth://` URL for an authenticator, until its first code has been entered.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FactorSwitch {
    pub enabled: bool,
    /// The authenticator's present code.
    pub code: String,
}

pub async fn get(caller: &Caller) -> Result<SecondFactor> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let row = Entity::find_by_id(caller.user_id()?)
        .one(grant.db())
        .await?;
    let enabled = row.as_ref().is_some_and(|row| row.last_step.is_some());
    let url = row.filter(|_| !enabled).map(|row| {
        row.totp(caller.platform(), email(caller))?
            .to_url()
            .map_err(Error::internal)
    });
    Ok(SecondFactor {
        enabled,
        url: url.transpose()?,
    })
}

/// Makes a secret. Nothing is asked for at sign-in until a code from it has been entered.
pub async fn begin(caller: &Caller) -> Result<SecondFactor> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let user_id = caller.user_id()?;
    let commit = Commit::begin(&grant).await?;
    if Entity::find_by_id(user_id)
        .one(&commit)
        .await?
        .is_some_and(|row| row.last_step.is_some())
    {
        return Err(Error::conflict(
            "already_enabled",
            "Codes are already on. Turn them off first.",
        ));
    }
    let secret = hex::encode(&keys::random_bytes()?[..SECRET_BYTES]).into();
    let sealed_secret = caller
        .platform()
        .keys
        .encrypt(&secret, &format!("totp {user_id}"))?;
    commit
        .save(Model {
            user_id,
            sealed_secret,
            last_step: None,
        })
        .await?;
    commit
        .finish(&grant, Event::SecondFactorBegun { user_id })
        .await?;
    get(caller).await
}

pub async fn switch(caller: &Caller, switch: FactorSwitch) -> Result<SecondFactor> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let user_id = caller.user_id()?;
    attempts::count_attempt(caller.platform(), Tally::Owner(email(caller))).await?;
    let commit = Commit::begin(&grant).await?;
    let unbegun = || Error::conflict("not_begun", "There is no secret yet. Make one first.");
    let row = Entity::find_by_id(user_id)
        .one(&commit)
        .await?
        .ok_or_else(unbegun)?;
    if !row.accept(&commit, &switch.code).await? {
        return Err(Error::invalid(
            "code",
            "That code is wrong or already used. Wait for the next one.",
        ));
    }
    if !switch.enabled {
        remove(&commit, user_id).await?;
    }
    attempts::forget_attempts(&commit, Tally::Owner(email(caller))).await?;
    let event = match switch.enabled {
        true => Event::SecondFactorEnabled { user_id },
        false => Event::SecondFactorDisabled { user_id },
    };
    commit.finish(&grant, event).await?;
    get(caller).await
}

/// Passes an account that has no second factor, or whose code is right.
pub(crate) async fn require(commit: &Commit, user: UserId, code: Option<&str>) -> Result<()> {
    let Some(row) = Entity::find_by_id(user)
        .one(commit)
        .await?
        .filter(|row| row.last_step.is_some())
    else {
        return Ok(());
    };
    let refusal =
        |code, detail| Err(Error::new(ErrorKind::Unauthenticated, code, detail).on("code"));
    match code.filter(|code| !code.trim().is_empty()) {
        None => refusal(
            "code_required",
            "Enter the code from your authenticator too.",
        ),
        Some(code) if row.accept(commit, code).await? => Ok(()),
        Some(_) => refusal(
            "wrong_code",
            "That code is wrong or already used. Wait for the next one.",
        ),
    }
}

pub(crate) async fn remove(commit: &Commit, user: UserId) -> Result<()> {
    Entity::delete_by_id(user).exec(commit).await?;
    Ok(())
}

fn email(caller: &Caller) -> &str {
    caller.user().map_or("", |user| &user.email)
}

impl Model {
    fn totp(&self, platform: &Platform, account: &str) -> Result<Totp> {
        let secret = platform
            .keys
            .decrypt(&self.sealed_secret, &format!("totp {}", self.user_id))?;
        let builder = Builder::new()
            .with_secret(hex::decode(secret.expose_secret()).map_err(Error::internal)?)
            .with_skew(1);
        builder
            .with_issuer(Some("Delegant"))
            .with_account_name(account.replace(':', ""))
            .build()
            .map_err(Error::internal)
    }

    /// A code works once, so one that was seen over a shoulder is of no use.
    async fn accept(&self, commit: &Commit, code: &str) -> Result<bool> {
        let digits = code.replace(char::is_whitespace, "");
        let now = commit.now.utc().timestamp().unsigned_abs();
        let step = self
            .totp(&commit.platform, "-")?
            .check(&digits, now)
            .map(u64::cast_signed);
        if step > self.last_step {
            commit
                .save(Self {
                    last_step: step,
                    ..self.clone()
                })
                .await?;
        }
        Ok(step > self.last_step)
    }
}
