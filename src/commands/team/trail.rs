//! `delegant audit tail` and `audit export`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::BoolishValueParser;
use reqwest::Method;
use serde_json::Value;

use super::client::{self, Client, Target};
use super::{each, say, text};

#[derive(Args)]
pub struct Tail {
    /// Only this agent's entries
    agent: Option<String>,
    /// How many past entries to begin with
    #[arg(
        short = 'n',
        long,
        env = "DELEGANT_LINES",
        default_value_t = 20,
        value_name = "COUNT"
    )]
    lines: usize,
    /// Only this action or family of actions, as in tool.called or tool
    #[arg(long, env = "DELEGANT_ACTION")]
    action: Option<String>,
    /// Stop after the past entries
    #[arg(long, env = "DELEGANT_ONCE", value_parser = BoolishValueParser::new())]
    once: bool,
    #[command(flatten)]
    target: Target,
}

fn path<'a>(agent: &'a Option<String>, rest: &[&'a str]) -> Vec<&'a str> {
    agent
        .iter()
        .flat_map(|agent| ["agents", agent.as_str()])
        .chain(rest.iter().copied())
        .collect()
}

impl Tail {
    pub async fn run(self) -> Result<()> {
        let client = self.target.connect().await?;
        let mut entries = self
            .newest(&client, self.lines.max(1), &Value::Null)
            .await?;
        let mut last = entries
            .first()
            .map_or(Value::Null, |entry| entry["hash"].clone());
        entries.truncate(self.lines);
        loop {
            entries.iter().rev().try_for_each(|entry| {
                if self.target.json {
                    say(entry)
                } else {
                    say(line(entry))
                }
            })?;
            if self.once {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            entries = self.newest(&client, usize::MAX, &last).await?;
            last = entries.first().map_or(last, |entry| entry["hash"].clone());
        }
    }

    /// Newest first, back to the entry with the given hash.
    async fn newest(&self, client: &Client, most: usize, seen: &Value) -> Result<Vec<Value>> {
        let mut entries = Vec::new();
        let mut page = Value::Null;
        loop {
            let query = [
                ("order", "desc"),
                ("action", self.action.as_deref().unwrap_or_default()),
                ("cursor", text(&page["next_cursor"])),
            ];
            page = client.get(&path(&self.agent, &["audit"]), &query).await?;
            for entry in each(&page["items"]) {
                if entry["hash"] == *seen || entries.len() >= most {
                    return Ok(entries);
                }
                entries.push(entry.clone());
            }
            if page["next_cursor"].is_null() {
                return Ok(entries);
            }
        }
    }
}

fn line(entry: &Value) -> String {
    let actor = [
        &entry["actor"]["name"],
        &entry["actor"]["id"],
        &entry["actor"]["type"],
    ]
    .into_iter()
    .find_map(Value::as_str);
    let about = ["tool", "subagent", "model", "file", "name", "status"]
        .iter()
        .filter_map(|key| entry["detail"][key].as_str());
    let time = text(&entry["time"]);
    let action = text(&entry["action"]);
    let outcome = text(&entry["outcome"]);
    let about = about.collect::<Vec<_>>().join(" ").replace('\n', " ");
    format!(
        "{time}  {outcome:6}  {action:20}  {}  {about}",
        actor.unwrap_or_default()
    )
    .trim_end()
    .to_owned()
}

#[derive(Args)]
pub struct Export {
    /// The agent whose chain it is [default: the team's own chain]
    agent: Option<String>,
    /// The file to write [default: standard output]
    #[arg(short, long, env = "DELEGANT_OUTPUT", value_name = "FILE")]
    output: Option<PathBuf>,
    /// CSV is for spreadsheets, and can't be verified
    #[arg(long, env = "DELEGANT_FORMAT", default_value = "ndjson", value_parser = ["ndjson", "csv"])]
    format: String,
    #[command(flatten)]
    target: Target,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let request = self.target.connect().await?.request(
            Method::GET,
            &path(&self.agent, &["audit", "export"]),
            &[("format", &self.format)],
        );
        let mut response = client::send(request).await?;
        let Some(file) = &self.output else {
            while let Some(chunk) = response.chunk().await? {
                std::io::stdout().write_all(&chunk)?;
            }
            return Ok(());
        };
        // An export that breaks off must not replace an earlier one.
        let unwritable = || format!("Can't write {}", file.display());
        let folder = std::path::absolute(file)?
            .parent()
            .with_context(unwritable)?
            .to_owned();
        let mut draft = tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?;
        let mut bytes = 0;
        while let Some(chunk) = response.chunk().await? {
            draft.write_all(&chunk)?;
            bytes += chunk.len();
            if std::io::stderr().is_terminal() {
                eprint!("{} KiB\r", bytes / 1024);
            }
        }
        draft.persist(file).with_context(unwritable)?;
        super::aside(format!("Wrote {bytes} bytes to {}.", file.display()));
        Ok(())
    }
}
