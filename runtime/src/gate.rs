//! The one tool gate. Every call is authorized, validated, approved if it must be, and recorded here before it runs, and its output is capped.

use delegant_platform::reply::Stop;
use delegant_platform::runs::transcript::{Failure, Returned};
use delegant_platform::runs::{Journal, ToolPermit};
use delegant_platform::text::clip;
use delegant_platform::tools::Tool;
use delegant_platform::{Error, ErrorKind, Result};

use crate::connections::OutsideCall;
use crate::instructions::{self, Instructions};
use crate::state::{Approval, Call};
use crate::tools::{self, Answer, Body, Scene};

const MAX_OUTPUT_CHARS: usize = 50_000;

/// A call that may run, once an admin has approved it if it needs that.
pub struct Admitted {
    pub permit: ToolPermit,
    pub body: Box<dyn Body>,
    pub needs_approval: bool,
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
        // What a tool wrote before it failed is output. Any other complaint is short unless it quotes its input.
        let most = if error.kind == ErrorKind::Conflict { MAX_OUTPUT_CHARS } else { 2000 };
        Ok(Self { failure, message: clip(&error.detail, most).to_owned() })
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
    if let Some(message) = call.approval.and_then(Approval::denial) {
        return Ok(Err(Rebuff { failure: Failure::Denied, message }));
    }
    let admit = || {
        let (name, arguments, snapshot) = (call.call.name.as_str(), call.call.arguments.as_str(), scene.snapshot);
        let is_offered = offered.tools.iter().any(|spec| spec.name == name);
        let (permit, body): (_, Box<dyn Body>) = if let Ok(tool) = name.parse::<Tool>() {
            let granted = is_offered && instructions::is_granted(tool, journal, snapshot, scene.engine);
            let permit = journal.permit(snapshot, call.number, tool.facts(scene.is_read_only), arguments, granted)?;
            (permit, tools::parse(tool, arguments)?)
        } else if let Some(tool) = snapshot.outside_tool(name).filter(|_| is_offered) {
            if tool.tool.changed.is_some() {
                return Err(Error::forbidden("The tool's definition has changed, and it waits for an admin."));
            }
            let granted = instructions::outside_tools(journal, snapshot).any(|granted| granted.name == name);
            let permit = journal.permit(snapshot, call.number, tool.facts(name), arguments, granted)?;
            (permit, Box::new(OutsideCall::parse(tool, arguments)?))
        } else {
            let names: Vec<_> = offered.tools.iter().map(|spec| spec.name.as_str()).collect();
            return Err(Error::forbidden(format!(
                "There is no tool {:?}. You have: [{}].",
                clip(name, 80),
                names.join(", ")
            )));
        };
        body.check(scene, &permit)?;
        let is_cleared = call.admitted_at.is_some() || call.approval.is_some();
        Ok(Admitted { permit, body, needs_approval: !is_cleared && snapshot.agent.limits.asks_before(name) })
    };
    match admit() {
        Ok(admitted) => Ok(Ok(admitted)),
        Err(error) => Rebuff::from_error(error, Failure::Malformed).map(Err),
    }
}

/// Records the result of an admitted call. `was_run` says that work was done for it outside the transcript.
pub fn answer(journal: &mut Journal, call: u32, tool: String, outcome: Result<Answer, Rebuff>, was_run: bool) {
    let (Answer { mut content, effect, delivers, cut, exit }, failure) = match outcome {
        Ok(answer) => (answer, None),
        Err(rebuff) => (Answer::from(rebuff.message), Some(rebuff.failure)),
    };
    let kept = clip(&content, MAX_OUTPUT_CHARS).len();
    let cut = cut || kept < content.len();
    if kept < content.len() {
        content.replace_range(kept.., &format!("\n[Cut after {MAX_OUTPUT_CHARS} characters.]"));
    }
    journal.answer(
        Returned { call, tool, content, failure, cut, delivers, exit },
        effect.map(|effect| *effect),
        was_run,
    );
}
