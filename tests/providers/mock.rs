//! A provider on loopback that plays prepared answers and keeps the requests it received.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use delegant_platform::endpoint::{Api, Endpoint};
use delegant_platform::reply::Reply;
use delegant_runtime::model::{Message, ModelError, Models, Request, ToolSpec};
use delegant_runtime::outbound::Outbound;
use serde_json::{Value, json};
use tokio::sync::Notify;

pub const KEY: &str = "sk-test-4f9a71c2";

/// Mocks close each connection, so tests on different runtimes can share a client.
static OUTBOUND: LazyLock<Outbound> = LazyLock::new(|| Outbound::new().unwrap());
static TOOLS: LazyLock<[ToolSpec; 1]> = LazyLock::new(|| [tool("read")]);

pub fn tool(name: &str) -> ToolSpec {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    ToolSpec { name: name.into(), description: "Reads a file.".into(), parameters }
}

pub fn request(messages: Vec<Message<'_>>) -> Request<'_> {
    Request { model: "m", system: "Be brief.", tools: &*TOOLS, messages, max_output_tokens: None, for_subagent: false }
}

pub fn greeting() -> Request<'static> {
    request(vec![Message::User("Hello.")])
}

#[derive(Clone)]
pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Clean,
    /// The connection closes short of the announced length.
    Severed,
    /// The connection stays open and silent until the client closes it.
    Stalled,
}

impl Answer {
    pub fn new(status: u16, media_type: &str, body: impl ToString) -> Self {
        let headers = vec![("content-type", media_type.to_owned())];
        Self { status, headers, body: body.to_string(), ending: Ending::Clean }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    /// A string is sent without its quotes, for `[DONE]`.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let lines = events.into_iter().map(|event| match (event.as_str(), event["type"].as_str()) {
            (Some(text), _) => format!("data: {text}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        });
        Self::new(200, "text/event-stream", lines.collect::<String>())
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    pub fn rewritten(self, from: &str, to: &str) -> Self {
        assert!(self.body.contains(from), "the answer has no {from}");
        Self { body: self.body.replace(from, to), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Mock {
    pub endpoint: Endpoint,
    pub models: Models,
    /// Signalled when the client closes a stalled connection.
    pub hung_up: Arc<Notify>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// Plays the answers in order, and the last one from then on.
    pub fn new(api: Api, answers: impl IntoIterator<Item = Answer>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap()).parse().unwrap();
        let mock = Self {
            endpoint: Endpoint { api, base_url, api_key: KEY.into(), may_be_private: true },
            models: Models::new(OUTBOUND.clone()).with_backoff(Duration::ZERO),
            hung_up: Arc::default(),
            received: Arc::default(),
        };
        let answers: Vec<_> = answers.into_iter().collect();
        let (received, hung_up) = (mock.received.clone(), mock.hung_up.clone());
        std::thread::spawn(move || {
            for (index, mut connection) in listener.incoming().flatten().enumerate() {
                let answer = &answers[index.min(answers.len() - 1)];
                // A client with a short timeout may leave before it has asked.
                let Some(request) = read_request(&connection) else { continue };
                received.lock().unwrap().push(request);
                write_answer(&mut connection, answer);
                if answer.ending == Ending::Stalled {
                    connection.read_to_end(&mut Vec::new()).ok();
                    hung_up.notify_one();
                }
            }
        });
        mock
    }

    pub async fn call(&self, request: &Request<'_>) -> Result<Reply, ModelError> {
        self.models.call(&self.endpoint, request, &|_| {}).await
    }

    /// The reply to a greeting, as it is after being stored and loaded.
    pub async fn reply(&self) -> Reply {
        let reply = self.call(&greeting()).await.unwrap();
        serde_json::from_str(&serde_json::to_string(&reply).unwrap()).unwrap()
    }

    pub async fn failure(&self) -> String {
        self.call(&greeting()).await.unwrap_err().to_string()
    }

    /// The body sent for a conversation that goes on after `reply`, each of whose calls has a result.
    pub async fn body_after(&self, reply: &Reply) -> Value {
        self.call(&request(continued(reply))).await.unwrap();
        self.last().body
    }

    pub fn count(&self) -> usize {
        self.received.lock().unwrap().len()
    }

    pub fn last(&self) -> Received {
        self.received.lock().unwrap().last().unwrap().clone()
    }
}

pub fn continued(reply: &Reply) -> Vec<Message<'_>> {
    let results = reply.calls().map(|call| Message::Result { call, content: "contents", is_error: false });
    let opening = [Message::User("Hello."), Message::Assistant(reply)];
    opening.into_iter().chain(results).chain([Message::User("Go on.")]).collect()
}

fn read_request(connection: &TcpStream) -> Option<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = head.get(1..)?.iter().map(|line| line.split_once(':').unwrap());
    let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    reader.read_exact(&mut body).ok()?;
    let path = head[0].split(' ').nth(1).unwrap().to_owned();
    Some(Received { path, headers, body: serde_json::from_slice(&body).unwrap() })
}

fn write_answer(connection: &mut TcpStream, answer: &Answer) {
    let length = answer.body.len() + usize::from(answer.ending != Ending::Clean);
    let headers: String = answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {} Mock\r\nconnection: close\r\ncontent-length: {length}\r\n", answer.status);
    // A client that has had enough closes early.
    connection.write_all(format!("{head}{headers}\r\n{}", answer.body).as_bytes()).ok();
}
