//! What was said in a run, as a list or as server-sent events.

mod message;

use actix_web::http::header::CACHE_CONTROL;
use actix_web::web::Bytes;
use actix_web::{HttpResponse, HttpResponseBuilder};
use delegant_platform::model::page::Paging;
use delegant_platform::model::transcript::{Item, Recorded};
use delegant_platform::work::runs::{self, Update};
use futures_util::{StreamExt, future};
use serde_json::{Value, json};

use self::message::{Message, Reader};
use crate::http::answer::streamed;
use crate::http::problem::Problem;
use crate::http::request::optional_header;
use crate::http::{Answer, InTeam, List, Query, path};

pub const EVENT_STREAM: &str = "text/event-stream";

pub async fn list(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
    Query(paging): Query<Paging>,
) -> Answer<List<Message>> {
    Ok(List(paging.slice(Reader::in_order(
        &runs::transcript(&access, id).await?,
    ))?))
}

optional_header!(
    LastEventId(i64) = "Last-Event-ID",
    "Leaves out the events up to this one."
);
streamed!(Events as EVENT_STREAM);

pub async fn events(
    InTeam(access): InTeam,
    path::Run(id): path::Run,
    LastEventId(seen): LastEventId,
) -> Answer<Events> {
    let mut reader = Reader::default();
    // Read from the start even when resuming, because a result is tied to a call that came before it.
    let frames = runs::events(&access, id, runs::Follower::Onlooker)
        .await?
        .filter_map(move |event| {
            let frame = match event {
                Ok(Update::Item(recorded)) => {
                    let (name, data) = reader
                        .read(&recorded)
                        .map_or_else(|| news(&recorded), |said| ("message", json!(said)));
                    (Some(recorded.seq) > seen)
                        .then(|| format!("id: {}\n{}", recorded.seq, frame(name, data)))
                }
                Ok(Update::Text(text)) => Some(frame("text", json!({"text": text}))),
                Ok(Update::Restart) => Some(frame("text.reset", json!({}))),
                Ok(Update::Idle) => Some(": keep-alive\n\n".to_owned()),
                Err(error) => Some(frame("error", json!(Problem::from(error)))),
            };
            future::ready(frame.map(|frame| Ok::<_, Problem>(Bytes::from(frame))))
        });
    Ok(Events(event_stream().streaming(frames)))
}

pub fn event_stream() -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    // nginx would otherwise hold events back until its buffer is full.
    response
        .insert_header((CACHE_CONTROL, "no-store"))
        .insert_header(("x-accel-buffering", "no"));
    response.content_type(EVENT_STREAM);
    response
}

fn frame(name: &str, data: Value) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

/// The name and data of the event for an item that is no message.
fn news(recorded: &Recorded) -> (&'static str, Value) {
    let (name, mut data) = match &recorded.item {
        Item::Started {
            provider, model, ..
        } => ("run.started", json!({"provider": provider, "model": model})),
        Item::Unanswered {
            error,
            retry_at: Some(time),
            ..
        } => ("model.retrying", json!({"error": error, "retry_at": time})),
        Item::Unanswered { error, .. } => ("model.failed", json!({"error": error})),
        Item::Summarized { text, .. } => ("context.summarized", json!({"summary": text})),
        Item::Compacted { .. } => ("compaction.failed", json!({})),
        Item::Called { call, tool, .. } => ("tool.called", json!({"call": call, "name": tool})),
        Item::Asked {
            call,
            tool,
            approval_id,
            ..
        } => (
            "approval.requested",
            json!({"call": call, "name": tool, "approval_id": approval_id}),
        ),
        Item::Decided { call, status, .. } => {
            ("approval.decided", json!({"call": call, "status": status}))
        }
        Item::Directory(receipt) => ("directory.closed", json!(receipt)),
        Item::TaskStarted(task) => (
            "task.started",
            json!({
                "call": task.call, "task_id": task.task_id, "subagent": task.subagent,
                "description": task.description, "attempt": task.attempt, "background": task.background,
            }),
        ),
        Item::TaskEnded(task) => (
            "task.ended",
            json!({"task_id": task.task_id, "status": task.status}),
        ),
        Item::Ended { status, error, .. } => {
            ("run.ended", json!({"status": status, "error": error}))
        }
        Item::Message { .. }
        | Item::Requested { .. }
        | Item::Replied { .. }
        | Item::Returned(_) => ("message", json!({})),
    };
    (data["seq"], data["time"]) = (json!(recorded.seq), json!(recorded.time));
    (name, data)
}
