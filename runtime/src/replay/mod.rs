//! What becomes of a call in a replay or a check, once the gate has admitted it. Nothing outside the run may change.

mod matching;

use std::sync::Arc;

use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::runs::{Failure, StandIn};
use delegant_platform::model::text::{headline, storable};
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Extras;
use delegant_platform::work::runs::past::Past;
use delegant_platform::work::trials::findings::WouldChange;

use crate::calling::answer::{Answer, ToolError, ToolFailure, ToolResult};
use crate::reports::{self, target};
use crate::tool_context::{Advance, Body, Subject, ToolContext};

const UNAPPROVED: &str = "This call needs an admin's approval, and none is asked for in a trial.";

/// What a tool can touch.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The run's own transcript, roster and skills, which are not the past run's.
    OwnRun,
    /// The run's own tasks, which are part of the trial too.
    OwnTasks,
    /// The run's directory, which is thrown away.
    Directory,
    Reads,
    Writes,
}

impl Reach {
    /// It names every tool, so that a new one can't be added without deciding this.
    fn of_built_in(tool: Tool) -> Self {
        use Tool::*;
        match tool {
            Report | ResultRead | FindSubagent | Skill => Self::OwnRun,
            Task | TaskBatch | TaskOutput | TaskMessage | TaskStop | BoardClaim | BoardAdd => {
                Self::OwnTasks
            }
            Shell | FileRead | FileWrite | FileEdit | FileSearch | TaskPatch => Self::Directory,
            WorkspaceRead | MemorySearch | ScheduleList | LibrarySearch | LibraryRead => {
                Self::Reads
            }
            WorkspaceWrite | MemorySave | MemoryForget | FinishBootstrap | ScheduleCreate
            | ScheduleDelete | FileShare => Self::Writes,
        }
    }

    /// A connection's tool writes unless an admin has said that it only reads.
    fn of(context: &ToolContext<'_>, name: &str) -> Self {
        match (name.parse(), context.snapshot.outside_tool(name)) {
            (Ok(tool), _) => Self::of_built_in(tool),
            (_, Some(outside)) if outside.tool.read_only => Self::Reads,
            _ => Self::Writes,
        }
    }
}

enum Plan {
    Real,
    /// The result of the past call with this number.
    Recorded(Arc<Past>, u32),
    /// The same, after it has run, so that the directory is as later calls expect it.
    RunAndRecorded(Arc<Past>, u32),
    /// The report of this past task.
    Report(RunId),
    Pretended,
    Unapproved,
}

struct Tried {
    real: Box<dyn Body>,
    plan: Plan,
}

pub fn in_place_of(
    real: Box<dyn Body>,
    context: &ToolContext<'_>,
    permit: &ToolPermit,
    call: &Call,
) -> Box<dyn Body> {
    Box::new(Tried {
        real,
        plan: plan(context, permit, call),
    })
}

fn plan(context: &ToolContext<'_>, permit: &ToolPermit, call: &Call) -> Plan {
    let reach = Reach::of(context, &call.call.name);
    let recorded = context.history.past.clone().and_then(|past| match reach {
        Reach::OwnRun => None,
        Reach::OwnTasks if call.is(Tool::Task) => {
            matching::task(&past.state, context, permit, call).map(Plan::Report)
        }
        Reach::Reads if reads_drafted_file(context, call) => None,
        Reach::Directory => {
            let number = matching::in_same_directory(&past.state, context.state, call)?;
            let plan = if matching::may_write_directory(call) {
                Plan::RunAndRecorded
            } else {
                Plan::Recorded
            };
            Some(plan(past, number))
        }
        _ => matching::same_call(&past.state, context.state, call)
            .map(|number| Plan::Recorded(past, number)),
    });
    recorded.unwrap_or_else(|| match reach {
        Reach::Writes => Plan::Pretended,
        Reach::Reads if context.snapshot.agent.limits.asks_before(&call.call.name) => {
            Plan::Unapproved
        }
        _ => Plan::Real,
    })
}

fn reads_drafted_file(context: &ToolContext<'_>, call: &Call) -> bool {
    let is_drafted = |file| context.snapshot.drafted_files.contains(&file);
    call.is(Tool::WorkspaceRead) && target::of(&call.call).parse().is_ok_and(is_drafted)
}

impl Body for Tried {
    fn subject(&self) -> Option<Subject> {
        self.real.subject()
    }

    fn is_unconfined(&self, context: &ToolContext<'_>) -> bool {
        self.real.is_unconfined(context)
    }

    fn advance(&self, context: &ToolContext<'_>, permit: &ToolPermit) -> ToolResult<Advance> {
        match &self.plan {
            Plan::Real => self.real.advance(context, permit),
            Plan::Recorded(past, number) => Advance::work(recorded(past.clone(), *number)),
            Plan::RunAndRecorded(past, number) => {
                let recorded = recorded(past.clone(), *number);
                let (Advance::Act(work) | Advance::Work(work)) =
                    self.real.advance(context, permit)?
                else {
                    return Advance::work(recorded);
                };
                Ok(Advance::Act(Box::pin(async {
                    work.await.or_else(ToolError::into_answer)?;
                    recorded.await
                })))
            }
            Plan::Report(task) => {
                let (task, permit, delegation) =
                    (*task, permit.clone(), context.snapshot.agent.delegation);
                Advance::work(async move {
                    let report = permit.task(task).await?.0.report;
                    let report = report
                        .ok_or_else(|| ToolError::no_answer("The past task has no report."))?;
                    Ok(standing_in(
                        StandIn::Recorded,
                        reports::first_page(&report, &[], delegation),
                    ))
                })
            }
            Plan::Pretended => Ok(Advance::Answer(standing_in(
                StandIn::Pretended,
                "The call was accepted.".to_owned(),
            ))),
            Plan::Unapproved => Err(ToolError::denied(UNAPPROVED)),
        }
    }
}

fn standing_in(stand_in: StandIn, content: String) -> Answer {
    Answer {
        stand_in: Some(stand_in),
        ..content.into()
    }
}

/// A result that was cut is given whole, so that the gate cuts it for this run's model and `ResultRead` can read on.
async fn recorded(past: Arc<Past>, number: u32) -> ToolResult<Answer> {
    let call = past.state.call(number);
    let (call, result) = call
        .and_then(|call| Some((call, call.result()?)))
        .ok_or_else(|| ToolError::ours("a matched call has no result"))?;
    let whole = if result.cut {
        past.whole_result(number).await?
    } else {
        None
    };
    Ok(Answer {
        failure: result.failure.map(|failure| match failure {
            Failure::Denied => ToolFailure::Denied,
            _ if result.slip => ToolFailure::Slip,
            _ => ToolFailure::NoAnswer,
        }),
        cut: result.cut && whole.is_none(),
        shows_end: call.is(Tool::Shell),
        exit: result.exit,
        extras: Box::new(Extras {
            images: result.extras.images.clone(),
            passages: result.extras.passages.clone(),
            stayed_inside: result.extras.stayed_inside,
            ..Extras::default()
        }),
        ..standing_in(
            StandIn::Recorded,
            whole.unwrap_or_else(|| result.content.clone()),
        )
    })
}

/// The writes that a run would have made, had it not been a trial. With the network, any command may be one.
pub fn would_change(state: &State, past: Option<&Past>, has_network: bool) -> Vec<WouldChange> {
    let is_in_directory = |call: &Call| {
        call.call.name.parse().is_ok_and(Tool::is_sandboxed)
            && !(has_network && call.is(Tool::Shell))
    };
    let writes = |state: &'_ State| -> Vec<(String, String)> {
        let calls = state
            .calls
            .iter()
            .filter(|call| call.writes_outside && !is_in_directory(call));
        calls
            .map(|call| (call.call.name.clone(), target::of(&call.call)))
            .collect()
    };
    let earlier = past.map(|past| writes(&past.state)).unwrap_or_default();
    let change = |(tool, target): (String, String)| {
        // No two memories are worded alike, so saving one is new only if the past run saved none.
        let is_alike = |(other, its_target): &(String, String)| {
            *other == tool && (*its_target == target || tool == Tool::MemorySave.as_str())
        };
        WouldChange {
            new: !earlier.iter().any(is_alike),
            target: storable(&headline(&target, target::SHOWN_CHARS)),
            tool,
        }
    };
    writes(state).into_iter().map(change).collect()
}
