//! What a replay comes to, in figures and in plain words.

use serde::Serialize;
use utoipa::ToSchema;

use super::findings::{Findings, Side};
use crate::model::columns::words;
use crate::model::money::Money;

words! {
    /// What became of a task's status, from the worst to the best.
    pub enum StatusChange as "lowercase" { Lost, Kept, Gained }
}

impl StatusChange {
    pub(super) fn of(findings: &Findings) -> Option<Self> {
        let (before, after) = compared(findings)?;
        Some(match after.status.rank().cmp(&before.status.rank()) {
            std::cmp::Ordering::Less => Self::Lost,
            std::cmp::Ordering::Equal => Self::Kept,
            std::cmp::Ordering::Greater => Self::Gained,
        })
    }
}

fn compared(findings: &Findings) -> Option<(&Side, &Side)> {
    findings.before.as_ref().zip(findings.after.as_ref())
}

/// Over the tasks that have both a before and an after.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
#[schema(as = ReplayVerdict)]
pub struct Verdict {
    /// The rest, in a few sentences.
    pub summary: String,
    pub kept: usize,
    pub gained: usize,
    pub lost: usize,
    /// Tasks that went to other subagents than before.
    pub rerouted: usize,
    /// Writes that the past runs did not make.
    pub new_changes: usize,
    pub before: Totals,
    pub after: Totals,
    pub calls: usize,
    /// How many of those calls got the past run's result.
    pub recorded_calls: usize,
}

#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
#[schema(as = ReplayTotals)]
pub struct Totals {
    pub cost_usd: Money,
    pub unpriced: bool,
    pub steps: u64,
    pub milliseconds: u64,
}

impl Totals {
    fn add(&mut self, side: &Side) {
        self.cost_usd += side.cost_usd;
        self.unpriced |= side.unpriced;
        self.steps += side.steps;
        self.milliseconds += side.milliseconds;
    }
}

impl Verdict {
    pub(super) fn of<'a>(items: impl Iterator<Item = &'a Findings>) -> Self {
        let mut verdict = Self::default();
        for findings in items {
            let Some((before, after)) = compared(findings) else {
                continue;
            };
            match StatusChange::of(findings) {
                Some(StatusChange::Lost) => verdict.lost += 1,
                Some(StatusChange::Gained) => verdict.gained += 1,
                _ => verdict.kept += 1,
            }
            verdict.rerouted += usize::from(before.delegated_to != after.delegated_to);
            verdict.new_changes += findings
                .would_change
                .iter()
                .filter(|change| change.new)
                .count();
            verdict.before.add(before);
            verdict.after.add(after);
            verdict.calls += after.calls;
            verdict.recorded_calls += after.recorded_calls;
        }
        verdict.summary = verdict.in_words();
        verdict
    }

    fn in_words(&self) -> String {
        let Self {
            kept,
            gained,
            lost,
            before,
            after,
            ..
        } = self;
        let tasks = kept + gained + lost;
        let mut sentences = vec![match (tasks, gained, lost) {
            (0, ..) => return "No task has been compared.".to_owned(),
            (1, 0, 0) => "The task kept its status.".to_owned(),
            (_, 0, 0) => format!("All {tasks} tasks kept their status."),
            _ => format!(
                "Of {}, {lost} ended worse than before, {gained} better and {kept} the same.",
                counted(tasks, "task")
            ),
        }];
        if self.rerouted > 0 {
            sentences.push(format!(
                "{} went to other subagents.",
                counted(self.rerouted, "task")
            ));
        }
        sentences.push(match self.new_changes {
            0 => "It would make no new write.".to_owned(),
            count => format!(
                "It would make {} that the past runs did not.",
                counted(count, "write")
            ),
        });
        sentences.push(match before.unpriced || after.unpriced {
            true => "A model has no price, so costs can't be compared.".to_owned(),
            false => format!(
                "Its cost {}.",
                moved(before.cost_usd.0 as f64, after.cost_usd.0 as f64)
            ),
        });
        sentences.join(" ")
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn moved(before: f64, after: f64) -> String {
    if before == 0.0 {
        return if after == 0.0 {
            "was nothing, as before"
        } else {
            "rose from nothing"
        }
        .to_owned();
    }
    match ((after / before - 1.0) * 100.0).round() {
        0.0 => "stayed the same".to_owned(),
        percent if percent < 0.0 => format!("fell by {}%", -percent),
        percent => format!("rose by {percent}%"),
    }
}
