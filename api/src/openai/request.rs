//! A Chat Completions request as the input of a run.

use delegant_platform::{Error, Result};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

/// Other fields, such as `temperature` and `tools`, are accepted and have no effect: the agent's own settings hold.
#[derive(Deserialize, ToSchema)]
pub struct ChatRequest {
    /// An agent's name.
    pub model: String,
    messages: Vec<ChatMessage>,
    pub stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
    /// With `json_object` or `json_schema`, an answer that does not fit is an error.
    #[serde(default)]
    pub response_format: Value,
    /// Ignored, because an agent has its own.
    #[allow(dead_code)]
    tools: Option<Vec<Value>>,
    n: Option<u64>,
}

#[derive(Deserialize, ToSchema)]
struct ChatMessage {
    role: String,
    /// Text, or a list of text parts.
    #[serde(default)]
    content: Value,
}

impl ChatMessage {
    fn text(&self) -> Result<String> {
        let parts = self
            .content
            .as_array()
            .map_or(std::slice::from_ref(&self.content), Vec::as_slice);
        let texts = parts
            .iter()
            .filter(|part| !part.is_null())
            .map(|part| part.as_str().or(part["text"].as_str()));
        let texts = texts
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Error::invalid("messages", "An agent takes text only."))?;
        Ok(texts.join("\n"))
    }
}

impl ChatRequest {
    pub fn wants_usage(&self) -> bool {
        self.stream_options["include_usage"] == true
    }

    /// The last message, and after it those before it. A caller's `system` message is theirs, and not the agent's.
    pub fn input(&self) -> Result<String> {
        if self.n.is_some_and(|choices| choices != 1) {
            return Err(Error::invalid("n", "An agent gives one answer."));
        }
        let unasked = || Error::invalid("messages", "The last message must be the user's.");
        let (last, earlier) = self
            .messages
            .split_last()
            .filter(|(last, _)| last.role == "user")
            .ok_or_else(unasked)?;
        if earlier.is_empty() {
            return last.text();
        }
        let earlier = earlier
            .iter()
            .map(|message| Ok(format!("{}: {}", message.role, message.text()?)));
        let earlier = earlier.collect::<Result<Vec<_>>>()?.join("\n\n");
        Ok(format!(
            "{}\n\nThe conversation before that message:\n<conversation>\n{earlier}\n</conversation>",
            last.text()?
        ))
    }
}
