//! A task's report, with its checked quotes and its receipt.

use askama::Template;
use askama::filters::HtmlSafe;
use delegant_platform::model::report::{ChangeOutcome, FailedCall, Handle, Report, ReportStatus};
use delegant_platform::model::runs::Failure;

use crate::{markdown, show};

/// A list of the receipt shows this many entries, and the rest when it is opened.
const SHOWN: usize = 5;

#[derive(Template)]
#[template(path = "parts/report.html")]
pub(crate) struct ReportView<'a> {
    team: &'a str,
    report: &'a Report,
}

impl HtmlSafe for ReportView<'_> {}

pub(crate) fn view<'a>(team: &'a str, report: &'a Report) -> ReportView<'a> {
    ReportView { team, report }
}

/// One list of the receipt.
struct Calls<'a> {
    title: &'static str,
    tone: &'static str,
    lines: Vec<Line<'a>>,
}

struct Line<'a> {
    tool: &'a str,
    target: &'a str,
    evidence: &'a str,
    remark: String,
}

impl<'a> ReportView<'a> {
    /// Where a handle's result is shown.
    fn address(&self, evidence: &str) -> String {
        let place = Handle::read(evidence)
            .and_then(|handle| Some((self.report.run_of(handle)?, handle.call)));
        match place {
            Some((run, call)) => format!("{}/runs/{run}#e{call}", self.team),
            None => format!("{}/runs/{}", self.team, self.report.task_id),
        }
    }

    /// What most needs a look comes first.
    fn lists(&self) -> Vec<Calls<'a>> {
        let receipt = &self.report.receipt;
        let failures = |recovered: bool| {
            let listed = receipt
                .failures
                .iter()
                .filter(|call| call.recovered == recovered);
            listed
                .map(|call| Line {
                    tool: &call.tool,
                    target: &call.target,
                    evidence: &call.evidence,
                    remark: fate(call),
                })
                .collect()
        };
        let changes = receipt.changes.iter().flatten().map(|change| {
            let remark = if change.outcome == ChangeOutcome::Unknown {
                "Its effect is unknown."
            } else {
                ""
            };
            Line {
                tool: &change.tool,
                target: &change.target,
                evidence: &change.evidence,
                remark: remark.to_owned(),
            }
        });
        let looks = receipt.looked_at.iter().flatten().map(|look| Line {
            tool: &look.tool,
            target: &look.target,
            evidence: &look.evidence,
            remark: String::new(),
        });
        let lists = [
            Calls {
                title: "Could not",
                tone: "bad",
                lines: failures(false),
            },
            Calls {
                title: "Changed, or may have",
                tone: "warn",
                lines: changes.collect(),
            },
            Calls {
                title: "Looked at",
                tone: "good",
                lines: looks.collect(),
            },
            Calls {
                title: "Along the way",
                tone: "",
                lines: failures(true),
            },
        ];
        lists
            .into_iter()
            .filter(|list| !list.lines.is_empty())
            .collect()
    }
}

fn fate(call: &FailedCall) -> String {
    let detail = call.detail.trim_end_matches('.');
    match (&call.worked_around_by, call.kind) {
        (Some(by), _) => format!("{detail}. The subagent says that {by} made up for it."),
        (None, Failure::Exited | Failure::Truncated) => format!("{detail}."),
        (None, _) if call.recovered => format!("{detail}. A later call succeeded."),
        (None, kind) => format!("{}: {detail}.", show::capitalized(kind)),
    }
}

pub(crate) fn quotes_in_words(report: &Report) -> String {
    let checked = report
        .found
        .iter()
        .filter(|finding| finding.verified)
        .count();
    format!(
        "{checked} of {} verified",
        show::counted(report.found.len(), "quote")
    )
}

/// The receipt in a few words, each with its tone, for a card that is closed.
pub(crate) fn at_a_glance(report: &Report) -> Vec<(&'static str, String)> {
    let receipt = &report.receipt;
    let open = receipt
        .failures
        .iter()
        .filter(|call| !call.recovered)
        .count();
    let counts = [
        ("", receipt.looked_at.as_ref().map_or(0, Vec::len), "look"),
        ("bad", open, "failed call"),
        (
            "warn",
            receipt.changes.as_ref().map_or(0, Vec::len),
            "change",
        ),
    ];
    let counted = counts.into_iter().filter(|(_, count, _)| *count > 0);
    let no_tool = receipt
        .used_no_tool
        .then(|| ("warn", "used no tool".to_owned()));
    counted
        .map(|(tone, count, noun)| (tone, show::counted(count, noun)))
        .chain(no_tool)
        .collect()
}
