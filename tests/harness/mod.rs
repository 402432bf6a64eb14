//! A server in this process, callers for its API, and a model that plays scripts.
//!
//! ```ignore
//! let (app, team) = TestApp::with_team().await;
//! let child = app.model.script([say("The backups are fine.")]);
//! let run = team.run("lead", app.model.script([calls([task("dba", &child)]), say("Done.")])).await;
//! assert_eq!(team.children(&run).await[0]["report"]["summary"], "The backups are fine.");
//! ```

mod app;
pub mod binary;
mod client;
mod database;
mod events;
mod model;
mod property;
mod service;
mod steps;
mod team;
pub mod wire;

use std::time::{Duration, Instant};

pub use app::{OPERATOR, OtherNode, PASSWORD, TestApp};
pub use client::{Client, Response};
pub use database::Database;
pub use events::{Event, Events};
pub use model::{ChatRequest, Model, Script};
pub use property::for_all;
use serde_json::Value;
pub use service::{Program, Service, free_port, python};
pub use steps::{
    Call, Hold, NEWEST_TASK, Step, call, calls, computed, nth_task, overflow, raw_call, say, task,
};
pub use team::{MODEL, PROVIDER_KEY, Team};

/// Far more than anything takes. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// The first thing that `check` finds.
pub async fn until<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// A JSON string's text.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

/// One text field of each item.
#[track_caller]
pub fn each<'a>(items: &'a [Value], field: &str) -> Vec<&'a str> {
    items.iter().map(|item| text(&item[field])).collect()
}

/// The object `base` with the fields of `more`.
pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

/// There is one result for each of the words, and it has them in it.
#[track_caller]
pub fn assert_told(results: &[String], words: &[&str]) {
    let gist = |(index, result): (usize, &String)| match words
        .get(index)
        .filter(|words| result.contains(**words))
    {
        Some(words) => words.to_string(),
        None => format!("{result:.2000}"),
    };
    assert_eq!(Vec::from_iter(results.iter().enumerate().map(gist)), words);
}
