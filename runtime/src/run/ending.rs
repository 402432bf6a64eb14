//! How a run ends. It outlives none of its children, and leaves no call without a result.

use delegant_platform::Result;
use delegant_platform::automation::inbox;
use delegant_platform::model::report::{Report, ReportStatus};
use delegant_platform::model::runs::{Exhaustion, RunStatus, TriggerKind};
use delegant_platform::model::transcript::Item;
use delegant_platform::work::runs::{Conclusion, Guard};

use super::Driver;
use crate::reports::Work;
use crate::state::State;

#[derive(Clone, Debug)]
pub enum Ending {
    /// By itself.
    Answered,
    /// At its step limit or the model's output cap, or for going round in circles.
    Limit(String),
    Exhausted(Exhaustion),
    TimedOut(String),
    Stopped(String),
    Failed(String),
}

impl Ending {
    fn reason(&self) -> Option<&str> {
        match self {
            Self::Answered => None,
            Self::Exhausted(Exhaustion { reason, .. })
            | Self::Limit(reason)
            | Self::TimedOut(reason)
            | Self::Stopped(reason)
            | Self::Failed(reason) => Some(reason),
        }
    }
}

impl Driver {
    pub(super) async fn end(&mut self, ending: Ending) -> Result<()> {
        let Some(reason) = ending.reason() else {
            let state = State::of(self.journal.items());
            let inbox_read = if state.is_external { i64::MAX } else { state.inbox_read };
            self.close_directory().await?;
            self.conclude(&ending);
            return self.commit(Guard::Finishing { revision: self.snapshot.revision, inbox_read }).await.map(drop);
        };
        if matches!(ending, Ending::Stopped(_)) {
            self.drop_decisions();
        } else if !self.commit_and_go_on(false).await? {
            return Ok(());
        }
        let running: Vec<_> = State::of(self.journal.items()).running_tasks().collect();
        self.children.stop(&self.journal, &running, &format!("Its parent ended. {reason}")).await?;
        while !self.children.is_empty() {
            let child = self.children.next().await?;
            self.take_in(child)?;
        }
        self.close_calls(reason)?;
        self.close_directory().await?;
        self.conclude(&ending);
        self.commit(Guard::Unconditional).await.map(drop)
    }

    async fn close_directory(&mut self) -> Result<()> {
        self.calls.stop_work().await;
        if let Some(receipt) = self.directory.close(&self.journal).await? {
            self.journal.directory_closed(receipt);
        }
        Ok(())
    }

    fn conclude(&mut self, ending: &Ending) {
        let conclusion = self.conclusion(ending);
        let notice = inbox::notice_of_end(&self.journal, &conclusion);
        self.journal.end(conclusion, notice);
    }

    fn conclusion(&self, ending: &Ending) -> Conclusion {
        let (journal, state) = (&self.journal, State::of(self.journal.items()));
        let work =
            Work { task_id: journal.id(), subagent: journal.agent(), earlier: &self.history, items: journal.items() };
        let report = journal.assignment().task.as_ref().map(|terms| work.report(terms, ending));
        let output = report.as_ref().map_or_else(|| self.last_words(&state), |report| report.summary.clone());
        let says_nothing = |report: &Report| report.status == ReportStatus::Failed && report.found.is_empty();
        let is_heartbeat = report.is_none()
            && journal.assignment().trigger.as_ref().is_some_and(|trigger| trigger.kind == TriggerKind::Heartbeat);
        // A task's report says so for itself.
        let lost_changes = match journal.items().last().map(|last| &last.item) {
            Some(Item::Directory(receipt)) if report.is_none() => receipt.error.clone(),
            _ => None,
        };
        let (status, error) = match (ending, state.calls.first()) {
            (Ending::Stopped(reason), _) => (RunStatus::Cancelled, Some(reason.clone())),
            (Ending::Answered, Some(call)) if state.is_external && !call.succeeded() => {
                (RunStatus::Failed, Some(output.clone()))
            }
            (Ending::Answered, _) if lost_changes.is_some() => (RunStatus::Failed, lost_changes),
            (Ending::Answered, _) if is_heartbeat => (RunStatus::Completed, None),
            (Ending::Answered, _) if output.trim().is_empty() && report.as_ref().is_none_or(says_nothing) => {
                (RunStatus::Failed, Some("The model ended with nothing to say.".to_owned()))
            }
            (Ending::Answered, _) => (RunStatus::Completed, None),
            _ => (RunStatus::Failed, ending.reason().map(str::to_owned)),
        };
        let exhausted = if let Ending::Exhausted(budget) = ending { Some(budget.clone()) } else { None };
        Conclusion {
            status,
            output: Some(output).filter(|output| !output.is_empty()),
            error,
            exhausted,
            report,
            tokens_worked: work.tokens(),
        }
    }

    fn last_words(&self, state: &State<'_>) -> String {
        let words = self.journal.items().iter().rev().find_map(|recorded| match &recorded.item {
            Item::Returned(result) if state.is_external => Some(result.content.clone()),
            Item::Unanswered { written, .. } if !written.is_empty() => Some(written.clone()),
            Item::Replied { reply, .. } => Some(reply.text()),
            _ => None,
        });
        words.unwrap_or_default()
    }
}
