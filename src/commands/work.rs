//! The flags of `serve` that concern its worker: the queue, the sandbox and traces.

use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use clap::{Args, value_parser};
use delegant::Role;
use delegant_runtime::{SandboxLimits, TraceSettings, WorkerSettings};
use reqwest::header::{HeaderMap, HeaderName};
use url::Url;

#[derive(Args)]
#[command(next_help_heading = "Worker")]
pub struct Work {
    /// Which side of the work this node does
    #[arg(long, env = "DELEGANT_ROLE", value_enum, default_value_t)]
    pub role: Role,
    /// Take the remote tasks that ask for one of these labels, separated by commas
    #[arg(long, env = "DELEGANT_LABELS", value_delimiter = ',')]
    labels: Vec<String>,
    /// How long a silent node keeps its runs
    #[arg(long, env = "DELEGANT_LEASE_SECONDS", default_value_t = WorkerSettings::default().lease.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(1..=3600), value_name = "SECONDS")]
    lease_seconds: u64,
    /// The most runs that this node drives at once, not counting their children. One team gets at most half
    #[arg(long, env = "DELEGANT_MAX_RUNS", default_value_t = WorkerSettings::default().max_runs as u32)]
    #[arg(value_parser = value_parser!(u32).range(1..), value_name = "COUNT")]
    max_runs: u32,
    /// The most runs of one team that may wait. Further ones are answered with 429
    #[arg(long, env = "DELEGANT_MAX_QUEUED", default_value_t = WorkerSettings::default().max_queued)]
    #[arg(value_parser = value_parser!(u64).range(1..), value_name = "COUNT")]
    max_queued: u64,
    /// How long a shutdown waits for model calls in flight
    #[arg(long, env = "DELEGANT_DRAIN_SECONDS", default_value_t = WorkerSettings::default().drain.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(..=3600), value_name = "SECONDS")]
    drain_seconds: u64,
    /// How long one model call is tried again while its provider is busy or failing
    #[arg(long, env = "DELEGANT_RETRY_SECONDS", default_value_t = WorkerSettings::default().retry_for.as_secs())]
    #[arg(value_parser = value_parser!(u64).range(..=86_400), value_name = "SECONDS")]
    retry_seconds: u64,
    /// Offer no shell or file tools, even where bubblewrap works
    #[arg(long, env = "DELEGANT_NO_SHELL", value_parser = BoolishValueParser::new())]
    no_shell: bool,
    /// The memory of one command, with all that it starts
    #[arg(long, env = "DELEGANT_SHELL_MEMORY_MIB", default_value_t = SandboxLimits::default().memory_mib)]
    #[arg(value_parser = value_parser!(u64).range(16..=1 << 24), value_name = "MIB")]
    shell_memory_mib: u64,
    /// The processes of one command
    #[arg(long, env = "DELEGANT_SHELL_PROCESSES", default_value_t = SandboxLimits::default().processes)]
    #[arg(value_parser = value_parser!(u64).range(8..=4096), value_name = "COUNT")]
    shell_processes: u64,
    /// The size of a run's directory
    #[arg(long, env = "DELEGANT_SHELL_DISK_MIB", default_value_t = SandboxLimits::default().disk_mib)]
    #[arg(value_parser = value_parser!(u64).range(1..=1 << 24), value_name = "MIB")]
    shell_disk_mib: u64,
    /// Send traces to this OTLP/HTTP collector, as in http://localhost:4318
    #[arg(long, env = "DELEGANT_OTLP_ENDPOINT", value_name = "URL")]
    otlp_endpoint: Option<Url>,
    /// Headers for the collector, separated by commas
    #[arg(
        long,
        env = "DELEGANT_OTLP_HEADERS",
        hide_env_values = true,
        value_delimiter = ',',
        value_name = "NAME=VALUE"
    )]
    otlp_headers: Vec<String>,
    /// Put messages, and tools' arguments and results, in the traces
    #[arg(long, env = "DELEGANT_OTLP_CONTENT", value_parser = BoolishValueParser::new())]
    otlp_content: bool,
}

impl TryFrom<Work> for WorkerSettings {
    type Error = anyhow::Error;

    fn try_from(work: Work) -> Result<Self> {
        let header = |pair: &String| {
            let (name, value) = pair.split_once('=')?;
            Some((
                name.trim().parse::<HeaderName>().ok()?,
                value.trim().parse().ok()?,
            ))
        };
        let headers: HeaderMap = work
            .otlp_headers
            .iter()
            .map(header)
            .collect::<Option<_>>()
            .context("Write each of --otlp-headers as NAME=VALUE")?;
        let limits = SandboxLimits {
            memory_mib: work.shell_memory_mib,
            processes: work.shell_processes,
            disk_mib: work.shell_disk_mib,
        };
        Ok(Self {
            lease: Duration::from_secs(work.lease_seconds),
            max_runs: work.max_runs as usize,
            max_queued: work.max_queued,
            drain: Duration::from_secs(work.drain_seconds),
            retry_for: Duration::from_secs(work.retry_seconds),
            labels: work
                .labels
                .iter()
                .map(|label| label.trim().to_lowercase())
                .collect(),
            sandbox: (!work.no_shell).then_some(limits),
            program: std::env::current_exe().context("Can't find this program's own file")?,
            traces: work.otlp_endpoint.map(|endpoint| TraceSettings {
                endpoint,
                headers,
                with_content: work.otlp_content,
            }),
            ..Self::default()
        })
    }
}
