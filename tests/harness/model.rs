//! A model on loopback that plays scripts over streamed Chat Completions.
//!
//! The newest user message with a script's marker chooses the script, and the replies since then choose the step. So
//! the model keeps no place of its own, and a resumed run goes on from where its transcript ends.

use std::collections::HashMap;
use std::fmt;
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use uuid::Uuid;

use super::wire::{Answer, Listening, read_request, write_answer};
use super::{NEWEST_TASK, Step, nth_task, say, text};

const MARKER: &str = "#script-";
const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone)]
pub struct Model {
    /// The provider's `base_url`.
    pub url: String,
    stage: Arc<Stage>,
    _listening: Arc<Listening>,
}

#[derive(Default)]
struct Stage {
    scripts: Mutex<Vec<Vec<Step>>>,
    requests: Mutex<Vec<ChatRequest>>,
    routes: Mutex<HashMap<String, Value>>,
}

/// Shown as its marker. Put that in a run's input or a task's prompt.
#[derive(Clone)]
pub struct Script {
    number: usize,
    stage: Arc<Stage>,
}

#[derive(Clone, Debug)]
pub struct ChatRequest {
    pub body: Value,
    pub headers: HashMap<String, String>,
    /// Which step of its script it asks for, from 0.
    pub step: usize,
    script: Option<usize>,
}

impl Model {
    pub fn start() -> Self {
        let stage = Arc::<Stage>::default();
        let serving = stage.clone();
        let listening = Arc::new(Listening::start(move |connection| {
            serving.serve(connection)
        }));
        Self {
            url: format!("http://{}/v1", listening.address),
            stage,
            _listening: listening,
        }
    }

    /// Past its last step, and without any script, the model says "Nothing more."
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) -> Script {
        let steps = steps.into_iter().collect();
        let mut scripts = self.stage.scripts.lock().unwrap();
        scripts.push(steps);
        Script {
            number: scripts.len() - 1,
            stage: self.stage.clone(),
        }
    }

    /// Answers a GET of this path from now on.
    pub fn tell(&self, path: &str, body: Value) {
        self.stage
            .routes
            .lock()
            .unwrap()
            .insert(path.to_owned(), body);
    }

    /// Every request so far, failed attempts too.
    pub fn requests(&self) -> Vec<ChatRequest> {
        self.stage.requests.lock().unwrap().clone()
    }
}

impl Script {
    /// The requests that played this script, oldest first.
    pub fn requests(&self) -> Vec<ChatRequest> {
        let all = self.stage.requests.lock().unwrap();
        all.iter()
            .filter(|request| request.script == Some(self.number))
            .cloned()
            .collect()
    }

    #[track_caller]
    pub fn last_request(&self) -> ChatRequest {
        self.requests().pop().expect("the script was never played")
    }
}

impl fmt::Display for Script {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{MARKER}{}#", self.number)
    }
}

impl ChatRequest {
    fn new(body: Value, headers: HashMap<String, String>) -> Self {
        let messages = body["messages"].as_array().unwrap();
        let chosen = messages
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, message)| {
                let content = (message["role"] == "user").then(|| content(message))?;
                Some((
                    index,
                    content
                        .split_once(MARKER)?
                        .1
                        .split_once('#')?
                        .0
                        .parse()
                        .ok()?,
                ))
            });
        let replies_after = |index| {
            messages
                .iter()
                .skip(index)
                .filter(|later| later["role"] == "assistant")
                .count()
        };
        let (step, script) = chosen.map_or((0, None), |(index, script)| {
            (replies_after(index), Some(script))
        });
        Self {
            body,
            headers,
            step,
            script,
        }
    }

    /// The texts of the messages with this role, oldest first, without the line that says who sent one and when.
    pub fn said_by(&self, role: &str) -> Vec<String> {
        let unstamped = |text: String| text.split("\n\n[Sent by ").next().unwrap().to_owned();
        self.sent_as(role).into_iter().map(unstamped).collect()
    }

    pub fn sent_as(&self, role: &str) -> Vec<String> {
        self.messages()
            .iter()
            .filter(|message| message["role"] == role)
            .map(content)
            .collect()
    }

    pub fn system(&self) -> String {
        self.said_by("system").concat()
    }

    /// The tool results, oldest first.
    pub fn results(&self) -> Vec<String> {
        self.said_by("tool")
    }

    /// The names of the tools that were offered.
    pub fn tools(&self) -> Vec<&str> {
        self.body["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|tool| text(&tool["function"]["name"]))
            .collect()
    }

    /// Whether the text occurs anywhere in the request's JSON.
    pub fn mentions(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }

    /// The task ids that the model has been told, in order and with repeats.
    pub fn task_ids(&self) -> Vec<String> {
        let told: String = self
            .messages()
            .iter()
            .filter(|message| message["role"] != "system")
            .map(content)
            .collect();
        let id = |rest: &str| Some(rest.split('"').nth(1)?.parse::<Uuid>().ok()?.to_string());
        told.split("\"task_id\"").skip(1).filter_map(id).collect()
    }

    pub fn output_cap(&self) -> Option<usize> {
        let cap = self.body["max_completion_tokens"]
            .as_u64()
            .or(self.body["max_tokens"].as_u64());
        cap.map(|cap| cap as usize)
    }

    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    /// Providers refuse a transcript unless each call is directly followed by exactly one result.
    fn pairs_calls_with_results(&self) -> bool {
        let groups = self.messages().chunk_by(|_, next| next["role"] == "tool");
        groups.into_iter().all(|group| {
            let asked = group[0]["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|call| &call["id"]);
            group[0]["role"] != "tool"
                && asked.eq(group[1..].iter().map(|result| &result["tool_call_id"]))
        })
    }

    fn fill(&self, template: &str) -> String {
        let mut ids = self.task_ids();
        let filled = template.replace(NEWEST_TASK, ids.last().map_or(NEWEST_TASK, String::as_str));
        let mut seen = std::collections::HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        ids.iter().enumerate().fold(filled, |filled, (index, id)| {
            filled.replace(&nth_task(index), id)
        })
    }
}

fn content(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

impl Stage {
    fn serve(&self, mut connection: TcpStream) {
        let Some(received) = read_request(&connection) else {
            return;
        };
        if received.method == "GET" {
            let told = self.routes.lock().unwrap().get(&received.path).cloned();
            let answer = told.map_or_else(
                || Answer::error(404, "no such route"),
                |body| Answer::json(200, body),
            );
            return write_answer(&mut connection, &answer, || ());
        }
        let request = ChatRequest::new(received.body, received.headers);
        let attempt = self.record(&request);
        if !request.pairs_calls_with_results() {
            let refusal = Answer::error(
                400,
                "each tool call must be followed by exactly one result, in order",
            );
            return write_answer(&mut connection, &refusal, || ());
        }
        let mut step = self.step_for(&request);
        if let Some(compute) = step.compute.take() {
            step.hold.inspect(|hold| hold.wait());
            step = compute(&request);
        }
        step.hold.as_ref().inspect(|hold| hold.wait());
        if step.overflows {
            return write_answer(
                &mut connection,
                &Answer::error(400, "prompt is too long"),
                || (),
            );
        }
        match step.failures.get(attempt).copied().or(step.always_fails) {
            Some(status) => write_answer(
                &mut connection,
                &Answer::error(status, "the script fails here"),
                || (),
            ),
            None => write_answer(&mut connection, &reply(&step, &request), || {
                step.hold_after_text.as_ref().inspect(|hold| hold.wait());
            }),
        }
    }

    /// Gives how often the same step was asked for before.
    fn record(&self, request: &ChatRequest) -> usize {
        let mut requests = self.requests.lock().unwrap();
        requests.push(request.clone());
        requests
            .iter()
            .filter(|other| (other.script, other.step) == (request.script, request.step))
            .count()
            - 1
    }

    fn step_for(&self, request: &ChatRequest) -> Step {
        let scripts = self.scripts.lock().unwrap();
        let steps = request
            .script
            .and_then(|number| scripts.get(number))
            .map_or(&[][..], Vec::as_slice);
        let step = steps
            .get(request.step)
            .or(steps.last().filter(|last| last.repeats));
        step.cloned().unwrap_or_else(|| say("Nothing more."))
    }
}

/// The step as a stream that keeps to the request's output cap and counts its tokens by size.
fn reply(step: &Step, request: &ChatRequest) -> Answer {
    let cap = request
        .output_cap()
        .map_or(usize::MAX, |cap| cap * BYTES_PER_TOKEN);
    let mut wanted = 0;
    let mut write = |template: &str| {
        let mut text = request.fill(template);
        let room = cap.saturating_sub(wanted);
        wanted += text.len();
        text.truncate(text.floor_char_boundary(room));
        text
    };
    let mut deltas = vec![json!({"role": "assistant", "content": write(&step.text)})];
    for (index, call) in step.calls.iter().enumerate() {
        let function = json!({"name": call.name, "arguments": write(&call.arguments)});
        let id = format!("call_{}", Uuid::now_v7().simple());
        deltas.push(json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}));
    }
    let finish = match (step.cut_off || wanted > cap, step.calls.is_empty()) {
        (true, _) => "length",
        (false, true) => "stop",
        (false, false) => "tool_calls",
    };
    let input = request.body.to_string().len().div_ceil(BYTES_PER_TOKEN);
    let output = wanted.min(cap).div_ceil(BYTES_PER_TOKEN);
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});

    let chunk = |delta: Value, finish: Option<&str>, usage: Option<Value>| {
        json!({
            "id": "scripted", "object": "chat.completion.chunk", "created": 0, "model": request.body["model"],
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage,
        })
    };
    let ending = [chunk(json!({}), Some(finish), Some(usage)), json!("[DONE]")];
    Answer::events(
        deltas
            .into_iter()
            .map(|delta| chunk(delta, None, None))
            .chain(ending),
    )
}
