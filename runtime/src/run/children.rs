//! A run's children at work. Each is a task of its own, and they end with their parent's task.

use std::collections::HashSet;
use std::sync::Arc;

use delegant_platform::model::ids::RunId;
use delegant_platform::work::runs::Journal;
use delegant_platform::{Error, Result};
use futures_util::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tracing::Instrument;

use crate::Engine;
use crate::instructions::Instructions;
use crate::sandbox::Directory;

pub(super) struct Children {
    tasks: JoinSet<Result<Journal>>,
    places: Arc<Semaphore>,
    stopping: HashSet<RunId>,
}

impl Children {
    pub fn new(max_parallel: u64) -> Self {
        Self {
            tasks: JoinSet::new(),
            places: Arc::new(Semaphore::new(max_parallel as usize)),
            stopping: HashSet::new(),
        }
    }

    /// The child stays queued until it has a place. One that is stopped needs none to end.
    pub fn launch(
        &mut self,
        engine: &Arc<Engine>,
        child: Journal,
        instructions: Option<Arc<Instructions>>,
        directory: &Arc<Directory>,
    ) {
        // Asked for here, so that children get their places in the order that they were called.
        let mut place = Box::pin(tokio::task::coop::unconstrained(self.places.clone().acquire_owned()));
        let at_once = place.as_mut().now_or_never();
        let (engine, span) = (engine.clone(), tracing::error_span!("task", task_id = %child.id()));
        let directory = directory.clone();
        let run = async move {
            let _place = match at_once {
                Some(place) => Some(place),
                None => tokio::select! {
                    place = place => Some(place),
                    () = child.told(|control| control.stop.is_some()) => None,
                },
            };
            if child.node_label().is_some() {
                child.run_elsewhere().await
            } else {
                super::drive(engine, child, instructions, Some(directory)).await
            }
        };
        self.tasks.spawn(run.instrument(span));
    }

    pub fn free_places(&self) -> usize {
        self.places.available_permits()
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// The next child to end. With none at work, it never resolves.
    pub async fn next(&mut self) -> Result<Journal> {
        match self.tasks.join_next().await {
            Some(ended) => ended.map_err(Error::internal)?,
            None => std::future::pending().await,
        }
    }

    /// Asks those that have not been asked yet to stop.
    pub async fn stop(&mut self, parent: &Journal, tasks: &[RunId], reason: &str) -> Result<()> {
        let unasked: Vec<_> = tasks.iter().copied().filter(|task| self.stopping.insert(*task)).collect();
        if unasked.is_empty() { Ok(()) } else { parent.stop_tasks(&unasked, reason).await }
    }
}
