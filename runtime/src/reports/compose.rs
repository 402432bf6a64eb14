//! The report as the platform writes it: the subagent's words, its quotes checked, and its status lowered to what
//! the transcript shows.

use std::collections::HashMap;

use delegant_platform::model::ids::RunId;
use delegant_platform::model::reply::{Tokens, ToolCall};
use delegant_platform::model::report::{
    FailedCall, Finding, Handle, Receipt, Report, ReportStatus,
};
use delegant_platform::model::run_state::State;
use delegant_platform::model::runs::{DirectoryReceipt, Failure, TaskTerms};
use delegant_platform::model::text::Name;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded};
use delegant_platform::work::runs::History;
use serde_json::Value;

use super::claim::{Claim, ClaimedFinding, ClaimedStatus};
use super::quotes::Quotable;
use super::receipt::Calls;
use crate::calling::arguments;
use crate::ending::Ending;

/// `incomplete_because` names this many failures, and counts the rest.
const MAX_NAMED_FAILURES: usize = 10;

/// What a task has done.
pub struct Work<'a> {
    pub task_id: RunId,
    pub subagent: &'a Name,
    /// The tasks that it resumes.
    pub earlier: &'a History,
    pub items: &'a [Recorded],
    pub state: &'a State,
}

/// What a task that is still at work has to show.
pub fn progress(task_id: RunId, subagent: &Name, items: &[Recorded]) -> Report {
    let state = &State::of(items);
    let work = Work {
        task_id,
        subagent,
        earlier: &History::default(),
        items,
        state,
    };
    let mut report = work.draft(state, &TaskTerms::default()).0;
    if let Some(retrying) = &state.retrying {
        report.incomplete_because = Some(format!("Trying again, because {}", retrying.error));
    }
    // It may yet use one.
    report.receipt.used_no_tool = false;
    measured(report)
}

impl Work<'_> {
    pub fn report(&self, terms: &TaskTerms, ending: &Ending) -> Report {
        let state = self.state;
        let (mut report, claim) = self.draft(state, terms);
        let (status, mut reasons) = match ending {
            Ending::Answered => judge(&mut report, state, claim, terms),
            Ending::Limit(reason) => (ReportStatus::Partial, vec![reason.clone()]),
            Ending::Exhausted(budget) => (ReportStatus::Partial, vec![budget.reason.clone()]),
            Ending::TimedOut(reason) => (ReportStatus::TimedOut, vec![reason.clone()]),
            Ending::Stopped(reason) => (ReportStatus::Cancelled, vec![reason.clone()]),
            Ending::Failed(reason) => (ReportStatus::Failed, vec![reason.clone()]),
        };
        reasons.extend(open_failures(&report.receipt.failures));
        reasons.extend(
            report
                .receipt
                .directory
                .as_ref()
                .and_then(|directory| directory.error.clone()),
        );
        report.status = if status == ReportStatus::Complete && !reasons.is_empty() {
            ReportStatus::Partial
        } else {
            status
        };

        // The platform's reasons lead, because a long text is cut from its end.
        let is_news = |own: &String| {
            !own.trim().is_empty() && !reasons.iter().any(|reason| reason.contains(own.trim()))
        };
        reasons.extend(report.incomplete_because.take().filter(is_news));
        if reasons.is_empty() && report.status != ReportStatus::Complete {
            reasons
                .push("The subagent said that it did not finish, and gave no reason.".to_owned());
        }
        report.incomplete_because = (!reasons.is_empty()).then(|| reasons.join(" "));
        measured(report)
    }

    /// The tokens of what it read in tool results and of what it wrote, each counted once.
    pub fn tokens(&self) -> u64 {
        let tokens = self.items.iter().map(|recorded| match &recorded.item {
            Item::Returned(result) => Tokens::estimate(result.content.len()),
            other => other.meter().map_or(0, |meter| meter.tokens.output),
        });
        tokens.sum()
    }

    /// All that the subagent has said so far, and the status and summary of its latest `Report` if that was accepted.
    fn draft(&self, state: &State, terms: &TaskTerms) -> (Report, Option<(ClaimedStatus, String)>) {
        let earlier: Vec<_> = self.earlier.turns().map(State::of).collect();
        let calls = Calls::new(&earlier, state);
        let mut report = Report {
            task_id: self.task_id,
            subagent: self.subagent.clone(),
            status: ReportStatus::Running,
            summary: self.notes(),
            searched: Vec::new(),
            found: Vec::new(),
            incomplete_because: None,
            question: None,
            data: Value::Null,
            files: state.shared(),
            receipt: self.receipt(state, &calls, terms),
        };
        // A `Report` that was refused for its data still says what the subagent had found.
        let claims = state
            .calls
            .iter()
            .filter_map(|call| Some((call.succeeded(), Claim::of(call)?)));
        let Some((is_accepted, claim)) = claims.max_by_key(|(is_accepted, _)| *is_accepted) else {
            return (report, None);
        };
        if is_accepted {
            report.data = claim.data_for(terms.output_schema.as_ref());
            report.question = claim.question().map(str::to_owned);
        }
        report.searched = claim.searched;
        report.incomplete_because = claim.incomplete_because;
        report.found = verified(claim.found, &calls);
        (report, is_accepted.then_some((claim.status, claim.summary)))
    }

    /// What the subagent wrote along the way, in replies that it did not get to finish and in any `Report` too.
    fn notes(&self) -> String {
        let mut notes = Vec::new();
        // A call that is made again starts over, so only its latest try that wrote anything counts.
        let mut unfinished = "";
        for recorded in self.items {
            match &recorded.item {
                Item::Replied { reply, .. } => {
                    unfinished = "";
                    notes.push(reply.text());
                    notes.extend(
                        reply
                            .calls()
                            .filter(|call| call.name == Tool::Report.as_str())
                            .map(summary_in),
                    );
                }
                Item::Unanswered { written, .. } if !written.is_empty() => unfinished = written,
                _ => {}
            }
        }
        notes.push(unfinished.to_owned());
        notes.retain(|note| !note.trim().is_empty());
        notes.dedup();
        notes.join("\n\n")
    }

    fn receipt(&self, state: &State, calls: &Calls<'_>, terms: &TaskTerms) -> Receipt {
        let results = state.calls.iter().filter_map(|call| call.result());
        let meters = self
            .items
            .iter()
            .filter_map(|recorded| recorded.item.meter());
        Receipt {
            steps: state.steps,
            tool_calls: state.calls.len() as u64,
            tool_errors: results.filter(|result| result.failure.is_some()).count() as u64,
            failures: calls.failures(),
            looked_at: Some(calls.looked_at()),
            changes: Some(calls.changes()),
            network: calls.network(),
            used_no_tool: calls.used_no_tool(),
            resumes: terms.resumes.clone(),
            starts_from: terms.starts_from.clone(),
            tokens_consumed: meters.map(|meter| meter.tokens.total()).sum(),
            tokens_returned: 0,
            directory: self.directory(state),
        }
    }

    fn directory(&self, state: &State) -> Option<DirectoryReceipt> {
        let closed = self
            .items
            .iter()
            .rev()
            .find_map(|recorded| match &recorded.item {
                Item::Directory(receipt) => Some(receipt.clone()),
                _ => None,
            });
        if state.directory_lost_at.is_some() {
            Some(DirectoryReceipt {
                lost: true,
                ..closed.unwrap_or_default()
            })
        } else {
            closed
        }
    }
}

/// The status of a task that ended by itself, and what lowers it. Its last word becomes the summary, if it had one.
fn judge(
    report: &mut Report,
    state: &State,
    claim: Option<(ClaimedStatus, String)>,
    terms: &TaskTerms,
) -> (ReportStatus, Vec<String>) {
    let gave_report = claim.is_some();
    let (status, last_word) = match claim.filter(|_| !state.latest_calls().is_empty()) {
        Some((ClaimedStatus::Complete, summary)) => (ReportStatus::Complete, summary),
        Some((ClaimedStatus::Partial, summary)) => (ReportStatus::Partial, summary),
        Some((ClaimedStatus::Failed, summary)) => (ReportStatus::Failed, summary),
        None => (
            ReportStatus::Complete,
            state
                .reply
                .as_ref()
                .map(|reply| reply.text())
                .unwrap_or_default(),
        ),
    };
    let mut reasons = Vec::new();
    if !last_word.trim().is_empty() {
        report.summary = last_word;
    } else if report.found.is_empty() && report.data.is_null() && report.question.is_none() {
        if report.summary.is_empty() {
            return (
                ReportStatus::Failed,
                vec!["The subagent ended with nothing to say.".to_owned()],
            );
        }
        reasons.push(
            "The subagent ended without a conclusion. The summary is what it wrote along the way."
                .to_owned(),
        );
    }
    if report.question.is_some() {
        reasons.push("The subagent needs an answer to its question.".to_owned());
    }
    if terms.output_schema.is_some() && !gave_report {
        reasons.push("The subagent gave no data that fits the output_schema.".to_owned());
    }
    (status, reasons)
}

/// A sentence for each target that the task failed on and did not make good, denials first.
fn open_failures(failures: &[FailedCall]) -> Vec<String> {
    let mut open: Vec<_> = failures.iter().filter(|call| !call.recovered).collect();
    open.sort_by_key(|call| (call.kind != Failure::Denied, &call.tool, &call.target));
    open.dedup_by_key(|call| (call.tool.clone(), call.target.clone()));
    let in_words = |FailedCall {
                        tool,
                        target,
                        kind,
                        detail,
                        ..
                    }: &FailedCall| {
        let call = if target.is_empty() {
            tool.clone()
        } else {
            format!("{tool} ({target})")
        };
        match kind {
            Failure::Denied => format!("{call} was denied: {}.", detail.trim_end_matches('.')),
            Failure::Truncated => format!("{call} was not run."),
            _ => format!("{call} failed, and that was not made good."),
        }
    };
    let mut sentences: Vec<_> = open
        .iter()
        .copied()
        .take(MAX_NAMED_FAILURES)
        .map(in_words)
        .collect();
    if open.len() > MAX_NAMED_FAILURES {
        sentences.push(format!(
            "The receipt lists {} more.",
            open.len() - MAX_NAMED_FAILURES
        ));
    }
    sentences
}

/// The summary in a `Report`'s arguments or, where those were cut off or broken, the arguments as they were written.
fn summary_in(report: &ToolCall) -> String {
    match arguments::members(&report.arguments) {
        Ok(members) => members
            .get("summary")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned(),
        Err(_) => report.arguments.clone(),
    }
}

fn verified(found: Vec<ClaimedFinding>, calls: &Calls<'_>) -> Vec<Finding> {
    let mut results = HashMap::<Handle, Vec<Quotable>>::new();
    let verify = |ClaimedFinding {
                      claim,
                      evidence,
                      quote,
                  }| {
        let verified = Handle::read(&evidence).is_some_and(|handle| {
            let shown = results
                .entry(handle)
                .or_insert_with(|| calls.shown_of(handle).map(Quotable::new).collect());
            shown.iter().any(|result| result.holds(&quote))
        });
        let source = Handle::read(&evidence)
            .filter(|_| verified)
            .and_then(|handle| calls.source_of(handle, &quote));
        Finding {
            claim,
            evidence,
            quote,
            verified,
            source,
        }
    };
    found.into_iter().map(verify).collect()
}

/// Counts the first page, which is what reaches the parent unasked.
fn measured(mut report: Report) -> Report {
    report.receipt.tokens_returned = Tokens::estimate(super::page(&report, 0).len());
    report
}
