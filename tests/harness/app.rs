//! A whole server on a free loopback port, with its own tokio runtime so that it can be made to crash.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use delegant::{Role, Server, ServerSettings};
use delegant_platform::kernel::clock::Clock;
use delegant_platform::model::addresses::AllowedHosts;
use delegant_platform::people::accounts::NewUser;
use delegant_platform::people::users;
use delegant_platform::{Platform, Settings};
use delegant_runtime::{Runtime, WorkerSettings};
use delegant_web::ConsoleSettings;
use serde_json::json;
use tokio::task::spawn_blocking;

use super::client::Site;
use super::{Client, Database, Model, Team};

pub const OPERATOR: &str = "operator@example.com";
/// Everybody's.
pub const PASSWORD: &str = "a long enough password";

pub struct TestApp {
    // First, so that the server ends before its database is dropped.
    node: Option<Node>,
    pub clock: Clock,
    pub model: Model,
    pub database: Database,
    /// Under `/api/v1`, with no token.
    pub nobody: Client,
    /// Under `/api/v1`.
    pub operator: Client,
    site: Site,
    adjust: Box<dyn Fn(&mut ServerSettings) + Send + Sync>,
    teams: AtomicUsize,
}

struct Node {
    server: Server,
    threads: tokio::runtime::Runtime,
}

impl TestApp {
    /// With an operator and no team.
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    /// With a team in which the parent `lead` is linked to the subagent `dba`.
    pub async fn with_team() -> (Self, Team) {
        Self::start().await.staffed().await
    }

    pub async fn staffed(self) -> (Self, Team) {
        let team = self.staffed_team().await;
        (self, team)
    }

    /// A new team as in [`Self::with_team`].
    pub async fn staffed_team(&self) -> Team {
        let team = self.team().await;
        team.agent("lead", json!({})).await;
        team.subagent("lead", "dba", json!({})).await;
        team
    }

    /// With an operator, and with settings that are adjusted at each start.
    pub async fn with(adjust: impl Fn(&mut ServerSettings) + Send + Sync + 'static) -> Self {
        let mut app = Self::before_setup(adjust).await;
        let system = app.platform().system();
        let operator = NewUser {
            email: OPERATOR.into(),
            password: PASSWORD.into(),
            operator: true,
        };
        // On the server's runtime, with which the connections that this opens must live and die.
        let adding = app
            .node()
            .threads
            .spawn(async move { users::create(&system, operator).await });
        adding.await.unwrap().unwrap();
        app.operator = app.nobody.sign_in(OPERATOR, PASSWORD).await;
        app
    }

    /// As after the first start: nobody has an account.
    pub async fn before_setup(
        adjust: impl Fn(&mut ServerSettings) + Send + Sync + 'static,
    ) -> Self {
        let site = Site::default();
        let nobody = Client::new(&site).under("/api/v1");
        let mut app = Self {
            node: None,
            clock: Clock::default(),
            model: Model::start(),
            database: Database::empty().await,
            operator: nobody.clone(),
            nobody,
            site,
            adjust: Box::new(adjust),
            teams: AtomicUsize::new(0),
        };
        app.boot().await;
        app
    }

    /// A new team, `team-1` for the first, with its own admin, the scripted model as its provider, and no agents.
    pub async fn team(&self) -> Team {
        let name = format!("team-{}", self.teams.fetch_add(1, Ordering::Relaxed) + 1);
        Team::found(&self.operator, &name, &self.model).await
    }

    /// The address of a path, such as `/healthz`. It changes with each restart, and clients follow it.
    pub fn url(&self, path: &str) -> String {
        self.nobody.under("").url(path)
    }

    pub fn setup_token(&self) -> Option<&str> {
        self.node().server.setup_token.as_deref()
    }

    pub fn platform(&self) -> &Platform {
        self.node().server.runtime().platform()
    }

    /// Shuts down as on SIGTERM, and starts again on the same data.
    pub async fn restart(&mut self) {
        self.shut_down().await;
        self.boot().await;
    }

    pub async fn shut_down(&mut self) {
        let Node { server, threads } = self.node.take().unwrap();
        spawn_blocking(move || threads.block_on(server.shut_down()))
            .await
            .unwrap();
    }

    /// Ends every task where it stands and hands nothing back. Its runs resume after [`Self::boot`], when their leases,
    /// which are short here, have run out.
    pub async fn crash(&mut self) {
        let node = self.node.take().unwrap();
        spawn_blocking(|| node.crash()).await.unwrap();
    }

    /// Starts the server on the data that is there.
    pub async fn boot(&mut self) {
        let node = Node::start(self.settings()).await;
        *self.site.lock().unwrap() = node.origin();
        self.node = Some(node);
    }

    /// Starts a further node on the same database. It crashes when it is dropped.
    pub async fn another_node(&self, adjust: impl FnOnce(&mut ServerSettings)) -> OtherNode {
        let mut settings = self.settings();
        adjust(&mut settings);
        OtherNode(Some(Node::start(settings).await))
    }

    pub fn runtime(&self) -> &Runtime {
        self.node().server.runtime()
    }

    fn settings(&self) -> ServerSettings {
        let mut settings = ServerSettings {
            role: Role::All,
            listen: "127.0.0.1:0".to_owned(),
            sample: false,
            console: ConsoleSettings::default(),
            http_threads: NonZeroUsize::new(1),
            platform: Settings {
                data_dir: self.database.folder().to_owned(),
                database_url: self.database.postgres_url().map(Into::into),
                allowed_hosts: AllowedHosts::new(["127.0.0.1"]),
                clock: self.clock.clone(),
                ..Settings::default()
            },
            worker: WorkerSettings {
                lease: Duration::from_secs(3),
                retry_wait: Duration::from_millis(1),
                retry_for: Duration::ZERO,
                drain: Duration::ZERO,
                program: env!("CARGO_BIN_EXE_delegant").into(),
                // So that the tools on offer do not depend on whether the machine has bubblewrap.
                sandbox: None,
                ..WorkerSettings::default()
            },
        };
        (self.adjust)(&mut settings);
        settings
    }

    fn node(&self) -> &Node {
        self.node.as_ref().expect("the server is down")
    }
}

impl Node {
    async fn start(settings: ServerSettings) -> Self {
        let starting = spawn_blocking(|| {
            let threads = tokio::runtime::Builder::new_multi_thread()
                .worker_threads(2)
                .enable_all()
                .build()
                .unwrap();
            Self {
                server: threads.block_on(Server::start(settings)).unwrap(),
                threads,
            }
        });
        starting.await.unwrap()
    }

    fn origin(&self) -> String {
        format!("http://{}", self.server.address)
    }

    fn crash(self) {
        self.threads.block_on(self.server.abort());
    }
}

pub struct OtherNode(Option<Node>);

impl OtherNode {
    pub fn origin(&self) -> String {
        self.0.as_ref().unwrap().origin()
    }
}

impl Drop for OtherNode {
    fn drop(&mut self) {
        // A runtime can't be dropped from inside the test's own.
        if let Some(node) = self.0.take() {
            std::thread::spawn(|| node.crash()).join().ok();
        }
    }
}

impl Drop for TestApp {
    fn drop(&mut self) {
        drop(OtherNode(self.node.take()));
    }
}
