//! Fitting into a company: owners and approvers, a fallback, alerts, OAuth both ways, and Slack.

pub mod alerts;
pub mod clients;
mod connections;
mod fallback;
pub mod issuer;
mod peers;
mod roles;
pub mod sign_ins;
pub mod slack;
pub mod workspace;

use std::collections::HashMap;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::console::Tab;
use crate::harness::wire::{Answer, Received};
use crate::harness::*;
use crate::runs::{assert_says, delegating, save, set_limits};

fn fields_of(encoded: &[u8]) -> HashMap<String, String> {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

fn query_of(address: &str) -> HashMap<String, String> {
    fields_of(
        address
            .split_once('?')
            .map_or("", |(_, query)| query)
            .as_bytes(),
    )
}

async fn pending(team: &Team) -> Value {
    until("a request", async || team.items("/approvals").await.pop()).await
}
