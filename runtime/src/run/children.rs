//! A run's children at work. Each is a task of its own, and they end with their parent's task.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use delegant_platform::model::ids::RunId;
use delegant_platform::work::runs::{Journal, control, remote};
use delegant_platform::{Error, Result};
use futures_util::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::waiting::{Rest, Rests};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::sandbox::Directory;

pub(super) struct Children {
    tasks: JoinSet<Result<Journal>>,
    places: Arc<Semaphore>,
    max_parallel: usize,
    stopping: HashSet<RunId>,
    rests: Rests,
}

/// What a child on its parent's node shares with it.
pub(super) struct FromParent {
    pub directory: Arc<Directory>,
    pub rests: Rests,
}

impl Children {
    pub fn new(max_parallel: u64) -> Self {
        Self {
            tasks: JoinSet::new(),
            places: Arc::new(Semaphore::new(max_parallel as usize)),
            max_parallel: max_parallel as usize,
            stopping: HashSet::new(),
            rests: Rests::default(),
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
        let mut place = Box::pin(tokio::task::coop::unconstrained(
            self.places.clone().acquire_owned(),
        ));
        let at_once = place.as_mut().now_or_never();
        let engine = engine.clone();
        let child = Box::new(child);
        let span = tracing::error_span!("task", task_id = %child.id());
        let parent = FromParent {
            directory: directory.clone(),
            rests: self.rests.clone(),
        };
        let run = async move {
            let _place = match at_once {
                Some(place) => Some(place),
                None => tokio::select! {
                    place = place => Some(place),
                    () = child.told(|control| control.stop.is_some()) => None,
                },
            };
            if child.node_label().is_some() {
                Box::pin(remote::run_elsewhere(*child)).await
            } else {
                super::drive_under(Some(parent), engine, child, instructions).await
            }
        };
        self.tasks.spawn(run.instrument(span));
    }

    /// Resolves when every child that has a place is at rest, and for long enough. The others can't start meanwhile.
    pub fn all_at_rest<F: Fn(&Rest) -> bool + Send>(
        &self,
        is_long: F,
    ) -> impl Future<Output = HashMap<RunId, Rest>> + use<F> {
        let placed = self.tasks.len().min(self.max_parallel);
        let mut rests = self.rests.subscribe();
        async move {
            let all =
                rests.wait_for(move |rests| rests.len() == placed && rests.values().all(&is_long));
            match all.await.map(|rests| rests.clone()) {
                Ok(rests) => rests,
                Err(_) => std::future::pending().await,
            }
        }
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
        let unasked: Vec<_> = tasks
            .iter()
            .copied()
            .filter(|task| self.stopping.insert(*task))
            .collect();
        if unasked.is_empty() {
            Ok(())
        } else {
            control::stop_tasks(parent, &unasked, reason).await
        }
    }
}
