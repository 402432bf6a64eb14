//! A Chat Completions request as the input of a run.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::model::ids::FileId;
use delegant_platform::work::files::MAX_IN_MESSAGE;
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
    /// Text, or a list of parts: `text`, `image_url` with a data URL, and `file` with `file_data` or a `file_id` of ours.
    #[serde(default)]
    content: Value,
}

/// A file of a message.
pub enum Given {
    Uploaded(FileId),
    Inline { name: String, bytes: Vec<u8> },
}

impl ChatMessage {
    fn parts(&self) -> impl Iterator<Item = &Value> {
        let parts = self
            .content
            .as_array()
            .map_or(std::slice::from_ref(&self.content), Vec::as_slice);
        parts.iter().filter(|part| !part.is_null())
    }

    fn text(&self) -> Result<String> {
        let texts = self
            .parts()
            .filter(|part| !is_file(part))
            .map(|part| part.as_str().or(part["text"].as_str()));
        let texts = texts.collect::<Option<Vec<_>>>().ok_or_else(|| {
            Error::invalid("messages", "An agent takes text, images and files only.")
        })?;
        Ok(texts.join("\n"))
    }
}

fn is_file(part: &Value) -> bool {
    part["type"] == "image_url" || part["type"] == "file"
}

impl Given {
    fn of(part: &Value) -> Result<Self> {
        let unfit = |why: &str| Error::invalid("messages", why);
        if let Some(id) = part["file"]["file_id"].as_str() {
            return id
                .parse()
                .map(Self::Uploaded)
                .map_err(|absent| unfit(&absent.detail));
        }
        let places = [
            &part["file"]["file_data"],
            &part["image_url"]["url"],
            &part["image_url"],
        ];
        let data = places
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or_default();
        let (media_type, encoded) = data
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
            .unwrap_or(("", data));
        let bytes = BASE64
            .decode(encoded)
            .ok()
            .filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| {
            unfit("Send an image or a file as a data URL in base64. No address is fetched.")
        })?;
        let after_its_type = || {
            media_type
                .split(';')
                .take(1)
                .collect::<String>()
                .replace('/', ".")
        };
        let name = part["file"]["filename"]
            .as_str()
            .map_or_else(after_its_type, str::to_owned);
        Ok(Self::Inline {
            name: if name.is_empty() {
                "file".to_owned()
            } else {
                name
            },
            bytes,
        })
    }
}

impl ChatRequest {
    pub fn wants_usage(&self) -> bool {
        self.stream_options["include_usage"] == true
    }

    /// Those of all its messages, since a client sends the whole conversation each time. Of too many, the latest.
    pub fn files(&self) -> Result<Vec<Given>> {
        let all = Vec::from_iter(
            self.messages
                .iter()
                .flat_map(ChatMessage::parts)
                .filter(|part| is_file(part)),
        );
        let in_last = self
            .messages
            .last()
            .map_or(0, |last| last.parts().filter(|part| is_file(part)).count());
        if in_last > MAX_IN_MESSAGE {
            return Err(Error::invalid(
                "messages",
                format!("A message has at most {MAX_IN_MESSAGE} files."),
            ));
        }
        all[all.len().saturating_sub(MAX_IN_MESSAGE)..]
            .iter()
            .map(|part| Given::of(part))
            .collect()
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
