//! What every run on a node is driven with.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use delegant_platform::Platform;

use crate::connections::ParkedSessions;
use crate::drain::Drain;
use crate::instructions;
use crate::model::Models;
use crate::outbound::Outbound;
use crate::reader::Reader;
use crate::sandbox::{Sandbox, SandboxLimits};
use crate::traces::{TraceSettings, Tracer};

pub struct Engine {
    pub platform: Platform,
    pub models: Models,
    pub outbound: Outbound,
    pub reader: Arc<Reader>,
    pub sandbox: Arc<Sandbox>,
    pub tracer: Option<Tracer>,
    pub settings: WorkerSettings,
    pub drain: Drain,
    /// Tells the node that follows Slack that there is a new message, or a new app.
    pub slack_news: tokio::sync::Notify,
    pub instructions: instructions::Shared,
    pub parked_sessions: ParkedSessions,
}

impl Engine {
    pub fn has_sandbox(&self) -> bool {
        self.sandbox.problem().is_none()
    }
}

#[derive(Clone, Debug)]
pub struct WorkerSettings {
    /// How long a silent node keeps its runs.
    pub lease: Duration,
    /// The first wait before a model call or a task is tried again. Later ones double.
    pub retry_wait: Duration,
    /// How long one model call is tried again, from its first failure.
    pub retry_for: Duration,
    /// The most root runs that this node drives at once. One team gets at most half. With none, it only accepts runs.
    pub max_runs: usize,
    /// The most runs of one team that may wait. Further ones are refused.
    pub max_queued: u64,
    /// How long a shutdown waits for the model calls that are in flight, which are paid for.
    pub drain: Duration,
    /// It takes the remote tasks that ask for one of these.
    pub labels: Vec<String>,
    /// With none, it has no shell or file tools.
    pub sandbox: Option<SandboxLimits>,
    /// The `delegant` binary, which is also what reads a document and what leads from the sandbox to its proxy.
    pub program: PathBuf,
    pub traces: Option<TraceSettings>,
}

impl Default for WorkerSettings {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(15),
            retry_wait: Duration::from_millis(250),
            retry_for: Duration::from_secs(180),
            max_runs: 4096,
            max_queued: 2000,
            drain: Duration::from_secs(8),
            labels: Vec::new(),
            sandbox: Some(SandboxLimits::default()),
            program: "delegant".into(),
            traces: None,
        }
    }
}
