//! Vertex takes no API key, but an hour's token that a Google service account signs for.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use delegant_platform::model::addresses::Destination;
use delegant_platform::model::endpoint::{Api, Endpoint, ServiceAccount};
use quick_cache::sync::Cache;
use rustls_pki_types::PrivatePkcs8KeyDer;
use rustls_pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::{ModelError, rejection};
use crate::outbound::{Call, Outbound};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const LIFETIME_SECONDS: u64 = 3600;
/// A token must outlast the call that begins with it.
const MARGIN: Duration = Duration::from_secs(300);

/// Tokens, with until when they are used, by the account's key file.
#[derive(Clone)]
pub(super) struct ServiceTokens(Arc<Cache<String, (SecretString, Instant)>>);

#[derive(Deserialize)]
struct Issued {
    access_token: SecretString,
    expires_in: u32,
}

impl ServiceTokens {
    pub fn new() -> Self {
        Self(Arc::new(Cache::new(256)))
    }

    /// The endpoint with a token in place of its service account, if it has one of those.
    pub async fn authorize<'a>(
        &self,
        outbound: &Outbound,
        endpoint: &'a Endpoint,
    ) -> Result<Cow<'a, Endpoint>, ModelError> {
        let key = endpoint.api_key.expose_secret();
        if !key.starts_with('{') {
            return Ok(Cow::Borrowed(endpoint));
        }
        self.0.remove_if(key, |(_, until)| *until <= Instant::now());
        let (token, _) = self
            .0
            .get_or_insert_async(key, Box::pin(exchange(outbound, endpoint)))
            .await?;
        let mut endpoint = endpoint.clone();
        endpoint.api_key = token.clone();
        // Anthropic's format would send it in a header of its own.
        if endpoint.api == Api::Anthropic {
            endpoint.api_key = SecretString::default();
            endpoint.headers.push((
                "authorization".to_owned(),
                format!("Bearer {}", token.expose_secret()).into(),
            ));
        }
        Ok(Cow::Owned(endpoint))
    }
}

async fn exchange(
    outbound: &Outbound,
    endpoint: &Endpoint,
) -> Result<(SecretString, Instant), ModelError> {
    let unfit =
        || ModelError::lasting("the service account's key file can't be used. Enter it again");
    let account = ServiceAccount::read(endpoint.api_key.expose_secret()).map_err(|_| unfit())?;
    let assertion = assertion(&account).ok_or_else(unfit)?;
    let provider = Destination {
        url: endpoint.base_url.clone(),
        may_be_private: endpoint.may_be_private,
    };
    let issuer = Destination {
        url: account.token_uri.parse().map_err(|_| unfit())?,
        may_be_private: false,
    };
    let fields = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
        ("assertion", &assertion),
    ];
    let mut response = outbound
        .send(Call::form(issuer.named_by(&provider), fields))
        .await?;
    let answer = response.bytes(64 << 10).await?;
    if !response.status().is_success() {
        return Err(
            rejection::of_response(response.status(), response.headers(), &answer)
                .fit_to_show([&*assertion].into_iter()),
        );
    }
    let issued: Issued = serde_json::from_slice(&answer)
        .map_err(|_| ModelError::lasting("the service account was given no token"))?;
    Ok((
        issued.access_token,
        Instant::now() + Duration::from_secs(issued.expires_in.into()).saturating_sub(MARGIN),
    ))
}

#[expect(
    clippy::disallowed_methods,
    reason = "Google checks it against the real time"
)]
fn assertion(account: &ServiceAccount) -> Option<String> {
    let now = std::time::SystemTime::now()
        .duration_since(std::time::UNIX_EPOCH)
        .ok()?
        .as_secs();
    let claims = json!({
        "iss": account.client_email, "scope": SCOPE, "aud": account.token_uri, "iat": now, "exp": now + LIFETIME_SECONDS,
    });
    let signed = [json!({"alg": "RS256", "typ": "JWT"}), claims]
        .map(|part| BASE64.encode(part.to_string()))
        .join(".");
    let key =
        PrivatePkcs8KeyDer::from_pem_slice(account.private_key.expose_secret().as_bytes()).ok()?;
    let key = RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok()?;
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(
        &RSA_PKCS1_SHA256,
        &SystemRandom::new(),
        signed.as_bytes(),
        &mut signature,
    )
    .ok()?;
    Some(format!("{signed}.{}", BASE64.encode(signature)))
}
