//! The little HTTP that a stand-in for a provider needs: one request and one answer to a connection.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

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

pub fn read_request(connection: &TcpStream) -> Option<Received> {
    let mut reader = BufReader::new(connection);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let fields = head.get(1..)?.iter().map(|line| line.split_once(':').unwrap());
    let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    reader.read_exact(&mut body).ok()?;
    let path = head[0].split(' ').nth(1).unwrap().to_owned();
    Some(Received { path, headers, body: serde_json::from_slice(&body).unwrap() })
}

/// `pause` is called once the body's first event is on its way.
pub fn write_answer(connection: &mut TcpStream, answer: &Answer, pause: impl FnOnce()) {
    let length = answer.body.len() + usize::from(answer.ending != Ending::Clean);
    let headers: String = answer.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("HTTP/1.1 {} Mock\r\nconnection: close\r\ncontent-length: {length}\r\n", answer.status);
    let (first, rest) = answer.body.split_at(answer.body.find("\n\n").map_or(0, |end| end + 2));
    connection.set_nodelay(true).ok();
    // A client that has had enough closes early.
    connection.write_all(format!("{head}{headers}\r\n{first}").as_bytes()).ok();
    pause();
    connection.write_all(rest.as_bytes()).ok();
}
