//! The worker: it takes runs from the queue, drives each as a task, and keeps their leases alive.
//!
//! Only root runs count against its capacity. A child runs under its parent's lease and needs no place of its own, so
//! waiting parents can't starve their children.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::kernel::relay;
use delegant_platform::lifecycle::chores;
use delegant_platform::model::ids::{RunId, TeamId};
use delegant_platform::work::runs::{Intake, Journal, Run, leases};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::engine::{Engine, WorkerSettings};
use crate::instructions::Instructions;
use crate::per_team::PerTeam;
use crate::{courier, run, sandbox, scheduler};

/// Teams take turns at the queue, this many runs at a time.
const CLAIM_BATCH: usize = 64;
const POLL: Duration = Duration::from_secs(1);

pub(crate) struct Worker {
    pub engine: Arc<Engine>,
    handle: Handle,
    held: Mutex<Held>,
    /// Runs were waiting at the last look, so the end of any run may let one of them start.
    backlog: AtomicBool,
    freed: Notify,
    closing: CancellationToken,
    tasks: TaskTracker,
}

#[derive(Default)]
struct Held {
    /// By run and epoch, with the team of each and the token that abandons it.
    runs: HashMap<(RunId, i64), (TeamId, CancellationToken)>,
    per_team: HashMap<TeamId, usize>,
    /// The teams whose runs wait for a place. Their new runs go behind those.
    crowded: HashSet<TeamId>,
}

impl Worker {
    pub async fn start(engine: Engine) -> Result<Arc<Self>> {
        relay::start(&engine.platform).await?;
        let worker = Arc::new(Self {
            engine: Arc::new(engine),
            handle: Handle::current(),
            held: Mutex::default(),
            backlog: AtomicBool::new(false),
            freed: Notify::new(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        if worker.engine.settings.max_runs > 0 {
            leases::void_if_alone(&worker.engine.platform).await?;
            worker.until_closed(worker.clone().claim_forever());
            worker.until_closed(worker.clone().renew_forever());
            worker.until_closed(worker.clone().poll_forever());
            worker.until_closed(scheduler::fire_forever(worker.engine.platform.clone()));
            worker.until_closed(chores::do_forever(worker.engine.platform.clone()));
            worker.until_closed(crate::library_sync::sync_forever(worker.engine.clone()));
            worker.until_closed(courier::deliver_forever(worker.engine.clone()));
            worker.until_closed(sandbox::sweep_forever(
                worker.engine.platform.clone(),
                worker.engine.sandbox.clone(),
            ));
        }
        Ok(worker)
    }

    /// For work that must outlive the request that began it.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.handle.spawn(work);
    }

    pub fn until_closed(&self, duty: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn_on(
            self.closing.clone().run_until_cancelled_owned(duty),
            &self.handle,
        );
    }

    fn room_for(&self, team: TeamId) -> usize {
        let held = self.held.lock();
        let most = self.engine.settings.max_runs;
        // A team that is short of memory goes on one run at a time.
        let its_most = if self.engine.platform.share_of(team).is_crowded() {
            1
        } else {
            most.div_ceil(2)
        };
        let of_team = its_most.saturating_sub(held.per_team.get(&team).copied().unwrap_or(0));
        if self.engine.drain.has_begun() {
            0
        } else {
            of_team.min(most.saturating_sub(held.runs.len()))
        }
    }

    pub fn intake(&self, team: TeamId) -> Intake {
        let WorkerSettings {
            lease, max_queued, ..
        } = self.engine.settings;
        let has_room = self.room_for(team) > 0 && !self.held.lock().crowded.contains(&team);
        Intake {
            lease: has_room.then_some(lease),
            max_queued,
        }
    }

    /// Drives a leased run. If that fails, the lease lapses and the run resumes from its last commit.
    pub fn take(
        self: &Arc<Self>,
        journal: Journal,
        instructions: Option<Arc<Instructions>>,
        ended: Option<oneshot::Sender<Run>>,
    ) {
        let place = Place {
            worker: self.clone(),
            team: journal.team(),
            lease: (journal.id(), journal.epoch()),
        };
        let abandon = self.closing.child_token();
        let mut held = self.held.lock();
        held.runs.insert(place.lease, (place.team, abandon.clone()));
        *held.per_team.entry(place.team).or_default() += 1;
        drop(held);

        // At the highest level, so that it names the run whatever the log's level is.
        let span = tracing::error_span!("run", run_id = %journal.id());
        tracing::info!(parent: &span, epoch = journal.epoch(), "took a run");
        let driving = run::drive(self.engine.clone(), journal, instructions);
        let drive = async move {
            match (abandon.run_until_cancelled(driving).await, ended) {
                (Some(Ok(journal)), Some(ended)) if journal.has_ended() => {
                    drop(ended.send(journal.run()))
                }
                (Some(Err(error)), _) => {
                    tracing::error!(%error, "left a run, to resume when its lease lapses")
                }
                _ => {}
            }
            drop(place);
        };
        self.tasks.spawn_on(drive.instrument(span), &self.handle);
    }

    async fn claim_forever(self: Arc<Self>) {
        loop {
            match self.claim().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "can't read the queue"),
            }
            tokio::select! {
                () = leases::queued(&self.engine.platform) => {}
                () = self.freed.notified() => {}
                () = tokio::time::sleep(POLL) => {}
            }
        }
    }

    /// Gives each waiting team one turn, and says whether there may be more to claim at once.
    async fn claim(self: &Arc<Self>) -> Result<bool> {
        let Engine {
            platform,
            settings,
            sandbox,
            ..
        } = &*self.engine;
        // Set first, so that a run which ends during the look is not missed.
        self.backlog.store(true, Ordering::SeqCst);
        let mut teams = leases::waiting_teams(platform, &sandbox.node).await?;
        // When places are few, they go to the teams that hold the fewest.
        teams.sort_by_cached_key(|team| self.held.lock().per_team.get(team).copied());
        self.backlog.store(!teams.is_empty(), Ordering::SeqCst);
        let mut more = false;
        let mut crowded = HashSet::new();
        for team in teams {
            let room = self.room_for(team).min(CLAIM_BATCH);
            let claimed = if room > 0 {
                leases::claim(platform, &sandbox.node, team, room, settings.lease).await?
            } else {
                Vec::new()
            };
            if claimed.len() == room {
                more |= room > 0;
                crowded.insert(team);
            }
            claimed
                .into_iter()
                .for_each(|journal| self.take(journal, None, None));
        }
        self.held.lock().crowded = crowded;
        Ok(more)
    }

    async fn renew_forever(self: Arc<Self>) {
        let mut renewals = PerTeam::default();
        loop {
            tokio::time::sleep(self.engine.settings.lease / 3).await;
            let held = Vec::from_iter(
                self.held
                    .lock()
                    .runs
                    .iter()
                    .map(|(lease, (team, _))| (*team, *lease)),
            );
            renewals.round(held, |held| self.clone().renew(held)).await;
        }
    }

    async fn renew(self: Arc<Self>, held: Vec<(RunId, i64)>) {
        match leases::renew(&self.engine.platform, &held, self.engine.settings.lease).await {
            Ok(lost) => {
                let held = self.held.lock();
                lost.iter()
                    .filter_map(|lease| held.runs.get(lease))
                    .for_each(|(_, abandon)| abandon.cancel());
            }
            Err(error) => tracing::warn!(%error, "can't renew leases"),
        }
    }

    async fn poll_forever(self: Arc<Self>) {
        loop {
            tokio::time::sleep(POLL).await;
            if self.runs_held() > 0
                && let Err(error) = leases::poll_controls(&self.engine.platform).await
            {
                tracing::warn!(%error, "can't read stops and messages");
            }
        }
    }

    pub fn runs_held(&self) -> usize {
        self.held.lock().runs.len()
    }

    fn leases(&self) -> Vec<(RunId, i64)> {
        self.held.lock().runs.keys().copied().collect()
    }

    pub async fn shut_down(&self) {
        self.engine
            .drain
            .finish_calls(self.engine.settings.drain)
            .await;
        let held = self.leases();
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        if let Some(tracer) = &self.engine.tracer {
            tracer.flush().await;
        }
        if let Err(error) = leases::release(&self.engine.platform, &held).await {
            tracing::warn!(%error, "can't hand runs back, so they resume when their leases lapse");
        }
    }
}

/// A run's place in the worker, given up however its task ends, a panic included.
struct Place {
    worker: Arc<Worker>,
    team: TeamId,
    lease: (RunId, i64),
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut held = self.worker.held.lock();
        held.runs.remove(&self.lease);
        held.per_team
            .entry(self.team)
            .and_modify(|count| *count -= 1);
        if self.worker.backlog.load(Ordering::SeqCst) {
            self.worker.freed.notify_one();
        }
    }
}
