//! The installation's keys. Each has one purpose and an id, and is stored wrapped by the secret key.

mod cipher;
pub(crate) mod ring;
pub(crate) mod secret;
pub(crate) mod signing;

use aws_lc_rs::{constant_time, digest, hmac, rand};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use sea_orm::{DatabaseTransaction, EntityTrait};
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use self::cipher::Cipher;
use self::ring::Ring;
use self::secret::Secret;
use self::signing::{Published, SigningKey};
use crate::kernel::store::{self, SameKey};
use crate::model::tables::keys;
use crate::model::time::Time;
use crate::{Error, Result, Settings};

const PURPOSES: [&str; 5] = ["token", "checkpoint", "encryption", "chain", "digest"];

pub(crate) struct Keys {
    pub secret: Secret,
    pub token: Ring<SigningKey>,
    pub checkpoint: Ring<SigningKey>,
    pub public: Published,
    encryption: Ring<Cipher>,
    chain: (String, hmac::Key),
    digest: hmac::Key,
}

impl keys::Model {
    pub(crate) fn generate(purpose: &str, wrapper: &Cipher, now: Time) -> Result<Self> {
        let id = format!("{purpose}-{}", Uuid::now_v7().simple());
        Ok(Self {
            wrapped: wrapper.seal(&random_bytes()?, &id)?,
            id,
            purpose: purpose.to_owned(),
            created_at: now,
        })
    }

    /// The id is authenticated and the purpose column is not, so one key can't be passed off as another.
    pub(crate) fn is_for(&self, purpose: &str) -> bool {
        self.id.starts_with(purpose)
    }
}

impl Keys {
    /// Makes the keys of a new database, and says whether it was one.
    pub async fn make_if_absent(
        database: &DatabaseTransaction,
        settings: &Settings,
    ) -> Result<bool> {
        if keys::Entity::find().one(database).await?.is_some() {
            return Ok(false);
        }
        let secret = Secret::of(settings);
        secret.make_if_absent()?;
        let wrapper = secret.wrapper()?;
        let now = settings.clock.now();
        let rows = PURPOSES
            .iter()
            .map(|purpose| keys::Model::generate(purpose, &wrapper, now));
        store::insert(database, rows.collect::<Result<Vec<_>>>()?, SameKey::Fail).await?;
        Ok(true)
    }

    pub async fn load(database: &DatabaseTransaction, settings: &Settings) -> Result<Self> {
        let rows = keys::Entity::find().all(database).await?;
        let secret = Secret::of(settings);
        if rows.is_empty() {
            return Err(Error::conflict(
                "no_installation",
                "That database holds no installation.",
            ));
        }
        let mac = |purpose| {
            let row = rows
                .iter()
                .find(|row| row.is_for(purpose))
                .ok_or_else(|| ring::lost(purpose))?;
            Ok::<_, Error>((
                row.id.clone(),
                hmac::Key::new(hmac::HMAC_SHA256, &secret.unwrap_key(row)?),
            ))
        };
        let keys = Self {
            token: Ring::new("token", SigningKey::from_seed, &settings.clock),
            checkpoint: Ring::new("checkpoint", SigningKey::from_seed, &settings.clock),
            public: Published::default(),
            encryption: Ring::new("encryption", |_, key| Cipher::new(key), &settings.clock),
            chain: mac("chain")?,
            digest: mac("digest")?.1,
            secret,
        };
        keys.follow(&rows)?;
        keys.current_ids()?;
        Ok(keys)
    }

    /// Takes in keys that were rotated or retired. One that can't be unwrapped keeps no other from being retired.
    pub fn follow(&self, rows: &[keys::Model]) -> Result<()> {
        let signing = [&self.token, &self.checkpoint];
        let followed = signing.map(|ring| ring.follow(rows, &self.secret));
        self.public.replace(
            signing
                .iter()
                .flat_map(|ring| ring.all())
                .map(|key| key.public.clone())
                .collect(),
        );
        followed
            .into_iter()
            .chain([self.encryption.follow(rows, &self.secret)])
            .collect()
    }

    /// Of the keys that can be rotated, those that sign and encrypt now.
    pub fn current_ids(&self) -> Result<[String; 3]> {
        Ok([
            self.token.current()?.0,
            self.checkpoint.current()?.0,
            self.encryption.current()?.0,
        ])
    }

    pub fn encrypt(&self, secret: &SecretString, context: &str) -> Result<String> {
        let (id, cipher) = self.encryption.current()?;
        Ok(format!(
            "{id}:{}",
            cipher.seal(secret.expose_secret().as_bytes(), context)?
        ))
    }

    pub fn decrypt(&self, sealed: &str, context: &str) -> Result<SecretString> {
        let opened = sealed
            .split_once(':')
            .and_then(|(id, sealed)| self.encryption.get(id)?.open(sealed, context));
        let secret = opened.and_then(|bytes| String::from_utf8(bytes).ok());
        secret
            .map(SecretString::from)
            .ok_or_else(|| Error::internal("a stored secret was altered and can't be opened"))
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
        [purpose, "\n", text]
            .iter()
            .for_each(|part| context.update(part.as_bytes()));
        hex::encode(context.sign())
    }
}

pub(crate) fn same(one: &str, other: &str) -> bool {
    constant_time::verify_slices_are_equal(one.as_bytes(), other.as_bytes()).is_ok()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

pub(crate) fn random_bytes() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    rand::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

/// 256 random bits, safe in a URL or a cookie.
pub fn random_text() -> Result<String> {
    Ok(BASE64.encode(random_bytes()?))
}
