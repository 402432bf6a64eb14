//! Calls to language models.

mod request;

pub use request::{Message, Request, ToolSpec};
