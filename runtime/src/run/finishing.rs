//! How a run ends. It outlives none of its children, and leaves no call without a result.

use delegant_platform::Result;
use delegant_platform::automation::inbox;
use delegant_platform::model::report::{Report, ReportStatus};
use delegant_platform::model::run_state::State;
use delegant_platform::model::runs::{RunStatus, TriggerKind};
use delegant_platform::model::transcript::Item;
use delegant_platform::work::runs::{Conclusion, Guard};
use delegant_platform::work::trials;

use super::calls;
use super::driver::Driver;
use crate::ending::Ending;
use crate::replay;
use crate::reports::Work;

pub(super) async fn end(driver: &mut Driver, ending: Ending) -> Result<()> {
    let Some(reason) = ending.reason() else {
        let state = driver.journal.state();
        let steering_read = if state.is_external {
            i64::MAX
        } else {
            state.steering_read
        };
        close_directory(driver).await?;
        conclude(driver, &ending);
        return driver
            .commit(Guard::Finishing {
                revision: driver.snapshot.revision,
                steering_read,
            })
            .await
            .map(drop);
    };
    if matches!(ending, Ending::Stopped(_)) {
        driver.drop_decisions();
    } else if !driver.commit_and_go_on(false).await? {
        return Ok(());
    }
    let running: Vec<_> = driver.journal.state().running_tasks().collect();
    driver
        .children
        .stop(
            &driver.journal,
            &running,
            &format!("Its parent ended. {reason}"),
        )
        .await?;
    while !driver.children.is_empty() {
        let child = driver.children.next().await?;
        driver.take_in(child)?;
    }
    calls::close_calls(driver, reason)?;
    close_directory(driver).await?;
    conclude(driver, &ending);
    driver.commit(Guard::Unconditional).await.map(drop)
}

async fn close_directory(driver: &mut Driver) -> Result<()> {
    driver.calls.stop_work().await;
    if let Some(receipt) = driver.directory.close(&driver.journal).await? {
        driver.journal.directory_closed(receipt);
    }
    Ok(())
}

fn conclude(driver: &mut Driver, ending: &Ending) {
    let conclusion = conclusion(driver, ending);
    let journal = &driver.journal;
    let notice = if journal.assignment().in_trial.is_some() {
        let past = driver.history.past.as_deref();
        trials::on_end(
            journal,
            past,
            &conclusion,
            replay::would_change(
                journal.state(),
                past,
                driver.snapshot.agent.network || !driver.snapshot.agent.hosts.is_empty(),
            ),
        )
    } else {
        inbox::notice_of_end(journal, &conclusion)
    };
    driver.journal.end(conclusion, notice);
}

fn conclusion(driver: &Driver, ending: &Ending) -> Conclusion {
    let journal = &driver.journal;
    let state = driver.journal.state();
    let work = Work {
        task_id: journal.id(),
        subagent: journal.agent(),
        earlier: &driver.history,
        items: journal.items(),
        state,
    };
    let report = journal
        .assignment()
        .task
        .as_ref()
        .map(|terms| work.report(terms, ending));
    let output = report.as_ref().map_or_else(
        || last_words(driver, state),
        |report| report.summary.clone(),
    );
    let says_nothing =
        |report: &Report| report.status == ReportStatus::Failed && report.found.is_empty();
    let is_heartbeat = report.is_none()
        && journal
            .assignment()
            .trigger
            .as_ref()
            .is_some_and(|trigger| trigger.kind == TriggerKind::Heartbeat);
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
        (Ending::Answered, _)
            if output.trim().is_empty() && report.as_ref().is_none_or(says_nothing) =>
        {
            (
                RunStatus::Failed,
                Some("The model ended with nothing to say.".to_owned()),
            )
        }
        (Ending::Answered, _) => (RunStatus::Completed, None),
        _ => (RunStatus::Failed, ending.reason().map(str::to_owned)),
    };
    let exhausted = if let Ending::Exhausted(budget) = ending {
        Some(budget.clone())
    } else {
        None
    };
    Conclusion {
        status,
        output: Some(output).filter(|output| !output.is_empty()),
        error,
        exhausted,
        report,
        tokens_worked: work.tokens(),
    }
}

fn last_words(driver: &Driver, state: &State) -> String {
    let words = driver
        .journal
        .items()
        .iter()
        .rev()
        .find_map(|recorded| match &recorded.item {
            Item::Returned(result) if state.is_external => Some(result.content.clone()),
            Item::Unanswered { written, .. } if !written.is_empty() => Some(written.clone()),
            Item::Replied { reply, .. } => Some(reply.text()),
            _ => None,
        });
    words.unwrap_or_default()
}
