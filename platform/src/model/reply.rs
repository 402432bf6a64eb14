//! A model's reply as transcripts store it. These types are ours, so that a library's upgrade can't change stored data.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::model::json;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// In the order that the model wrote them, which signed reasoning depends on.
    pub parts: Vec<Part>,
    pub stop: Stop,
    pub tokens: Tokens,
    /// Who produced the reply, which decides whether its `native` data may be sent back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Value>,
}

/// `native` is what the provider needs back unchanged, such as a signature. Nothing but the provider code reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Part {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        native: Option<Value>,
    },
    Reasoning {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        native: Option<Value>,
    },
    Call(ToolCall),
    Other {
        native: Value,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The text that the model wrote, which may not be valid JSON.
    pub arguments: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Value>,
}

/// Why the model stopped writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It finished, with or without tool calls.
    Done,
    /// It reached its output cap or the end of its window. No call of such a reply is run.
    Truncated,
    /// The provider paused a long turn, and continues when it is sent the reply back.
    Paused,
    /// The model or a filter declined. No call of such a reply is run.
    Refused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    /// All input, cached or not.
    pub input: u64,
    pub output: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cache_read: u64,
    /// The part of `input` that was written to it.
    pub cache_write: u64,
}

impl Tokens {
    /// The usual four bytes to a token, for text that no provider has counted.
    pub fn estimate(bytes: usize) -> u64 {
        bytes.div_ceil(4) as u64
    }

    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

impl Part {
    pub fn bytes(&self) -> usize {
        let (text, native) = match self {
            Self::Text { text, native } | Self::Reasoning { text, native } => {
                (text.as_str(), native.as_ref())
            }
            Self::Call(call) => (call.arguments.as_str(), call.native.as_ref()),
            Self::Other { native } => ("", Some(native)),
        };
        text.len() + native.map_or(0, json::size_of)
    }
}

impl Reply {
    /// A reply that no provider wrote.
    pub fn of(parts: Vec<Part>) -> Self {
        Self {
            parts,
            stop: Stop::Done,
            tokens: Tokens::default(),
            origin: None,
        }
    }

    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text { text, .. } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::Call(call) => Some(call),
            _ => None,
        })
    }
}
