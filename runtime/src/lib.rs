//! Delegant's agent loop, tools, model providers and worker.

mod branches;
mod calling;
pub mod clients;
mod connections;
mod courier;
mod cutting;
mod delegation;
mod drain;
mod ending;
mod engine;
mod external;
mod files;
mod gate;
mod instructions;
mod library_sync;
mod listing;
pub mod model;
pub mod outbound;
mod per_team;
mod places;
mod policy_trials;
mod reader;
mod rehearsal;
mod replay;
mod reports;
mod requests;
pub mod routing;
mod run;
mod sandbox;
mod scheduler;
mod schemas;
mod secrets;
mod sign_ins;
pub mod single_sign_on;
pub mod slack;
mod tool_context;
mod tools;
mod traces;
mod worker;

use std::sync::Arc;

pub use branches::pull_request_text;
pub use connections::oauth::Returned;
use delegant_platform::resources::embeddings::Embeddings;
use delegant_platform::resources::providers;
use delegant_platform::{Access, Error, Platform, Result};
pub use delegation::output_schema::{check as check_output_schema, check_data as check_output};
pub use engine::WorkerSettings;
pub use external::{ExternalCall, ExternalTools};
pub use instructions::{WHOLE_ROSTER, roster};
pub use reports::report;
pub use requests::{CancelOnDrop, RunRequest};
pub use sandbox::{PROXY_PORT, PROXY_SOCKET, SandboxLimits};
pub use sign_ins::CALLBACK;
pub use traces::TraceSettings;

use crate::connections::ParkedSessions;
use crate::drain::Drain;
use crate::engine::Engine;
use crate::model::{Models, Probe};
use crate::outbound::Outbound;
use crate::reader::Reader;
use crate::sandbox::Sandbox;
use crate::traces::Tracer;
use crate::worker::Worker;

/// The operations that need a model or a worker. The others are the platform's.
#[derive(Clone)]
pub struct Runtime {
    worker: Arc<Worker>,
}

impl Runtime {
    /// Starts the worker on the current tokio runtime.
    pub async fn start(platform: Platform, settings: WorkerSettings) -> Result<Self> {
        let outbound = Outbound::new().map_err(Error::internal)?;
        let models = Models::new(outbound.clone());
        Embeddings::of(&platform).call_providers_by(Arc::new(models.clone()));
        let engine = Engine {
            models,
            reader: Arc::new(Reader::new(&platform, &settings.program)),
            sandbox: Arc::new(
                Sandbox::open(
                    &platform.data_dir,
                    settings.sandbox,
                    settings.labels.clone(),
                    &settings.program,
                )
                .await?,
            ),
            tracer: settings
                .traces
                .clone()
                .map(|traces| Tracer::start(traces, outbound.clone())),
            drain: Drain::default(),
            slack_news: tokio::sync::Notify::new(),
            parked_sessions: ParkedSessions::default(),
            instructions: instructions::Shared::default(),
            outbound,
            platform,
            settings,
        };
        let worker = Worker::start(engine).await?;
        let runtime = Self { worker };
        routing::start(&runtime);
        slack::start(&runtime);
        Ok(runtime)
    }

    pub fn platform(&self) -> &Platform {
        &self.worker.engine.platform
    }

    /// Why this node has no shell or file tools.
    pub fn sandbox_problem(&self) -> Option<&str> {
        self.worker.engine.sandbox.problem()
    }

    /// How many root runs this node is driving.
    pub fn runs_held(&self) -> usize {
        self.worker.runs_held()
    }

    /// Whether a shutdown has begun.
    pub fn is_draining(&self) -> bool {
        self.worker.engine.drain.has_begun()
    }

    /// Lets the model calls in flight end, then ends the worker and hands its unfinished runs back.
    pub async fn shut_down(&self) {
        self.worker.shut_down().await;
    }

    /// Makes one real call to a provider's default model.
    pub async fn test_provider(&self, access: &Access, name: &str) -> Result<Probe> {
        let (endpoint, model) = providers::begin_test(access, name).await?;
        Ok(self
            .worker
            .engine
            .models
            .probe(&endpoint, &model, access.share())
            .await)
    }
}
