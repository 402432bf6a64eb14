//! A leased run's transcript, and the only way to add to it.
//!
//! The worker stages items as it goes and commits them before it acts on any. An item is either a fact, which has
//! happened whatever comes next, or a decision, which stands only if the commit's guard holds. A refused commit drops
//! the decisions, so that the worker decides again on what is now true.

use std::collections::HashMap;
use std::sync::Arc;

use super::Run;
use super::batch::{Change, Judged, Writes};
use super::driving::{self, Driving};
use crate::agents::snapshot::Snapshot;
use crate::kernel::lease::Lease;
use crate::kernel::share::Holding;
use crate::kernel::signals::{Control, Subscription, Typing};
use crate::model::audit::{Actor, Author, Draft, Event};
use crate::model::ids::{AgentId, FileId, RunId, TeamId};
use crate::model::people::{Member, Role};
use crate::model::run_state::State;
use crate::model::runs::{Assignment, RunStatus, Variant};
use crate::model::tables::runs;
use crate::model::text::Name;
use crate::model::time::Time;
use crate::model::transcript::{Item, Recorded};
use crate::resources::repositories::{self, Remote};
use crate::work::files::{self, OpenFile};
use crate::{Platform, Result};

pub struct Journal {
    pub(super) platform: Platform,
    pub(super) lease: Lease,
    /// As of the last commit.
    pub(super) row: runs::Model,
    /// It has had no commit yet, so the database does not know of it.
    is_new: bool,
    /// The newest revision of the team that this run has heard of.
    pub(super) revision: i64,
    /// The committed items, then one for each of `staged`.
    items: Vec<Recorded>,
    /// Folded from `items`.
    state: State,
    staged: Vec<Staged>,
    channel: Subscription,
    /// Counts `items`, and the earlier turns that are held with them, against the team's share of memory.
    holding: Holding,
    history_bytes: usize,
    /// Present if the run's own lease is this node's.
    pub(super) driving: Option<Driving>,
}

type Progress = Box<dyn Fn(&mut runs::Model) + Send + Sync>;

/// What goes into the database along with a staged item.
#[derive(Default)]
pub(super) struct Staged {
    /// It has already happened, so it is kept when a commit is refused.
    pub survives_refusal: bool,
    pub writes: Writes,
    pub progress: Option<Progress>,
    /// A child run that the item starts.
    pub child: Option<Box<Journal>>,
}

/// What must still be true for a commit's decisions to stand.
#[derive(Clone, Copy, Debug)]
pub enum Guard {
    /// The run goes on: nobody has stopped it, and its team's settings are at this revision.
    Going { revision: i64, waiting: bool },
    /// The run ends by itself: the same, and it has read every steering message.
    Finishing { revision: i64, steering_read: i64 },
    /// Nothing: the run is being ended and only tidies up, or is only being stored.
    Unconditional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Stopped,
    SettingsChanged,
    UnreadMessage,
    LeaseLost,
}

impl Guard {
    pub(super) fn refusal(self, now: &Judged) -> Option<Refusal> {
        match self {
            Self::Unconditional => None,
            _ if now.control.stop.is_some() => Some(Refusal::Stopped),
            Self::Going { revision, .. } | Self::Finishing { revision, .. }
                if revision != now.revision =>
            {
                Some(Refusal::SettingsChanged)
            }
            Self::Finishing { steering_read, .. } if steering_read < now.control.steering => {
                Some(Refusal::UnreadMessage)
            }
            Self::Going { .. } | Self::Finishing { .. } => None,
        }
    }
}

impl Journal {
    pub(super) fn new(
        platform: &Platform,
        row: runs::Model,
        epoch: i64,
        revision: i64,
        items: Vec<Recorded>,
    ) -> Self {
        let root = row.parent_run_id.unwrap_or(row.id);
        let holder = if row.node_label.is_some() {
            row.id
        } else {
            root
        };
        let lease = Lease {
            team: row.team_id,
            run: row.id,
            root,
            holder,
            epoch,
        };
        let channel = platform.signals.tune(row.id);
        channel.hear(Control {
            stop: row.stop.clone(),
            steering: row.inbox,
            decisions: row.decisions,
        });
        let state = State::of(&items);
        let mut holding = platform.share_of(lease.team).holding();
        holding.set(state.bytes);
        Self {
            platform: platform.clone(),
            lease,
            row,
            is_new: false,
            revision,
            state,
            holding,
            history_bytes: 0,
            driving: None,
            items,
            staged: Vec::new(),
            channel,
        }
    }

    /// A run that is yet to be stored, so that its start can go into the same commit as its first item.
    pub(super) fn unstored(
        platform: &Platform,
        row: runs::Model,
        epoch: i64,
        revision: i64,
        first: Item,
        writes: Writes,
    ) -> Self {
        let mut journal = Self {
            is_new: true,
            ..Self::new(platform, row, epoch, revision, Vec::new())
        };
        journal.stage(
            first,
            Staged {
                survives_refusal: true,
                writes,
                ..Staged::default()
            },
        );
        journal
    }

    /// The children that the next commit would start, in order.
    pub fn unstored_children(&mut self) -> impl Iterator<Item = &mut Self> {
        self.staged
            .iter_mut()
            .filter_map(|staged| staged.child.as_deref_mut())
    }

    pub fn id(&self) -> RunId {
        self.row.id
    }

    pub fn team(&self) -> TeamId {
        self.row.team_id
    }

    pub fn agent(&self) -> &Name {
        &self.row.agent
    }

    pub fn epoch(&self) -> i64 {
        self.lease.epoch
    }

    pub fn assignment(&self) -> &Assignment {
        &self.row.assignment.0
    }

    /// How many workers in a row have lost the run without finishing a step of it.
    pub fn takeovers(&self) -> i64 {
        self.row.takeovers
    }

    pub fn parent(&self) -> Option<RunId> {
        self.row.parent_run_id
    }

    /// For a child that runs on another node, under a lease of its own, that node's label.
    pub fn node_label(&self) -> Option<&Name> {
        self.row.node_label.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        self.row.finished_at.is_some()
    }

    /// The run as of the last commit.
    pub fn run(&self) -> Run {
        self.row.clone().into()
    }

    /// The transcript, with what is staged.
    pub fn items(&self) -> &[Recorded] {
        &self.items
    }

    /// A run stays read-only once it began so, and becomes so if its agent's profile does.
    pub fn is_read_only(&self, snapshot: &Snapshot) -> bool {
        self.assignment().read_only || snapshot.agent.profile.is_read_only()
    }

    /// The person that the run is for, while they are in the team.
    pub fn person<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Member> {
        snapshot.team.people.get(&self.row.person_id?)
    }

    /// A run that was accepted just as its person was removed or disabled was not there yet to be stopped.
    pub fn has_lost_its_person(&self, snapshot: &Snapshot) -> bool {
        self.row.person_id.is_some() && self.person(snapshot).is_none_or(|person| person.disabled)
    }

    /// Whether the person that the run is for is an admin now.
    pub fn is_for_admin(&self, snapshot: &Snapshot) -> bool {
        self.person(snapshot)
            .is_some_and(|person| person.role == Role::Admin)
    }

    pub fn control(&self) -> Control {
        self.channel.control.borrow().clone()
    }

    /// Resolves once what is asked of the run from outside satisfies the condition.
    pub fn told<F: Fn(&Control) -> bool + Send>(
        &self,
        condition: F,
    ) -> impl Future<Output = ()> + Send + use<F> {
        let channel = self.channel.clone();
        async move { drop(channel.control.subscribe().wait_for(condition).await) }
    }

    /// Where the run stands, with what is staged.
    pub fn state(&self) -> &State {
        &self.state
    }

    pub(super) fn also_holds(&mut self, history_bytes: usize) {
        self.history_bytes = history_bytes;
        self.holding.set(self.history_bytes + self.state.bytes);
    }

    /// Whether the transcript is large, and the rest of the team's work needs the memory. A team's last run goes on, or
    /// nothing would ever free any.
    pub fn should_give_way(&self) -> bool {
        self.holding.should_give_way() && driving::trees_of(&self.platform, self.team()) > 1
    }

    pub fn typing(&self) -> Typing {
        Typing(self.channel.clone())
    }

    /// The agent's settings, no older than the run's last commit.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.snapshot_of(self.row.agent_id, self.revision).await
    }

    /// Its own agent's or its parent's. An owner's run leaves a draft to which an admin has added meanwhile.
    pub(super) async fn snapshot_of(&self, agent: AgentId, revision: i64) -> Result<Arc<Snapshot>> {
        let load = |variant| {
            self.platform
                .snapshot(self.team(), agent, variant, revision)
        };
        let variant = self.assignment().variant_of(agent);
        let snapshot = load(variant).await?;
        if variant == Variant::Draft && snapshot.is_admins_draft && !self.is_for_admin(&snapshot) {
            return load(Variant::Live).await;
        }
        Ok(snapshot)
    }

    /// The same, once the run has heard of a newer revision.
    pub async fn snapshot_since(&mut self, revision: i64) -> Result<Arc<Snapshot>> {
        self.revision = self.revision.max(revision);
        self.snapshot().await
    }

    /// `ids` come from its transcript or its conversation's.
    pub async fn open_files(&self, ids: Vec<FileId>) -> Result<HashMap<FileId, OpenFile>> {
        files::open_all(&self.platform, self.team(), ids).await
    }

    /// The repository that its directory starts from.
    pub async fn remote(&self) -> Result<Option<Remote>> {
        match &self.assignment().repository {
            Some(name) => repositories::remote(&self.platform, self.team(), name)
                .await
                .map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn now(&self) -> Time {
        self.platform.clock.now()
    }

    pub(super) fn author(&self) -> Author {
        Author {
            actor: Actor::agent(self.row.agent_id, &self.row.agent),
            on_behalf_of: self.row.person_id,
            run: Some(self.row.id),
            parent_run: self.row.parent_run_id,
        }
    }

    pub(super) fn draft(&self, event: Event<'_>) -> Draft {
        Draft::new(
            self.row.team_id,
            Some(self.row.agent_id),
            self.author(),
            event,
        )
    }

    pub(super) fn stage(&mut self, item: Item, staged: Staged) {
        let recorded = Recorded {
            seq: self.items.len() as i64 + 1,
            time: self.now(),
            item,
        };
        self.state.add(&recorded);
        self.holding.set(self.history_bytes + self.state.bytes);
        self.items.push(recorded);
        self.staged.push(staged);
    }

    /// Makes what is staged durable, and gives the journals of the children that it started.
    pub async fn commit(&mut self, guard: Guard) -> Result<Result<Vec<Self>, Refusal>> {
        let row = self.progressed(guard);
        if self.staged.is_empty() && row == self.row {
            return Ok(Ok(Vec::new()));
        }
        let lease = (!self.is_new).then_some(self.lease);
        let change = Change {
            team: row.team_id,
            lease,
            guard,
            writes: self.writes(&row)?,
        };
        let verdict = change.submit(&self.platform).await?;
        self.revision = self.revision.max(verdict.revision);
        self.channel.hear(verdict.control);
        match verdict.refusal {
            Some(Refusal::LeaseLost) => Err(Lease::lost()),
            Some(refusal) => {
                self.drop_decisions();
                Ok(Err(refusal))
            }
            None => Ok(Ok(self.committed(row))),
        }
    }

    fn committed(&mut self, row: runs::Model) -> Vec<Self> {
        if self.row.takeovers > row.takeovers {
            self.driving.iter().for_each(Driving::clear);
        }
        (self.row, self.is_new) = (row, false);
        let born = |mut child: Box<Self>| {
            child.revision = self.revision;
            child.committed(child.as_stored());
            *child
        };
        std::mem::take(&mut self.staged)
            .into_iter()
            .filter_map(|staged| staged.child)
            .map(born)
            .collect()
    }

    fn as_stored(&self) -> runs::Model {
        self.progressed(Guard::Going {
            revision: self.revision,
            waiting: false,
        })
    }

    fn progressed(&self, guard: Guard) -> runs::Model {
        let mut row = self.row.clone();
        self.staged
            .iter()
            .filter_map(|staged| staged.progress.as_ref())
            .for_each(|progress| progress(&mut row));
        if let (Guard::Going { waiting, .. }, Some(_)) = (guard, row.started_at) {
            row.status = if waiting {
                RunStatus::Waiting
            } else {
                RunStatus::Running
            };
        }
        if !self.staged.is_empty() {
            row.takeovers = 0;
        }
        row
    }

    fn writes(&self, row: &runs::Model) -> Result<Writes> {
        let mut writes = Writes::default();
        writes
            .runs
            .extend((self.is_new || *row != self.row).then(|| row.clone()));
        for (recorded, staged) in self.items[self.items.len() - self.staged.len()..]
            .iter()
            .zip(&self.staged)
        {
            writes.items.push(recorded.row(row.team_id, row.id)?);
            writes.extend(staged.writes.clone());
            if let Some(child) = &staged.child {
                writes.extend(child.writes(&child.as_stored())?);
            }
        }
        Ok(writes)
    }

    /// Forgets the staged decisions and keeps the staged facts.
    pub fn drop_decisions(&mut self) {
        let tail = self.items.split_off(self.items.len() - self.staged.len());
        for (recorded, staged) in tail.into_iter().zip(std::mem::take(&mut self.staged)) {
            if staged.survives_refusal {
                self.items.push(Recorded {
                    seq: self.items.len() as i64 + 1,
                    ..recorded
                });
                self.staged.push(staged);
            }
        }
        self.state = State::of(&self.items);
    }
}
