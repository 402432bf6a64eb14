//! What a batch tells its parent: how much is missing, and as many reports as fit.

use std::collections::{BTreeMap, HashSet};

use delegant_platform::model::ids::RunId;
use delegant_platform::model::report::{Report, ReportStatus};
use delegant_platform::model::text;
use delegant_platform::work::runs::board::BoardItem;
use serde::Serialize;
use serde_json::{Value, json};

use super::batch::{Plan, Planned};
use crate::reports::{self, PAGE_CHARS};
use crate::tool_context::ToolContext;

const MIN_REPORT_CHARS: usize = 400;
const MAX_MISSING_NAMED: usize = 10;

pub struct BatchResult {
    id: String,
    is_stopped: bool,
    stages: Vec<Tally>,
    /// Those that are not complete, then those of the last stages.
    reports: Vec<Report>,
    complete: HashSet<RunId>,
}

#[derive(Serialize)]
struct Tally {
    id: String,
    tasks: usize,
    complete: usize,
    /// Tasks that ended other than complete, or never started.
    missing: usize,
    outcomes: BTreeMap<ReportStatus, usize>,
    not_started: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_started_because: Option<String>,
}

impl BatchResult {
    pub fn of(context: &ToolContext<'_>, call: u32, plan: &Plan<'_>) -> Self {
        let all = || {
            plan.stages.iter().flat_map(|planned| {
                planned
                    .reports(context)
                    .map(move |report| (planned, report))
            })
        };
        let is_complete = |report: &Report| report.status == ReportStatus::Complete;
        let last =
            all().filter(|(planned, report)| is_complete(report) && plan.is_last(planned.stage));
        let mut failed = all().filter(|(_, report)| !is_complete(report));
        let mut last = last;
        // A few failures lead, and the rest follow the results, so that neither crowds the other out of one page.
        let leading: Vec<_> = failed.by_ref().take(3).collect();
        let shown = leading.into_iter().chain(last.by_ref()).chain(failed);
        Self {
            id: batch_id(call),
            is_stopped: plan.is_stopped,
            stages: plan
                .stages
                .iter()
                .map(|planned| Tally::of(context, planned))
                .collect(),
            reports: shown.map(|(_, report)| report.clone()).collect(),
            complete: all()
                .filter(|(_, report)| is_complete(report))
                .map(|(_, report)| report.task_id)
                .collect(),
        }
    }

    /// A board's item counts as done only if the worker that claimed it ended complete.
    pub fn text(&self, board: &[BoardItem]) -> String {
        let is_done = |item: &&BoardItem| {
            item.claimed_by
                .is_some_and(|worker| self.complete.contains(&worker))
        };
        let undone: Vec<_> = board.iter().filter(|item| !is_done(item)).collect();
        let unclaimed = undone
            .iter()
            .filter(|item| item.claimed_by.is_none())
            .count();
        let missing = self.stages.iter().map(|stage| stage.missing).sum::<usize>() + unclaimed;
        let said_something = |stage: &Tally| {
            stage.complete > 0 || stage.outcomes.contains_key(&ReportStatus::Partial)
        };
        let status = match (
            missing + undone.len(),
            self.stages.iter().any(said_something),
        ) {
            (0, _) => ReportStatus::Complete,
            (_, true) => ReportStatus::Partial,
            (_, false) => ReportStatus::Failed,
        };
        let mut result = json!({
            "batch_id": self.id, "status": status, "missing": missing, "stopped_early": self.is_stopped, "stages": self.stages,
        });
        if !board.is_empty() {
            let named: Vec<_> = undone
                .iter()
                .take(MAX_MISSING_NAMED)
                .map(|item| text::headline(&item.text, 80))
                .collect();
            result["board"] = json!({"items": board.len(), "missing": undone.len(), "unclaimed": unclaimed, "first_missing": named});
        }
        let shown = fill(&mut result, &self.reports.iter().collect::<Vec<_>>());
        if shown < self.reports.len() {
            result["reports_left_out"] = json!(self.reports.len() - shown);
            result["note"] = json!("TaskOutput with the batch_id lists every task.");
        }
        result.to_string()
    }
}

impl Tally {
    fn of(context: &ToolContext<'_>, planned: &Planned<'_>) -> Self {
        let mut outcomes = BTreeMap::new();
        planned
            .reports(context)
            .for_each(|report| *outcomes.entry(report.status).or_default() += 1);
        let tasks = planned.tasks.len();
        let complete = outcomes.get(&ReportStatus::Complete).copied().unwrap_or(0);
        let not_started = tasks - outcomes.values().sum::<usize>();
        Self {
            id: planned.stage.id.clone(),
            tasks,
            complete,
            missing: tasks - complete,
            outcomes,
            not_started,
            not_started_because: planned
                .refusal
                .as_deref()
                .filter(|_| not_started > 0)
                .map(|why| text::headline(why, 120)),
        }
    }
}

fn batch_id(call: u32) -> String {
    format!("batch-{call}")
}

/// A page of all the tasks of one of this run's batches, every attempt included, if `id` names one.
pub fn more(context: &ToolContext<'_>, id: &str, offset: usize) -> Option<String> {
    let call: u32 = id.trim().strip_prefix("batch-")?.parse().ok()?;
    let mut tasks: Vec<_> = context
        .state
        .tasks
        .iter()
        .map(|task| &task.started)
        .filter(|task| task.call == call)
        .collect();
    tasks.sort_by_key(|task| (task.slot, task.attempt));
    let all: Vec<_> = tasks
        .iter()
        .filter_map(|task| context.report(task.task_id))
        .collect();
    let mut page = json!({"batch_id": batch_id(call), "tasks": all.len(), "offset": offset});
    let end = offset.saturating_add(fill(&mut page, all.get(offset..).unwrap_or_default()));
    page["next_offset"] = json!((end < all.len()).then_some(end));
    (!all.is_empty()).then(|| page.to_string())
}

/// Adds as many reports as fit in a page, and says how many.
fn fill(page: &mut Value, reports: &[&Report]) -> usize {
    const CLOSING_CHARS: usize = 200;
    let mut room = PAGE_CHARS.saturating_sub(reports::chars(page) + CLOSING_CHARS);
    let share = (room / reports.len().max(1))
        .saturating_sub(1)
        .max(MIN_REPORT_CHARS);
    let fitting = reports
        .iter()
        .map(|report| reports::within(report, share))
        .map_while(|report| {
            room = room.checked_sub(reports::chars(&report) + 1)?;
            Some(report)
        });
    let shown: Vec<_> = fitting.collect();
    let count = shown.len();
    page["reports"] = shown.into();
    count
}
