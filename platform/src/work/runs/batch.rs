//! Commits the steps of many runs in one transaction, so that they share its statements and its wait for the disk.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::{Guard, Prompt, Refusal};
use crate::kernel::commit::Commit;
use crate::kernel::effect::Effect;
use crate::kernel::lease::{Lease, LockedLeases};
use crate::kernel::platform::PerNode;
use crate::kernel::signals::{Control, Signal};
use crate::kernel::store::{self, SameKey};
use crate::model::audit::Draft;
use crate::model::ids::{TeamId, UserId};
use crate::model::tables::{self, conversations, runs, transcript_items};
use crate::work::spend;
use crate::{Error, Platform, Result, Settings};

const MAX_CHANGES: usize = 256;
const MAX_REMEMBERED_PROMPTS: usize = 512;
/// A transaction costs as much as several steps. So while runs commit side by side, a batch begins no sooner after the
/// last one began than this for each step in that, up to the longest pace. A run that is alone never waits.
const PACE_PER_CHANGE: Duration = Duration::from_millis(1);
const LONGEST_PACE: Duration = Duration::from_millis(12);

/// The columns that the holder of a run's lease writes. The others are written from outside.
const PROGRESS: SameKey = SameKey::ReplaceOnly(&[
    "status",
    "compacted",
    "output",
    "error",
    "report",
    "report_status",
    "files",
    "tokens_returned",
    "tokens_worked",
    "input_tokens",
    "output_tokens",
    "cost",
    "children_input_tokens",
    "children_output_tokens",
    "children_cost",
    "unpriced",
    "reserved_tokens",
    "reserved_cost",
    "takeovers",
    "agent_version",
    "started_at",
    "finished_at",
]);

#[derive(Clone, Default)]
pub(super) struct Writes {
    pub conversations: Vec<conversations::Model>,
    pub prompts: Vec<Prompt>,
    /// New runs, and the progress of existing ones.
    pub runs: Vec<runs::Model>,
    pub items: Vec<transcript_items::Model>,
    /// With the person whom each call was for.
    pub spend: Vec<(tables::spend::Model, Option<UserId>)>,
    pub acts: Vec<Act>,
}

/// Effects record entries of their own, so both are kept in one order.
#[derive(Clone)]
pub(super) enum Act {
    Record(Draft),
    Effect(Effect),
}

impl Writes {
    pub fn extend(&mut self, other: Self) {
        self.conversations.extend(other.conversations);
        self.prompts.extend(other.prompts);
        self.runs.extend(other.runs);
        self.items.extend(other.items);
        self.spend.extend(other.spend);
        self.acts.extend(other.acts);
    }

    pub async fn apply(&self, commit: &mut Commit) -> Result<()> {
        Self::apply_all(&[self], commit).await
    }

    async fn apply_all(all: &[&Self], commit: &mut Commit) -> Result<()> {
        fn gather<'a, T>(all: &[&'a Writes], part: fn(&Writes) -> &[T]) -> Vec<&'a T> {
            all.iter().flat_map(|writes| part(writes)).collect()
        }
        let prompts = gather(all, |writes| &writes.prompts)
            .into_iter()
            .map(|prompt| &*prompt.0)
            .collect();
        store::insert_borrowed(
            commit,
            gather(all, |writes| &writes.conversations),
            SameKey::Fail,
        )
        .await?;
        store::insert_borrowed(commit, prompts, SameKey::Keep).await?;
        store::insert_borrowed(commit, gather(all, |writes| &writes.runs), PROGRESS).await?;
        store::insert_borrowed(commit, gather(all, |writes| &writes.items), SameKey::Fail).await?;
        let spent: Vec<_> = gather(all, |writes| &writes.spend)
            .into_iter()
            .cloned()
            .collect();
        spend::add(commit, spent).await?;
        for deed in gather(all, |writes| &writes.acts) {
            match deed.clone() {
                Act::Record(draft) => commit.record_all([draft]),
                Act::Effect(effect) => effect.apply(commit).await?,
            }
        }
        Ok(())
    }
}

pub(super) struct Change {
    pub team: TeamId,
    /// Absent for a run that is only now being accepted.
    pub lease: Option<Lease>,
    pub guard: Guard,
    pub writes: Writes,
}

/// How things stood when a change was judged.
pub(super) struct Judged {
    pub refusal: Option<Refusal>,
    pub revision: i64,
    pub control: Control,
}

struct Submitted {
    platform: Platform,
    change: Change,
    answer: oneshot::Sender<Result<Judged>>,
}

/// The queues of changes. They need no bound of their own, because each sender waits for its answer.
///
/// On PostgreSQL each team has one, so that a lock on one team's rows holds up no other. SQLite has one writer, and
/// all teams share its wait for the disk.
struct Batcher(Mutex<HashMap<Option<TeamId>, mpsc::UnboundedSender<Submitted>>>);

impl PerNode for Batcher {
    fn new(_: &Settings) -> Self {
        Self(Mutex::default())
    }
}

impl Batcher {
    fn queue_of(&self, platform: &Platform, team: TeamId) -> mpsc::UnboundedSender<Submitted> {
        let start = || {
            let (sender, receiver) = mpsc::unbounded_channel();
            platform.background.spawn(commit_in_batches(receiver));
            sender
        };
        self.0
            .lock()
            .entry(platform.store.is_shared().then_some(team))
            .or_insert_with(start)
            .clone()
    }
}

async fn commit_in_batches(mut queue: mpsc::UnboundedReceiver<Submitted>) {
    let mut waiting = Vec::new();
    let mut stored = StoredPrompts::new(MAX_REMEMBERED_PROMPTS);
    while queue.recv_many(&mut waiting, MAX_CHANGES).await > 0 {
        let company = waiting.len() as u32 - 1;
        let next = Instant::now() + LONGEST_PACE.min(PACE_PER_CHANGE * company);
        settle(std::mem::take(&mut waiting), &mut stored).await;
        if Instant::now() < next {
            tokio::time::sleep_until(next).await;
        }
    }
}

impl Change {
    pub async fn submit(self, platform: &Platform) -> Result<Judged> {
        let (answer, answered) = oneshot::channel();
        let queue = platform.per_node::<Batcher>().queue_of(platform, self.team);
        let submitted = Submitted {
            platform: platform.clone(),
            change: self,
            answer,
        };
        queue
            .send(submitted)
            .map_err(|_| Error::internal("the committer has stopped"))?;
        answered.await.map_err(Error::internal)?
    }
}

/// The team and digest of prompts that were lately written, which most runs would write again.
type StoredPrompts = quick_cache::unsync::Cache<(TeamId, String), ()>;

async fn settle(mut batch: Vec<Submitted>, stored: &mut StoredPrompts) {
    for one in &mut batch {
        one.change
            .writes
            .prompts
            .retain(|prompt| prompt.is_personal() || stored.get(&prompt.key()).is_none());
    }
    let outcome = commit(&batch).await;
    // After a failure the database may be a replica that lacks some.
    if outcome.is_err() {
        stored.clear();
    }
    match outcome {
        Ok(verdicts) => {
            for (Submitted { change, answer, .. }, verdict) in batch.into_iter().zip(verdicts) {
                let written = change
                    .writes
                    .prompts
                    .into_iter()
                    .filter(|_| verdict.refusal.is_none());
                written.for_each(|prompt| stored.insert(prompt.key(), ()));
                drop(answer.send(Ok(verdict)));
            }
        }
        Err(error) if batch.len() == 1 || error.kind == crate::ErrorKind::Unavailable => {
            batch
                .into_iter()
                .for_each(|one| drop(one.answer.send(Err(error.clone()))));
        }
        // One bad change must not fail the others. Had the batch gone through after all, its keys refuse a second time.
        Err(_) => {
            for one in batch {
                Box::pin(settle(vec![one], stored)).await;
            }
        }
    }
}

#[expect(
    clippy::disallowed_methods,
    reason = "each step brings its entries, and a notice to the model has none"
)]
async fn commit(batch: &[Submitted]) -> Result<Vec<Judged>> {
    let Some(Submitted { platform, .. }) = batch.first() else {
        return Ok(Vec::new());
    };
    let changes = || batch.iter().map(|submitted| &submitted.change);
    let mut commit = Commit::across(
        &platform.on_own_account(TeamId::INSTALLATION)?,
        changes().map(|change| change.team),
    )
    .await?;
    let standing = LockedLeases::lock(
        &commit,
        changes().filter_map(|change| change.lease).collect(),
    )
    .await?;

    let mut writes = Vec::new();
    let mut verdicts = Vec::new();
    for change in changes() {
        let mut verdict = Judged {
            refusal: None,
            revision: commit.revision(change.team)?,
            control: Control::default(),
        };
        if let Some(lease) = &change.lease {
            verdict.control = standing.control(lease)?;
            verdict.refusal = (!standing.holds(lease)).then_some(Refusal::LeaseLost);
        }
        verdict.refusal = verdict.refusal.or(change.guard.refusal(&verdict));
        if verdict.refusal.is_none() {
            writes.push(&change.writes);
            if let Some(lease) = change.lease {
                let ended = change
                    .writes
                    .runs
                    .iter()
                    .any(|run| run.id == lease.run && run.finished_at.is_some());
                commit.then(Signal::Advanced {
                    run: lease.run,
                    ended,
                });
            }
        }
        verdicts.push(verdict);
    }
    Writes::apply_all(&writes, &mut commit).await?;
    // The steps' own effects may have moved the revision.
    for (change, verdict) in changes().zip(&mut verdicts) {
        verdict.revision = commit.revision(change.team)?;
    }
    commit.finish_bookkeeping().await?;
    Ok(verdicts)
}
