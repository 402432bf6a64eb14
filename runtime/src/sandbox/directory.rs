//! A run's directory. It is made when a tool first needs it, and removed when the run ends.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use delegant_platform::Platform;
use delegant_platform::kernel::permit::ToolPermit;
use delegant_platform::model::ids::{RunId, TeamId};
use delegant_platform::model::runs::{DirectoryReceipt, Isolation};
use delegant_platform::model::text::{self, Name};
use delegant_platform::work::runs::patches::{self, MAX_PATCH_BYTES};
use delegant_platform::work::runs::{Journal, leases};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::watch::size_of;
use super::{Finished, Job, MIB, Mount, Sandbox, Supplies, checkout, failure, supplies};
use crate::calling::answer::{ToolError, ToolResult};

const PREPARE: &str = include_str!("scripts/prepare.sh");
const TRACKER: &str = include_str!("scripts/tracker.sh");
const LINK_FILES: &str = include_str!("scripts/link_files.sh");
/// Holds the id of the commit that it began from.
const BASE: &str = "base";
/// Directories that outlive an upgrade have the tracker's files under this name.
const TRACKER_FOLDER: &str = "ledger";
/// Written last, so that a directory which a crash left half made is made again.
const READY: &str = "ready";
const LISTED_PATHS: usize = 100;
/// Written when the conversation's earlier changes did not apply.
const BEHIND: &str = "behind";
/// Lists the tasks whose patches it was to begin with, and that did not apply.
const UNAPPLIED: &str = "unapplied";
/// A patch that the parent has applied itself is there already.
const APPLY_ONCE: &str = "patch=$(mktemp) && cat >\"$patch\" && \
                          { git apply --reverse --check \"$patch\" 2>/dev/null || git apply --whitespace=nowarn \"$patch\"; }";
const SWEEP_EVERY: Duration = Duration::from_secs(600);

pub struct Directory {
    sandbox: Arc<Sandbox>,
    team: TeamId,
    owner: RunId,
    repository: Option<Name>,
    git_ref: Option<String>,
    /// A run that nobody delegated has none.
    isolation: Option<Isolation>,
    /// The parent's, if this one starts as a copy of it.
    source: Option<Arc<Self>>,
    /// The tasks whose patches are applied to it first.
    starts_from: Vec<RunId>,
    opening: Mutex<()>,
    is_in_use: AtomicBool,
    is_full: AtomicBool,
    losses: AtomicU32,
    /// For the model, with the next result.
    note: parking_lot::Mutex<Option<String>>,
}

impl Directory {
    /// Touches no file.
    pub fn of(sandbox: &Arc<Sandbox>, journal: &Journal, parents: Option<Arc<Self>>) -> Arc<Self> {
        let assignment = journal.assignment();
        let owner = journal.id();
        let isolation = assignment.task.as_ref().map(|task| task.isolation);
        let repository = assignment.repository.clone();
        match parents {
            Some(shared) if isolation == Some(Isolation::Shared) => shared,
            parents => Arc::new(Self {
                sandbox: sandbox.clone(),
                team: journal.team(),
                source: parents.filter(|parents| parents.repository == repository),
                owner,
                repository,
                git_ref: assignment.git_ref.clone(),
                isolation,
                starts_from: assignment
                    .task
                    .as_ref()
                    .map(|task| task.starts_from.clone())
                    .unwrap_or_default(),
                opening: Mutex::default(),
                is_in_use: false.into(),
                is_full: false.into(),
                losses: 0.into(),
                note: None.into(),
            }),
        }
    }

    fn path(&self, part: &str) -> PathBuf {
        self.sandbox.folder.join(self.owner.to_string()).join(part)
    }

    fn exists(&self) -> bool {
        self.path(READY).exists()
    }

    /// For a run that resumes. Its children may have made the directory, so it can be there though it is not expected.
    pub fn take_up(&self, is_expected: bool) {
        self.is_in_use
            .fetch_or(is_expected || self.exists(), Ordering::SeqCst);
        self.notice_loss();
    }

    fn notice_loss(&self) {
        if !self.exists() && self.is_in_use.swap(false, Ordering::SeqCst) {
            self.losses.fetch_add(1, Ordering::SeqCst);
        }
    }

    /// How often this process has found it gone.
    pub fn losses(&self) -> u32 {
        self.losses.load(Ordering::SeqCst)
    }

    pub fn take_note(&self) -> Option<String> {
        self.note.lock().take()
    }

    /// The folder for one of the runs that work here.
    fn supplies_of(&self, run: RunId) -> PathBuf {
        self.path("supplies").join(run.to_string())
    }

    /// Gives the permit's run these, and no others.
    pub async fn supply(&self, permit: &ToolPermit, supplies: Supplies) -> ToolResult<()> {
        let folder = self.supplies_of(permit.run());
        if supplies.files.is_empty() && supplies.skills.is_empty() && !folder.exists() {
            return Ok(());
        }
        self.open(permit).await?;
        let link = Job {
            writes: true,
            ..Job::new(LINK_FILES, [""])
        };
        if supplies.lay_out(permit, &folder).await? && self.tend(link, Vec::new()).await.is_err() {
            self.note
                .lock()
                .get_or_insert_default()
                .push_str("The directory has its own `files`, so yours are in /files.");
        }
        Ok(())
    }

    pub async fn run(&self, permit: &ToolPermit, job: Job) -> ToolResult<Finished> {
        self.open(permit).await?;
        let most = self.sandbox.limits.disk_mib * MIB;
        let is_full = self.is_full.load(Ordering::SeqCst);
        let place = self.sandbox.places.take(Some(self.team)).await;
        if place.was_waited_for
            && let Some(revision) = permit.newer_revision().await?
        {
            return Err(ToolError::SettingsChanged(revision));
        }
        let mut finished = self
            .sandbox
            .run_in(
                place,
                self,
                job,
                supplies::mounts(&self.supplies_of(permit.run())),
                if is_full { 0 } else { most },
            )
            .await?;
        let folder = self.path("");
        let is_over = spawn_blocking(move || size_of(&folder))
            .await
            .map_err(ToolError::ours)?
            > most;
        self.is_full.store(is_over, Ordering::SeqCst);
        if is_over {
            let limit = self.sandbox.limits.disk_mib;
            finished.exit = Err(format!(
                "The directory and /tmp hold over {limit} MiB of disk. Nothing can be written until you delete files."
            ));
        }
        Ok(finished)
    }

    /// One of the platform's own jobs, which must succeed.
    async fn tend(&self, job: Job, mounts: Vec<Mount>) -> ToolResult<super::watch::Kept> {
        let place = self.sandbox.places.take(Some(self.team)).await;
        self.sandbox
            .run_in(place, self, job, mounts, self.sandbox.limits.disk_mib * MIB)
            .await?
            .output()
    }

    async fn open(&self, permit: &ToolPermit) -> ToolResult<()> {
        let _turn = self.opening.lock().await;
        self.notice_loss();
        if !self.exists() {
            permit.stay_on(&self.sandbox.node).await?;
            self.sandbox.remove(self.path("")).await;
            let unmade = |error| failure(format!("The directory can't be made: {error}."));
            ["work", "tmp", TRACKER_FOLDER]
                .iter()
                .try_for_each(|part| std::fs::create_dir_all(self.path(part)))
                .map_err(unmade)?;
            self.fill(permit).await?;
            std::fs::write(self.path(READY), "").map_err(unmade)?;
        }
        self.is_in_use.store(true, Ordering::SeqCst);
        Ok(())
    }

    async fn fill(&self, permit: &ToolPermit) -> ToolResult<()> {
        let has_own_branch = matches!(
            self.isolation,
            Some(Isolation::Worktree | Isolation::Remote)
        );
        let branch = if has_own_branch {
            format!("task-{}", self.owner)
        } else {
            String::new()
        };
        let prepare = |how: &str| Job {
            writes: true,
            ..Job::new(PREPARE, [how, &branch])
        };
        match (
            self.source
                .as_ref()
                .filter(|source| source.exists() || source.repository.is_some()),
            &self.repository,
        ) {
            (Some(source), _) => {
                Box::pin(source.open(permit)).await?;
                if source.path(BEHIND).exists() {
                    *self.note.lock() = Some(
                        "The conversation's earlier changes no longer apply, and are not here."
                            .to_owned(),
                    );
                }
                std::fs::copy(source.path(BASE), self.path(BASE)).ok();
                let how = if has_own_branch { "worktree" } else { "fork" };
                self.tend(prepare(how), vec![(source.path("work"), "/source", false)])
                    .await?;
            }
            (None, Some(repository)) => {
                let remote = permit.remote(repository).await?;
                if let Some(base) = checkout::clone(
                    &self.sandbox,
                    remote,
                    self.git_ref.as_deref(),
                    &self.path("work"),
                )
                .await?
                {
                    std::fs::write(self.path(BASE), base).map_err(failure)?;
                }
                self.tend(prepare("clone"), Vec::new()).await?;
            }
            (None, None) if self.isolation.is_none() => return Ok(()),
            (None, None) => {}
        }
        self.apply_earlier_tasks(permit).await?;
        // A fork works without git, and its receipt then says that its changes are not known.
        self.track("begin").await.map(drop).or_else(|error| {
            if self.keeps_patch() {
                Err(error)
            } else {
                Ok(())
            }
        })?;
        if let (None, Some(repository)) = (self.isolation, &self.repository)
            && let Some(input) = permit.earlier_patch(repository).await?
        {
            let script =
                "cat >/tmp/earlier.patch && git apply --whitespace=nowarn /tmp/earlier.patch";
            if let Err(error) = self
                .tend(
                    Job {
                        writes: true,
                        input,
                        ..Job::new(script, [""])
                    },
                    Vec::new(),
                )
                .await
            {
                std::fs::write(self.path(BEHIND), "").map_err(failure)?;
                *self.note.lock() = Some(format!(
                    "This conversation's earlier changes no longer apply. They are in /tmp/earlier.patch. {error}"
                ));
            }
        }
        Ok(())
    }

    async fn apply_earlier_tasks(&self, permit: &ToolPermit) -> ToolResult<()> {
        let mut unapplied = Vec::new();
        for task in &self.starts_from {
            let job = Job {
                writes: true,
                input: permit.patch_of(*task).await?,
                ..Job::new(APPLY_ONCE, [""])
            };
            if self.tend(job, Vec::new()).await.is_err() {
                unapplied.push(task.to_string());
            }
        }
        if !unapplied.is_empty() {
            let why = format!(
                "The patch of the task {} did not apply, so its changes were not here.",
                unapplied.join(" and ")
            );
            std::fs::write(self.path(UNAPPLIED), &why).map_err(failure)?;
            *self.note.lock() = Some(why);
        }
        Ok(())
    }

    fn keeps_patch(&self) -> bool {
        self.isolation
            .map_or(self.repository.is_some(), |isolation| {
                isolation != Isolation::Fork
            })
    }

    async fn track(&self, what: &str) -> ToolResult<Vec<u8>> {
        let job = Job {
            max_output: MAX_PATCH_BYTES,
            ..Job::new(TRACKER, [what])
        };
        let output = self
            .tend(job, vec![(self.path(TRACKER_FOLDER), "/tracker", true)])
            .await?;
        if output.is_cut() {
            Err(failure(format!(
                "They are over {} MiB.",
                MAX_PATCH_BYTES >> 20
            )))
        } else {
            Ok(output.start)
        }
    }

    /// Lists what its owner changed, and keeps that as a patch unless it was only a fork.
    pub async fn close(&self, journal: &Journal) -> ToolResult<Option<DirectoryReceipt>> {
        let is_tracked = self.isolation.is_some() || self.repository.is_some();
        if journal.id() != self.owner || !is_tracked || !self.is_in_use.load(Ordering::SeqCst) {
            return Ok(None);
        }
        let lost = !self.exists();
        let lacked_earlier_changes = self.path(BEHIND).exists();
        let mut receipt = DirectoryReceipt {
            lost,
            lacked_earlier_changes,
            ..DirectoryReceipt::default()
        };
        match self.account(journal, &mut receipt).await {
            Err(error @ ToolError::Ours(_)) => return Err(error),
            Err(error) => receipt.error = Some(format!("Its changes could not be kept. {error}")),
            Ok(()) => {}
        }
        if let Ok(why) = std::fs::read_to_string(self.path(UNAPPLIED)) {
            receipt.error = Some(
                receipt
                    .error
                    .map_or(why.clone(), |error| format!("{why} {error}")),
            );
        }
        Ok(Some(receipt).filter(|receipt| *receipt != DirectoryReceipt::default()))
    }

    async fn account(&self, journal: &Journal, receipt: &mut DirectoryReceipt) -> ToolResult<()> {
        let paths = |list: Vec<u8>| {
            Vec::from_iter(
                String::from_utf8_lossy(&list)
                    .split_terminator('\0')
                    .map(str::to_owned),
            )
        };
        let files = paths(self.track("names").await?);
        (receipt.changed_count, receipt.changed) = (
            files.len(),
            files.iter().take(LISTED_PATHS).cloned().collect(),
        );
        // A turn that undid the earlier ones' changes leaves an empty patch, so that the next does not get them back.
        let ends_earlier_changes = self.isolation.is_none() && !receipt.lacked_earlier_changes;
        if self.keeps_patch() && (!files.is_empty() || ends_earlier_changes) {
            let diff = match self.track("diff").await {
                Ok(diff) => diff,
                Err(_) => self.track("diff-small").await?,
            };
            let base = std::fs::read_to_string(self.path(BASE)).ok();
            receipt.overlaps = patches::keep_patch(journal, files, diff, base).await?;
            receipt.patch = receipt.changed_count > 0;
        }
        let omitted = if self.keeps_patch() {
            paths(self.track("omitted").await?)
        } else {
            Vec::new()
        };
        if !omitted.is_empty() {
            let named = text::headline(&omitted.join(", "), 500);
            receipt.error = Some(format!(
                "Its patch leaves out what is too large or can't be read: {named}."
            ));
        }
        Ok(())
    }

    pub async fn remove(&self, run: RunId) {
        if run == self.owner && self.is_in_use.load(Ordering::SeqCst) {
            self.sandbox.remove(self.path("")).await;
        }
    }
}

impl Sandbox {
    async fn run_in(
        &self,
        place: super::Place<'_>,
        directory: &Directory,
        job: Job,
        mut mounts: Vec<Mount>,
        file_bytes: u64,
    ) -> ToolResult<Finished> {
        mounts.extend([
            (directory.path("work"), "/work", job.writes),
            (directory.path("tmp"), "/tmp", true),
        ]);
        self.run(place, job, &mounts, Some((&directory.path(""), file_bytes)))
            .await
    }

    async fn remove(&self, folder: PathBuf) {
        if folder.exists() {
            // Only its owner can open a folder that a command closed, and only in the sandbox is that safe to do.
            let emptying = Job::new("chmod -R u+rwX /work; find /work -mindepth 1 -delete", [""]);
            self.run(
                self.places.take(None).await,
                emptying,
                &[(folder.clone(), "/work", true)],
                None,
            )
            .await
            .ok();
            if let Err(error) = tokio::fs::remove_dir_all(&folder).await {
                tracing::warn!(%error, folder = %folder.display(), "can't remove a run's directory");
            }
        }
    }
}

/// Removes the directories of runs that ended elsewhere, or as this node went down.
pub async fn sweep_forever(platform: Platform, sandbox: Arc<Sandbox>) {
    let run_of = |folder: &Path| folder.file_name()?.to_str()?.parse::<RunId>().ok();
    loop {
        let entries = std::fs::read_dir(&sandbox.folder)
            .into_iter()
            .flatten()
            .flatten();
        let runs: Vec<_> = entries.filter_map(|entry| run_of(&entry.path())).collect();
        if let Ok(going) = leases::still_going(&platform, &runs).await {
            for run in runs.iter().filter(|run| !going.contains(run)) {
                sandbox.remove(sandbox.folder.join(run.to_string())).await;
            }
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}
