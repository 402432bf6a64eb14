//! The lists of a receipt: what a task looked at, what it could not, and what it changed. A failure is judged by its
//! target, so that a look at one thing never makes up for being refused another.

use std::collections::{BTreeSet, HashMap};

use delegant_platform::model::attachments::PlaceInLibrary;
use delegant_platform::model::hosts::Contact;
use delegant_platform::model::report::{ChangeOutcome, FailedCall, Handle, Look, OutsideChange};
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::runs::Failure;
use delegant_platform::model::text::{clip, headline};
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::Returned;

use super::claim::Claim;
use super::quotes::Quotable;
use super::target;
use crate::calling::arguments;

/// The calls of a task that have results, after those of the tasks that it resumes.
pub struct Calls<'a> {
    all: Vec<Finished<'a>>,
    /// Where the task's own begin.
    first_own: usize,
}

struct Finished<'a> {
    handle: Handle,
    call: &'a Call,
    result: &'a Returned,
    target: String,
    /// The call whose output its result holds.
    origin: Handle,
}

/// What can make a failure good.
#[derive(Clone, Copy, PartialEq)]
enum Remedy {
    /// The model's own slip, which a later success of the same tool has corrected.
    SameTool,
    /// A denial, which only a later success on the same target lifts.
    SameTarget,
    /// The call got no answer, so another way to the same knowledge will do too.
    SameTargetOrWorkaround,
    /// A failing test may be the finding, and a cut result can be read on.
    NoneNeeded,
}

/// The place in the list of the call that made a failure good.
#[derive(Clone, Copy)]
struct MadeGood {
    at: usize,
    /// The subagent's claim, if that is what did it.
    worked_around_by: Option<Handle>,
}

impl Finished<'_> {
    fn remedy(&self) -> Option<Remedy> {
        match self.result.failure {
            None => (self.result.cut || self.result.exit.is_some()).then_some(Remedy::NoneNeeded),
            Some(Failure::Denied) => Some(Remedy::SameTarget),
            Some(Failure::Malformed | Failure::Truncated) => Some(Remedy::SameTool),
            Some(_) if self.result.slip => Some(Remedy::SameTool),
            Some(_) => Some(Remedy::SameTargetOrWorkaround),
        }
    }

    fn tool(&self) -> &str {
        &self.call.call.name
    }

    /// Whether it only serves the task's own bookkeeping.
    fn is_paperwork(&self) -> bool {
        matches!(
            self.tool().parse(),
            Ok(Tool::Report | Tool::BoardClaim | Tool::BoardAdd)
        )
    }

    fn look(&self) -> Look {
        Look {
            tool: clip(self.tool(), 128).to_owned(),
            target: target::shown(self.tool(), &self.target),
            evidence: self.handle.to_string(),
        }
    }

    fn detail(&self) -> String {
        let is_private = self.tool().parse().is_ok_and(Tool::is_private);
        match self.result.failure {
            None if self.result.exit.is_none() => {
                "The output was too long to be shown at once.".to_owned()
            }
            // Such a complaint may quote the arguments, which for these tools are the subagent's own.
            Some(_) if is_private && self.remedy() == Some(Remedy::SameTool) => {
                "The arguments did not fit the tool.".to_owned()
            }
            _ => headline(&self.result.content, 200),
        }
    }
}

impl<'a> Calls<'a> {
    pub fn new(earlier: &'a [State], own: &'a State) -> Self {
        let mut all = Vec::new();
        let mut first_own = 0;
        for (state, earlier_task) in earlier.iter().zip((1..).map(Some)).chain([(own, None)]) {
            first_own = all.len();
            let handle = |call: &Call| Handle {
                earlier_task,
                call: call.number,
            };
            all.extend(state.calls.iter().filter_map(|call| {
                let result = call.result()?;
                let target = target::of(&call.call);
                Some(Finished {
                    handle: handle(call),
                    call,
                    result,
                    target,
                    origin: handle(origin(state, call)),
                })
            }));
        }
        Self { all, first_own }
    }

    fn own(&self) -> impl Iterator<Item = &Finished<'a>> {
        self.all[self.first_own..].iter()
    }

    /// What the subagent was shown of a call's output: its result, and what `ResultRead` gave of the rest.
    pub fn shown_of(&self, handle: Handle) -> impl Iterator<Item = &'a str> {
        let showing = self
            .all
            .iter()
            .filter(move |call| call.handle == handle || call.origin == handle);
        showing.map(|call| call.result.content.as_str())
    }

    /// The passage of a library that holds a quote, among those that a call gave.
    pub fn source_of(&self, handle: Handle, quote: &str) -> Option<PlaceInLibrary> {
        let result = self.all.iter().find(|call| call.handle == handle)?.result;
        let holds = |start: usize, end: usize| {
            result
                .content
                .get(start..end)
                .is_some_and(|text| Quotable::new(text).holds(quote))
        };
        let passages = &result.extras.passages;
        let within_one = passages
            .iter()
            .find(|(range, _)| holds(range.start, range.end));
        // In a document that was read on, a quote may run from one passage into the next.
        let across_two = || {
            passages
                .windows(2)
                .find(|pair| holds(pair[0].0.start, pair[1].0.end))?
                .first()
        };
        within_one
            .or_else(across_two)
            .map(|(_, place)| place.clone())
    }

    pub fn network(&self) -> Vec<Contact> {
        let all = self.own().flat_map(|call| &call.result.extras.contacts);
        BTreeSet::from_iter(all).into_iter().cloned().collect()
    }

    pub fn used_no_tool(&self) -> bool {
        self.all.iter().all(Finished::is_paperwork)
    }

    pub fn looked_at(&self) -> Vec<Look> {
        let only_reads = |call: &Finished<'_>| match call.tool().parse::<Tool>() {
            Ok(Tool::Shell) => true,
            Ok(Tool::FileShare) => false,
            Ok(tool) => !tool.writes() && !call.is_paperwork(),
            Err(_) => !call.call.writes_outside,
        };
        self.own()
            .filter(|call| call.call.succeeded() && only_reads(call))
            .map(Finished::look)
            .collect()
    }

    pub fn changes(&self) -> Vec<OutsideChange> {
        let change = |call: &Finished<'_>| {
            let outcome = match call.remedy() {
                Some(Remedy::SameTool | Remedy::SameTarget) => return None,
                Some(Remedy::SameTargetOrWorkaround) => ChangeOutcome::Unknown,
                // Nobody knows what a command did with the network, or in its parent's directory.
                _ if call.call.is(Tool::Shell) => ChangeOutcome::Unknown,
                _ => ChangeOutcome::Done,
            };
            let Look {
                tool,
                target,
                evidence,
            } = call.look();
            Some(OutsideChange {
                tool,
                target,
                evidence,
                outcome,
            })
        };
        self.own()
            .filter(|call| call.call.writes_outside)
            .filter_map(change)
            .collect()
    }

    /// The task's own failures, and those that the tasks before it left open: resuming must not wash one away.
    pub fn failures(&self) -> Vec<FailedCall> {
        let failed = self.all.iter().zip(self.made_good()).enumerate();
        let listed = failed.filter_map(|(place, (call, made_good))| {
            let needs_nothing = call.remedy()? == Remedy::NoneNeeded;
            let was_closed =
                needs_nothing || made_good.is_some_and(|good| good.at < self.first_own);
            if place < self.first_own && was_closed {
                return None;
            }
            let Look {
                tool,
                target,
                evidence,
            } = call.look();
            let unfailed = if call.result.exit.is_some() {
                Failure::Exited
            } else {
                Failure::Truncated
            };
            Some(FailedCall {
                tool,
                target,
                evidence,
                kind: call.result.failure.unwrap_or(unfailed),
                detail: call.detail(),
                recovered: needs_nothing || made_good.is_some(),
                worked_around_by: made_good
                    .and_then(|good| good.worked_around_by)
                    .map(|by| by.to_string()),
            })
        });
        listed.collect()
    }

    /// One entry for each call.
    fn made_good(&self) -> Vec<Option<MadeGood>> {
        let workarounds = self.workarounds();
        // Read backwards, these hold the nearest success that comes later.
        let mut by_tool = HashMap::new();
        let mut by_target = HashMap::new();
        let mut made_good = vec![None; self.all.len()];
        for (place, call) in self.all.iter().enumerate().rev() {
            let key = (call.tool(), call.target.as_str());
            let success = |at: Option<&usize>| {
                at.map(|&at| MadeGood {
                    at,
                    worked_around_by: None,
                })
            };
            made_good[place] = match call.remedy() {
                Some(Remedy::SameTool) => success(by_tool.get(call.tool())),
                Some(Remedy::SameTarget) => success(by_target.get(&key)),
                Some(Remedy::SameTargetOrWorkaround) => {
                    success(by_target.get(&key)).or(workarounds.get(&place).copied())
                }
                Some(Remedy::NoneNeeded) | None => None,
            };
            if call.call.succeeded() {
                by_tool.insert(call.tool(), place);
                by_target.insert(key, place);
            }
        }
        made_good
    }

    /// The claims of accepted reports that name a later call which succeeded, by the place of the failed call.
    fn workarounds(&self) -> HashMap<usize, MadeGood> {
        let places: HashMap<_, _> = self
            .all
            .iter()
            .zip(0..)
            .map(|(call, place)| (call.handle, place))
            .collect();
        let mut workarounds = HashMap::new();
        for (at, report) in self.all.iter().enumerate() {
            let Some(claim) = Claim::of(report.call).filter(|_| report.call.succeeded()) else {
                continue;
            };
            // To the task that wrote it, a plain `e3` was its own call.
            let place_of = |typed: &str| {
                let Handle { earlier_task, call } = Handle::read(typed)?;
                places
                    .get(&Handle {
                        earlier_task: earlier_task.or(report.handle.earlier_task),
                        call,
                    })
                    .copied()
            };
            for claimed in claim.worked_around {
                let Some((failed, by)): Option<(usize, usize)> =
                    place_of(&claimed.evidence).zip(place_of(&claimed.by))
                else {
                    continue;
                };
                let other = &self.all[by];
                if failed < by
                    && other.call.succeeded()
                    && other.result.exit.is_none()
                    && !other.is_paperwork()
                {
                    workarounds.entry(failed).or_insert(MadeGood {
                        at,
                        worked_around_by: Some(other.handle),
                    });
                }
            }
        }
        workarounds
    }
}

/// The call whose output a call's result holds: itself, or the one in which a `ResultRead` read on.
pub fn origin<'a>(state: &'a State, mut call: &'a Call) -> &'a Call {
    while call.is(Tool::ResultRead) {
        let arguments = arguments::members(&call.call.arguments).unwrap_or_default();
        let read = arguments
            .get("evidence")
            .and_then(|handle| state.evidence(handle.as_str()?));
        match read.filter(|read| read.number < call.number) {
            Some(read) => call = read,
            None => break,
        }
    }
    call
}
