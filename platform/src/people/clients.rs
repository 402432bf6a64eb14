//! What a person grants an MCP client by OAuth: to delegate as one parent, in their name.
//!
//! A grant is stored as one of their API keys, so it is listed, revoked and ended as those are.

use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use sea_orm::EntityTrait;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::kernel::access::{Action, Grant, Identity, client_tokens};
use crate::kernel::commit::Commit;
use crate::kernel::keys;
use crate::model::audit::Event;
use crate::model::columns::table;
use crate::model::ids::{CredentialId, TeamId, UserId};
use crate::model::tables::{credentials, users};
use crate::model::text::{self, Name};
use crate::model::time::{DAY, MINUTE, Time};
use crate::people::teams;
use crate::{Access, Error, Platform, Result};

const CODE_LASTS: Duration = MINUTE.saturating_mul(2);
const ACCESS_LASTS: Duration = MINUTE.saturating_mul(60);
/// From the grant's last refresh.
const GRANT_LASTS: Duration = DAY.saturating_mul(90);
/// Clients refresh from several windows at once, so a refresh token that was just replaced still works.
const GRACE: Duration = MINUTE;
const CODE: &str = "authorization code";

table!(client_grants "client_grants" { credential_id: CredentialId } {
    pub team_id: TeamId,
    pub agent: Name,
    pub client_digest: String,
    pub rotations: i64,
    pub rotated_at: Time,
});

/// What a client has asked for, once its redirect address is known to be its own.
pub struct Consent<'a> {
    pub parent: &'a str,
    pub client_id: &'a str,
    /// How the grant is listed.
    pub client_name: &'a str,
    pub redirect_uri: &'a str,
    /// By S256.
    pub challenge: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Code {
    grant: CredentialId,
    user: UserId,
    team: TeamId,
    parent: Name,
    name: String,
    /// Of the client's id, the redirect address and the challenge.
    digests: [String; 3],
    until: Time,
}

#[derive(Serialize)]
pub struct Issued {
    access_token: String,
    token_type: &'static str,
    expires_in: u64,
    refresh_token: String,
}

fn invalid_grant(why: &str) -> Error {
    Error {
        code: "invalid_grant",
        ..Error::malformed(why)
    }
}

/// Gives the code for the client. Nothing is stored until that is redeemed.
pub async fn consent(access: &Access, consent: Consent<'_>) -> Result<String> {
    let grant = access.on_team(Action::OwnApiKeys)?;
    let (_, parent) = access.on_agent(Action::DelegateAs, consent.parent).await?;
    let code = Code {
        grant: CredentialId::generate(),
        user: access.caller().user_id()?,
        team: grant.team(),
        name: format!(
            "{}, as {}",
            text::headline(consent.client_name, 100),
            parent.name
        ),
        parent: parent.name,
        digests: [consent.client_id, consent.redirect_uri, consent.challenge]
            .map(|text| keys::sha256(text.as_bytes())),
        until: grant.platform().clock.now() + CODE_LASTS,
    };
    Ok(BASE64.encode(
        grant
            .platform()
            .keys
            .encrypt(&serde_json::to_string(&code)?.into(), CODE)?,
    ))
}

/// The person's authority as it is now, and their team's name.
async fn authority(platform: &Platform, user: UserId, team: TeamId) -> Result<(Grant, Name)> {
    let gone = || invalid_grant("The person is no longer in the team.");
    let user = users::Entity::find_by_id(user)
        .one(platform.db())
        .await?
        .ok_or_else(gone)?;
    let team = teams::row(platform.db(), team).await?.name;
    match platform
        .caller(Identity::User(user.into()))
        .enter(&team)
        .await
    {
        Ok(access) => Ok((access.on_team(Action::OwnApiKeys)?, team)),
        Err(error) if error.is_ours() => Err(error),
        Err(_) => Err(gone()),
    }
}

pub async fn redeem(
    platform: &Platform,
    code: &str,
    client_id: &str,
    redirect_uri: &str,
    verifier: &str,
) -> Result<Issued> {
    let open = || {
        let sealed = String::from_utf8(BASE64.decode(code).ok()?).ok()?;
        serde_json::from_str::<Code>(platform.keys.decrypt(&sealed, CODE).ok()?.expose_secret())
            .ok()
    };
    let code = open().filter(|code| code.until > platform.clock.now());
    let code = code.ok_or_else(|| invalid_grant("The code is unknown or has expired."))?;
    let challenge = BASE64.encode(digest(&SHA256, verifier.as_bytes()));
    if code.digests
        != [client_id, redirect_uri, &challenge].map(|text| keys::sha256(text.as_bytes()))
    {
        return Err(invalid_grant(
            "The client, the redirect address or the verifier is not that of the code.",
        ));
    }
    let (grant, team) = authority(platform, code.user, code.team).await?;
    let commit = Commit::begin(&grant).await?;
    if credentials::Entity::find_by_id(code.grant)
        .one(&commit)
        .await?
        .is_some()
    {
        return Err(invalid_grant("The code has been used."));
    }
    let key = credentials::Model {
        id: code.grant,
        digest: client_tokens::digest_of(code.grant),
        user_id: code.user,
        team_id: Some(code.team),
        name: code.name.clone(),
        expires_at: Some(commit.now + GRANT_LASTS),
        created_at: commit.now,
    };
    let [client_digest, ..] = code.digests;
    let row = client_grants::Model {
        credential_id: key.id,
        team_id: code.team,
        agent: code.parent,
        client_digest,
        rotations: 0,
        rotated_at: commit.now,
    };
    commit.insert(key).await?;
    commit.insert(row.clone()).await?;
    commit
        .finish(
            &grant,
            Event::ApiKeyCreated {
                api_key: code.grant,
                name: &code.name,
            },
        )
        .await?;
    Ok(row.issue(platform, &team))
}

fn refresh_token(platform: &Platform, grant: CredentialId, rotations: i64) -> String {
    let claims = format!("{grant}_{rotations}");
    format!(
        "dlr_{claims}_{}",
        platform.keys.mac("client refresh", &claims)
    )
}

/// A refresh token that comes again after its grace has been copied, and so ends the grant.
#[expect(
    clippy::disallowed_methods,
    reason = "a refresh leaves the grant as it was"
)]
pub async fn refresh(platform: &Platform, token: &str, client_id: &str) -> Result<Issued> {
    let unknown = || invalid_grant("The refresh token is unknown, revoked or expired.");
    let open = || {
        let mut parts = token.split('_').skip(1);
        let (id, rotations) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        keys::same(token, &refresh_token(platform, id, rotations)).then_some((id, rotations))
    };
    let (id, rotations) = open().ok_or_else(unknown)?;
    let key = credentials::Entity::find_by_id(id)
        .one(platform.db())
        .await?;
    let key = key
        .filter(|key| key.expires_at > Some(platform.clock.now()))
        .ok_or_else(unknown)?;
    let (grant, team) = authority(platform, key.user_id, key.team_id.ok_or_else(unknown)?).await?;
    let commit = Commit::begin(&grant).await?;
    let row = client_grants::Entity::find_by_id(id).one(&commit).await?;
    let mut row = row
        .filter(|row| row.client_digest == keys::sha256(client_id.as_bytes()))
        .ok_or_else(unknown)?;
    if rotations == row.rotations {
        (row.rotations, row.rotated_at) = (rotations + 1, commit.now);
        commit.save(row.clone()).await?;
        commit
            .save(credentials::Model {
                expires_at: Some(commit.now + GRANT_LASTS),
                ..key
            })
            .await?;
        commit.finish_bookkeeping().await?;
    } else if rotations + 1 != row.rotations || commit.now.since(row.rotated_at) > GRACE {
        credentials::Entity::delete_by_id(id).exec(&commit).await?;
        let event = Event::ApiKeyRevoked {
            api_key: id,
            name: &key.name,
            user_id: key.user_id,
        };
        commit
            .finish(&platform.on_own_account(row.team_id)?, event)
            .await?;
        return Err(unknown());
    }
    Ok(row.issue(platform, &team))
}

impl client_grants::Model {
    fn issue(&self, platform: &Platform, team: &str) -> Issued {
        let until = platform.clock.now() + ACCESS_LASTS;
        Issued {
            access_token: client_tokens::sign(
                platform,
                (team, &self.agent),
                self.credential_id,
                until,
            ),
            token_type: "Bearer",
            expires_in: ACCESS_LASTS.as_secs(),
            refresh_token: refresh_token(platform, self.credential_id, self.rotations),
        }
    }
}
