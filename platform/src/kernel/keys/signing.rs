//! EdDSA keys, and the JWTs that they sign. Each kind of JWT has its own key and its own `typ`.

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use jsonwebtoken::jwk::{Jwk, JwkSet};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::ring::Ring;
use crate::{Error, Result};

pub trait Claims: Serialize + DeserializeOwned {
    const TYP: &str;
}

pub struct SigningKey {
    private: EncodingKey,
    pub public: Jwk,
}

impl SigningKey {
    pub fn from_seed(id: &str, seed: &[u8]) -> Result<Self> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(Error::internal)?;
        let private =
            EncodingKey::from_ed_der(pair.to_pkcs8v1().map_err(Error::internal)?.as_ref());
        let x = BASE64.encode(pair.public_key());
        let public = json!({"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": id, "x": x});
        Ok(Self {
            private,
            public: serde_json::from_value(public)?,
        })
    }
}

impl Ring<SigningKey> {
    pub fn sign<C: Claims>(&self, claims: &C) -> Result<String> {
        let (id, key) = self.current()?;
        let header = Header {
            typ: Some(C::TYP.to_owned()),
            kid: Some(id),
            ..Header::new(Algorithm::EdDSA)
        };
        jsonwebtoken::encode(&header, claims, &key.private).map_err(Error::internal)
    }
}

pub trait KeySet {
    fn key(&self, id: &str) -> Option<Jwk>;
}

impl KeySet for JwkSet {
    fn key(&self, id: &str) -> Option<Jwk> {
        self.find(id).cloned()
    }
}

/// The public halves of the installation's signing keys, which change while it runs.
#[derive(Default)]
pub struct Published(RwLock<Vec<Jwk>>);

impl Published {
    pub fn replace(&self, keys: Vec<Jwk>) {
        *self.0.write() = keys;
    }

    pub fn now(&self) -> JwkSet {
        JwkSet {
            keys: self.0.read().clone(),
        }
    }
}

impl KeySet for Published {
    fn key(&self, id: &str) -> Option<Jwk> {
        self.0
            .read()
            .iter()
            .find(|key| key.common.key_id.as_deref() == Some(id))
            .cloned()
    }
}

/// The claims of a JWT of this kind that one of the keys signed, or why it is not one.
pub fn verify<C: Claims>(jwt: &str, keys: &impl KeySet) -> Result<C, String> {
    let header = jsonwebtoken::decode_header(jwt).map_err(|_| "it is not a JWT")?;
    if header.typ.as_deref() != Some(C::TYP) {
        return Err(format!("its typ is not {}", C::TYP));
    }
    let key = header
        .kid
        .and_then(|id| keys.key(&id))
        .ok_or("it was signed with a key that is not in the key set")?;
    let key = DecodingKey::from_jwk(&key).map_err(|_| "its key is unusable")?;
    let mut validation = Validation::new(Algorithm::EdDSA);
    // Neither kind expires: an agent's token ends by being revoked, and a checkpoint stays true.
    validation.required_spec_claims.clear();
    let decoded =
        jsonwebtoken::decode(jwt, &key, &validation).map_err(|_| "its signature is wrong")?;
    Ok(decoded.claims)
}
