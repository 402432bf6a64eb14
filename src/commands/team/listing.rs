//! `delegant agents`, `links` and `test-routing`.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use delegant_platform::model::text::headline;
use serde_json::{Value, json};

use super::client::{Client, Target};
use super::{aside, each, say, text};

/// How often the routing tests ask again while the server fetches its model or embeds the links.
const MAX_WAITS: u32 = 150;

fn table(target: &Target, rows: &[Value], columns: &[&str]) -> Result<()> {
    if target.json {
        return say(json!(rows));
    }
    let width = |column: &str| {
        rows.iter()
            .map(|row| text(&row[column]).chars().count())
            .fold(column.len(), usize::max)
            .min(100)
    };
    let line = |cell: &dyn Fn(&str) -> String| {
        let cells = columns
            .iter()
            .map(|column| format!("{:1$}", cell(column), width(column)));
        say(cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    line(&|column| column.to_uppercase())?;
    rows.iter()
        .try_for_each(|row| line(&|column| headline(text(&row[column]), 100)))
}

pub async fn agents(target: Target) -> Result<()> {
    table(
        &target,
        &target.connect().await?.items(&["agents"], &[]).await?,
        &["name", "kind", "state", "profile", "title"],
    )
}

#[derive(Args)]
pub struct Links {
    /// Only the links of this parent
    parent: Option<String>,
    #[command(flatten)]
    target: Target,
}

impl Links {
    pub async fn run(self) -> Result<()> {
        let path = self
            .parent
            .as_ref()
            .map_or(vec!["links"], |parent| vec!["agents", parent, "links"]);
        table(
            &self.target,
            &self.target.connect().await?.items(&path, &[]).await?,
            &["parent", "subagent", "capability"],
        )
    }
}

#[derive(Args)]
pub struct RoutingTests {
    /// The parents to test [default: all]
    parents: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl RoutingTests {
    pub async fn run(mut self) -> Result<()> {
        let client = self.target.connect().await?;
        let mut failed = 0;
        if self.parents.is_empty() {
            let parents = client
                .items(&["agents"], &[("kind", "agent"), ("state", "active")])
                .await?;
            self.parents.extend(
                parents
                    .iter()
                    .map(|parent| text(&parent["name"]).to_owned()),
            );
        }
        for parent in &self.parents {
            let mut checkup = settled(&client, parent).await?;
            failed += checkup["failed"].as_u64().unwrap_or_default();
            checkup["parent"] = json!(parent);
            if self.target.json {
                say(&checkup)
            } else {
                show(parent, &checkup)
            }?;
        }
        ensure!(failed == 0, "{failed} of the routing tests failed");
        Ok(())
    }
}

/// The result would otherwise depend on how long ago the server started.
async fn settled(client: &Client, parent: &str) -> Result<Value> {
    let mut checkup = Value::Null;
    for _ in 0..MAX_WAITS {
        checkup = client
            .get(&["agents", parent, "routing-tests"], &[])
            .await?;
        if checkup["improving"] != true {
            break;
        }
        aside(text(&checkup["note"]));
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    Ok(checkup)
}

fn show(parent: &str, checkup: &Value) -> Result<()> {
    for test in each(&checkup["tests"])
        .iter()
        .filter(|test| test["passed"] == false)
    {
        let task = headline(text(&test["task"]), 80);
        let chosen = test["chosen"].as_str().unwrap_or("nobody");
        say(format!(
            "failed: {task:?} is for {} and goes to {chosen}",
            text(&test["subagent"])
        ))?;
    }
    each(&checkup["warnings"])
        .iter()
        .try_for_each(|warning| say(format!("warning: {}", text(&warning["detail"]))))?;
    say(format!(
        "{parent}: {} passed and {} failed ({}).",
        checkup["passed"],
        checkup["failed"],
        text(&checkup["method"])
    ))
}
