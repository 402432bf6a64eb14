//! Other systems on loopback: a stand-in that keeps what it is sent, and programs that others wrote.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::until;
use super::wire::{Answer, Listening, Received, read_request, write_answer};

pub struct Service {
    /// Its origin.
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
    _listening: Listening,
}

impl Service {
    pub fn start(answer: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let log = received.clone();
        let listening = Listening::start(move |mut connection| {
            let Some(request) = read_request(&connection) else {
                return;
            };
            log.lock().unwrap().push(request.clone());
            write_answer(&mut connection, &answer(&request), || ());
        });
        Self {
            url: format!("http://{}", listening.address),
            received,
            _listening: listening,
        }
    }

    /// It answers everything with 200.
    pub fn agreeable() -> Self {
        Self::start(|_| Answer::json(200, json!({"fine": true})))
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    /// The request with this index, once it has come.
    pub async fn nth(&self, index: usize) -> Received {
        until("a request", async || self.received().into_iter().nth(index)).await
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// A server that ends when it is dropped.
pub struct Program(Child);

impl Program {
    pub async fn listening_on(port: u16, command: &mut Command) -> Self {
        let program = Self(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        until("the program to listen", async || {
            TcpStream::connect(("127.0.0.1", port)).ok()
        })
        .await;
        program
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs a script with one JSON argument, and gives the JSON that it prints. `tests/requirements.txt` has its packages.
pub async fn python(script: &str, given: Value) -> Value {
    let mut command = tokio::process::Command::new("python3");
    let output = command
        .args([script, &given.to_string()])
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .await
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}
