//! The little HTTP that a stand-in for another server needs: one request and one answer to a connection.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
    pub ending: Ending,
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
        Self {
            status,
            headers,
            body: body.to_string(),
            ending: Ending::Clean,
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    /// A string is sent without its quotes, for `[DONE]`.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let lines =
            events
                .into_iter()
                .map(|event| match (event.as_str(), event["type"].as_str()) {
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
        Self {
            body: self.body.replace(from, to),
            ..self
        }
    }
}

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub bytes: Vec<u8>,
    /// `null` if it is not JSON.
    pub body: Value,
}

pub fn read_request(connection: &TcpStream) -> Option<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let fields = head
        .get(1..)?
        .iter()
        .map(|line| line.split_once(':').unwrap());
    let headers: HashMap<_, _> = fields
        .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
        .collect();
    let mut bytes = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |length| length.parse().unwrap())
    ];
    reader.read_exact(&mut bytes).ok()?;
    let [method, path] = [0, 1].map(|word| head[0].split(' ').nth(word).unwrap().to_owned());
    Some(Received {
        method,
        path,
        headers,
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        bytes,
    })
}

/// `pause` is called once the body's first event is on its way.
pub fn write_answer(connection: &mut TcpStream, answer: &Answer, pause: impl FnOnce()) {
    let length = answer.body.len() + usize::from(answer.ending != Ending::Clean);
    let headers: String = answer
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let head = format!(
        "HTTP/1.1 {} Mock\r\nconnection: close\r\ncontent-length: {length}\r\n",
        answer.status
    );
    let (first, rest) = answer
        .body
        .split_at(answer.body.find("\n\n").map_or(0, |end| end + 2));
    connection.set_nodelay(true).ok();
    // A client that has had enough closes early.
    connection
        .write_all(format!("{head}{headers}\r\n{first}").as_bytes())
        .ok();
    pause();
    connection.write_all(rest.as_bytes()).ok();
}

/// Serves each connection to a free loopback port on a thread of its own, until it is dropped.
pub struct Listening {
    pub address: SocketAddr,
    closed: Arc<AtomicBool>,
}

impl Listening {
    pub fn start(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> Self {
        let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
        let listening = Self {
            address: listener.local_addr().unwrap(),
            closed: Arc::default(),
        };
        let closed = listening.closed.clone();
        std::thread::spawn(move || {
            for connection in listener
                .incoming()
                .flatten()
                .take_while(|_| !closed.load(Ordering::SeqCst))
            {
                let serve = serve.clone();
                std::thread::spawn(move || serve(connection));
            }
        });
        listening
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that waits to accept.
        TcpStream::connect(self.address).ok();
    }
}
