//! A transcript as spans. The GenAI conventions are not stable yet, and all their names are here.

use aws_lc_rs::digest::{SHA256, digest};
use delegant_platform::agents::snapshot::{Snapshot, Source};
use delegant_platform::model::endpoint::Api;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::run_state::State;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::text::clip;
use delegant_platform::model::time::Time;
use delegant_platform::model::transcript::{Item, Meter, Recorded};
use delegant_platform::work::runs::Journal;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, KeyValue};
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::json;

const MAX_CONTENT_CHARS: usize = 16_000;

fn attribute(key: &str, value: Value) -> KeyValue {
    KeyValue {
        key: key.to_owned(),
        value: Some(AnyValue { value: Some(value) }),
        ..Default::default()
    }
}

pub(super) fn text(key: &str, value: impl ToString) -> KeyValue {
    attribute(key, Value::StringValue(value.to_string()))
}

fn messages(key: &str, role: &str, said: &str) -> KeyValue {
    text(
        key,
        json!([{"role": role, "parts": [{"type": "text", "content": clip(said, MAX_CONTENT_CHARS)}]}]),
    )
}

/// Follows from what it is of, so a child on any node knows its parent's.
fn span_id(run: RunId, part: &str) -> Vec<u8> {
    digest(&SHA256, format!("{run} {part}").as_bytes()).as_ref()[..8].to_vec()
}

struct Draft<'a> {
    operation: &'a str,
    subject: &'a str,
    part: String,
    during: (Time, Time),
    attributes: Vec<KeyValue>,
    error: Option<&'a str>,
}

pub(super) fn of(journal: &Journal, snapshot: &Snapshot, with_content: bool) -> Vec<Span> {
    let run = journal.run();
    let state = journal.state();
    let span = |mut draft: Draft<'_>, parent_span_id: Vec<u8>| {
        draft.attributes.extend([
            text("gen_ai.operation.name", draft.operation),
            text("gen_ai.conversation.id", run.conversation_id),
        ]);
        draft.attributes.extend(
            [text("gen_ai.agent.name", &run.agent)]
                .into_iter()
                .chain(draft.error.map(|error| text("error.type", error))),
        );
        let [start_time_unix_nano, end_time_unix_nano] =
            [draft.during.0, draft.during.1].map(|time| time.0.unsigned_abs() * 1_000_000);
        Span {
            trace_id: run.parent_run_id.unwrap_or(run.id).0.as_bytes().to_vec(),
            span_id: span_id(run.id, &draft.part),
            parent_span_id,
            name: format!("{} {}", draft.operation, clip(draft.subject, 128)),
            kind: if draft.operation == "chat" {
                SpanKind::Client
            } else {
                SpanKind::Internal
            }
            .into(),
            start_time_unix_nano,
            end_time_unix_nano,
            attributes: draft.attributes,
            status: draft.error.map(|_| Status {
                code: StatusCode::Error.into(),
                ..Default::default()
            }),
            ..Default::default()
        }
    };

    let mut attributes = vec![
        text("gen_ai.agent.id", snapshot.agent.id),
        text("delegant.run.id", run.id),
    ];
    attributes.extend(
        journal
            .items()
            .iter()
            .find_map(|recorded| Some(text("gen_ai.request.model", &recorded.item.meter()?.model))),
    );
    attributes.extend(
        run.report
            .as_ref()
            .map(|report| text("delegant.report.status", report.status)),
    );
    if with_content {
        attributes.push(messages(
            "gen_ai.input.messages",
            "user",
            &state.input.text(),
        ));
        attributes.extend(
            run.output
                .as_deref()
                .map(|output| messages("gen_ai.output.messages", "assistant", output)),
        );
    }
    let during = (
        run.started_at.unwrap_or(run.created_at),
        run.finished_at.unwrap_or(run.created_at),
    );
    let error = (run.status != RunStatus::Completed).then(|| run.status.as_str());
    let whole = Draft {
        operation: "invoke_agent",
        subject: &run.agent,
        part: "run".to_owned(),
        during,
        attributes,
        error,
    };
    let delegation = run.parent_run_id.zip(
        journal
            .assignment()
            .task
            .as_ref()
            .and_then(|task| task.parent.as_ref()),
    );
    let parent_span_id = delegation
        .map(|(parent, (.., call))| span_id(parent, &format!("call {call}")))
        .unwrap_or_default();

    let steps = journal
        .items()
        .iter()
        .filter_map(|recorded| match recorded.item.meter() {
            Some(meter) => Some(model_call(recorded, meter, snapshot, with_content)),
            None => tool_call(recorded, state, with_content),
        });
    [span(whole, parent_span_id)]
        .into_iter()
        .chain(steps.map(|step| span(step, span_id(run.id, "run"))))
        .collect()
}

fn model_call<'a>(
    recorded: &Recorded,
    meter: &'a Meter,
    snapshot: &Snapshot,
    with_content: bool,
) -> Draft<'a> {
    let provider = match &snapshot.source {
        Ok(Source::Provider { endpoint, .. }) if endpoint.api == Api::Anthropic => "anthropic",
        Ok(Source::Provider { .. }) => "openai",
        _ => "delegant",
    };
    let tokens = meter.tokens;
    let counts = [
        ("input", tokens.input),
        ("output", tokens.output),
        ("cache_read.input", tokens.cache_read),
        ("cache_write.input", tokens.cache_write),
    ];
    let mut attributes = vec![
        text("gen_ai.provider.name", provider),
        text("gen_ai.request.model", &meter.model),
    ];
    attributes.extend(counts.map(|(kind, count)| {
        attribute(
            &format!("gen_ai.usage.{kind}_tokens"),
            Value::IntValue(count.cast_signed()),
        )
    }));
    if let Item::Replied { reply, .. } = &recorded.item {
        let reason = json!(reply.stop).as_str().map(|reason| AnyValue {
            value: Some(Value::StringValue(reason.to_owned())),
        });
        attributes.push(attribute(
            "gen_ai.response.finish_reasons",
            Value::ArrayValue(ArrayValue {
                values: Vec::from_iter(reason),
            }),
        ));
        attributes.extend(
            with_content.then(|| messages("gen_ai.output.messages", "assistant", &reply.text())),
        );
    }
    let error = matches!(recorded.item, Item::Unanswered { .. }).then_some("unanswered");
    let during = (
        Time(recorded.time.0 - meter.milliseconds.cast_signed()),
        recorded.time,
    );
    Draft {
        operation: "chat",
        subject: &meter.model,
        part: format!("item {}", recorded.seq),
        during,
        attributes,
        error,
    }
}

fn tool_call<'a>(recorded: &'a Recorded, state: &State, with_content: bool) -> Option<Draft<'a>> {
    let Item::Returned(result) = &recorded.item else {
        return None;
    };
    let call = state.call(result.call)?;
    let mut attributes = vec![
        text("gen_ai.tool.name", clip(&result.tool, 128)),
        text("gen_ai.tool.call.id", &call.call.id),
        text("gen_ai.tool.type", "function"),
    ];
    if with_content {
        attributes.push(text(
            "gen_ai.tool.call.arguments",
            clip(&call.call.arguments, MAX_CONTENT_CHARS),
        ));
        attributes.push(text(
            "gen_ai.tool.call.result",
            clip(&result.content, MAX_CONTENT_CHARS),
        ));
    }
    let during = (call.admitted_at.unwrap_or(recorded.time), recorded.time);
    let error = result.failure.map(|failure| failure.as_str());
    Some(Draft {
        operation: "execute_tool",
        subject: &result.tool,
        part: format!("call {}", result.call),
        during,
        attributes,
        error,
    })
}
