//! OpenTelemetry traces over OTLP/HTTP. A run's spans are read from its transcript when it ends, so one that was
//! resumed, or whose children ran on other nodes, is still one whole trace.

mod spans;

use std::time::Duration;

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::addresses::Destination;
use delegant_platform::work::runs::Journal;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use url::Url;

use crate::outbound::{Call, Outbound};

/// Beyond this many runs that wait for a slow collector, further ones are dropped.
const QUEUE: usize = 2048;
const RUNS_PER_REQUEST: usize = 64;
const PATIENCE: Duration = Duration::from_secs(10);
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct TraceSettings {
    /// The collector's base URL, without `/v1/traces`.
    pub endpoint: Url,
    pub headers: HeaderMap,
    /// Adds what was said, and tools' arguments and results.
    pub with_content: bool,
}

enum Parcel {
    Spans(Vec<Span>),
    /// Is dropped once all before it are sent.
    Mark(#[expect(dead_code, reason = "held until it is dropped")] oneshot::Sender<()>),
}

pub struct Tracer {
    queue: mpsc::Sender<Parcel>,
    with_content: bool,
}

impl Tracer {
    pub fn start(settings: TraceSettings, outbound: Outbound) -> Self {
        let (queue, mut queued) = mpsc::channel(QUEUE);
        let mut call = Call {
            headers: settings.headers,
            ..Call::to(
                Destination {
                    url: settings.endpoint,
                    may_be_private: true,
                },
                Method::POST,
            )
        };
        call.url.set_path(&format!(
            "{}/v1/traces",
            call.url.path().trim_end_matches('/')
        ));
        call.headers.insert(
            CONTENT_TYPE,
            HeaderValue::from_static("application/x-protobuf"),
        );
        tokio::spawn(async move {
            let mut parcels = Vec::new();
            while queued.recv_many(&mut parcels, RUNS_PER_REQUEST).await > 0 {
                let spans = parcels.iter_mut().flat_map(|parcel| {
                    if let Parcel::Spans(spans) = parcel {
                        std::mem::take(spans)
                    } else {
                        Vec::new()
                    }
                });
                if let Err(error) = export(&outbound, call.clone(), spans.collect()).await {
                    tracing::warn!(error, "spans were not exported");
                }
                parcels.clear();
            }
        });
        Self {
            queue,
            with_content: settings.with_content,
        }
    }

    pub fn record(&self, journal: &Journal, snapshot: &Snapshot) {
        if self
            .queue
            .try_send(Parcel::Spans(spans::of(
                journal,
                snapshot,
                self.with_content,
            )))
            .is_err()
        {
            tracing::warn!("the collector is behind, so a run's spans are dropped");
        }
    }

    pub async fn flush(&self) {
        let (mark, passed) = oneshot::channel();
        if self.queue.try_send(Parcel::Mark(mark)).is_ok() {
            tokio::time::timeout(FLUSH_PATIENCE, passed).await.ok();
        }
    }
}

async fn export(outbound: &Outbound, call: Call, spans: Vec<Span>) -> Result<(), String> {
    if spans.is_empty() {
        return Ok(());
    }
    let scope = InstrumentationScope {
        name: "delegant".to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        ..Default::default()
    };
    let resource_spans = vec![ResourceSpans {
        resource: Some(Resource {
            attributes: vec![spans::text("service.name", "delegant")],
            ..Default::default()
        }),
        scope_spans: vec![ScopeSpans {
            scope: Some(scope),
            spans,
            ..Default::default()
        }],
        ..Default::default()
    }];
    let call = Call {
        body: ExportTraceServiceRequest { resource_spans }
            .encode_to_vec()
            .into(),
        ..call
    };
    let response = tokio::time::timeout(PATIENCE, outbound.send(call))
        .await
        .map_err(|_| "the collector does not answer")?;
    let status = response.map_err(|error| error.to_string())?.status();
    if status.is_success() {
        Ok(())
    } else {
        Err(format!("the collector answered {status}"))
    }
}
