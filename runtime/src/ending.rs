//! Why a run ends.

use delegant_platform::model::runs::Exhaustion;

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// By itself.
    Answered,
    /// At its step limit or the model's output cap, or for going round in circles.
    Limit(String),
    Exhausted(Exhaustion),
    TimedOut(String),
    Stopped(String),
    Failed(String),
}

impl Ending {
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Answered => None,
            Self::Exhausted(Exhaustion { reason, .. })
            | Self::Limit(reason)
            | Self::TimedOut(reason)
            | Self::Stopped(reason)
            | Self::Failed(reason) => Some(reason),
        }
    }
}
