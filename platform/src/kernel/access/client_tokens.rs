//! The access tokens of MCP clients. One is signed and not stored, and names the credential that stands for its grant.
//! The signature covers the team and the parent, so the token is good at that one address.

use crate::Platform;
use crate::kernel::keys;
use crate::model::ids::CredentialId;
use crate::model::time::Time;

const PREFIX: &str = "dla_";

/// A team's name and a parent's.
pub type Audience<'a> = (&'a str, &'a str);

pub(crate) fn sign(
    platform: &Platform,
    (team, parent): Audience<'_>,
    grant: CredentialId,
    until: Time,
) -> String {
    let claims = format!("{grant}_{}", until.0);
    let signature = platform
        .keys
        .mac("client access", &format!("{team} {parent} {claims}"));
    format!("{PREFIX}{claims}_{signature}")
}

/// The grant of a token that is valid here and now.
pub(super) fn grant_of(
    platform: &Platform,
    audience: Audience<'_>,
    token: &str,
) -> Option<CredentialId> {
    let mut parts = token.strip_prefix(PREFIX)?.split('_');
    let grant = parts.next()?.parse().ok()?;
    let until = Time(parts.next()?.parse().ok()?);
    (keys::same(token, &sign(platform, audience, grant, until)) && until > platform.clock.now())
        .then_some(grant)
}

/// What such a credential has in place of a digest. No token's fingerprint looks like it.
pub(crate) fn digest_of(grant: CredentialId) -> String {
    format!("client {grant}")
}
