//! Figures for Prometheus. Most are read off the audit entries as they commit, so no feature has to remember to count.
//!
//! Every label is a word from this program, never a name that somebody chose, so the series can't multiply.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::{Metric, Registry};
use secrecy::SecretString;

use crate::model::audit::{Draft, EventKind, Outcome};
use crate::model::report::ReportStatus;

pub(crate) const PREFIX: &str = "delegant";
const QUICK_SECONDS: [f64; 11] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0,
];
const MODEL_SECONDS: [f64; 10] = [0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 40.0, 90.0, 300.0];
pub(crate) type Words<const N: usize> = [(&'static str, &'static str); N];

type Texts<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    pub(crate) token: Option<SecretString>,
    pub(crate) registry: Registry,
    actions: Family<Words<2>, Counter>,
    reports: Family<Words<1>, Counter>,
    model_seconds: Histogram,
    input_tokens: Counter,
    output_tokens: Counter,
    dollars: Counter<f64, AtomicU64>,
    commit_seconds: Histogram,
    requests: Family<Texts<3>, Counter>,
    request_seconds: Family<Texts<1>, Histogram>,
}

/// What is counted of an entry, kept until its commit is durable.
pub(crate) struct Counted {
    action: &'static str,
    outcome: Outcome,
    /// Milliseconds, input tokens, output tokens and micro-dollars.
    model_call: Option<[u64; 4]>,
    report: Option<ReportStatus>,
}

impl Counted {
    pub fn of(
        Draft {
            kind,
            outcome,
            detail,
            ..
        }: &Draft,
    ) -> Self {
        let meter = [
            "milliseconds",
            "input_tokens",
            "output_tokens",
            "cost_micros",
        ];
        let model_call = (*kind == EventKind::ModelCalled)
            .then(|| meter.map(|name| detail[name].as_u64().unwrap_or(0)));
        let report = (*kind == EventKind::RunFinished)
            .then(|| detail["report_status"].as_str()?.parse().ok())
            .flatten();
        Self {
            action: kind.as_str(),
            outcome: *outcome,
            model_call,
            report,
        }
    }
}

pub(crate) fn add<M: Metric + Clone>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    metric: M,
) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub(crate) fn new(token: Option<SecretString>) -> Self {
        let mut registry = Registry::with_prefix(PREFIX);
        registry.register(
            "build",
            "The running version",
            Info::new([("version", env!("CARGO_PKG_VERSION"))]),
        );
        let to = &mut registry;
        let quick: fn() -> Histogram = || Histogram::new(QUICK_SECONDS);
        Self {
            actions: add(
                to,
                "actions",
                "Audit entries that this node committed",
                Family::default(),
            ),
            reports: add(to, "reports", "Subagents' final reports", Family::default()),
            model_seconds: add(
                to,
                "model_call_seconds",
                "Model calls with retries",
                Histogram::new(MODEL_SECONDS),
            ),
            input_tokens: add(
                to,
                "model_input_tokens",
                "Tokens sent to models",
                Counter::default(),
            ),
            output_tokens: add(
                to,
                "model_output_tokens",
                "Tokens that models wrote",
                Counter::default(),
            ),
            dollars: add(
                to,
                "model_cost_dollars",
                "The cost of model calls at the teams' prices",
                Counter::default(),
            ),
            commit_seconds: add(
                to,
                "commit_seconds",
                "Commits, with their wait for the database",
                quick(),
            ),
            requests: add(
                to,
                "http_requests",
                "Requests that were answered",
                Family::default(),
            ),
            request_seconds: add(
                to,
                "http_request_seconds",
                "Until the answer began",
                Family::new_with_constructor(quick),
            ),
            token,
            registry,
        }
    }

    pub(crate) fn committed(&self, entries: Vec<Counted>, took: Duration) {
        self.commit_seconds.observe(took.as_secs_f64());
        for Counted {
            action,
            outcome,
            model_call,
            report,
        } in entries
        {
            self.actions
                .get_or_create(&[("action", action), ("outcome", outcome.as_str())])
                .inc();
            if let Some(status) = report {
                self.reports
                    .get_or_create(&[("status", status.as_str())])
                    .inc();
            }
            if let Some([milliseconds, input, output, micro_dollars]) = model_call {
                self.model_seconds.observe(milliseconds as f64 / 1e3);
                self.input_tokens.inc_by(input);
                self.output_tokens.inc_by(output);
                self.dollars.inc_by(micro_dollars as f64 / 1e6);
            }
        }
    }

    /// `route` must be a pattern from the server's own tables, and not the path that was asked for.
    pub fn answered(&self, method: &'static str, route: &str, status: u16, took: Duration) {
        self.request_seconds
            .get_or_create(&[("route", route.into())])
            .observe(took.as_secs_f64());
        let labels = [
            ("method", method.into()),
            ("route", route.into()),
            ("status", status.to_string()),
        ];
        self.requests.get_or_create(&labels).inc();
    }
}
