//! The one commit path. A change and its audit entries are written in one transaction, or neither is.
//!
//! A commit first locks the ledger row of each team that it touches, in the order of their ids. That one lock orders
//! everything a team does: its chains, its budgets, its turns in a conversation and its rule of one admin at least.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Instant;

use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, ModelTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use crate::kernel::access::Grant;
use crate::kernel::chain;
use crate::kernel::metrics::Counted;
use crate::kernel::signals::Signal;
use crate::kernel::store::{self, SameKey};
use crate::model::audit::{Draft, Event};
use crate::model::ids::TeamId;
use crate::model::tables::ledgers;
use crate::model::time::Time;
use crate::{Error, Platform, Result};

pub(crate) struct Commit {
    pub platform: Platform,
    pub now: Time,
    began: Instant,
    transaction: DatabaseTransaction,
    ledgers: BTreeMap<TeamId, ledgers::Model>,
    drafts: Vec<Draft>,
    signals: Vec<Signal>,
}

impl Commit {
    /// Opens a commit in the team for which the grant was given.
    pub async fn begin(grant: &Grant) -> Result<Self> {
        Self::across(grant.platform(), [grant.team()]).await
    }

    /// Opens a commit for changes that each carry their own authority, such as a batch of leased runs' steps.
    pub async fn across(platform: &Platform, teams: impl IntoIterator<Item = TeamId>) -> Result<Self> {
        let began = Instant::now();
        let transaction = platform.store.transaction().await?;
        let locked = ledgers::Entity::find()
            .filter(ledgers::Column::TeamId.is_in(teams))
            .order_by_asc(ledgers::Column::TeamId)
            .lock_exclusive()
            .all(&transaction)
            .await?;
        Ok(Self {
            platform: platform.clone(),
            now: platform.clock.now(),
            began,
            transaction,
            ledgers: locked.into_iter().map(|ledger| (ledger.team_id, ledger)).collect(),
            drafts: Vec::new(),
            signals: Vec::new(),
        })
    }

    /// Starts the ledger and the chain of a new team.
    pub async fn open_ledger(&mut self, team: TeamId) -> Result<()> {
        self.ledgers.insert(team, ledgers::Model { team_id: team, revision: 0, entries: 0 });
        self.open_chain(team, team.0).await
    }

    /// Only a new team or agent starts a chain, so that one whose head was deleted can't begin again.
    pub async fn open_chain(&self, team: TeamId, chain: Uuid) -> Result<()> {
        self.insert(chain::empty_head(&self.platform.keys, team, chain)).await
    }

    fn ledger(&mut self, team: TeamId) -> Result<&mut ledgers::Model> {
        self.ledgers.get_mut(&team).ok_or_else(|| Error::internal(format!("the ledger of team {team} is not locked")))
    }

    pub fn revision(&mut self, team: TeamId) -> Result<i64> {
        Ok(self.ledger(team)?.revision)
    }

    /// A number that is higher in each later commit of the team, provided that this one records an entry.
    pub fn serial(&mut self, team: TeamId) -> Result<i64> {
        Ok(self.ledger(team)?.entries + 1)
    }

    /// Marks a change to what runs depend on. Steps that were decided before it are refused and decided again.
    pub fn revise(&mut self, team: TeamId) -> Result<i64> {
        let ledger = self.ledger(team)?;
        ledger.revision += 1;
        Ok(ledger.revision)
    }

    pub async fn insert<M: ModelTrait + Sync>(&self, row: M) -> Result<()> {
        store::insert(&self.transaction, [row], SameKey::Fail).await
    }

    /// Inserts the row, or replaces the one with its key.
    pub async fn save<M: ModelTrait + Sync>(&self, row: M) -> Result<()> {
        self.save_all([row]).await
    }

    pub async fn save_all<M: ModelTrait + Sync>(&self, rows: impl IntoIterator<Item = M>) -> Result<()> {
        store::insert(&self.transaction, rows, SameKey::Replace).await
    }

    /// Records an action in the chain of the agent that the grant concerns, or else in the team's.
    pub fn record(&mut self, grant: &Grant, event: Event<'_>) {
        self.drafts.push(grant.draft(event));
    }

    pub fn record_all(&mut self, drafts: impl IntoIterator<Item = Draft>) {
        self.drafts.extend(drafts);
    }

    /// Sends a signal once the commit is durable.
    pub fn then(&mut self, signal: Signal) {
        self.signals.push(signal);
    }

    pub async fn finish(mut self) -> Result<()> {
        let counted = self.drafts.iter().map(Counted::of).collect();
        let mut placed = Vec::with_capacity(self.drafts.len());
        for draft in std::mem::take(&mut self.drafts) {
            let ledger = self.ledger(draft.team)?;
            ledger.entries += 1;
            placed.push((ledger.entries, draft));
        }
        chain::append(&self.transaction, &self.platform.keys, self.now, placed).await?;
        self.save_all(self.ledgers.values().cloned()).await?;
        self.transaction.commit().await?;
        self.platform.metrics.committed(counted, self.began.elapsed());
        self.signals.into_iter().for_each(|signal| self.platform.signals.send(signal));
        Ok(())
    }
}

impl Deref for Commit {
    type Target = DatabaseTransaction;

    fn deref(&self) -> &DatabaseTransaction {
        &self.transaction
    }
}
