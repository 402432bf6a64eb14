//! A transcript's items as chat messages, without what only a provider needs.

use delegant_platform::model::attachments::FileRef;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::reply::{Stop, Tokens, ToolCall};
use delegant_platform::model::runs::Failure;
use delegant_platform::model::time::Time;
use delegant_platform::model::transcript::{Item, Recorded, Source};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Message {
    /// The id of the event that carries this message.
    seq: i64,
    time: Time,
    content: String,
    /// Those that were given with it, or the images of a result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<FileRef>,
    #[serde(flatten)]
    speaker: Speaker,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Speaker {
    User {
        /// `input`, `bootstrap`, `steering`, `report`, `warning`, or `compaction` for a summary that stands for all before it.
        source: &'static str,
        /// The background task whose report this is.
        #[serde(skip_serializing_if = "Option::is_none")]
        task_id: Option<RunId>,
    },
    Assistant {
        tool_calls: Vec<Call>,
        stop: Stop,
        tokens: Tokens,
    },
    Tool {
        /// The `number` of the call that this answers.
        call: u32,
        tool_call_id: String,
        name: String,
        failure: Option<Failure>,
        /// The output was longer, and `content` is a part of it.
        cut: bool,
    },
}

#[derive(Serialize, ToSchema)]
struct Call {
    /// From 1 through the run. Unlike a provider's `id`, it never repeats.
    number: usize,
    id: String,
    name: String,
    /// As the model wrote them, which may not be valid JSON.
    arguments: String,
}

/// Reads a run's items in order, and remembers its calls so that it can tie results to them.
#[derive(Default)]
pub struct Reader {
    /// Each call's id, and the `seq` of the message that made it.
    calls: Vec<(String, i64)>,
}

impl Reader {
    /// The message that an item is, if it is one.
    pub fn read(&mut self, recorded: &Recorded) -> Option<Message> {
        let Recorded {
            seq,
            time,
            ref item,
        } = *recorded;
        let tool_calls = item
            .calls()
            .into_iter()
            .map(|call| self.number(call, seq))
            .collect();
        let (content, speaker) = match item {
            Item::Message { source, content } => (content.to_string(), user(*source)),
            Item::Compacted {
                text: Some(text), ..
            } => (
                text.clone(),
                Speaker::User {
                    source: "compaction",
                    task_id: None,
                },
            ),
            Item::Replied { reply, .. } => (
                reply.text(),
                Speaker::Assistant {
                    tool_calls,
                    stop: reply.stop,
                    tokens: reply.tokens,
                },
            ),
            Item::Requested { .. } => (
                String::new(),
                Speaker::Assistant {
                    tool_calls,
                    stop: Stop::Done,
                    tokens: Tokens::default(),
                },
            ),
            Item::Returned(result) => {
                let call = result.call;
                let name = result.tool.clone();
                let failure = result.failure;
                let cut = result.cut;
                let tool_call_id = self.call(call)?.0.clone();
                (
                    result.content.clone(),
                    Speaker::Tool {
                        call,
                        tool_call_id,
                        name,
                        failure,
                        cut,
                    },
                )
            }
            _ => return None,
        };
        Some(Message {
            seq,
            time,
            content,
            files: item.shown_files().into_iter().cloned().collect(),
            speaker,
        })
    }

    /// The messages as the model reads them: each reply is followed by its results, in the order of its calls.
    pub fn in_order(items: &[Recorded]) -> Vec<Message> {
        let mut reader = Self::default();
        let mut messages: Vec<_> = items
            .iter()
            .filter_map(|recorded| reader.read(recorded))
            .collect();
        messages.sort_by_key(|message| match message.speaker {
            Speaker::Tool { call, .. } => (
                reader
                    .call(call)
                    .map_or(message.seq, |(_, made_in)| *made_in),
                call,
            ),
            _ => (message.seq, 0),
        });
        messages
    }

    fn number(&mut self, call: &ToolCall, seq: i64) -> Call {
        self.calls.push((call.id.clone(), seq));
        Call {
            number: self.calls.len(),
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.clone(),
        }
    }

    fn call(&self, number: u32) -> Option<&(String, i64)> {
        self.calls.get((number as usize).checked_sub(1)?)
    }
}

fn user(source: Source) -> Speaker {
    let (source, task_id) = match source {
        Source::Input => ("input", None),
        Source::Bootstrap => ("bootstrap", None),
        Source::Steering { .. } => ("steering", None),
        Source::Report { task_id } => ("report", Some(task_id)),
        Source::Warning
        | Source::LastStep
        | Source::LastStepOfCircle
        | Source::EmptyReply
        | Source::Circling
        | Source::DirectoryLost => ("warning", None),
    };
    Speaker::User { source, task_id }
}
