//! Looks at each event of a reply before rig decodes it, for what rig would miss or mishandle. Most events hold none
//! of the words searched for here, and are not parsed a second time.

use delegant_platform::model::json;
use rig_core::completion::CompletionRequest;
use rig_core::error::EncodeError;
use rig_core::operation::Completion;
use rig_core::wire::document::{Reassemble, Serves};
use rig_core::wire::{Descriptor, Encoded, Mode, Wire, WireFrame};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::ModelError;
use super::formats::Format;
use crate::model::reading::MOST_TOKENS;
use crate::model::rejection;

/// Fails on an event that reports an error. rig overlooks those that come with choices, and logs the others verbatim.
pub fn screen(frame: String) -> Result<String, ModelError> {
    json::must_be_modest(frame.as_bytes()).map_err(|error| {
        ModelError::lasting("the provider sent an event that is too large").quoting(error)
    })?;
    let may_fail = frame.contains(r#""error""#) || frame.contains(r#""response.failed""#);
    let may_count = frame.contains(r#""usage""#) && frame.contains(r#""message"#);
    if !may_fail && !may_count {
        return Ok(frame);
    }
    let Ok(mut event) = serde_json::from_str::<Value>(&frame) else {
        return Ok(frame);
    };
    if let Some(error) = rejection::of_event(&event) {
        return Err(error);
    }
    // rig adds Anthropic's counts without checking for overflow.
    let mut clamped = false;
    for place in ["/usage", "/message/usage"] {
        let counts = event
            .pointer_mut(place)
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten();
        for (_, count) in counts {
            if count.as_u64().or_else(|| count.as_str()?.parse().ok()) > Some(MOST_TOKENS) {
                *count = MOST_TOKENS.into();
                clamped = true;
            }
        }
    }
    Ok(if clamped { event.to_string() } else { frame })
}

/// Facts about a reply that rig's response has no place for.
#[derive(Default, Serialize, Deserialize)]
pub struct Remarks {
    pub paused: bool,
    pub refused: bool,
    pub from_ollama: bool,
}

impl Reassemble<WireFrame> for Remarks {
    fn absorb(&mut self, frame: &WireFrame) {
        let frame = frame.as_str();
        let may_end = frame.contains("pause_turn") || frame.contains("refusal");
        let may_name_ollama = !self.from_ollama && frame.contains("fp_ollama");
        if !may_end && !may_name_ollama {
            return;
        }
        let Ok(event) = serde_json::from_str::<Value>(&frame) else {
            return;
        };
        let refusal = event["choices"][0]["delta"]["refusal"].as_str();
        self.paused |= event.get("delta").unwrap_or(&event)["stop_reason"] == "pause_turn";
        self.refused |= event["type"] == "response.refusal.delta"
            || refusal.is_some_and(|text| !text.is_empty());
        self.from_ollama |= event["system_fingerprint"] == "fp_ollama";
    }

    fn finish(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Serves<Completion> for Remarks {}

/// A format whose `raw` response is [`Remarks`]. rig's own is a second copy of the reply, which parses every event
/// again and grows an array to whatever block index a server names.
#[derive(Clone)]
pub struct Remarking<F>(pub F);

impl<F: Format> Wire for Remarking<F> {
    type Op = Completion;
    type Payload = Encoded;
    type Frame = WireFrame;
    type Decoder<'id> = F::Decoder<'id>;
    type Reassembler = Remarks;

    fn describe(&self) -> Descriptor<'_> {
        self.0.describe()
    }

    fn encode(&self, request: CompletionRequest, mode: Mode) -> Result<Encoded, EncodeError> {
        self.0.encode(request, mode)
    }

    fn decoder<'id>(&self) -> Self::Decoder<'id> {
        self.0.decoder()
    }
}
