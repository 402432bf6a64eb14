//! What one call sends to a model, whatever its provider.

use std::sync::Arc;

use delegant_platform::kernel::share::Share;
use delegant_platform::model::agents::Tuning;
use delegant_platform::model::reply::{Reply, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Default)]
pub struct Request<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: Vec<Message<'a>>,
    pub tuning: Tuning,
    pub allowed: Allowed,
    /// What the run was asked, in short. It is said again where the last step's history has to be flattened.
    pub asked: String,
    /// Set when a budget leaves room for no more.
    pub max_output_tokens: Option<u64>,
    /// The call is made for a subagent, so it carries the marker that our own routes refuse.
    pub for_subagent: bool,
    /// Whose memory the reply takes while it arrives.
    pub share: Share,
}

/// Which of its tools the model is to use. The list itself stays whole where it can, because providers cache it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Allowed {
    #[default]
    Any,
    /// This one, or else text.
    Only(&'static str),
    None,
}

/// Clones share the description and the JSON Schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: Arc<str>,
    pub parameters: Arc<Value>,
}

impl ToolSpec {
    pub fn new(name: impl ToString, description: &str, parameters: &Value) -> Self {
        Self {
            name: name.to_string(),
            description: description.into(),
            parameters: parameters.clone().into(),
        }
    }

    /// A copy of the schema, to be changed.
    pub fn parameters(&self) -> Value {
        Value::clone(&self.parameters)
    }

    pub fn taking(&self, parameters: Value) -> Self {
        Self {
            parameters: parameters.into(),
            ..self.clone()
        }
    }

    fn bytes(&self) -> usize {
        self.description.len() + self.parameters.to_string().len()
    }
}

/// The results of a reply's calls follow it directly, in call order. User messages may follow each other or results.
pub enum Message<'a> {
    User(&'a str),
    /// It belongs to the user's message or the result before it.
    Image(&'a Image),
    Assistant(&'a Reply),
    Result {
        call: &'a ToolCall,
        content: &'a str,
        is_error: bool,
    },
}

pub struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Image {
    /// Providers scale an image down to about 1,600 tokens, which as text would take this many bytes.
    pub const AS_TEXT_BYTES: usize = 6400;
}

impl Request<'_> {
    /// The size of the text that is sent, for estimating input tokens before a provider has counted them.
    pub fn bytes(&self) -> usize {
        let tools = self.tools.iter().map(ToolSpec::bytes);
        let messages = self.messages.iter().map(|message| match message {
            Message::User(text) | Message::Result { content: text, .. } => text.len(),
            Message::Image(_) => Image::AS_TEXT_BYTES,
            Message::Assistant(reply) => {
                reply.text().len()
                    + reply
                        .calls()
                        .map(|call| call.arguments.len())
                        .sum::<usize>()
            }
        });
        self.system.len() + tools.chain(messages).sum::<usize>()
    }
}
