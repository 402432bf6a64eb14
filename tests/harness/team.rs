//! A caller inside one team. Its paths go on from `/api/v1/teams/{team}`.

use std::fmt::Display;
use std::ops::Deref;

use reqwest::Method;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Client, Model, merged, text, until};

/// The default model of every test team's provider, which is named `main`.
pub const MODEL: &str = "scripted";
pub const PROVIDER_KEY: &str = "sk-kept-by-the-server";

#[derive(Clone)]
pub struct Team {
    pub name: String,
    /// The caller's.
    pub email: String,
    client: Client,
    operator: Client,
}

impl Team {
    pub async fn found(operator: &Client, name: &str, model: &Model) -> Self {
        let email = format!("admin@{name}.example.com");
        let client = operator
            .new_user(&email)
            .await
            .under(&format!("/api/v1/teams/{name}"));
        operator
            .post("/teams", json!({"name": name, "admin": email}))
            .await
            .ok();
        let provider = json!({
            "name": "main", "api": "openai-chat", "base_url": model.url, "api_key": PROVIDER_KEY, "default_model": MODEL,
        });
        client.post("/providers", provider).await.ok();
        Self {
            name: name.to_owned(),
            email,
            client,
            operator: operator.clone(),
        }
    }

    /// A new person with this role, signed in.
    pub async fn member(&self, role: &str) -> Self {
        let email = format!("{role}-{}@example.com", Uuid::now_v7().simple());
        let token = self.operator.new_user(&email).await.token.unwrap();
        self.put(&format!("/members/{email}"), json!({"role": role}))
            .await
            .ok();
        Self {
            email,
            ..self.with_token(&token)
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self {
            client: self.client.holding(token),
            ..self.clone()
        }
    }

    /// The same caller, at another node.
    pub fn at(&self, origin: &str) -> Self {
        let client = Client::at(origin).under(&format!("/api/v1/teams/{}", self.name));
        Self {
            client: client.holding(self.token.as_ref().unwrap()),
            ..self.clone()
        }
    }

    /// The holder of a new token of this agent.
    pub async fn as_agent(&self, name: &str) -> Self {
        self.with_token(text(
            &self
                .post(&format!("/agents/{name}/token"), json!({}))
                .await
                .ok()["token"],
        ))
    }

    /// The same caller, under `/api/v1`.
    pub fn outside(&self) -> Client {
        self.client.under("/api/v1")
    }

    /// Makes a parent. `settings` are more fields for `POST /agents`.
    pub async fn agent(&self, name: &str, settings: Value) -> Value {
        self.post(
            "/agents",
            merged(
                json!({"name": name, "kind": "agent", "bootstrap": false}),
                settings,
            ),
        )
        .await
        .ok()
    }

    /// Makes a subagent that is linked to `parent`.
    pub async fn subagent(&self, parent: &str, name: &str, settings: Value) -> Value {
        let link = json!({"parent": parent, "capability": format!("The work of a {name}")});
        self.agent(
            name,
            merged(json!({"kind": "subagent", "link": link}), settings),
        )
        .await
    }

    pub async fn upload(&self, name: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let query = String::from_iter(url::form_urlencoded::byte_serialize(name.as_bytes()));
        self.send(Method::POST, &format!("/files?name={query}"), bytes)
            .await
            .ok()
    }

    /// The run, once it has ended.
    pub async fn run(&self, agent: &str, input: impl Display) -> Value {
        self.start_with(agent, input, json!({"wait": true})).await
    }

    /// The run, as soon as it is accepted.
    pub async fn start(&self, agent: &str, input: impl Display) -> Value {
        self.start_with(agent, input, json!({})).await
    }

    /// `more` are more fields for `POST …/runs`, such as `wait` or `conversation_id`.
    pub async fn start_with(&self, agent: &str, input: impl Display, more: Value) -> Value {
        self.post(
            &format!("/agents/{agent}/runs"),
            merged(json!({"input": input.to_string()}), more),
        )
        .await
        .ok()
    }

    /// Takes a run, or its id.
    pub async fn finished(&self, run: &Value) -> Value {
        let path = Self::run_path(run, "");
        let ended = |run: &Value| !run["finished_at"].is_null();
        until("the run to end", async || {
            Some(self.get(&path).await.ok()).filter(ended)
        })
        .await
    }

    pub async fn cancel(&self, run: &Value) -> Value {
        self.post(&Self::run_path(run, "/cancel"), json!({}))
            .await
            .ok()
    }

    pub async fn children(&self, run: &Value) -> Vec<Value> {
        self.items(&format!("/runs?parent_run_id={}", text(&run["id"])))
            .await
    }

    pub async fn transcript(&self, run: &Value) -> Vec<Value> {
        self.items(&Self::run_path(run, "/transcript")).await
    }

    /// An agent's entries with this action or family of actions, or all of them for `""`.
    pub async fn audit(&self, agent: &str, action: &str) -> Vec<Value> {
        self.items(&format!("/agents/{agent}/audit?action={action}"))
            .await
    }

    /// The path of a run, given as itself or by its id, followed by `rest`.
    pub fn run_path(run: &Value, rest: &str) -> String {
        format!("/runs/{}{rest}", text(run.get("id").unwrap_or(run)))
    }
}

impl Deref for Team {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
