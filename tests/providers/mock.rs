//! A provider on loopback that plays prepared answers and keeps the requests it received.

use std::io::Read;
use std::net::TcpListener;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use delegant_platform::model::endpoint::{Api, Endpoint};
use delegant_platform::model::reply::Reply;
use delegant_runtime::model::{Message, ModelError, Models, Request, Retries, ToolSpec};
use delegant_runtime::outbound::Outbound;
use serde_json::{Value, json};
use tokio::sync::Notify;
use uuid::Uuid;

pub use crate::harness::wire::{Answer, Ending};
use crate::harness::wire::{Received, read_request, write_answer};

pub const KEY: &str = "sk-test-4f9a71c2";

/// Mocks close each connection, so tests on different runtimes can share a client.
static OUTBOUND: LazyLock<Outbound> = LazyLock::new(|| Outbound::new().unwrap());
static TOOLS: LazyLock<[ToolSpec; 1]> = LazyLock::new(|| [tool("read")]);

pub fn tool(name: &str) -> ToolSpec {
    let parameters = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    ToolSpec::new(name, "Reads a \"file\".", &parameters)
}

pub fn request(messages: Vec<Message<'_>>) -> Request<'_> {
    Request {
        model: "m",
        system: "Be brief.",
        tools: &*TOOLS,
        messages,
        ..Request::default()
    }
}

pub fn greeting() -> Request<'static> {
    request(vec![Message::User("Hello.")])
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
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        let mock = Self {
            endpoint: Endpoint {
                id: Uuid::nil(),
                api,
                base_url,
                api_key: KEY.into(),
                headers: Vec::new(),
                may_be_private: true,
            },
            models: Models::new(OUTBOUND.clone()),
            hung_up: Arc::default(),
            received: Arc::default(),
        };
        let answers: Vec<_> = answers.into_iter().collect();
        let (received, hung_up) = (mock.received.clone(), mock.hung_up.clone());
        std::thread::spawn(move || {
            let mut playing = answers.iter().chain(answers.last().into_iter().cycle());
            for mut connection in listener.incoming().flatten() {
                // A client with a short timeout may leave before it has asked, and the mock lists no models.
                let Some(request) =
                    read_request(&connection).filter(|request| request.method != "GET")
                else {
                    continue;
                };
                let answer = playing.next().unwrap();
                received.lock().unwrap().push(request);
                write_answer(&mut connection, answer, || ());
                if answer.ending == Ending::Stalled {
                    connection.read_to_end(&mut Vec::new()).ok();
                    hung_up.notify_one();
                }
            }
        });
        mock
    }

    /// With the quick retries that a run always makes, and without their waits.
    pub async fn call(&self, request: &Request<'_>) -> Result<Reply, ModelError> {
        let retries = Retries {
            first_wait: Duration::ZERO,
            patience: Duration::ZERO,
        };
        let mut retried = 0;
        loop {
            match self.call_once(request).await {
                Err(error) if retries.wait(&error, retried, Duration::ZERO).is_some() => {
                    retried += 1
                }
                outcome => return outcome,
            }
        }
    }

    pub async fn call_once(&self, request: &Request<'_>) -> Result<Reply, ModelError> {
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
    let results = reply.calls().map(|call| Message::Result {
        call,
        content: "contents",
        is_error: false,
    });
    let opening = [Message::User("Hello."), Message::Assistant(reply)];
    opening
        .into_iter()
        .chain(results)
        .chain([Message::User("Go on.")])
        .collect()
}
