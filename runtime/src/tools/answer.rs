//! What a tool gives back for one call.

use delegant_platform::kernel::effect::Effect;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::text::clip;
use delegant_platform::{Error, ErrorKind, Result};

/// The most of one output that is kept. The model is sent a part, and reads on with `ResultRead`.
pub const MAX_OUTPUT_BYTES: usize = 4 << 20;
/// A complaint is short unless it quotes its input.
const MAX_COMPLAINT_CHARS: usize = 2000;

#[derive(Default)]
pub struct Answer {
    pub content: String,
    pub failure: Option<ToolFailure>,
    pub effect: Option<Box<Effect>>,
    /// The task whose final report this is.
    pub delivers: Option<RunId>,
    /// The tool itself has left out a part of its output.
    pub cut: bool,
    /// The end of a long output matters too, as that of a build does.
    pub shows_end: bool,
    /// A command's exit status, unless it was 0.
    pub exit: Option<i32>,
}

/// How a call failed, which decides what can make it good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolFailure {
    /// The model's own mistake.
    Slip,
    Denied,
    /// Nothing was learnt, and a call that writes may or may not have taken effect.
    NoAnswer,
    /// The same, because the run or its server ended first.
    Interrupted,
}

impl From<String> for Answer {
    fn from(content: String) -> Self {
        Self { content, ..Self::default() }
    }
}

impl Answer {
    pub fn with_effect(content: String, effect: Effect) -> Self {
        Self { effect: Some(Box::new(effect)), ..content.into() }
    }

    pub fn failed(failure: ToolFailure, content: impl Into<String>) -> Self {
        Self { failure: Some(failure), ..content.into().into() }
    }

    /// What the model is told of an operation that was refused. A fault of our own stays an error.
    pub fn of_error(error: Error) -> Result<Self> {
        let failure = match error.kind {
            ErrorKind::Internal | ErrorKind::Unavailable => return Err(error),
            ErrorKind::Forbidden | ErrorKind::Unauthenticated => ToolFailure::Denied,
            ErrorKind::Malformed | ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::TooLarge => ToolFailure::Slip,
            ErrorKind::Conflict | ErrorKind::TooFast => ToolFailure::NoAnswer,
        };
        Ok(Self::failed(failure, clip(&error.detail, MAX_COMPLAINT_CHARS)))
    }

    /// Puts what the model must know first before the content.
    pub fn noting(mut self, note: Option<String>) -> Self {
        if let Some(note) = note {
            self.content.insert_str(0, &format!("[{note}]\n"));
        }
        self
    }
}

impl ToolFailure {
    /// What an HTTP status that is no success stands for.
    pub fn of_status(status: u16) -> Self {
        match status {
            401 | 403 => Self::Denied,
            408 | 429 => Self::NoAnswer,
            400..=499 => Self::Slip,
            _ => Self::NoAnswer,
        }
    }
}
