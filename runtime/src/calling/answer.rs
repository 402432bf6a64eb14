//! What a tool gives back for one call.

use std::fmt::Display;

use delegant_platform::kernel::effect::Effect;
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::runs::StandIn;
use delegant_platform::model::text::clip;
use delegant_platform::model::transcript::Extras;
use delegant_platform::{Error, ErrorKind};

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
    /// The version of one of the agent's own files that it shows, or that the call wrote.
    pub file: Option<(FileName, i64)>,
    pub stand_in: Option<StandIn>,
    pub extras: Box<Extras>,
    /// Those of an outside tool, until they are stored.
    pub images: Vec<Vec<u8>>,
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

pub type ToolResult<T> = std::result::Result<T, ToolError>;

/// Why a call has no answer of its own.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The call failed, and the model is told this.
    #[error("{1}")]
    Failed(ToolFailure, String),
    /// The team's settings reached this revision while the call waited to act, so the gate must look at it again.
    #[error("the team's settings have changed")]
    SettingsChanged(i64),
    /// A fault of the server. The worker leaves the run, which resumes from its last commit.
    #[error("{0}")]
    Ours(Error),
}

impl ToolError {
    pub fn slip(told: impl Display) -> Self {
        Self::Failed(ToolFailure::Slip, told.to_string())
    }

    pub fn denied(told: impl Display) -> Self {
        Self::Failed(ToolFailure::Denied, told.to_string())
    }

    pub fn no_answer(told: impl Display) -> Self {
        Self::Failed(ToolFailure::NoAnswer, told.to_string())
    }

    pub fn ours(cause: impl Display) -> Self {
        Self::Ours(Error::internal(cause))
    }

    /// The same failure in other words.
    pub fn reworded(self, reword: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Failed(failure, told) => Self::Failed(failure, reword(told)),
            other => other,
        }
    }

    /// The failure as the call's result. Anything else stays an error.
    pub fn into_answer(self) -> ToolResult<Answer> {
        match self {
            Self::Failed(failure, told) => {
                Ok(Answer::failed(failure, clip(&told, MAX_COMPLAINT_CHARS)))
            }
            other => Err(other),
        }
    }
}

/// What it means for a call that one of the platform's operations refused it.
impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::Internal | ErrorKind::Unavailable => Self::Ours(error),
            ErrorKind::Forbidden | ErrorKind::Unauthenticated => Self::denied(error),
            ErrorKind::Malformed
            | ErrorKind::Invalid
            | ErrorKind::NotFound
            | ErrorKind::TooLarge => Self::slip(error),
            ErrorKind::Conflict
            | ErrorKind::Precondition
            | ErrorKind::TooFast
            | ErrorKind::TooSlow => Self::no_answer(error),
        }
    }
}

/// Outside a call there is no model to tell, so any failure is the server's.
impl From<ToolError> for Error {
    fn from(error: ToolError) -> Self {
        match error {
            ToolError::Ours(error) => error,
            other => Self::internal(other),
        }
    }
}

impl From<String> for Answer {
    fn from(content: String) -> Self {
        Self {
            content,
            ..Self::default()
        }
    }
}

impl Answer {
    pub fn with_effect(content: String, effect: Effect) -> Self {
        Self {
            effect: Some(Box::new(effect)),
            ..content.into()
        }
    }

    pub fn failed(failure: ToolFailure, content: impl Into<String>) -> Self {
        Self {
            failure: Some(failure),
            ..content.into().into()
        }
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
