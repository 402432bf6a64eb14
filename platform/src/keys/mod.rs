//! The installation's keys. Each has one purpose and an id, and is stored wrapped by the secret key.

mod cipher;
mod secret;
pub(crate) mod signing;

use aws_lc_rs::{constant_time, digest, hmac, rand};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use jsonwebtoken::jwk::JwkSet;
use sea_orm::{DatabaseTransaction, EntityTrait};
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use self::cipher::Cipher;
use self::signing::SigningKey;
use crate::store::{self, tables::keys};
use crate::{Error, Result, Settings};

const PURPOSES: [&str; 5] = ["token", "checkpoint", "encryption", "chain", "digest"];

pub(crate) struct Keys {
    pub token: SigningKey,
    pub checkpoint: SigningKey,
    pub public: JwkSet,
    encryption: (String, Cipher),
    chain: (String, hmac::Key),
    digest: hmac::Key,
}

impl Keys {
    /// The keys, and whether they were made just now, for a new database.
    pub async fn load(database: &DatabaseTransaction, settings: &Settings) -> Result<(Self, bool)> {
        let mut rows = keys::Entity::find().all(database).await?;
        let is_new = rows.is_empty();
        let wrapper = secret::load(&settings.data_dir, settings.secret_key.as_ref(), is_new)?;
        if is_new {
            for purpose in PURPOSES {
                let id = format!("{purpose}-{}", Uuid::now_v7().simple());
                let wrapped = wrapper.seal(&random_bytes()?, &id)?;
                rows.push(keys::Model { id, purpose: purpose.to_owned(), wrapped, created_at: settings.clock.now() });
            }
            store::insert(database, rows.clone(), None).await?;
        }
        let unwrap = |purpose: &str| {
            // The id is authenticated and the purpose column is not, so one key can't be passed off as another.
            let row = rows.iter().find(|row| row.id.starts_with(purpose));
            let row = row.ok_or_else(|| Error::internal(format!("The database has lost its {purpose} key.")))?;
            let wrong = || Error::internal("The secret key is not the one that this database was set up with.");
            Ok::<_, Error>((row.id.clone(), wrapper.open(&row.wrapped, &row.id).ok_or_else(wrong)?))
        };
        let signing = |purpose| unwrap(purpose).and_then(|(id, seed)| SigningKey::from_seed(&id, &seed));
        let mac = |purpose| unwrap(purpose).map(|(id, key)| (id, hmac::Key::new(hmac::HMAC_SHA256, &key)));
        let (token, checkpoint) = (signing("token")?, signing("checkpoint")?);
        let keys = Self {
            public: JwkSet { keys: vec![token.public.clone(), checkpoint.public.clone()] },
            token,
            checkpoint,
            encryption: unwrap("encryption").and_then(|(id, key)| Ok((id, Cipher::new(&key)?)))?,
            chain: mac("chain")?,
            digest: mac("digest")?.1,
        };
        Ok((keys, is_new))
    }

    pub fn encrypt(&self, secret: &SecretString, context: &str) -> Result<String> {
        let (id, cipher) = &self.encryption;
        Ok(format!("{id}:{}", cipher.seal(secret.expose_secret().as_bytes(), context)?))
    }

    pub fn decrypt(&self, sealed: &str, context: &str) -> Result<SecretString> {
        let opened = sealed.split_once(':').and_then(|(_, sealed)| self.encryption.1.open(sealed, context));
        let secret = opened.and_then(|bytes| String::from_utf8(bytes).ok());
        secret.map(SecretString::from).ok_or_else(|| Error::internal("a stored secret was altered and can't be opened"))
    }

    /// Authenticates the head of an audit chain.
    pub fn seal_head(&self, head: &str) -> String {
        let (id, key) = &self.chain;
        format!("{id}:{}", hex::encode(hmac::sign(key, head.as_bytes())))
    }

    /// Stands for a text in the audit trail. It is keyed so that short texts can't be found by guessing.
    pub fn digest(&self, text: &str) -> String {
        self.mac("text", text)
    }

    /// The stored form of a bearer secret. It is keyed so that writing to the database is not enough to forge one.
    pub fn fingerprint(&self, secret: &str) -> String {
        self.mac("credential", secret)
    }

    pub fn mac(&self, purpose: &str, text: &str) -> String {
        let mut context = hmac::Context::with_key(&self.digest);
        [purpose, "\n", text].iter().for_each(|part| context.update(part.as_bytes()));
        hex::encode(context.sign())
    }
}

pub(crate) fn same(one: &str, other: &str) -> bool {
    constant_time::verify_slices_are_equal(one.as_bytes(), other.as_bytes()).is_ok()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

fn random_bytes() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    rand::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

/// 256 random bits, safe in a URL or a cookie.
pub fn random_text() -> Result<String> {
    Ok(BASE64.encode(random_bytes()?))
}
