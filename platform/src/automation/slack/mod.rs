//! A team's Slack app: its credentials, its channels, and the messages that wait for their answers.
//!
//! Nothing here talks to Slack, and nothing here starts a run or answers an approval. The runtime does that with a
//! member's own access, through the operations that the API and the console use.

mod app;
pub mod channels;
pub mod exchanges;

pub use app::{App, Identity, Link, SlackApp, SlackTerms, delete, get, put, signed, with_sockets};
