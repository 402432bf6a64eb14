//! Turns the response that rig decoded into the reply that we store. A part's `native` data is the provider's own
//! JSON, so nothing stored depends on rig.

use delegant_platform::model::reply::{Part, Reply, Stop, Tokens, ToolCall};
use rig_core::completion::{CompletionResponse, FinishReason, Usage};
use rig_core::message::{AssistantContent, Native};
use serde_json::Value;

use super::error::{Kind, ModelError};
use super::frames::Remarks;
use super::length::MAX_REPLY_BYTES;
use super::{Request, tool_names};
use crate::model::think_tags;

/// Far beyond any context window, and small enough that sums and prices of such counts fit an `i64`.
pub const MOST_TOKENS: u64 = 100_000_000;

/// A text or call with no other fields than these can be written again from the part alone.
const PLAIN_FIELDS: [&str; 6] = ["type", "text", "id", "name", "input", "function"];

pub fn reply(
    response: CompletionResponse,
    remarks: &Remarks,
    request: &Request<'_>,
    origin: Value,
) -> Result<Reply, ModelError> {
    let stop = stop(&response, remarks)?;
    if remarks.from_ollama && was_cut_to_fit(&response.usage, request) {
        let cause = "the conversation overflows the model's context window, and Ollama dropped part of it; \
                     raise OLLAMA_CONTEXT_LENGTH";
        return Err(ModelError::new(Kind::Overflow, cause));
    }
    let mut parts: Vec<_> = response
        .choice
        .into_iter()
        .filter_map(|block| part(block, request))
        .collect();
    take_out_reasoning(&mut parts);
    Ok(Reply {
        tokens: tokens(&response.usage, request, &parts),
        parts,
        stop,
        origin: Some(origin),
    })
}

/// The text of a reply that we stopped reading after `written` bytes. Its calls would never run, so they are left out.
pub fn cut_short(
    response: CompletionResponse,
    written: usize,
    request: &Request<'_>,
    origin: Value,
) -> Reply {
    let mut text = String::new();
    for block in response.choice {
        if let AssistantContent::Text(part) = block {
            text += &part.text;
        }
    }
    text.truncate(text.floor_char_boundary(MAX_REPLY_BYTES));
    let mut parts = Vec::from_iter((!text.is_empty()).then_some(Part::Text { text, native: None }));
    take_out_reasoning(&mut parts);
    Reply {
        tokens: Tokens {
            output: Tokens::estimate(written),
            ..tokens(&response.usage, request, &[])
        },
        parts,
        stop: Stop::Truncated,
        origin: Some(origin),
    }
}

/// Only a reply's first part can be reasoning in tags. If reasoning came as a part of its own, the server has split it.
fn take_out_reasoning(parts: &mut Vec<Part>) {
    let Some(Part::Text { text, .. }) = parts.first() else {
        return;
    };
    let Some((reasoning, answer)) = think_tags::split(text) else {
        return;
    };
    let reasoning = Part::Reasoning {
        text: reasoning.to_owned(),
        native: None,
    };
    let answer = (!answer.is_empty()).then(|| Part::Text {
        text: answer.to_owned(),
        native: None,
    });
    parts.splice(..1, [reasoning].into_iter().chain(answer));
}

fn stop(response: &CompletionResponse, remarks: &Remarks) -> Result<Stop, ModelError> {
    let abandoned =
        |reason: &str| ModelError::transient("the provider abandoned its reply").quoting(reason);
    match (response.finish_reason(), &response.error) {
        (Some(FinishReason::ContentFilter), _) => Ok(Stop::Refused),
        _ if remarks.refused => Ok(Stop::Refused),
        (Some(FinishReason::Length), _) => Ok(Stop::Truncated),
        (Some(FinishReason::Other(reason)), _) => match reason.to_lowercase().as_str() {
            "stop" | "eos_token" => Ok(Stop::Done),
            "safety" | "recitation" => Ok(Stop::Refused),
            other if other.starts_with("incomplete") => Ok(Stop::Truncated),
            // Such as `schema_enforcement_failed`. A reply that may be unsound is discarded, so its calls never run.
            _ => Err(abandoned(&reason)),
        },
        (_, Some(error)) => Err(abandoned(error)),
        _ if remarks.paused => Ok(Stop::Paused),
        _ => Ok(Stop::Done),
    }
}

/// Ollama drops what does not fit without an error. The only sign is a count that is half of what the text should
/// come to. A count too small to be a full window is left alone, since some versions leave out what they had cached.
fn was_cut_to_fit(usage: &Usage, request: &Request<'_>) -> bool {
    usage
        .input_tokens
        .is_some_and(|counted| (1000..Tokens::estimate(request.bytes()) / 2).contains(&counted))
}

fn part(block: AssistantContent, request: &Request<'_>) -> Option<Part> {
    match block {
        AssistantContent::Text(text) => Some(Part::Text {
            text: text.text,
            native: unless_plain(text.native),
        }),
        AssistantContent::Reasoning(reasoning) => Some(Part::Reasoning {
            text: reasoning.text,
            native: reasoning.native.map(|native| native.item),
        }),
        AssistantContent::ToolCall(call) => {
            let function = call.function;
            Some(Part::Call(ToolCall {
                id: call.id.to_string(),
                name: tool_names::from_wire(function.name.into(), request.tools),
                arguments: function
                    .invalid_arguments
                    .unwrap_or_else(|| Value::Object(function.arguments).to_string()),
                native: unless_plain(call.native),
            }))
        }
        AssistantContent::Opaque(opaque) if opaque.replay => Some(Part::Other {
            native: opaque.item,
        }),
        _ => None,
    }
}

/// Spares the transcript a second copy of most of what a model writes.
fn unless_plain(native: Option<Native>) -> Option<Value> {
    let item = native?.item;
    let is_plain = item
        .as_object()?
        .keys()
        .all(|field| PLAIN_FIELDS.contains(&field.as_str()));
    (!is_plain).then_some(item)
}

/// A count that is missing or zero is estimated, so that token limits bind on servers that don't count.
fn tokens(usage: &Usage, request: &Request<'_>, parts: &[Part]) -> Tokens {
    let counted = |count: Option<u64>| {
        count
            .filter(|&count| count > 0)
            .map(|count| count.min(MOST_TOKENS))
    };
    let written = parts.iter().map(|part| match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } => text.len(),
        Part::Call(call) => call.name.len() + call.arguments.len(),
        Part::Other { .. } => 0,
    });
    let input = counted(usage.input_tokens).unwrap_or_else(|| Tokens::estimate(request.bytes()));
    let output = counted(usage.output_tokens).unwrap_or_else(|| Tokens::estimate(written.sum()));
    // Gemini bills its thinking as output, and counts it only in the total.
    let beyond_input = counted(usage.total_tokens)
        .zip(counted(usage.input_tokens))
        .map(|(total, input)| total.saturating_sub(input));
    let output = output.max(beyond_input.unwrap_or(0));
    let cache_read = usage.cached_input_tokens.unwrap_or(0).min(input);
    let cache_write = usage
        .cache_creation_input_tokens
        .unwrap_or(0)
        .min(input - cache_read);
    Tokens {
        input,
        output,
        cache_read,
        cache_write,
    }
}
