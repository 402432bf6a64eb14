//! `delegant serve`: one node, until it is told to stop.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use delegant::{Server, ServerSettings};
use delegant_platform::Settings;
use delegant_platform::kernel::share::DEFAULT_BUDGET_MIB;
use delegant_platform::model::addresses::AllowedHosts;
use delegant_platform::resources::contents::DEFAULT_QUOTA_MIB;
use delegant_runtime::model::PRESETS;
use delegant_web::ConsoleSettings;
use ipnet::IpNet;
use secrecy::SecretString;
use url::Url;

use super::Installation;
use super::sign_in::SignIn;
use super::work::Work;

#[derive(Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(
        long,
        env = "DELEGANT_LISTEN",
        default_value = "127.0.0.1:8080",
        value_name = "HOST:PORT"
    )]
    listen: String,
    /// Add a sample team that works without a model provider
    #[arg(long, env = "DELEGANT_SAMPLE", value_parser = BoolishValueParser::new())]
    sample: bool,
    /// The address at which people reach the server, as in https://agents.example.com
    #[arg(long, env = "DELEGANT_PUBLIC_URL", value_parser = origin, value_name = "URL")]
    public_url: Option<Url>,
    /// Private or loopback hosts that any team may use, separated by commas
    #[arg(
        long,
        env = "DELEGANT_ALLOW_HOSTS",
        value_delimiter = ',',
        value_name = "HOSTS"
    )]
    allow_hosts: Vec<String>,
    /// The addresses or networks of your proxies, whose X-Forwarded-For is believed, separated by commas
    #[arg(long, env = "DELEGANT_TRUSTED_PROXIES", value_delimiter = ',', value_parser = network, value_name = "NETWORKS")]
    trusted_proxies: Vec<IpNet>,
    /// The memory that teams share for large requests, answers, replies and transcripts
    #[arg(long, env = "DELEGANT_MEMORY_BUDGET", default_value_t = DEFAULT_BUDGET_MIB as u32, value_parser = clap::value_parser!(u32).range(256..), value_name = "MIB")]
    memory_budget: u32,
    /// The room that each team has for files, documents and skills
    #[arg(long, env = "DELEGANT_TEAM_STORAGE", default_value_t = DEFAULT_QUOTA_MIB as u32, value_name = "MIB")]
    team_storage: u32,
    /// The folder for the embedding model, which is downloaded on first need [default: in your cache folder]
    #[arg(long, env = "DELEGANT_MODEL_DIR", value_name = "FOLDER")]
    model_dir: Option<PathBuf>,
    /// A mirror of the embedding model's files, to download them from in place of Hugging Face
    #[arg(long, env = "DELEGANT_MODEL_URL", value_name = "URL")]
    model_url: Option<Url>,
    /// Let whoever sends this as a bearer token read /metrics
    #[arg(
        long,
        env = "DELEGANT_METRICS_TOKEN",
        hide_env_values = true,
        value_name = "TOKEN"
    )]
    metrics_token: Option<SecretString>,
    /// Threads that answer requests [default: one for every two cores]
    #[arg(long, env = "DELEGANT_HTTP_THREADS", value_name = "COUNT")]
    http_threads: Option<NonZeroUsize>,
    #[command(flatten)]
    work: Work,
    #[command(flatten)]
    sign_in: SignIn,
    #[command(flatten)]
    installation: Installation,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        // Each run in flight holds a connection or two, and the usual soft limit is 1,024 open files.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let settings = ServerSettings {
            role: self.work.role,
            listen: self.listen,
            sample: self.sample,
            console: ConsoleSettings {
                public_url: self.public_url.clone(),
                offered_keys: keys_in_environment(),
                openid: self.sign_in.openid(),
            },
            http_threads: self.http_threads,
            platform: Settings {
                metrics_token: self.metrics_token,
                public_url: self.public_url.clone(),
                no_passwords: self.sign_in.no_passwords,
                scim_token: self.sign_in.scim_token,
                group_roles: self.sign_in.oidc_groups,
                allowed_hosts: AllowedHosts::new(self.allow_hosts),
                trusted_proxies: self.trusted_proxies,
                memory_budget: Some((self.memory_budget as usize) << 20),
                team_storage: Some(u64::from(self.team_storage) << 20),
                model_dir: self
                    .model_dir
                    .or_else(|| Some(dirs::cache_dir()?.join("delegant"))),
                model_url: self.model_url,
                ..self.installation.into()
            },
            worker: self.work.try_into()?,
        };
        let server = Server::start(settings).await?;
        let told_to_stop = stop_signal()?;
        if let Some(token) = &server.setup_token {
            let site = self.public_url.map_or_else(
                || local_url(server.address),
                |url| url.origin().ascii_serialization(),
            );
            println!(
                "Open this one-time link to make the first account:\n\n    {site}/setup?token={token}\n"
            );
        }
        println!("Delegant is listening on http://{}", server.address);
        told_to_stop.await;
        server.shut_down().await;
        Ok(())
    }
}

fn origin(text: &str) -> Result<Url> {
    let url: Url = text.parse()?;
    ensure!(
        matches!(url.scheme(), "http" | "https"),
        "it must begin with https:// or http://"
    );
    ensure!(
        url.path() == "/",
        "it must have no path, because Delegant is served from the root of its host"
    );
    Ok(url)
}

fn network(text: &str) -> Result<IpNet> {
    let text = text.trim();
    let network = text
        .parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network.context("write an address as 10.0.0.5, or a network as 10.0.0.0/24")
}

/// Browsers refuse to open 0.0.0.0.
fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

/// Listens from this call on, not from the first poll, so that no signal is missed.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

fn keys_in_environment() -> Vec<(&'static str, SecretString)> {
    let variables = PRESETS.iter().filter_map(|preset| preset.key_variable);
    let key = |variable| {
        std::env::var(variable)
            .ok()
            .filter(|key| !key.trim().is_empty())
    };
    variables
        .filter_map(|variable| Some((variable, key(variable)?.into())))
        .collect()
}
