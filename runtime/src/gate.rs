//! The one tool gate. Every call is authorized, validated, approved if it must be, and recorded here before it runs, and
//! its output is capped.

use delegant_platform::Result;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::reply::Stop;
use delegant_platform::model::report::Handle;
use delegant_platform::model::run_state::Call;
use delegant_platform::model::runs::Failure;
use delegant_platform::model::text::{Name, clip};
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Returned;
use delegant_platform::resources::connections::OutsideTool;
use delegant_platform::work::runs::{Journal, permit};

use crate::calling::answer::{Answer, ToolError, ToolFailure, ToolResult};
use crate::calling::arguments;
use crate::instructions::{Instructions, Toolbox};
use crate::tool_context::{Body, ToolContext};
use crate::tools::outside::OutsideCall;
use crate::tools::{self, Unfit};
use crate::{cutting, replay};

/// Of one reply.
const MAX_CALLS: usize = 256;

/// A call that may run, once an admin has approved it if it needs that.
pub struct Admitted {
    pub permit: ToolPermit,
    pub body: Box<dyn Body>,
    pub needs_approval: bool,
    /// The connection that its person must sign in to, after any approval.
    pub needs_sign_in: Option<Name>,
    pub is_unconfined: bool,
    /// That of the settings under which it was admitted.
    pub revision: i64,
}

/// Why a call will not run. It goes back to the model, as opposed to an [`Error`] of ours, which ends the run's turn on
/// this worker.
pub struct Refused {
    pub failure: Failure,
    pub message: String,
}

/// Decides on a call against the agent's present settings.
pub fn judge(
    context: &ToolContext<'_>,
    journal: &Journal,
    offered: &Instructions,
    call: &Call,
) -> Result<Result<Admitted, Refused>> {
    if let Some(why) = comes_too_late(context, call) {
        return Ok(Err(Refused {
            failure: Failure::Truncated,
            message: format!("Not run: {why}."),
        }));
    }
    if let Some(message) = call.denial() {
        return Ok(Err(Refused {
            failure: Failure::Denied,
            message,
        }));
    }
    match admit(context, journal, offered, call) {
        Ok(admitted) => Ok(Ok(admitted)),
        Err(error) => {
            let Answer {
                failure,
                content: message,
                ..
            } = error.into_answer()?;
            let failure = if failure == Some(ToolFailure::Denied) {
                Failure::Denied
            } else {
                Failure::Malformed
            };
            Ok(Err(Refused { failure, message }))
        }
    }
}

fn comes_too_late(context: &ToolContext<'_>, call: &Call) -> Option<&'static str> {
    match context.state.stop() {
        Some(Stop::Truncated) => Some("the reply that held this call was cut off"),
        Some(Stop::Refused) => Some("the model declined to finish the reply that held this call"),
        _ if context
            .state
            .latest_calls()
            .get(MAX_CALLS)
            .is_some_and(|surplus| call.number >= surplus.number) =>
        {
            Some("a reply may hold 256 calls, and this one came after those")
        }
        _ if context.state.last_step == Some(call.step) && !call.is(Tool::Report) => {
            Some("this was the last step, so nobody would have read the result")
        }
        _ => None,
    }
}

fn admit(
    context: &ToolContext<'_>,
    journal: &Journal,
    offered: &Instructions,
    call: &Call,
) -> ToolResult<Admitted> {
    let name = call.call.name.as_str();
    let is_offered = offered.tools.iter().any(|spec| spec.name == name);
    let (permit, mut body) = if let Ok(tool) = name.parse::<Tool>() {
        admit_built_in(context, journal, call, tool, is_offered)?
    } else if let Some(tool) = context.snapshot.outside_tool(name).filter(|_| is_offered) {
        admit_outside(context, journal, call, tool)?
    } else {
        let names: Vec<_> = offered
            .tools
            .iter()
            .map(|spec| spec.name.as_str())
            .collect();
        return Err(ToolError::denied(format!(
            "There is no tool {:?}. You have: [{}].",
            clip(name, 80),
            names.join(", ")
        )));
    };
    body.check(context, &permit)?;
    let is_cleared = call.admitted_at.is_some() || call.approval.is_some();
    let mut needs_approval = !is_cleared && context.snapshot.agent.limits.asks_before(name);
    let reach = context.snapshot.outside_tool(name).map(|tool| tool.reach);
    let awaited = reach.filter(|reach| context.snapshot.awaits_sign_in(reach, &permit));
    let mut needs_sign_in = awaited.map(|reach| reach.connection.name.clone());
    if context.assignment.in_trial.is_some() {
        needs_sign_in = None;
        body = replay::in_place_of(body, context, &permit, call);
        needs_approval = false;
    }
    Ok(Admitted {
        is_unconfined: body.is_unconfined(context),
        revision: context.snapshot.revision,
        permit,
        body,
        needs_approval,
        needs_sign_in,
    })
}

/// The policies are shown the arguments as the tool will get them, so that `"5"` can't pass a rule about `5`.
fn admit_built_in(
    context: &ToolContext<'_>,
    journal: &Journal,
    call: &Call,
    tool: Tool,
    is_offered: bool,
) -> ToolResult<(ToolPermit, Box<dyn Body>)> {
    let arguments = tools::read(tool, &call.call.arguments);
    let granted =
        is_offered && Toolbox::of(journal, context.snapshot, context.has_sandbox).has(tool);
    let facts = tool.facts(context.is_read_only);
    let permit = permit::for_call(
        journal,
        context.snapshot,
        call.number,
        facts,
        arguments.as_ref().ok(),
        granted,
    )?;
    match tools::parse(tool, arguments.map_err(|why| tools::unfit(tool, &why))?) {
        Ok(body) => Ok((permit, body)),
        Err(Unfit { mut why, rest }) => {
            if let Some(Err(more)) = rest.map(|rest| rest.check(context, &permit)) {
                why = format!("{why} {}", more.into_answer()?.content);
            }
            Err(tools::unfit(tool, &why))
        }
    }
}

fn admit_outside(
    context: &ToolContext<'_>,
    journal: &Journal,
    call: &Call,
    tool: OutsideTool<'_>,
) -> ToolResult<(ToolPermit, Box<dyn Body>)> {
    let name = call.call.name.as_str();
    if tool.tool.changed.is_some() {
        return Err(ToolError::denied(
            "The tool's definition has changed, and it waits for an admin.",
        ));
    }
    let arguments = arguments::read(&call.call.arguments, &tool.tool.definition.parameters);
    let granted = Toolbox::of(journal, context.snapshot, context.has_sandbox)
        .outside()
        .any(|granted| granted.name == name);
    let permit = permit::for_call(
        journal,
        context.snapshot,
        call.number,
        tool.facts(name),
        arguments.as_ref().ok(),
        granted,
    )?;
    let body = arguments.and_then(|arguments| OutsideCall::new(tool, arguments));
    Ok((
        permit,
        Box::new(body.map_err(|why| tools::unfit(name, &why))?),
    ))
}

/// Records the result of an admitted call, cut to `most_chars`. `was_run` says that work was done for it outside the
/// transcript.
pub fn answer(
    journal: &mut Journal,
    call: u32,
    tool: String,
    answer: Answer,
    most_chars: usize,
    was_run: bool,
) {
    let Answer {
        content,
        failure,
        effect,
        delivers,
        cut,
        shows_end,
        exit,
        file,
        stand_in,
        extras,
        images: _,
    } = answer;
    // A report is JSON that comes in pages of its own.
    let is_paged = tool.parse().is_ok_and(Tool::delegates);
    let (content, whole) = match cutting::cut(&content, most_chars, shows_end, Handle::own(call)) {
        Some(part) if !is_paged => (part, Some(content)),
        _ => (content, None),
    };
    let returned = Returned {
        call,
        tool,
        content,
        failure: failure.map(|failure| match failure {
            ToolFailure::Slip | ToolFailure::NoAnswer => Failure::Failed,
            ToolFailure::Denied => Failure::Denied,
            ToolFailure::Interrupted => Failure::Interrupted,
        }),
        slip: failure == Some(ToolFailure::Slip),
        cut: cut || whole.is_some(),
        delivers,
        exit,
        file,
        stand_in,
        extras: *extras,
    };
    journal.answer(returned, whole, effect.map(|effect| *effect), was_run);
}
