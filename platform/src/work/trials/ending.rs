//! What the end of one of a trial's runs does to the trial, in the same commit.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::findings::{MOST_LISTED, Side, WouldChange};
use super::rows::{self, trial_items, trials};
use super::{judging, pacing};
use crate::kernel::commit::Commit;
use crate::kernel::effect::{Effect, PendingWrite};
use crate::model::columns::AsJson;
use crate::model::ids::{RunId, TeamId};
use crate::model::report::{OutsideChange, Report};
use crate::model::runs::{InTrial, RunStatus};
use crate::model::tables::runs::Column;
use crate::model::transcript::Item;
use crate::work::checks::{CallsMade, EndStatus};
use crate::work::runs::past::Past;
use crate::work::runs::{self, Conclusion, Journal};
use crate::{Error, Result, agents};

#[derive(Clone)]
struct Ended {
    team: TeamId,
    run: RunId,
    place: InTrial,
    /// It is a task of the item's own run.
    is_child: bool,
    model: String,
    /// The whole of it, which a check searches.
    output: String,
    before: Option<Side>,
    after: Side,
    calls: CallsMade,
    would_change: Vec<WouldChange>,
    /// The budget that stopped it, if the trial's other runs draw on that too.
    exhausted: Option<String>,
    was_cancelled: bool,
}

/// `None` for a run that is part of no trial.
pub fn on_end(
    journal: &Journal,
    past: Option<&Past>,
    conclusion: &Conclusion,
    would_change: Vec<WouldChange>,
) -> Option<Effect> {
    let place = journal.assignment().in_trial.as_deref()?.clone();
    let status = EndStatus::of(
        conclusion.status,
        conclusion.report.as_ref().map(|report| report.status),
    );
    let output = conclusion.output.as_deref();
    let before = past.map(
        |Past {
             run, items, state, ..
         }| {
            let status = EndStatus::of(run.status, run.report.as_ref().map(|report| report.status));
            Side::of(
                items,
                state,
                status,
                run.output.as_deref(),
                run.error.as_deref(),
            )
        },
    );
    let model = journal
        .items()
        .iter()
        .find_map(|recorded| match &recorded.item {
            Item::Started { model, .. } => Some(model.clone()),
            _ => None,
        });
    let exhausted = conclusion
        .exhausted
        .as_ref()
        .filter(|budget| budget.outlasts_run);
    Some(Effect::of(Ended {
        team: journal.team(),
        run: journal.id(),
        place,
        is_child: journal.parent().is_some(),
        model: model.unwrap_or_default(),
        output: output.unwrap_or_default().to_owned(),
        before,
        after: Side::of(
            journal.items(),
            journal.state(),
            status,
            output,
            conclusion.error.as_deref(),
        ),
        calls: CallsMade::of(journal.state()),
        would_change,
        exhausted: exhausted.map(|budget| budget.reason.clone()),
        was_cancelled: conclusion.status == RunStatus::Cancelled,
    }))
}

impl PendingWrite for Ended {
    async fn write(mut self, commit: &mut Commit) -> Result<()> {
        let item = trial_items::Entity::find_by_id((self.place.id, self.place.item))
            .one(commit)
            .await?;
        let mut item = item.ok_or_else(|| Error::internal("a trial has lost an item"))?;
        let changes = &mut item.findings.0.would_change;
        changes.append(&mut self.would_change);
        if let Some(past) = self
            .place
            .past
            .filter(|_| !self.is_child && changes.iter().any(|change| change.new))
        {
            let earlier = writes_of_children(commit, self.team, past.id).await?;
            for change in changes.iter_mut() {
                change.new &= !earlier.iter().any(|made| is_alike(change, made));
            }
        }
        changes.sort_by_key(|change| !change.new);
        changes.truncate(MOST_LISTED);
        if self.is_child {
            // A child that a budget cut off spoils the comparison of its parent too.
            item.findings.0.skipped = item.findings.0.skipped.or(self.exhausted);
            return commit.save(item).await;
        }
        self.exhausted = self.exhausted.or(item.findings.0.skipped.take());
        let mut trial = rows::find(commit, self.team, self.place.id).await?;
        trial.stopped_because = trial.stopped_because.or_else(|| self.exhausted.clone());
        if self.was_cancelled && trial.stopped_because.is_none() {
            let agent = agents::find(commit, self.team, &trial.agent).await?;
            trial.stopped_because = agent.must_be_able_to_run().err().map(|why| why.detail);
        }
        item.has_ended = self.conclude(commit, &trial, &mut item).await?;
        commit.save(item).await?;
        pacing::advance(commit, trial).await
    }
}

/// What the past run's subagents changed, as their receipts have it.
async fn writes_of_children(
    commit: &Commit,
    team: TeamId,
    past: RunId,
) -> Result<Vec<OutsideChange>> {
    let children = runs::of_team(team)
        .filter(Column::ParentRunId.eq(past))
        .filter(Column::Report.is_not_null());
    let reports: Vec<AsJson<Report>> = children
        .select_only()
        .column(Column::Report)
        .into_tuple()
        .all(commit)
        .await?;
    Ok(reports
        .into_iter()
        .flat_map(|report| report.0.receipt.changes)
        .flatten()
        .collect())
}

/// A receipt has no target for an agent's own files, memory and schedules.
fn is_alike(change: &WouldChange, made: &OutsideChange) -> bool {
    change.tool == made.tool && (made.target.is_empty() || change.target == made.target)
}

impl Ended {
    /// Says whether the item has ended, which it has not if a judge has yet to read its answer.
    async fn conclude(
        self,
        commit: &mut Commit,
        trial: &trials::Model,
        item: &mut trial_items::Model,
    ) -> Result<bool> {
        let findings = &mut item.findings.0;
        // A run that was cut off from outside says nothing about the agent.
        if self.was_cancelled || self.exhausted.is_some() {
            findings.skipped = self.exhausted.or(self.after.error);
            return Ok(true);
        }
        if self.place.is_judge {
            match judging::read(&self.output, self.model, self.run) {
                Some(judgement) => findings.judgement = Some(judgement),
                None => findings
                    .failures
                    .push(judging::unreadable(self.after.error)),
            }
            return Ok(true);
        }
        let expect = item.expect.as_ref().map(|expect| &expect.0);
        findings.failures = expect
            .map(|expect| expect.failures(self.after.status, &self.output, &self.calls))
            .unwrap_or_default();
        findings.before = self.before;
        findings.after = Some(self.after);
        let Some(rubric) = expect
            .and_then(|expect| expect.rubric.as_ref())
            .filter(|_| findings.failures.is_empty())
        else {
            return Ok(true);
        };
        if trial.stopped_because.is_some() {
            findings.skipped.clone_from(&trial.stopped_because);
            return Ok(true);
        }
        judging::ask(commit, trial, item.number, self.run, rubric, &self.output).await?;
        Ok(false)
    }
}
