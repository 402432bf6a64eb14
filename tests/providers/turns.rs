//! One model turn as each wire format streams it, and a request's history read back into one neutral form.

use delegant_platform::model::endpoint::Api;
use delegant_platform::model::reply::{Reply, Stop};
use serde_json::{Value, json};

use super::mock::Answer;

pub const THOUGHT: &str = "Let me think.";
pub const SIGNATURE: &str = "c2lnbmVk";

#[derive(Clone)]
pub struct Turn {
    /// Opens with [`THOUGHT`], signed or encrypted as [`SIGNATURE`].
    pub reasons: bool,
    pub text: Vec<&'static str>,
    /// Names and raw arguments. The ids are `call_0`, `call_1` and so on.
    pub calls: Vec<(&'static str, &'static str)>,
    pub stop: Stop,
    /// Uncached input, cache reads, cache writes and output.
    pub usage: Option<[u64; 4]>,
}

impl Turn {
    pub fn saying(text: &[&'static str]) -> Self {
        Self {
            reasons: false,
            text: text.to_vec(),
            calls: Vec::new(),
            stop: Stop::Done,
            usage: Some([10, 0, 0, 5]),
        }
    }

    pub fn calling(calls: &[(&'static str, &'static str)]) -> Self {
        Self {
            calls: calls.to_vec(),
            ..Self::saying(&[])
        }
    }

    pub fn answer(&self, api: Api) -> Answer {
        Answer::events(self.events(api))
    }

    /// The events up to the last piece of text.
    pub fn unfinished(&self, api: Api) -> Vec<Value> {
        let mut events = self.events(api);
        let piece = json!(self.text.last().unwrap()).to_string();
        events.truncate(
            events
                .iter()
                .position(|event| event.to_string().contains(&piece))
                .unwrap()
                + 1,
        );
        events
    }

    pub fn events(&self, api: Api) -> Vec<Value> {
        match api {
            Api::Anthropic => self.messages(),
            Api::OpenaiResponses => self.responses(),
            Api::OpenaiChat => self.chat(),
        }
    }

    fn messages(&self) -> Vec<Value> {
        let mut blocks = Vec::new();
        if self.reasons {
            let thought = json!({"type": "thinking_delta", "thinking": THOUGHT});
            let signature = json!({"type": "signature_delta", "signature": SIGNATURE});
            blocks.push((
                json!({"type": "thinking", "thinking": ""}),
                vec![thought, signature],
            ));
        }
        if !self.text.is_empty() {
            let deltas = self
                .text
                .iter()
                .map(|text| json!({"type": "text_delta", "text": text}));
            blocks.push((json!({"type": "text", "text": ""}), deltas.collect()));
        }
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let deltas = halves(arguments)
                .map(|json| json!({"type": "input_json_delta", "partial_json": json}));
            let block = json!({"type": "tool_use", "id": format!("call_{index}"), "name": name, "input": {}});
            blocks.push((block, deltas.to_vec()));
        }
        let input = self.usage.map(|[input, read, written, _]| {
            json!({"input_tokens": input, "cache_read_input_tokens": read, "cache_creation_input_tokens": written})
        });
        let mut events =
            vec![json!({"type": "message_start", "message": {"id": "msg_1", "usage": input}})];
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            events.extend(deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let reason = match self.stop {
            Stop::Done if self.calls.is_empty() => "end_turn",
            Stop::Done => "tool_use",
            Stop::Paused => "pause_turn",
            Stop::Refused => "refusal",
            Stop::Truncated => {
                events.pop_if(|event| event["type"] == "content_block_stop");
                "max_tokens"
            }
        };
        let output = self
            .usage
            .map(|[.., output]| json!({"output_tokens": output}));
        events.push(
            json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": output}),
        );
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn responses(&self) -> Vec<Value> {
        // Each item as it opens, its pieces and their event, and the fields that it has gained by its end.
        let mut items = Vec::new();
        if self.reasons {
            let done = json!({"summary": [{"type": "summary_text", "text": THOUGHT}], "encrypted_content": SIGNATURE});
            items.push((
                json!({"type": "reasoning", "id": "rs_1"}),
                vec![THOUGHT],
                "reasoning_summary_text",
                done,
            ));
        }
        if !self.text.is_empty() {
            let item = json!({"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary"});
            let done = json!({"content": [{"type": "output_text", "text": self.text.concat()}]});
            items.push((item, self.text.clone(), "output_text", done));
        }
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let (id, call_id) = (format!("fc_{index}"), format!("call_{index}"));
            let item = json!({"type": "function_call", "id": id, "call_id": call_id, "name": name});
            items.push((
                item,
                halves(arguments).to_vec(),
                "function_call_arguments",
                json!({"arguments": arguments}),
            ));
        }
        let mut events =
            vec![json!({"type": "response.created", "response": {"id": "resp_1", "error": null}})];
        let mut output = Vec::new();
        for (index, (mut item, pieces, kind, done)) in items.into_iter().enumerate() {
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            );
            let kind = format!("response.{kind}.delta");
            events.extend(
                pieces
                    .iter()
                    .map(|piece| json!({"type": kind, "output_index": index, "delta": piece})),
            );
            item.as_object_mut()
                .unwrap()
                .extend(done.as_object().unwrap().clone());
            events.push(
                json!({"type": "response.output_item.done", "output_index": index, "item": item}),
            );
            output.push(item);
        }
        let (status, reason) = match self.stop {
            Stop::Truncated => ("incomplete", Some("max_output_tokens")),
            Stop::Refused => ("incomplete", Some("content_filter")),
            Stop::Done | Stop::Paused => ("completed", None),
        };
        let usage = self.openai_usage("input_tokens", "output_tokens");
        let response = json!({"status": status, "incomplete_details": {"reason": reason}, "output": output, "usage": usage});
        events.push(json!({"type": format!("response.{status}"), "response": response}));
        events
    }

    fn chat(&self) -> Vec<Value> {
        let mut events = vec![delta(json!({"role": "assistant", "content": ""}))];
        if self.reasons {
            let details = [json!({"type": "reasoning.encrypted", "data": SIGNATURE})];
            events.push(delta(
                json!({"reasoning": THOUGHT, "reasoning_details": details}),
            ));
        }
        events.extend(self.text.iter().map(|text| delta(json!({"content": text}))));
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let [start, rest] = halves(arguments);
            let (id, function) = (
                format!("call_{index}"),
                json!({"name": name, "arguments": start}),
            );
            events.push(fragment(
                json!({"index": index, "id": id, "type": "function", "function": function}),
            ));
            events.push(fragment(
                json!({"index": index, "function": {"arguments": rest}}),
            ));
        }
        events.push(finish(match self.stop {
            Stop::Truncated => "length",
            Stop::Refused => "content_filter",
            _ if self.calls.is_empty() => "stop",
            _ => "tool_calls",
        }));
        let usage = self.openai_usage("prompt_tokens", "completion_tokens");
        events.extend(usage.map(
            |usage| json!({"object": "chat.completion.chunk", "choices": [], "usage": usage}),
        ));
        events.push(json!("[DONE]"));
        events
    }

    fn openai_usage(&self, input_field: &str, output_field: &str) -> Option<Value> {
        let [input, read, written, output] = self.usage?;
        Some(json!({
            input_field: input.saturating_add(read).saturating_add(written),
            format!("{input_field}_details"): {"cached_tokens": read, "cache_write_tokens": written},
            output_field: output,
        }))
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.len() / 2).into()
}

pub fn fine(api: Api) -> Answer {
    Turn::saying(&["Fine."]).answer(api)
}

pub fn delta(delta: Value) -> Value {
    json!({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]})
}

pub fn fragment(call: Value) -> Value {
    delta(json!({"tool_calls": [call]}))
}

pub fn finish(reason: &str) -> Value {
    json!({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

/// Each call of a reply as `name arguments`.
pub fn calls_of(reply: &Reply) -> Vec<String> {
    reply
        .calls()
        .map(|call| format!("{} {}", call.name, call.arguments))
        .collect()
}

/// The conversation in a request's body, a line for each text, call and result. Reasoning is left out.
pub fn transcript(body: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let system = [text(&body["system"]), text(&body["instructions"])].concat();
    lines.extend((!system.is_empty()).then(|| format!("system: {system}")));
    for message in body
        .get("messages")
        .unwrap_or(&body["input"])
        .as_array()
        .unwrap()
    {
        let role = text(&message["role"]);
        let mut parts = match &message["content"] {
            _ if role.is_empty() || role == "tool" => vec![message.clone()],
            Value::String(text) => vec![json!({"text": text})],
            content => content.as_array().cloned().unwrap_or_default(),
        };
        parts.extend(
            message["tool_calls"]
                .as_array()
                .cloned()
                .unwrap_or_default(),
        );
        assert!(!parts.is_empty(), "providers reject an empty message");
        lines.extend(parts.iter().filter_map(|part| line(&role, part)));
    }
    lines
}

fn line(role: &str, part: &Value) -> Option<String> {
    let field = |pointer| part.pointer(pointer).map(text).unwrap_or_default();
    let call = |id, name, arguments| format!("call {}: {} {arguments}", field(id), field(name));
    let result = |id, content| format!("result {}: {}", field(id), field(content));
    Some(match part["type"].as_str() {
        Some("thinking" | "redacted_thinking" | "reasoning") => return None,
        Some("tool_use") => call("/id", "/name", part["input"].to_string()),
        Some("function_call") => call("/call_id", "/name", field("/arguments")),
        Some("function") => call("/id", "/function/name", field("/function/arguments")),
        Some("tool_result") => result("/tool_use_id", "/content"),
        Some("function_call_output") => result("/call_id", "/output"),
        None if role == "tool" => result("/tool_call_id", "/content"),
        _ => format!("{role}: {}", field("/text")),
    })
}

fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}
