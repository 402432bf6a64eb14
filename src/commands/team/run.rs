//! `delegant run`: the agent's words on standard output, and its delegations and tool calls beside them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use futures_util::StreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use sse_stream::SseStream;

use super::client::{self, Client, Refusal, Target};
use super::{aside, attachments, print, say, text};

/// A run outlasts a restart of the server, so this waits for one.
const RECONNECTS: u32 = 60;
const LOOK_FOR_APPROVALS: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Run {
    /// The agent's name
    agent: String,
    /// The message, or - to read it from standard input
    input: String,
    /// Continue this conversation
    #[arg(long, env = "DELEGANT_CONVERSATION", value_name = "ID")]
    conversation: Option<String>,
    /// The repository that its directory starts from
    #[arg(long, env = "DELEGANT_REPOSITORY", value_name = "NAME")]
    repository: Option<String>,
    /// The branch, tag or commit of that repository
    #[arg(long = "ref", env = "DELEGANT_REF", value_name = "REF")]
    git_ref: Option<String>,
    /// Give it this file. Repeat the flag for more
    #[arg(long = "file", env = "DELEGANT_FILE", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Save the files that it and its subagents share in this folder
    #[arg(long, env = "DELEGANT_SAVE_TO", value_name = "FOLDER")]
    save_to: Option<PathBuf>,
    /// Let neither the agent nor its subagents change anything
    #[arg(long, env = "DELEGANT_READ_ONLY", value_parser = BoolishValueParser::new())]
    read_only: bool,
    #[command(flatten)]
    target: Target,
}

impl Run {
    pub async fn run(self) -> Result<()> {
        let client = self.target.connect().await?;
        let input = if self.input == "-" {
            std::io::read_to_string(std::io::stdin())?
        } else {
            self.input
        };
        let mut request = json!({"input": input, "conversation_id": self.conversation, "repository": self.repository, "read_only": self.read_only});
        // Left out unless they are given, so that a server of an earlier release takes the request.
        if let Some(git_ref) = self.git_ref {
            request["ref"] = git_ref.into();
        }
        if !self.files.is_empty() {
            request["files"] = attachments::upload_all(&client, &self.files).await?.into();
        }
        let run = client
            .post(&["agents", &self.agent, "runs"], &request)
            .await?;
        let id = text(&run["id"]);
        let conversation = text(&run["conversation_id"]);
        let mut screen = Screen {
            is_quiet: self.target.json,
            ..Screen::default()
        };
        tokio::select! {
            followed = screen.follow(&client, id) => followed?,
            () = show_approvals(&client, conversation) => {}
            _ = tokio::signal::ctrl_c() => drop(client.post(&["runs", id, "cancel"], &json!({})).await?),
        }
        let run = client.get(&["runs", id], &[]).await?;
        attachments::fetch_shared(&client, &run, self.save_to.as_deref()).await?;
        if self.target.json {
            say(&run)?;
        } else {
            let tokens: u64 = ["input_tokens", "output_tokens"]
                .iter()
                .filter_map(|kind| run["usage"][kind].as_u64())
                .sum();
            aside(format!(
                "{tokens} tokens, ${:.4}. Continue with --conversation {conversation}",
                run["usage"]["cost_usd"].as_f64().unwrap_or_default()
            ));
        }
        ensure!(
            run["status"] == "completed",
            "The run ended as {}. {}",
            text(&run["status"]),
            super::inert(text(&run["error"]))
        );
        Ok(())
    }
}

/// A child's requests are no event of its parent. It never ends.
async fn show_approvals(client: &Client, conversation: &str) {
    let mut shown = HashSet::new();
    loop {
        tokio::time::sleep(LOOK_FOR_APPROVALS).await;
        let pending = client
            .items(&["approvals"], &[("conversation_id", conversation)])
            .await
            .unwrap_or_default();
        for request in pending
            .iter()
            .filter(|request| shown.insert(request["id"].to_string()))
        {
            aside(format!(
                "? {} waits for approval of {}",
                text(&request["agent"]),
                text(&request["tool"])
            ));
        }
    }
}

#[derive(Default)]
struct Screen {
    is_quiet: bool,
    last_event: String,
    /// Of the reply that is being written.
    printed: String,
    draft: String,
    subagents: HashMap<String, String>,
}

impl Screen {
    async fn follow(&mut self, client: &Client, run: &str) -> Result<()> {
        for attempt in 1.. {
            let mut request = client.request(Method::GET, &["runs", run, "events"], &[]);
            if !self.last_event.is_empty() {
                request = request.header("last-event-id", &self.last_event);
            }
            match client::send(request).await {
                Err(error) if error.is::<Refusal>() || attempt >= RECONNECTS => return Err(error),
                Err(_) => {}
                Ok(response) => {
                    let mut events =
                        std::pin::pin!(SseStream::from_bytes_stream(response.bytes_stream()));
                    self.draft.clear();
                    while let Some(Ok(event)) = events.next().await {
                        self.last_event = event.id.unwrap_or_else(|| self.last_event.clone());
                        match event.event.as_deref() {
                            Some("run.ended") => return Ok(()),
                            Some(name) if !self.is_quiet => self.show(
                                name,
                                &serde_json::from_str(&event.data.unwrap_or_default())?,
                            )?,
                            _ => {}
                        }
                    }
                }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }

    fn show(&mut self, event: &str, data: &Value) -> Result<()> {
        match event {
            "text" => self.write(self.draft.clone() + text(&data["text"]))?,
            "text.reset" => self.draft.clear(),
            "message" if data["role"] == "assistant" => {
                self.write(text(&data["content"]).to_owned())?;
                self.draft.clear();
                if !std::mem::take(&mut self.printed).is_empty() {
                    print("\n")?;
                }
            }
            "message" if data["failure"].is_string() => aside(format!(
                "! {}: {}",
                text(&data["name"]),
                text(&data["failure"])
            )),
            "tool.called" if !text(&data["name"]).starts_with("Task") => {
                aside(format!("· {}", text(&data["name"])))
            }
            "task.started" => {
                self.subagents.insert(
                    text(&data["task_id"]).to_owned(),
                    text(&data["subagent"]).to_owned(),
                );
                aside(format!(
                    "→ {}: {}",
                    text(&data["subagent"]),
                    text(&data["description"])
                ));
            }
            "task.ended" => aside(format!(
                "← {}: {}",
                self.subagents
                    .get(text(&data["task_id"]))
                    .map_or("", String::as_str),
                text(&data["status"])
            )),
            _ => {}
        }
        Ok(())
    }

    /// Prints what is new in the reply. One that starts again with other words starts on a new line.
    fn write(&mut self, reply: String) -> Result<()> {
        if !self.printed.starts_with(&reply) {
            print(
                reply
                    .strip_prefix(&self.printed)
                    .map_or_else(|| format!("\n{reply}"), str::to_owned),
            )?;
            self.printed.clone_from(&reply);
        }
        self.draft = reply;
        Ok(())
    }
}
