//! Secrets and signatures as the Standard Webhooks specification has them.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use secrecy::{ExposeSecret, SecretString};

use crate::kernel::keys;
use crate::{Error, Result};

const PREFIX: &str = "whsec_";

pub(super) fn new_secret() -> Result<SecretString> {
    Ok(format!("{PREFIX}{}", BASE64.encode(keys::random_bytes()?)).into())
}

pub(super) fn sign(secret: &SecretString, id: &str, timestamp: i64, body: &[u8]) -> Result<String> {
    let key = BASE64
        .decode(secret.expose_secret().trim_start_matches(PREFIX))
        .map_err(Error::internal)?;
    let signed = [format!("{id}.{timestamp}.").as_bytes(), body].concat();
    Ok(format!(
        "v1,{}",
        BASE64.encode(hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &key),
            &signed
        ))
    ))
}
