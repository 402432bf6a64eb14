//! Opening an installation: its database, its keys and its policies.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use delegant_policies::Authorizer;
use parking_lot::Mutex;
use sea_orm::DatabaseConnection;
use secrecy::SecretString;
use url::Url;

use crate::kernel::chain;
use crate::kernel::clock::Clock;
use crate::kernel::keys::{self, Keys};
use crate::kernel::metrics::Metrics;
use crate::kernel::settings::Settings;
use crate::kernel::signals::Signals;
use crate::kernel::store::{self, SameKey, Store, dialect};
use crate::model::addresses::{AllowedHosts, Destination};
use crate::model::ids::TeamId;
use crate::model::people::GroupRole;
use crate::model::tables::ledgers;
use crate::model::text;
use crate::{Error, Result};

/// A handle on the installation, cheap to clone.
#[derive(Clone)]
pub struct Platform(Arc<Shared>);

pub struct Shared {
    pub clock: Clock,
    pub metrics: Metrics,
    pub data_dir: PathBuf,
    pub no_passwords: bool,
    pub(crate) public_url: Option<url::Url>,
    pub(crate) store: Store,
    pub(crate) keys: Keys,
    pub(crate) authorizer: Authorizer,
    pub(crate) allowed_hosts: AllowedHosts,
    pub(crate) signals: Signals,
    /// For tasks that must outlive the thread of the request that starts them.
    pub(crate) background: tokio::runtime::Handle,
    pub(crate) settings: Settings,
    per_node: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// Something of which a node has one, such as a cache. It is made on first use, so that it can live with its concept
/// and the kernel need not know of it.
pub(crate) trait PerNode: Send + Sync + 'static {
    fn new(settings: &Settings) -> Self;
}

impl Platform {
    /// Migrates the database and unwraps its keys, making both on first use.
    pub async fn open(settings: Settings) -> Result<Self> {
        make_private_folder(&settings.data_dir)?;
        dialect::must_not_be_half_a_backup(&settings.data_dir)?;
        Self::connect(settings, true).await
    }

    /// For commands to which a mistyped folder or URL must not look like a new installation.
    pub async fn open_existing(settings: Settings) -> Result<Self> {
        if settings.database_url.is_none() {
            dialect::existing_file(&settings.data_dir)?;
        }
        Self::connect(settings, false).await
    }

    async fn connect(settings: Settings, may_be_new: bool) -> Result<Self> {
        let store = Store::open(&settings).await?;
        let transaction = store.migrate().await?;
        let is_new = may_be_new && Keys::make_if_absent(&transaction, &settings).await?;
        let keys = Keys::load(&transaction, &settings).await?;
        if is_new {
            let own = TeamId::INSTALLATION;
            store::insert(&transaction, [ledgers::Model::new(own)], SameKey::Fail).await?;
            store::insert(
                &transaction,
                [chain::empty_head(&keys, own, own.0)],
                SameKey::Fail,
            )
            .await?;
        }
        transaction.commit().await?;

        Ok(Self(Arc::new(Shared {
            clock: settings.clock.clone(),
            metrics: Metrics::new(settings.metrics_token.clone()),
            data_dir: settings.data_dir.clone(),
            no_passwords: settings.no_passwords,
            public_url: settings.public_url.clone(),
            store,
            keys,
            authorizer: Authorizer::built_in().map_err(Error::internal)?,
            allowed_hosts: settings.allowed_hosts.clone(),
            signals: Signals::default(),
            background: tokio::runtime::Handle::current(),
            settings,
            per_node: Mutex::default(),
        })))
    }

    /// The last thing that a node does.
    pub async fn close(&self) {
        if let Err(error) = self.store.close().await {
            tracing::warn!(%error, "can't close the database");
        }
    }

    pub(crate) fn per_node<T: PerNode>(&self) -> Arc<T> {
        let mut all = self.per_node.lock();
        let known = all
            .get(&TypeId::of::<T>())
            .and_then(|known| known.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let new = Arc::new(T::new(&self.settings));
            all.insert(TypeId::of::<T>(), new.clone());
            new
        })
    }

    pub(crate) fn db(&self) -> &DatabaseConnection {
        &self.store.reader
    }

    pub fn group_roles(&self) -> &[GroupRole] {
        &self.settings.group_roles
    }

    /// The JWKS against which agents' tokens and audit checkpoints are verified.
    pub fn public_keys(&self) -> impl serde::Serialize {
        self.keys.public.now()
    }

    /// The value that a form must carry to show that it was served to the browser that holds this cookie.
    pub fn form_token(&self, cookie: &str) -> String {
        self.keys.mac("form", cookie)
    }

    /// A short text that is the same for the same content, and tells nothing of it.
    pub fn edition_of(&self, content: &str) -> String {
        text::clip(&self.keys.mac("edition", content), 32).to_owned()
    }

    /// A secret that was typed into a refused form, as text that the form can carry until it is sent again.
    pub fn seal_for_form(&self, secret: &str, form: &str) -> Result<String> {
        self.keys.encrypt(&secret.into(), &format!("form {form}"))
    }

    pub fn open_from_form(&self, sealed: &str, form: &str) -> Option<SecretString> {
        self.keys.decrypt(sealed, &format!("form {form}")).ok()
    }

    pub fn is_form_token(&self, cookie: &str, token: &str) -> bool {
        keys::same(&self.form_token(cookie), token)
    }
}

pub fn make_private_folder(path: &Path) -> Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    let made = folder.recursive(true).create(path);
    made.map_err(|error| {
        Error::internal(format!(
            "Can't make the folder {}: {error}.",
            path.display()
        ))
    })
}

impl Deref for Platform {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Platform {
    /// As people and other servers reach this one. `as_asked` is from the request, for a server with no public URL.
    pub fn origin(&self, as_asked: impl FnOnce() -> String) -> String {
        self.public_url
            .as_ref()
            .map_or_else(as_asked, |url| url.origin().ascii_serialization())
    }

    /// An address that somebody outside has named.
    pub fn foreign_destination(&self, url: &str) -> Result<Destination> {
        url.parse::<Url>()
            .map_err(|why| Error::malformed(format!("That is no address: {why}.")))?;
        self.destination(url, false)
    }

    pub(crate) fn destination(&self, url: &str, entered_by_operator: bool) -> Result<Destination> {
        let url: Url = url.parse().map_err(Error::internal)?;
        Ok(Destination {
            may_be_private: entered_by_operator || self.allowed_hosts.contains(&url),
            url,
        })
    }
}
