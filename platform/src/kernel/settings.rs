//! What an installation is opened with.

use std::path::PathBuf;

use secrecy::SecretString;

use crate::kernel::clock::Clock;
use crate::model::addresses::AllowedHosts;
use crate::model::people::GroupRole;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub data_dir: PathBuf,
    /// Selects PostgreSQL. Without it, the database is a SQLite file in `data_dir`.
    pub database_url: Option<SecretString>,
    /// The same database without the pooler that `database_url` goes through, which can't pass on notifications.
    pub database_direct_url: Option<SecretString>,
    /// Used in place of the key file in `data_dir`.
    pub secret_key: Option<SecretString>,
    /// Whoever sends it may read the metrics. Without it, nobody may.
    pub metrics_token: Option<SecretString>,
    /// Whoever sends it may manage users and groups over SCIM. Without it, nobody may.
    pub scim_token: Option<SecretString>,
    pub group_roles: Vec<GroupRole>,
    pub allowed_hosts: AllowedHosts,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<ipnet::IpNet>,
    /// The bytes of memory that teams and strangers can make the node hold, if not the default.
    pub memory_budget: Option<usize>,
    /// The bytes of files, documents and skills that each team may keep, if not the default.
    pub team_storage: Option<u64>,
    /// For the links in webhooks' messages.
    pub public_url: Option<url::Url>,
    /// People sign in through OpenID Connect alone.
    pub no_passwords: bool,
    /// Holds the embedding model. Without it, matching and memory search use keywords.
    pub model_dir: Option<PathBuf>,
    /// A mirror to download that model from.
    pub model_url: Option<url::Url>,
    pub clock: Clock,
}
