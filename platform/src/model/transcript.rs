//! What a run's transcript holds. The run's whole state follows from these items, so resuming is the same as running.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::attachments::{FileRef, PlaceInLibrary};
use crate::model::files::FileName;
use crate::model::hosts::Contact;
use crate::model::ids::{ApprovalId, RunId};
use crate::model::money::{self, Money};
use crate::model::reply::{Part, Reply, Tokens, ToolCall};
use crate::model::report::ReportStatus;
use crate::model::runs::{
    ApprovalStatus, DirectoryReceipt, Exhaustion, Failure, RunStatus, StandIn,
};
use crate::model::text::Name;
use crate::model::time::Time;

#[derive(Clone, Debug)]
pub struct Recorded {
    /// From 1, within the run.
    pub seq: i64,
    pub time: Time,
    pub item: Item,
}

/// Tool calls are numbered from 1 through the whole run, in the order that they were written. That number is `call`
/// here, because the ids that providers give can repeat, and it is the number in an evidence handle.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    /// What the model is sent as a user message.
    Message {
        source: Source,
        #[serde(alias = "text")]
        content: Content,
    },
    /// A call by a parent that runs elsewhere. It is the run's only step.
    Requested {
        call: ToolCall,
    },
    /// The run began, and fixed its system prompt and tool list, which are stored under the digest `prompt`.
    Started {
        prompt: String,
        provider: String,
        model: String,
        /// The time and who is speaking, which the model reads with the first message.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        occasion: String,
        /// The versions of the files in the prompt.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        files: BTreeMap<FileName, i64>,
    },
    Replied {
        reply: Arc<Reply>,
        meter: Meter,
    },
    /// A model call that failed or was interrupted, with the text that it had written by then.
    Unanswered {
        error: String,
        written: String,
        /// The conversation did not fit the model's window.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        overflow: bool,
        /// The provider rejected the request itself, and so would reject any other that held the same message.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        rejected: bool,
        /// When the call is made again, if it is. It then was no step, and its text is void.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        retry_at: Option<Time>,
        /// From here on, the run's calls go to its agent's fallback.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        falls_back: bool,
        meter: Meter,
    },
    /// From here on, the model is sent this text in place of the conversation so far. `None` if it could not be made.
    Compacted {
        text: Option<String>,
        meter: Meter,
    },
    /// The conversation was summarized for the tasks of the latest reply. `None` if that failed.
    Summarized {
        text: Option<String>,
        meter: Meter,
    },
    /// The gate admitted a call.
    Called {
        call: u32,
        tool: String,
        /// It may change something, so the run is not safe to try again.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        writes: bool,
        /// A tool of the sandbox may change more than the run's own directory: that is shared, or it has the network.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unconfined: bool,
    },
    /// A call waits for an approval or, with `sign_in_to`, for its person to sign in to that connection.
    Asked {
        call: u32,
        tool: String,
        approval_id: ApprovalId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sign_in_to: Option<Name>,
        expires_at: Time,
    },
    Decided {
        call: u32,
        status: ApprovalStatus,
        reason: Option<String>,
    },
    /// What became of the run's directory.
    Directory(DirectoryReceipt),
    /// A call's one result. Without a `Called` before it, the gate refused the call.
    Returned(Arc<Returned>),
    TaskStarted(TaskStarted),
    TaskEnded(TaskEnded),
    Ended {
        status: RunStatus,
        error: Option<String>,
        exhausted: Option<Exhaustion>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Source {
    /// The run's first message.
    Input,
    /// In place of that, the platform's request that a new agent speak first.
    Bootstrap,
    /// Sent to the run while it worked.
    Steering { from_parent: bool },
    /// The report of a background task.
    Report { task_id: RunId },
    /// The platform's warning that a limit is near.
    Warning,
    /// Its notice that the next step is the last, in which no tool but `Report` runs.
    LastStep,
    /// The same, for a run that has gone round in circles.
    LastStepOfCircle,
    /// Its request for an answer, after an empty reply.
    EmptyReply,
    /// Its notice that the model is repeating itself.
    Circling,
    /// The platform's notice that the run's directory is gone.
    DirectoryLost,
}

/// A message, as a list of parts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "StoredContent")]
pub struct Content(pub Vec<MessagePart>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum MessagePart {
    Text { text: Arc<str> },
    File(FileRef),
}

/// Format 1 has only a text.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredContent {
    Parts(Vec<MessagePart>),
    Text(String),
}

impl From<StoredContent> for Content {
    fn from(stored: StoredContent) -> Self {
        match stored {
            StoredContent::Parts(parts) => Self(parts),
            StoredContent::Text(text) => text.into(),
        }
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self(vec![MessagePart::Text { text: text.into() }])
    }
}

impl Content {
    pub fn with_files(text: String, files: Vec<FileRef>) -> Self {
        let mut content = Self::from(text);
        content.0.extend(files.into_iter().map(MessagePart::File));
        content
    }

    pub fn files(&self) -> impl DoubleEndedIterator<Item = &FileRef> {
        self.0.iter().filter_map(|part| match part {
            MessagePart::File(file) => Some(file),
            MessagePart::Text { .. } => None,
        })
    }

    /// Its texts, a paragraph each.
    pub fn text(&self) -> Cow<'_, str> {
        let texts = Vec::from_iter(self.0.iter().filter_map(|part| match part {
            MessagePart::Text { text } => Some(&**text),
            MessagePart::File(_) => None,
        }));
        match texts[..] {
            [only] => only.into(),
            _ => texts.join("\n\n").into(),
        }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text())
    }
}

/// What one model call took.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meter {
    pub model: String,
    /// The provider, if it was the agent's fallback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    pub tokens: Tokens,
    #[serde(with = "money::micros")]
    pub cost: Money,
    /// The model had no price, so the cost is not known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpriced: bool,
    pub milliseconds: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Returned {
    pub call: u32,
    pub tool: String,
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The tool failed through the model's own mistake, such as naming a file that is not there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub slip: bool,
    /// The output was longer than a result may be, and `content` is a part of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// The task whose final report this result gave to the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delivers: Option<RunId>,
    /// A command's exit status, unless it was 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    /// The version of one of the agent's own files that the result shows, or that the call wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<(FileName, i64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<StandIn>,
    #[serde(flatten)]
    pub extras: Extras,
}

/// What a result has beside its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Extras {
    /// The file that the call handed to whoever asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared: Option<FileRef>,
    /// The model is shown them with the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<FileRef>,
    /// The parts of the text, in bytes, that stand in a library.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<(Range<usize>, PlaceInLibrary)>,
    /// What a command asked the proxy for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contacts: Vec<Contact>,
    /// A command that could have reached a host has reached none, and so changed nothing outside.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stayed_inside: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskStarted {
    pub call: u32,
    pub task_id: RunId,
    pub subagent: Name,
    pub description: String,
    /// Which of the call's tasks this is an attempt at, from 0.
    pub slot: u32,
    /// From 1.
    pub attempt: u32,
    pub background: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskEnded {
    pub task_id: RunId,
    pub status: ReportStatus,
    /// The task changed something, so running it again is not safe.
    pub wrote: bool,
    /// The budget that stopped the task, if the parent draws on it too.
    pub exhausted: Option<String>,
    /// Those that it shared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileRef>,
}

impl Item {
    /// About how much text it holds.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Message { content, .. } => content.text().len(),
            Self::Requested { call } => call.arguments.len(),
            Self::Replied { reply, .. } => reply.parts.iter().map(Part::bytes).sum(),
            Self::Unanswered { written, .. } => written.len(),
            Self::Compacted { text, .. } | Self::Summarized { text, .. } => {
                text.as_ref().map_or(0, String::len)
            }
            Self::Returned(result) => result.content.len(),
            _ => 0,
        }
    }

    pub fn meter(&self) -> Option<&Meter> {
        match self {
            Self::Replied { meter, .. }
            | Self::Unanswered { meter, .. }
            | Self::Summarized { meter, .. }
            | Self::Compacted { meter, .. } => Some(meter),
            _ => None,
        }
    }

    /// The files that the model is shown with this item.
    pub fn shown_files(&self) -> Vec<&FileRef> {
        match self {
            Self::Message { content, .. } => content.files().collect(),
            Self::Returned(result) => result.extras.images.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// The tool calls that this item makes.
    pub fn calls(&self) -> Vec<&ToolCall> {
        match self {
            Self::Replied { reply, .. } => reply.calls().collect(),
            Self::Requested { call } => vec![call],
            _ => Vec::new(),
        }
    }
}
