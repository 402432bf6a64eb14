//! The report as the platform writes it: the subagent's words, its quotes checked, and its status lowered to what
//! the transcript shows.

use std::collections::{BTreeMap, HashMap};

use delegant_platform::ids::RunId;
use delegant_platform::reply::Tokens;
use delegant_platform::runs::patches::DirectoryReceipt;
use delegant_platform::runs::report::{FailedCall, Finding, Receipt, Report, ReportStatus};
use delegant_platform::runs::transcript::{Failure, Item, Recorded};
use delegant_platform::text::{Name, clip, headline};
use delegant_platform::tools::Tool;
use serde_json::Value;

use super::PAGE_CHARS;
use crate::run::Ending;
use crate::state::State;
use crate::tools::report::{Claim, ClaimedStatus};

/// What a task that is still at work has to show.
pub fn progress(task_id: RunId, subagent: &Name, items: &[Recorded]) -> Report {
    measured(draft(task_id, subagent, items, &State::of(items)).0)
}

/// `wants_data` says that the parent gave an `output_schema`.
pub fn compose(task_id: RunId, subagent: &Name, items: &[Recorded], ending: &Ending, wants_data: bool) -> Report {
    let state = State::of(items);
    let (mut report, claimed) = draft(task_id, subagent, items, &state);
    let (status, mut reasons) = match ending {
        Ending::Answered => judge(&mut report, &state, claimed, wants_data),
        Ending::Limit(reason) => (ReportStatus::Partial, vec![reason.clone()]),
        Ending::Exhausted(budget) => (ReportStatus::Partial, vec![budget.reason.clone()]),
        Ending::TimedOut(reason) => (ReportStatus::TimedOut, vec![reason.clone()]),
        Ending::Stopped(reason) => (ReportStatus::Cancelled, vec![reason.clone()]),
        Ending::Failed(reason) => (ReportStatus::Failed, vec![reason.clone()]),
    };
    // The platform's reasons lead, because a long text is cut from its end.
    let is_news = |own: &String| !own.trim().is_empty() && !reasons.iter().any(|reason| reason.contains(own.trim()));
    reasons.extend(report.incomplete_because.take().filter(is_news));
    if reasons.is_empty() && status != ReportStatus::Complete {
        reasons.push("The subagent said that it did not finish, and gave no reason.".to_owned());
    }
    measured(Report { status, incomplete_because: (!reasons.is_empty()).then(|| reasons.join(" ")), ..report })
}

/// The status of a task that ended by itself, and what lowered it.
fn judge(
    report: &mut Report,
    state: &State<'_>,
    claimed: Option<ClaimedStatus>,
    wants_data: bool,
) -> (ReportStatus, Vec<String>) {
    let mut status = match claimed.filter(|_| !state.latest_calls().is_empty()) {
        Some(ClaimedStatus::Complete) => ReportStatus::Complete,
        Some(ClaimedStatus::Partial) => ReportStatus::Partial,
        Some(ClaimedStatus::Failed) => ReportStatus::Failed,
        None => {
            report.summary = state.reply.map(|reply| reply.text()).unwrap_or_default();
            ReportStatus::Complete
        }
    };
    if report.summary.trim().is_empty() && report.found.is_empty() && report.data.is_null() {
        return (ReportStatus::Failed, vec!["The subagent ended with nothing to say.".to_owned()]);
    }
    // A command that exits with an error has run, and often that is its answer, as when grep finds nothing.
    let unrecovered = report.receipt.failures.iter().filter(|call| !call.recovered && call.kind != Failure::Exited);
    let last_of_each: BTreeMap<_, _> = unrecovered.map(|call| (&call.tool, call)).collect();
    let in_words = |FailedCall { tool, kind, detail, .. }: &FailedCall| match kind {
        Failure::Denied => format!("{tool} was denied and never ran afterwards. {detail}"),
        _ => format!("{tool} failed and never succeeded afterwards."),
    };
    let mut reasons: Vec<_> = last_of_each.into_values().map(in_words).collect();
    reasons.extend(report.receipt.directory.as_ref().and_then(|directory| directory.error.clone()));
    if wants_data && status == ReportStatus::Complete && claimed.is_none() {
        reasons.push("The subagent gave no data that fits the output_schema.".to_owned());
    }
    if !reasons.is_empty() && status == ReportStatus::Complete {
        status = ReportStatus::Partial;
    }
    (status, reasons)
}

/// All that the subagent has said so far, and the status of its latest accepted `Report`.
fn draft(task_id: RunId, subagent: &Name, items: &[Recorded], state: &State<'_>) -> (Report, Option<ClaimedStatus>) {
    let mut report = Report {
        task_id,
        subagent: subagent.clone(),
        status: ReportStatus::Running,
        summary: notes(items),
        searched: Vec::new(),
        found: Vec::new(),
        incomplete_because: None,
        data: Value::Null,
        receipt: receipt(items, state),
    };
    // A `Report` that was refused for its data still says what the subagent had found.
    let claims = state.calls.iter().filter(|call| call.is(Tool::Report));
    let claims = claims.filter_map(|call| Some((call.succeeded(), Claim::from_arguments(&call.call.arguments)?)));
    let Some((accepted, claim)) = claims.max_by_key(|(accepted, _)| *accepted) else { return (report, None) };
    (report.summary, report.searched, report.incomplete_because) =
        (claim.summary, claim.searched, claim.incomplete_because);
    report.data = if accepted { claim.data } else { Value::Null };
    for finding in claim.found {
        let result = state.evidence(&finding.evidence).and_then(|call| call.result);
        let verified =
            !finding.quote.trim().is_empty() && result.is_some_and(|result| result.content.contains(&finding.quote));
        report.found.push(Finding { claim: finding.claim, evidence: finding.evidence, quote: finding.quote, verified });
    }
    (report, accepted.then_some(claim.status))
}

/// What the subagent wrote along the way, including a reply that it did not get to finish.
fn notes(items: &[Recorded]) -> String {
    let written = items.iter().filter_map(|recorded| match &recorded.item {
        Item::Replied { reply, .. } => Some(reply.text()),
        Item::Unanswered { written, .. } => Some(written.clone()),
        _ => None,
    });
    written.filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn receipt(items: &[Recorded], state: &State<'_>) -> Receipt {
    let successes = state.calls.iter().filter(|call| call.succeeded());
    let last_success: HashMap<&str, u32> = successes.map(|call| (call.call.name.as_str(), call.number)).collect();
    let results = || state.calls.iter().filter_map(|call| call.result);
    let failures =
        results().filter(|result| result.failure.is_some() || result.cut || result.exit.is_some()).map(|result| {
            FailedCall {
                tool: clip(&result.tool, 128).to_owned(),
                evidence: format!("e{}", result.call),
                kind: result.failure.or(result.exit.map(|_| Failure::Exited)).unwrap_or(Failure::Truncated),
                detail: match result.failure {
                    None if result.exit.is_some() => headline(&result.content, 200),
                    None => "The output was too long, and the subagent saw only a part of it.".to_owned(),
                    // This complaint quotes the arguments, which for these tools are the subagent's own.
                    Some(Failure::Malformed) if result.tool.parse().is_ok_and(Tool::is_private) => {
                        "The arguments did not fit the tool.".to_owned()
                    }
                    Some(_) => headline(&result.content, 200),
                },
                recovered: last_success
                    .get(result.tool.as_str())
                    .is_some_and(|success| *success >= result.call + u32::from(result.exit.is_some())),
            }
        });
    Receipt {
        steps: state.steps,
        tool_calls: state.calls.len() as u64,
        tool_errors: results().filter(|result| result.failure.is_some()).count() as u64,
        failures: failures.collect(),
        tokens_consumed: items
            .iter()
            .filter_map(|recorded| recorded.item.meter())
            .map(|meter| meter.tokens.total())
            .sum(),
        tokens_returned: 0,
        directory: directory(items, state),
    }
}

fn directory(items: &[Recorded], state: &State<'_>) -> Option<DirectoryReceipt> {
    let closed = items
        .iter()
        .rev()
        .find_map(|recorded| if let Item::Directory(receipt) = &recorded.item { Some(receipt.clone()) } else { None });
    if state.directory_lost_at.is_some() {
        Some(DirectoryReceipt { lost: true, ..closed.unwrap_or_default() })
    } else {
        closed
    }
}

/// Counts the first page, which is what reaches the parent unasked.
fn measured(mut report: Report) -> Report {
    let bytes = serde_json::to_string(&report).map_or(0, |text| clip(&text, PAGE_CHARS).len());
    report.receipt.tokens_returned = Tokens::estimate(bytes);
    report
}
