//! Finding the server and the team, and calling their API.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use clap::builder::BoolishValueParser;
use reqwest::{Method, RequestBuilder, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::{each, text};

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Target {
    /// The server [default: the one you signed in to]
    #[arg(long, env = "DELEGANT_SERVER", value_name = "URL")]
    pub server: Option<Url>,
    /// The team [default: the one you chose then]
    #[arg(long, env = "DELEGANT_TEAM", value_name = "NAME")]
    pub team: Option<String>,
    /// An API key or an agent's token, in place of your login
    #[arg(long, env = "DELEGANT_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Where the login is kept [default: in your configuration folder]
    #[arg(long, env = "DELEGANT_LOGIN_FILE", value_name = "FILE")]
    login_file: Option<PathBuf>,
    /// Print JSON, for programs
    #[arg(long, env = "DELEGANT_JSON", value_parser = BoolishValueParser::new())]
    pub json: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub server: Url,
    pub team: Option<String>,
    pub token: String,
}

impl Target {
    pub fn login_file(&self) -> Result<PathBuf> {
        let usual = || Some(dirs::config_dir()?.join("delegant").join("login.json"));
        self.login_file
            .clone()
            .or_else(usual)
            .context("There is no configuration folder. Set --login-file")
    }

    pub fn server(&self) -> Result<Url> {
        let usual = || {
            self.saved()
                .map_or_else(|| "http://127.0.0.1:8080".parse(), |saved| Ok(saved.server))
        };
        Ok(self.server.clone().map_or_else(usual, Ok)?)
    }

    fn saved(&self) -> Option<Saved> {
        serde_json::from_slice(&std::fs::read(self.login_file().ok()?).ok()?).ok()
    }

    pub async fn connect(&self) -> Result<Client> {
        let server = self.server()?;
        // A login is never sent to another server than its own.
        let saved = self
            .saved()
            .filter(|saved| saved.server.origin() == server.origin());
        let token = self
            .token
            .clone()
            .or_else(|| Some(saved.as_ref()?.token.clone()));
        let mut client = Client::new(
            server,
            token.context("Sign in with `delegant login`, or set DELEGANT_TOKEN")?,
        )?;
        let team = match self
            .team
            .clone()
            .or_else(|| saved.filter(|_| self.token.is_none())?.team)
        {
            Some(team) => team,
            None => client
                .only_team()
                .await?
                .context("Name the team with --team")?,
        };
        client.base = client.url(&["teams", &team]);
        Ok(client)
    }
}

pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: String,
}

impl Client {
    /// Under `/api/v1`.
    #[expect(
        clippy::disallowed_methods,
        reason = "the command line calls only its user's own server"
    )]
    pub fn new(server: Url, token: String) -> Result<Self> {
        let http = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(10))
            .build()?;
        let base = server
            .join("/api/v1")
            .ok()
            .filter(|base| base.scheme().starts_with("http"));
        Ok(Self {
            http,
            base: base.context("The server's address begins with https:// or http://")?,
            token,
        })
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path);
        }
        url
    }

    pub fn request(&self, method: Method, path: &[&str], query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.url(path);
        url.query_pairs_mut()
            .extend_pairs(query.iter().filter(|(_, value)| !value.is_empty()));
        self.http
            .request(method, url)
            .bearer_auth(self.token.trim())
    }

    pub async fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        json(self.request(Method::GET, path, query)).await
    }

    pub async fn post(&self, path: &[&str], body: &Value) -> Result<Value> {
        json(self.request(Method::POST, path, &[]).json(body)).await
    }

    /// A whole list, through all its pages.
    pub async fn items(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut page = Value::Null;
        loop {
            page = self
                .get(
                    path,
                    &[
                        query,
                        &[("limit", "1000"), ("cursor", text(&page["next_cursor"]))],
                    ]
                    .concat(),
                )
                .await?;
            items.extend_from_slice(each(&page["items"]));
            if page["next_cursor"].is_null() {
                return Ok(items);
            }
        }
    }

    pub async fn only_team(&self) -> Result<Option<String>> {
        let mut teams = self.items(&["teams"], &[]).await?;
        if teams.len() > 1 {
            teams.retain(|team| !team["role"].is_null());
        }
        Ok(if let [only] = &teams[..] {
            Some(text(&only["name"]).to_owned())
        } else {
            None
        })
    }
}

/// The server's problem document.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub code: String,
    pub detail: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&super::inert(&self.detail))
    }
}

impl std::error::Error for Refusal {}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(|error| {
        let origin = error
            .url()
            .map(|url| url.origin().ascii_serialization())
            .unwrap_or_default();
        anyhow!(
            "Can't reach {origin}: {}",
            anyhow::Error::from(error).root_cause()
        )
    })?;
    match response.status() {
        status if status.is_success() => Ok(response),
        status => match response.json::<Refusal>().await {
            Ok(refusal) => Err(refusal.into()),
            Err(_) => bail!("The server answered {status}"),
        },
    }
}

pub async fn json(request: RequestBuilder) -> Result<Value> {
    send(request)
        .await?
        .json()
        .await
        .context("The answer is not JSON. Is that a Delegant server?")
}
