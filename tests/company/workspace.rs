//! A stand-in for Slack: its Web API, and Socket Mode. `bolt.py` shows that Slack's own library takes it for Slack.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio_tungstenite::tungstenite::{self, Message};

use super::*;
use crate::harness::wire::Listening;

pub const BOT_TOKEN: &str = "xoxb-kept-by-the-server";
pub const APP_TOKEN: &str = "xapp-kept-by-the-server";

#[derive(Default)]
pub struct State {
    users: HashMap<String, Value>,
    /// As they stand after any update.
    pub messages: Vec<Value>,
    /// Each one's bytes, once it is shared.
    pub files: Vec<Vec<u8>>,
    /// How many of the next messages are answered with 429.
    pub limited: u32,
    pub is_down: bool,
    /// For the socket. `null` drops it without a word.
    outgoing: VecDeque<Value>,
    pub acknowledged: Vec<Value>,
    sent: u32,
}

pub struct Workspace {
    pub api: Service,
    state: Arc<Mutex<State>>,
    _sockets: Listening,
}

impl Workspace {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let (for_sockets, for_api) = (state.clone(), state.clone());
        let sockets = Listening::start(move |connection| _ = hold_socket(connection, &for_sockets));
        let socket = format!("ws://{}/link?ticket=1", sockets.address);
        Self {
            api: Service::start(move |request| for_api.lock().unwrap().serve(request, &socket)),
            state,
            _sockets: sockets,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn add_user(&self, id: &str, email: &str, workspace: &str) {
        self.state().users.insert(
            id.to_owned(),
            json!({"id": id, "team_id": workspace, "profile": {"email": email}}),
        );
    }

    /// The event of a new message. In a channel whose id begins with D, it is a direct one.
    pub fn message(
        &self,
        channel: &str,
        user: &str,
        words: impl std::fmt::Display,
        more: Value,
    ) -> Value {
        let ts = self.state().next_ts();
        let event = match channel.starts_with('D') {
            true => json!({"type": "message", "channel_type": "im", "text": words.to_string()}),
            false => json!({"type": "app_mention", "text": format!("<@UBOT> {words}")}),
        };
        let event = merged(
            merged(event, json!({"channel": channel, "user": user, "ts": ts})),
            more,
        );
        json!({"type": "event_callback", "team_id": "T1", "api_app_id": "A1", "event_id": format!("Ev{ts}"), "event": event})
    }

    /// Gives the envelope's id.
    pub fn send(&self, payload: &Value) -> Value {
        let mut state = self.state();
        let kind = if payload["type"] == "block_actions" {
            "interactive"
        } else {
            "events_api"
        };
        let id = json!(state.next_ts());
        state.outgoing.push_back(json!({"type": kind, "envelope_id": id, "payload": payload, "accepts_response_payload": false}));
        id
    }

    pub async fn deliver(&self, payload: &Value) {
        let id = self.send(payload);
        until("the acknowledgement", async || {
            self.state().acknowledged.contains(&id).then_some(())
        })
        .await;
    }

    pub fn drop_socket(&self) {
        self.state().outgoing.push_back(Value::Null);
    }

    pub fn with(&self, words: &str) -> Vec<Value> {
        self.state()
            .messages
            .iter()
            .filter(|message| message.to_string().contains(words))
            .cloned()
            .collect()
    }

    /// The first message that has these words, once there is one.
    pub async fn said(&self, words: &str) -> Value {
        until(words, async || self.with(words).into_iter().next()).await
    }
}

/// A press of one of a message's buttons.
pub fn click(message: &Value, user: &str, button: usize) -> Value {
    let button = &message["blocks"].as_array().unwrap().last().unwrap()["elements"][button];
    json!({
        "type": "block_actions", "team": {"id": "T1"}, "user": {"id": user}, "channel": {"id": message["channel"]}, "message": message,
        "actions": [{"type": "button", "block_id": "b", "action_id": button["action_id"], "value": button["value"]}],
    })
}

fn hold_socket(connection: std::net::TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut socket = tungstenite::accept(connection).ok()?;
    socket
        .get_ref()
        .set_read_timeout(Some(Duration::from_millis(10)))
        .ok()?;
    socket
        .send(Message::text(json!({"type": "hello"}).to_string()))
        .ok()?;
    loop {
        match socket.read() {
            Ok(Message::Text(said)) => state
                .lock()
                .unwrap()
                .acknowledged
                .push(serde_json::from_str::<Value>(&said).ok()?["envelope_id"].take()),
            Err(tungstenite::Error::Io(error))
                if error.kind() == std::io::ErrorKind::WouldBlock => {}
            other => drop(other.ok()?),
        }
        let next = state.lock().unwrap().outgoing.pop_front();
        if let Some(envelope) = next {
            socket
                .send(Message::text(
                    envelope.as_object().map(|_| envelope.to_string())?,
                ))
                .ok()?;
        }
    }
}

impl State {
    fn next_ts(&mut self) -> String {
        self.sent += 1;
        format!("1700000000.{:06}", self.sent)
    }

    fn serve(&mut self, request: &Received, socket: &str) -> Answer {
        let method = request.path[1..].split('?').next().unwrap();
        let given = if request.body.is_object() {
            request.body.clone()
        } else {
            json!(fields_of(&request.bytes))
        };
        let token = if method == "apps.connections.open" {
            APP_TOKEN
        } else {
            BOT_TOKEN
        };
        let refusal = |error: &str| Answer::json(200, json!({"ok": false, "error": error}));
        let answer = match method {
            _ if self.is_down => return Answer::new(503, "text/html", "<h1>Down</h1>"),
            "upload" => {
                self.files.push(request.bytes.clone());
                return Answer::new(200, "text/plain", "OK");
            }
            _ if request.headers.get("authorization") != Some(&format!("Bearer {token}")) => {
                return refusal("invalid_auth");
            }
            "files/costs.csv" => return Answer::new(200, "text/csv", "storage,12"),
            "auth.test" => {
                json!({"team_id": "T1", "team": "Example", "user_id": "UBOT", "bot_id": "B1"})
            }
            "apps.connections.open" => json!({"url": socket}),
            "users.info" | "users.lookupByEmail" => {
                match self.users.values().find(|user| {
                    user["id"] == given["user"] || user["profile"]["email"] == given["email"]
                }) {
                    Some(user) => json!({"user": user}),
                    None => return refusal("user_not_found"),
                }
            }
            "chat.postMessage" if self.limited > 0 => {
                self.limited -= 1;
                return Answer::json(429, json!({"ok": false, "error": "ratelimited"}))
                    .header("retry-after", 1);
            }
            "chat.postMessage" | "chat.postEphemeral" => {
                let blocks = given["blocks"].as_array().into_iter().flatten();
                if given["blocks"].to_string().matches("## ").count() > 50 {
                    return refusal("invalid_blocks");
                }
                if blocks
                    .filter_map(|block| block["text"].as_str())
                    .map(|text| text.chars().count())
                    .sum::<usize>()
                    > 12_000
                {
                    return refusal("msg_too_long");
                }
                let place = json!({"channel": text(&given["channel"]).replacen('U', "D", 1), "ts": self.next_ts()});
                self.messages.push(merged(given, place.clone()));
                place
            }
            "chat.update" => {
                let Some(message) = self
                    .messages
                    .iter_mut()
                    .find(|message| message["ts"] == given["ts"])
                else {
                    return refusal("message_not_found");
                };
                *message = merged(message.clone(), given);
                json!({"ts": message["ts"]})
            }
            "files.getUploadURLExternal" => {
                json!({"upload_url": format!("http://{}/upload", request.headers["host"]), "file_id": "F1"})
            }
            "files.completeUploadExternal" => {
                self.messages.push(given);
                json!({"files": [{"id": "F1"}]})
            }
            _ => return refusal("unknown_method"),
        };
        Answer::json(200, merged(answer, json!({"ok": true})))
    }
}
