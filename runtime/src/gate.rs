//! The one tool gate. Every call is authorized, validated and recorded here before it runs, and its output is capped.

use delegant_platform::reply::Stop;
use delegant_platform::runs::transcript::{Failure, Returned};
use delegant_platform::runs::{Journal, ToolPermit};
use delegant_platform::text::clip;
use delegant_platform::tools::Tool;
use delegant_platform::{Error, ErrorKind, Result};

use crate::instructions::{self, Instructions};
use crate::state::Call;
use crate::tools::{self, Answer, Body, Scene};

const MAX_OUTPUT_CHARS: usize = 50_000;

/// A call that may run.
pub struct Admitted {
    pub permit: ToolPermit,
    pub body: Box<dyn Body>,
}

/// A refusal or failure that goes back to the model, as opposed to an [`Error`] of ours, which ends the run's turn on
/// this worker.
pub struct Rebuff {
    pub failure: Failure,
    pub message: String,
}

impl Rebuff {
    /// `otherwise` is the failure for anything but a denial.
    pub fn from_error(error: Error, otherwise: Failure) -> Result<Self> {
        if error.is_ours() {
            return Err(error);
        }
        let failure = if error.kind == ErrorKind::Forbidden { Failure::Denied } else { otherwise };
        Ok(Self { failure, message: clip(&error.detail, 2000).to_owned() })
    }
}

/// Decides on a call against the agent's present settings.
pub fn judge(
    scene: &Scene<'_>,
    journal: &Journal,
    offered: &Instructions,
    call: &Call<'_>,
) -> Result<Result<Admitted, Rebuff>> {
    let unfinished = |why: &str| Ok(Err(Rebuff { failure: Failure::Truncated, message: format!("Not run: {why}.") }));
    match scene.state.reply.map(|reply| reply.stop) {
        Some(Stop::Truncated) => return unfinished("the reply that held this call was cut off"),
        Some(Stop::Refused) => return unfinished("the model declined to finish the reply that held this call"),
        _ => {}
    }
    let admit = || {
        let tool: Tool = call.call.name.parse().map_err(|_| {
            let names: Vec<_> = offered.tools.iter().map(|spec| spec.name.as_str()).collect();
            Error::forbidden(format!(
                "There is no tool {:?}. You have: [{}].",
                clip(&call.call.name, 80),
                names.join(", ")
            ))
        })?;
        let granted = offered.offer(tool) && instructions::is_granted(tool, journal, scene.snapshot);
        let permit = journal.permit(scene.snapshot, call.number, tool, granted)?;
        let body = tools::parse(tool, &call.call.arguments)?;
        body.check(scene, &permit)?;
        Ok(Admitted { permit, body })
    };
    match admit() {
        Ok(admitted) => Ok(Ok(admitted)),
        Err(error) => Rebuff::from_error(error, Failure::Malformed).map(Err),
    }
}

/// Records the result of an admitted call. `was_run` says that work was done for it outside the transcript.
pub fn answer(journal: &mut Journal, call: u32, tool: String, outcome: Result<Answer, Rebuff>, was_run: bool) {
    let (Answer { mut content, effect, delivers }, failure) = match outcome {
        Ok(answer) => (answer, None),
        Err(rebuff) => (Answer::from(rebuff.message), Some(rebuff.failure)),
    };
    let kept = clip(&content, MAX_OUTPUT_CHARS).len();
    let cut = kept < content.len();
    if cut {
        content.replace_range(kept.., &format!("\n[Cut after {MAX_OUTPUT_CHARS} characters.]"));
    }
    journal.answer(Returned { call, tool, content, failure, cut, delivers }, effect.map(|effect| *effect), was_run);
}
