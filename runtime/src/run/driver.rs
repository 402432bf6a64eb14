//! All that a node holds for a run at work, and how it commits the run's steps.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::kernel::chain::CHAIN_BROKEN;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::run_state::{Call, State};
use delegant_platform::model::time::Time;
use delegant_platform::model::tools::Tool;
use delegant_platform::work::runs::{EndedTask, Guard, History, Journal, history, prompt, recall};
use delegant_platform::{ErrorKind, Result};
use futures_util::FutureExt;

use super::attachments::Attachments;
use super::calls::Calls;
use super::children::{Children, FromParent};
use super::deadline::{self, Discount};
use super::next::Situation;
use super::starting;
use super::waiting::Rests;
use crate::connections::Sessions;
use crate::drain::Unsaved;
use crate::ending::Ending;
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::sandbox::Directory;
use crate::tools;

/// A run that has lost this many workers in a row, without a step between, is what is ending them.
const MAX_TAKEOVERS: i64 = 5;
const OUTAGE_WAIT: Duration = Duration::from_millis(500);

pub(super) struct Driver {
    pub engine: Arc<Engine>,
    pub journal: Journal,
    /// Replaced only when nothing is staged, so that every staged decision was made on this one.
    pub snapshot: Arc<Snapshot>,
    pub instructions: Arc<Instructions>,
    pub history: History,
    pub attachments: Attachments,
    /// Its own tasks that have ended, and those of earlier turns that its calls have named.
    pub ended_tasks: HashMap<RunId, EndedTask>,
    pub calls: Calls,
    pub children: Children,
    pub directory: Arc<Directory>,
    pub sessions: Sessions,
    /// How many of the directory's losses the model has been told of, or came before this run.
    pub losses_told: u32,
    /// Present if it or a child may have waited for an admin.
    pub discount: Option<Discount>,
    /// Why it can't go on, from when that is found until its end is staged. A worker that resumed it would find the same.
    pub halt: Option<Ending>,
    /// Keeps a shutdown waiting from the start of a model call until its reply is committed.
    pub unsaved: Option<Unsaved>,
    /// Where a child tells its parent that it only waits. A run that holds its own lease has none.
    pub parents_rests: Option<Rests>,
    pub is_parked: bool,
}

impl Driver {
    pub async fn resume(
        engine: Arc<Engine>,
        mut journal: Journal,
        instructions: Option<Arc<Instructions>>,
        parent: Option<FromParent>,
    ) -> Result<Self> {
        let snapshot = journal.snapshot().await?;
        let state = journal.state();
        let (parents_directory, parents_rests) = parent
            .map(|parent| (parent.directory, parent.rests))
            .unzip();
        let directory = Directory::of(&engine.sandbox, &journal, parents_directory);
        let losses_told = directory.losses();
        if !state.calls.is_empty() {
            directory.take_up(has_used_directory(state));
        }

        let mut children = Children::new(snapshot.agent.limits.max_parallel);
        let running = Vec::from_iter(state.running_tasks());
        let halt = (journal.takeovers() >= MAX_TAKEOVERS).then(|| {
            Ending::Failed(format!(
                "The run was given up after its worker was lost {MAX_TAKEOVERS} times in a row."
            ))
        });
        if halt.is_some() {
            children
                .stop(&journal, &running, "Its parent was given up.")
                .await?;
        }
        for task in running {
            children.launch(
                &engine,
                recall::child(&journal, task).await?,
                None,
                &directory,
            );
        }

        let instructions = match instructions {
            Some(held) => held,
            None => {
                let stored = prompt::started_with(&journal).await?;
                stored
                    .map(|text| serde_json::from_str(&text))
                    .transpose()?
                    .unwrap_or_default()
            }
        };
        let own_tasks = Vec::from_iter(state.tasks.iter().map(|task| task.started.task_id));
        let ended_tasks = recall::ended_tasks(&journal, &own_tasks).await?;
        let calls = Calls::resuming(state);
        let calls_made = state.calls.len();
        let history = history::of(&mut journal).await?;
        Ok(Self {
            instructions,
            history,
            attachments: Attachments::default(),
            ended_tasks: ended_tasks
                .into_iter()
                .map(|task| (task.report.task_id, task))
                .collect(),
            calls,
            sessions: engine.parked_sessions.take(journal.id(), calls_made),
            discount: (calls_made > 0).then(Discount::default),
            unsaved: None,
            is_parked: false,
            directory,
            losses_told,
            engine,
            journal,
            snapshot,
            children,
            halt,
            parents_rests,
        })
    }

    pub fn now(&self) -> Time {
        self.engine.platform.clock.now()
    }

    pub fn situation(&self) -> Situation<'_> {
        let state = self.journal.state();
        let assignment = self.journal.assignment();
        let control = self.journal.control();
        let asked_steps = assignment.task.as_ref().and_then(|task| task.max_steps);
        Situation {
            state,
            assignment,
            max_steps: self
                .snapshot
                .agent
                .limits
                .max_steps
                .min(asked_steps.unwrap_or(u64::MAX)),
            timeout: deadline::timeout(self),
            now: self.now(),
            deadline: deadline::of(self),
            has_outside_news: control.steering > state.steering_read
                || self.directory.losses() > self.losses_told,
            halt: control
                .stop
                .map(Ending::Stopped)
                .or_else(|| self.halt.clone()),
        }
    }

    /// Commits what is staged. `false` means that the decisions in it were dropped, and must be made again.
    pub async fn commit(&mut self, guard: Guard) -> Result<bool> {
        let mut instructions = starting::start_children_early(self).await;
        let started = loop {
            match self.journal.commit(guard).await {
                // What is staged may be a reply that was paid for, so it is kept through an outage. If the commit went
                // through after all, the next try is refused, and the run resumes from what is stored.
                Err(error) if error.kind == ErrorKind::Unavailable => {
                    tokio::time::sleep(OUTAGE_WAIT).await
                }
                // If the run's own chain is the broken one, the commit that ends it fails in turn.
                Err(error) if error.code == CHAIN_BROKEN && !instructions.is_empty() => {
                    self.drop_decisions();
                    self.halt = Some(Ending::Failed(error.detail));
                    return Ok(false);
                }
                outcome => break outcome?,
            }
        };
        self.snapshot = self.journal.snapshot().await?;
        let Ok(children) = started else {
            self.calls.reconsider();
            return Ok(false);
        };
        self.unsaved = None;
        for child in children {
            let instructions = instructions.remove(&child.id());
            self.children
                .launch(&self.engine, child, instructions, &self.directory);
        }
        Ok(true)
    }

    /// The same, for a run that goes on. It is `waiting` if it makes no call of its own meanwhile.
    pub async fn commit_and_go_on(&mut self, waiting: bool) -> Result<bool> {
        let guard = Guard::Going {
            revision: self.snapshot.revision,
            waiting,
        };
        // Boxed, because those who call it then wait for long, and would keep room for it.
        Box::pin(self.commit(guard)).await
    }

    /// Forgets what was decided and not committed, but not the calls whose intent was.
    pub fn drop_decisions(&mut self) {
        self.journal.drop_decisions();
        self.calls.keep_recorded(self.journal.state());
    }

    pub fn take_in(&mut self, child: Journal) -> Result<()> {
        let task = self.journal.task_ended(child)?;
        self.ended_tasks.insert(task.report.task_id, task);
        Ok(())
    }

    /// Waits for none.
    pub fn take_in_ended_children(&mut self) -> Result<()> {
        while let Some(child) = self.children.next().now_or_never() {
            self.take_in(child?)?;
        }
        Ok(())
    }
}

fn has_used_directory(state: &State) -> bool {
    let uses_it = |call: &Call| match call.call.name.parse() {
        Ok(Tool::TaskPatch) => tools::read(Tool::TaskPatch, &call.call.arguments)
            .is_ok_and(|given| given.get("apply") == Some(&true.into())),
        tool => tool.is_ok_and(Tool::is_sandboxed),
    };
    state.calls[state.directory_lost_at.unwrap_or(0)..]
        .iter()
        .any(|call| call.succeeded() && uses_it(call))
}
