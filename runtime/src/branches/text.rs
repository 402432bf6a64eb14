//! The text of a pull request: what the agent said, and its receipt.
//!
//! All that a model wrote stands in code blocks, where it mentions nobody, closes no issue and is no GitLab command.

use delegant_platform::model::text::clip;
use delegant_platform::model::transcript::Recorded;
use delegant_platform::work::runs::Run;

use crate::reports;

/// Together they stay under GitHub's 65,536 characters.
const SUMMARY_CHARS: usize = 10_000;
const LISTED: usize = 30;

pub fn pull_request_text(run: &Run, transcript: &[Recorded], link: Option<&str>) -> String {
    let report = run
        .report
        .clone()
        .unwrap_or_else(|| reports::progress(run.id, &run.agent, transcript));
    let receipt = &report.receipt;
    let status = run.report.as_ref().map_or_else(
        || run.status.to_string(),
        |report| report.status.to_string(),
    );
    let place = link.map_or_else(
        || format!("`{}`", run.id),
        |link| format!("[`{}`]({link})", run.id),
    );
    let mut sections = vec![format!(
        "Made by the agent `{}` in the Delegant run {place}, which ended as **{status}**.",
        run.agent
    )];
    let said = [
        ("What it said", &run.output),
        (
            "Why it fell short",
            &run.report.as_ref().map_or(run.error.clone(), |report| {
                report.incomplete_because.clone()
            }),
        ),
    ];
    for (title, text) in said {
        sections.extend(
            text.as_ref()
                .map(|text| format!("## {title}\n\n{}", fenced(clip(text, SUMMARY_CHARS)))),
        );
    }
    sections.push(format!(
        "## Receipt\n\nThe platform wrote this, and not the model. Steps: {}. Tool calls: {}. Tool errors: {}.",
        receipt.steps, receipt.tool_calls, receipt.tool_errors
    ));
    let failures = |recovered: bool| {
        let calls = receipt
            .failures
            .iter()
            .filter(move |call| call.recovered == recovered);
        Vec::from_iter(calls.map(|call| format!("{} {} ({})", call.tool, call.target, call.kind)))
    };
    let gaps = receipt.directory.iter().flat_map(|directory| {
        let lacking = directory
            .lacked_earlier_changes
            .then(|| "The conversation's earlier changes did not apply.".to_owned());
        directory.error.clone().into_iter().chain(lacking)
    });
    let lists = [
        ("Missing from this branch", gaps.collect()),
        ("Could not", failures(false)),
        (
            "Changed outside, or may have",
            receipt
                .changes
                .iter()
                .flatten()
                .map(|call| format!("{} {}", call.tool, call.target))
                .collect(),
        ),
        (
            "Looked at",
            receipt
                .looked_at
                .iter()
                .flatten()
                .map(|call| format!("{} {}", call.tool, call.target))
                .collect(),
        ),
        ("Along the way", failures(true)),
        (
            "Network",
            receipt
                .network
                .iter()
                .map(|contact| format!("{} {}", contact.outcome, contact.host))
                .collect(),
        ),
    ];
    for (title, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        let more = lines
            .len()
            .checked_sub(LISTED + 1)
            .map(|more| format!("\nand {} more", more + 1));
        let shown = lines[..lines.len().min(LISTED)].join("\n") + &more.unwrap_or_default();
        sections.push(format!("### {title}\n\n{}", fenced(&shown)));
    }
    sections.join("\n\n")
}

/// GitLab finds code blocks by a pattern of its own, so the text is left with no fence in it at all.
fn fenced(text: &str) -> String {
    format!("```text\n{}\n```", text.trim().replace("```", "'''"))
}
