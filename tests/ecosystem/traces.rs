//! Spans over OTLP.

use delegant_runtime::TraceSettings;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

use crate::harness::{Service, TestApp, task, until};
use crate::runs::{delegating, save};

/// The spans of a delegation whose child saves a secret.
async fn spans(with_content: bool) -> Vec<Span> {
    let collector = Service::agreeable();
    let traces = TraceSettings {
        endpoint: collector.url.parse().unwrap(),
        headers: Default::default(),
        with_content,
    };
    let (app, team) = TestApp::with(move |settings| settings.worker.traces = Some(traces.clone()))
        .await
        .staffed()
        .await;

    team.run(
        "lead",
        delegating(&app, [task("dba", delegating(&app, [save("A secret")]))]),
    )
    .await;

    let arrived = async || {
        let requests = collector
            .received()
            .into_iter()
            .filter(|request| request.path == "/v1/traces");
        let resources = requests.flat_map(|request| {
            ExportTraceServiceRequest::decode(&*request.bytes)
                .unwrap()
                .resource_spans
        });
        let spans: Vec<_> = resources
            .flat_map(|resource| resource.scope_spans)
            .flat_map(|scope| scope.spans)
            .collect();
        spans
            .iter()
            .any(|span| span.name == "invoke_agent lead")
            .then_some(spans)
    };
    until("the spans", arrived).await
}

#[tokio::test]
async fn a_delegation_is_one_trace_with_the_childs_spans_under_the_parents_call() {
    let spans = spans(false).await;

    let parent = |span: &Span| {
        spans
            .iter()
            .find(|other| other.span_id == span.parent_span_id)
            .map_or("", |other| &other.name)
    };
    let mut tree: Vec<_> = spans
        .iter()
        .map(|span| format!("{} > {}", parent(span), span.name))
        .collect();
    tree.sort();
    assert_eq!(
        tree,
        [
            " > invoke_agent lead",
            "execute_tool Task > invoke_agent dba",
            "invoke_agent dba > chat scripted",
            "invoke_agent dba > chat scripted",
            "invoke_agent dba > execute_tool MemorySave",
            "invoke_agent lead > chat scripted",
            "invoke_agent lead > chat scripted",
            "invoke_agent lead > execute_tool Task",
        ]
    );
    assert!(spans.iter().all(|span| span.trace_id == spans[0].trace_id
        && span.start_time_unix_nano <= span.end_time_unix_nano));
    let all = format!("{spans:?}");
    assert!(
        all.contains("gen_ai.usage.input_tokens")
            && !all.contains("A secret")
            && !all.contains("Done.")
    );
}

#[tokio::test]
async fn content_is_there_when_it_is_asked_for() {
    let all = format!("{:?}", spans(true).await);
    for part in [
        "A secret",
        "\"gen_ai.tool.call.arguments\"",
        "\"gen_ai.tool.call.result\"",
    ] {
        assert!(all.contains(part), "{part}");
    }
}
