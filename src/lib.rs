//! A Delegant node: the console, the API and the worker over one installation.

use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;

use actix_web::dev::ServerHandle;
use actix_web::middleware::from_fn;
use actix_web::web::Data;
use actix_web::{App, HttpServer};
use anyhow::{Context, Result, ensure};
use delegant_platform::agents::versioning;
use delegant_platform::operating::{self, sample};
use delegant_platform::people::setup;
use delegant_platform::{Platform, Settings};
use delegant_runtime::{Runtime, WorkerSettings};
use delegant_web::ConsoleSettings;

/// How long requests may go on after a shutdown has begun. Event streams would go on for as long as their runs.
const SHUTDOWN_GRACE_SECONDS: u64 = 1;

/// A client that has taken nothing of its answer for this long is dropped.
#[cfg(target_os = "linux")]
const UNREAD_FOR: std::time::Duration = std::time::Duration::from_secs(60);

/// Requests and runs each get half of the cores. More threads than cores would only hand the work to each other.
pub fn threads_for_a_side() -> usize {
    std::thread::available_parallelism()
        .map_or(1, NonZeroUsize::get)
        .div_ceil(2)
}

/// Which side of the work a node does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Role {
    /// Serve and drive runs
    #[default]
    All,
    /// Serve the console and the API, and leave runs to other nodes
    Web,
    /// Drive runs, and serve only the health checks
    Worker,
}

pub struct ServerSettings {
    pub role: Role,
    /// A host and a port. Port 0 takes any that is free.
    pub listen: String,
    /// Adds the sample team if it is not there.
    pub sample: bool,
    pub console: ConsoleSettings,
    /// [`threads_for_a_side`] unless given.
    pub http_threads: Option<NonZeroUsize>,
    pub platform: Settings,
    pub worker: WorkerSettings,
}

pub struct Server {
    pub address: SocketAddr,
    /// The secret of the one-time set-up link, for as long as there is no operator.
    pub setup_token: Option<String>,
    runtime: Runtime,
    http: ServerHandle,
}

impl Server {
    /// Migrates, and then serves in the background. It must be called on a multi-threaded tokio runtime.
    pub async fn start(mut settings: ServerSettings) -> Result<Self> {
        let role = settings.role;
        ensure!(
            role == Role::All || settings.platform.database_url.is_some(),
            "Nodes with different roles share their work through PostgreSQL. Set --database-url, or leave out --role."
        );
        ensure!(
            !settings.platform.no_passwords
                || settings.console.openid.is_some()
                || role == Role::Worker,
            "With passwords off, people need another way in. Set --oidc-issuer."
        );
        if role == Role::Web {
            settings.worker.max_runs = 0;
        }
        // First, so that a node which can't serve changes nothing.
        let listener = TcpListener::bind(&settings.listen)
            .with_context(|| format!("Can't listen on {}", settings.listen))?;
        let address = listener.local_addr()?;
        // Each connection inherits this. Other systems go by their own settings.
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(&listener).set_tcp_user_timeout(Some(UNREAD_FOR))?;
        let platform = Platform::open(settings.platform).await?;
        versioning::begin_missing(&platform).await?;
        if settings.sample {
            sample::install(&platform).await?;
        }
        let setup_token = if role == Role::Worker {
            None
        } else {
            setup::issue_token(&platform).await?
        };
        tokio::spawn(operating::keys::follow(platform.clone()));
        let runtime = Runtime::start(platform, settings.worker).await?;

        let shared = Data::new(runtime.clone());
        let app = move || {
            let app = App::new()
                .app_data(shared.clone())
                .wrap(from_fn(delegant_api::server::count_unsent))
                .wrap(from_fn(delegant_api::server::observe));
            app.configure(|config| match role {
                Role::Worker => delegant_api::configure_probes(config),
                Role::All | Role::Web => {
                    delegant_api::configure(config);
                    delegant_web::configure(
                        config,
                        &settings.console,
                        delegant_api::server::description,
                    );
                }
            })
        };
        // A client that closes its side has gone. Some cancel a run that way, and no work is done for the others.
        let http = HttpServer::new(app)
            .h1_allow_half_closed(false)
            .disable_signals()
            .tcp_nodelay(true)
            .shutdown_timeout(SHUTDOWN_GRACE_SECONDS);
        let threads = settings
            .http_threads
            .map_or_else(threads_for_a_side, NonZeroUsize::get);
        let serving = http.workers(threads).listen(listener)?.run();
        let http = serving.handle();
        tokio::spawn(serving);
        Ok(Self {
            address,
            setup_token,
            runtime,
            http,
        })
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Hands unfinished runs back, so that the next start or another node takes them up at once. When it returns,
    /// SQLite's file is free for another process.
    pub async fn shut_down(self) {
        self.http.pause().await;
        // Before the HTTP threads end, because the database connections that they opened end with them.
        self.runtime.shut_down().await;
        self.http.stop(true).await;
        self.runtime.platform().close().await;
    }

    /// Drops every connection and hands nothing back. The worker goes on until its tokio runtime is dropped.
    pub async fn abort(self) {
        self.http.stop(false).await;
    }
}
