//! OpenAI's Chat Completions protocol, with an agent's name as the model. Each request is a run of its own.

mod errors;
mod format;
mod request;

use actix_web::HttpResponse;
use actix_web::web::{Bytes, Data};
use async_stream::stream;
use delegant_platform::agents::{self, AgentFilter};
use delegant_platform::kernel::access::Identity;
use delegant_platform::kernel::upload::Upload;
use delegant_platform::model::agents::Agent;
use delegant_platform::model::page::Paging;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::transcript::Item;
use delegant_platform::work::runs::{self, Run, Update};
use delegant_platform::{Access, Error, ErrorKind, Result};
use delegant_runtime::{CancelOnDrop, RunRequest, Runtime};
pub use errors::in_its_shape;
use futures_util::{Stream, StreamExt};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use self::format::JsonFormat;
use self::request::{ChatRequest, Given};
use crate::http::answer::streamed;
use crate::http::path::AgentName;
use crate::http::problem::Problem;
use crate::http::{Answer, Body, InTeam, One};
use crate::transcripts::{EVENT_STREAM, event_stream};

#[derive(Serialize, ToSchema)]
pub struct Models {
    object: &'static str,
    data: Vec<Model>,
}

#[derive(Serialize, ToSchema)]
pub struct Model {
    id: String,
    object: &'static str,
    created: i64,
    owned_by: String,
}

impl Model {
    fn of(agent: Agent, access: &Access) -> Self {
        Self {
            id: agent.name.to_string(),
            object: "model",
            created: agent.created_at.utc().timestamp(),
            owned_by: access.team_name.to_string(),
        }
    }
}

pub async fn model(InTeam(access): InTeam, AgentName(name): AgentName) -> Answer<One<Model>> {
    Ok(One(Model::of(
        agents::get(&access, &name).await.map_err(about_the_model)?,
        &access,
    )))
}

fn about_the_model(error: Error) -> Error {
    match error.kind {
        ErrorKind::NotFound => Error {
            code: "model_not_found",
            ..error.on("model")
        },
        _ => error,
    }
}

pub async fn models(InTeam(access): InTeam) -> Answer<One<Models>> {
    let agents = match &access.caller().identity() {
        Identity::Agent(itself) => vec![Agent::clone(itself)],
        _ => {
            agents::list(
                &access,
                &AgentFilter::default(),
                &Paging::first(Paging::MAX),
            )
            .await?
            .items
        }
    };
    let model = |agent| Model::of(agent, &access);
    Ok(One(Models {
        object: "list",
        data: agents
            .into_iter()
            .filter(Agent::can_run)
            .map(model)
            .collect(),
    }))
}

streamed!(Completion as "application/json", EVENT_STREAM);

pub async fn complete(
    InTeam(access): InTeam,
    runtime: Data<Runtime>,
    Body(chat): Body<ChatRequest>,
) -> Answer<Completion> {
    let format = JsonFormat::of(&chat.response_format)?;
    let mut input = chat.input()?;
    if let Some(format) = &format {
        input = format!("{input}\n\n{}", format.instruction());
    }
    let mut files = Vec::new();
    let mut inline = Vec::new();
    for given in chat.files()? {
        match given {
            Given::Uploaded(id) => files.push(id),
            Given::Inline { name, bytes } => inline.push((name, bytes)),
        }
    }
    let upload = async |ids: &mut Vec<_>| {
        for (name, bytes) in inline {
            let upload = Upload::of_bytes(access.platform(), &access.share(), &bytes)?;
            ids.push(runtime.upload_file(&access, &name, upload).await?.id);
        }
        Ok(())
    };
    let request = RunRequest {
        input,
        files,
        ..RunRequest::default()
    };
    let started = runtime
        .start_run_with_uploads(&access, &chat.model, request, None, upload)
        .await;
    let run = started.map_err(about_the_model)?;
    // This protocol has no other way to cancel.
    let cancel = runtime.cancel_on_drop(&access, run.id);
    if chat.stream.unwrap_or_default() {
        let events = runs::events(&access, run.id, runs::Follower::Starter).await?;
        let streaming = Streaming {
            access,
            run,
            format,
            wants_usage: chat.wants_usage(),
            cancel,
        };
        return Ok(Completion(
            event_stream().streaming(chunks(streaming, events)),
        ));
    }
    let ended = runs::wait(&access, run.id).await;
    cancel.defuse();
    let run = completed(ended?, format.as_ref())?;
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": run.output}, "finish_reason": "stop"});
    Ok(Completion(HttpResponse::Ok().json(envelope(
        &run,
        "chat.completion",
        json!([choice]),
        true,
    ))))
}

/// The run, with its output as the client asked for it.
fn completed(mut run: Run, format: Option<&JsonFormat>) -> Answer<Run> {
    if run.status != RunStatus::Completed {
        return Err(Problem::run_failed(run.error.unwrap_or_default()));
    }
    if let Some(format) = format {
        let unfit = |why| {
            Error::invalid(
                "response_format",
                format!("The agent's answer does not fit the response_format. {why}"),
            )
        };
        run.output = Some(
            format
                .json_in(run.output.as_deref().unwrap_or_default())
                .map_err(unfit)?
                .to_owned(),
        );
    }
    Ok(run)
}

struct Streaming {
    access: Access,
    run: Run,
    format: Option<JsonFormat>,
    wants_usage: bool,
    cancel: CancelOnDrop,
}

fn envelope(run: &Run, object: &str, choices: Value, with_usage: bool) -> Value {
    let input = run.usage.input_tokens;
    let output = run.usage.output_tokens;
    let usage = with_usage
        .then(|| json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}));
    json!({
        "id": format!("chatcmpl-{}", run.id), "object": object, "created": run.created_at.utc().timestamp(),
        "model": run.agent, "choices": choices, "usage": usage,
    })
}

fn chunks(
    streaming: Streaming,
    events: impl Stream<Item = Result<Update>>,
) -> impl Stream<Item = Answer<Bytes>> {
    let Streaming {
        access,
        run,
        format,
        wants_usage,
        cancel,
    } = streaming;
    const CHUNK: &str = "chat.completion.chunk";
    let frame = |data: &dyn std::fmt::Display| Ok(Bytes::from(format!("data: {data}\n\n")));
    stream! {
        let delta = |delta: Value, finish: Option<&str>| envelope(&run, CHUNK, json!([{"index": 0, "delta": delta, "finish_reason": finish}]), false);
        yield frame(&delta(json!({"role": "assistant", "content": ""}), None));
        let mut events = std::pin::pin!(events);
        let mut replies = Replies::default();
        let ended = loop {
            match events.next().await {
                Some(Ok(Update::Idle)) => yield Ok(Bytes::from_static(b": keep-alive\n\n")),
                Some(Ok(event)) => {
                    // JSON is sent whole, once it has been checked.
                    if let Some(text) = replies.news(event).filter(|_| format.is_none()) {
                        yield frame(&delta(json!({"content": text}), None));
                    }
                }
                Some(Err(error)) => break Err(error),
                None => break runs::get(&access, run.id).await,
            }
        };
        cancel.defuse();
        match ended.map_err(Problem::from).and_then(|ended| completed(ended, format.as_ref())) {
            Ok(ended) => {
                if format.is_some() {
                    yield frame(&delta(json!({"content": ended.output}), None));
                }
                yield frame(&delta(json!({}), Some("stop")));
                if wants_usage {
                    yield frame(&envelope(&ended, CHUNK, json!([]), true));
                }
                yield frame(&"[DONE]");
            }
            Err(problem) => yield frame(&json!({"error": errors::object(&problem)})),
        }
    }
}

/// A run's replies as one text that only grows, because this protocol can't take anything back.
#[derive(Default)]
struct Replies {
    draft: String,
    /// Of the present reply.
    sent: String,
    has_sent_any: bool,
}

impl Replies {
    fn news(&mut self, event: Update) -> Option<String> {
        let mut is_whole = false;
        match event {
            Update::Text(text) => self.draft += &text,
            Update::Restart => self.draft.clear(),
            Update::Item(recorded) => {
                let Item::Replied { reply, .. } = recorded.item else {
                    return None;
                };
                (self.draft, is_whole) = (reply.text(), true);
            }
            Update::Idle => {}
        }
        let new = match self.draft.strip_prefix(&self.sent) {
            Some(rest) if !self.sent.is_empty() => rest.to_owned(),
            _ if self.draft.is_empty() || self.sent.starts_with(&self.draft) => String::new(),
            _ => format!(
                "{}{}",
                if self.has_sent_any { "\n\n" } else { "" },
                self.draft
            ),
        };
        if is_whole {
            (self.draft, self.sent) = (String::new(), String::new());
        } else if !new.is_empty() {
            self.sent.clone_from(&self.draft);
        }
        self.has_sent_any |= !new.is_empty();
        Some(new).filter(|new| !new.is_empty())
    }
}
