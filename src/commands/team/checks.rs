//! `delegant test`: an agent's saved checks, for CI.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use serde_json::json;

use super::client::Target;
use super::{each, say, text};

const LOOK_EVERY: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Test {
    /// The agent whose checks are run
    agent: String,
    /// Try its draft in place of the live agent
    #[arg(long, env = "DELEGANT_DRAFT", value_parser = BoolishValueParser::new())]
    draft: bool,
    #[command(flatten)]
    target: Target,
}

impl Test {
    pub async fn run(self) -> Result<()> {
        let client = self.target.connect().await?;
        let mut ran = client
            .post(
                &["agents", &self.agent, "check-runs"],
                &json!({"draft": self.draft}),
            )
            .await?;
        // One long request would be cut off by a proxy.
        while ran["finished_at"].is_null() {
            tokio::time::sleep(LOOK_EVERY).await;
            ran = client.get(&["check-runs", text(&ran["id"])], &[]).await?;
        }
        if self.target.json {
            say(&ran)?;
        } else {
            for item in each(&ran["items"]) {
                let verdict = if item["passed"] == true {
                    "passed"
                } else {
                    "failed"
                };
                let judged = if item["judgement"].is_null() {
                    ""
                } else {
                    " (with a model's judgement)"
                };
                say(format!("{verdict}: {}{judged}", text(&item["name"])))?;
                each(&item["failures"])
                    .iter()
                    .try_for_each(|why| say(format!("  {}", text(why))))?;
            }
            say(format!(
                "{}: {} passed and {} failed.",
                self.agent, ran["passed"], ran["failed"]
            ))?;
        }
        ensure!(ran["failed"] == 0, "{} of the checks failed", ran["failed"]);
        Ok(())
    }
}
