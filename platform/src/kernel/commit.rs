//! The one commit path. A change and its audit entries are written in one transaction, or neither is.
//!
//! A commit first locks the ledger row of each team that it touches, in the order of their ids. That one lock orders
//! everything a team does: its chains, its budgets, its turns in a conversation and its rule of one admin at least.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, EntityTrait, ExecResult,
    ModelTrait, QueryFilter, QueryOrder, QueryResult, QuerySelect, QueryTrait, Statement,
};
use tokio::sync::OwnedMutexGuard;
use uuid::Uuid;

use crate::kernel::access::Grant;
use crate::kernel::chain::{self, texts::Beside};
use crate::kernel::metrics::Counted;
use crate::kernel::signals::{Control, Signal};
use crate::kernel::store::{self, ROWS_PER_STATEMENT, SameKey};
use crate::kernel::turns::Turns;
use crate::kernel::watch::Watch;
use crate::model::audit::{Draft, Event};
use crate::model::ids::{RunId, TeamId};
use crate::model::tables::{ledgers, runs};
use crate::model::time::Time;
use crate::{Error, Platform, Result};

pub(super) type Write = dyn Fn(&mut Commit) -> BoxFuture<'_, Result<()>> + Send + Sync;

pub(crate) struct Commit {
    pub platform: Platform,
    pub now: Time,
    began: Instant,
    transaction: DatabaseTransaction,
    _turns: Vec<OwnedMutexGuard<()>>,
    ledgers: BTreeMap<TeamId, ledgers::Model>,
    drafts: Vec<Draft>,
    signals: Vec<Signal>,
    pub(super) last_writes: BTreeMap<Uuid, Arc<Write>>,
    watch: Option<Watch>,
}

impl Commit {
    /// Opens a commit in the team for which the grant was given.
    pub async fn begin(grant: &Grant) -> Result<Self> {
        Self::lock(grant, [grant.team()].into(), true).await
    }

    /// Opens a commit in several teams, which takes a grant that holds for the whole installation.
    pub async fn across(grant: &Grant, teams: impl IntoIterator<Item = TeamId>) -> Result<Self> {
        if grant.team() != TeamId::INSTALLATION {
            return Err(Error::internal(
                "a grant for one team can't open a commit in others",
            ));
        }
        // On SQLite the steps of all teams share one commit, which must not wait for each team's turn.
        let takes_turns = grant.platform().store.is_shared();
        Self::lock(grant, teams.into_iter().collect(), takes_turns).await
    }

    #[expect(clippy::disallowed_methods, reason = "this is the commit path")]
    async fn lock(grant: &Grant, teams: BTreeSet<TeamId>, takes_turns: bool) -> Result<Self> {
        let platform = grant.platform();
        let watch = grant
            .watch
            .clone()
            .filter(|watch| teams.iter().any(|team| watch.is_on(*team)));
        let began = Instant::now();
        let mut turns = Vec::new();
        for team in teams.iter().filter(|_| takes_turns) {
            turns.push(platform.per_node::<Turns>().take(*team).await?);
        }
        let transaction = platform.store.transaction().await?;
        let locked = ledgers::Entity::find()
            .filter(ledgers::Column::TeamId.is_in(teams))
            .order_by_asc(ledgers::Column::TeamId)
            .lock_exclusive()
            .all(&transaction)
            .await?;
        if let Some(watch) = &watch {
            watch.check(&transaction).await?;
        }
        Ok(Self {
            platform: platform.clone(),
            now: platform.clock.now(),
            began,
            transaction,
            _turns: turns,
            ledgers: locked
                .into_iter()
                .map(|ledger| (ledger.team_id, ledger))
                .collect(),
            drafts: Vec::new(),
            signals: Vec::new(),
            last_writes: BTreeMap::new(),
            watch,
        })
    }

    /// Starts the ledger and the chain of a new team.
    pub async fn open_ledger(&mut self, team: TeamId) -> Result<()> {
        self.ledgers.insert(team, ledgers::Model::new(team));
        self.open_chain(team, team.0).await
    }

    /// Only a new team or agent starts a chain, so that one whose head was deleted can't begin again.
    pub async fn open_chain(&self, team: TeamId, chain: Uuid) -> Result<()> {
        self.insert(chain::empty_head(&self.platform.keys, team, chain))
            .await
    }

    fn ledger(&mut self, team: TeamId) -> Result<&mut ledgers::Model> {
        self.ledgers
            .get_mut(&team)
            .ok_or_else(|| Error::internal(format!("the ledger of team {team} is not locked")))
    }

    pub fn revision(&mut self, team: TeamId) -> Result<i64> {
        Ok(self.ledger(team)?.revision)
    }

    /// Whether the entries of this commit, and of later ones, hold private texts or only their digests.
    pub fn audit_text(&mut self, team: TeamId) -> Result<&mut bool> {
        Ok(&mut self.ledger(team)?.audit_text)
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

    pub async fn save_all<M: ModelTrait + Sync>(
        &self,
        rows: impl IntoIterator<Item = M>,
    ) -> Result<()> {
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

    /// Tells runs what is asked of them, and wakes those that are parked.
    pub async fn tell(&mut self, told: &[RunId], control: Control) -> Result<()> {
        for ids in told.chunks(ROWS_PER_STATEMENT) {
            let named = || runs::Column::Id.is_in(ids.iter().copied());
            let parents = runs::Entity::find()
                .filter(named())
                .select_only()
                .column(runs::Column::ParentRunId);
            runs::Entity::update_many()
                .col_expr(runs::Column::WakesAt, Expr::value(self.now))
                .filter(named().or(runs::Column::Id.in_subquery(parents.into_query())))
                .filter(runs::Column::WakesAt.gt(self.now))
                .exec(&self.transaction)
                .await?;
        }
        self.signals.extend(
            told.iter()
                .map(|run| Signal::Control(*run, control.clone())),
        );
        // A run that is parked or queued has nobody to hear that, so a worker must take it up.
        self.signals.push(Signal::Queued);
        Ok(())
    }

    /// Records an action, and stores it with the change.
    pub async fn finish(mut self, grant: &Grant, event: Event<'_>) -> Result<()> {
        self.record(grant, event);
        self.store().await
    }

    /// For an operation whose parts record what they change. If none has, nothing is stored.
    pub async fn finish_if_recorded(self) -> Result<()> {
        if self.drafts.is_empty() {
            Ok(self.transaction.rollback().await?)
        } else {
            self.store().await
        }
    }

    /// Stores the change even with no entry, for what is nobody's action. clippy.toml has each caller say why.
    pub async fn finish_bookkeeping(self) -> Result<()> {
        self.store().await
    }

    async fn store(mut self) -> Result<()> {
        for write in std::mem::take(&mut self.last_writes).into_values() {
            write(&mut self).await?;
        }
        let counted = self.drafts.iter().map(Counted::of).collect();
        let mut placed = Vec::with_capacity(self.drafts.len());
        for mut draft in std::mem::take(&mut self.drafts) {
            let ledger = self.ledger(draft.team)?;
            ledger.entries += 1;
            let ledgers::Model {
                entries,
                audit_text,
                ..
            } = *ledger;
            let beside = Beside::take_from(&mut draft, &self.platform.keys, audit_text);
            placed.push((entries, draft, beside));
        }
        chain::append(&self.transaction, &self.platform.keys, self.now, placed).await?;
        self.save_all(self.ledgers.values().cloned()).await?;
        self.transaction.commit().await?;
        self.watch.iter().for_each(Watch::end);
        self.platform
            .metrics
            .committed(counted, self.began.elapsed());
        self.signals
            .into_iter()
            .for_each(|signal| self.platform.signals.send(signal));
        Ok(())
    }
}

/// Statements run inside the commit, and only the commit can end its transaction.
#[async_trait]
impl ConnectionTrait for Commit {
    fn get_database_backend(&self) -> DbBackend {
        self.transaction.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.transaction.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, _: &str) -> Result<ExecResult, DbErr> {
        Err(DbErr::Custom(
            "a commit takes only prepared statements".to_owned(),
        ))
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.transaction.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.transaction.query_all_raw(statement).await
    }
}
