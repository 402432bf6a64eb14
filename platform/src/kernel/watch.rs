//! Making sure that no write undoes an edit that its writer has not seen.
//!
//! A caller begins to watch, reads whatever the write depends on, and then writes. The commit is refused if anybody has
//! edited anything in the team since, and the caller then begins again. So no operation needs a version of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect};

use crate::model::audit::EventKind;
use crate::model::ids::TeamId;
use crate::model::tables::audit_entries::{self, Column};
use crate::model::tables::ledgers;
use crate::{Error, Result};

/// The code of the error for a write that must be decided again.
pub const EDITED_MEANWHILE: &str = "edited_meanwhile";
/// How often a write is worth deciding again before its sender is told.
pub const MOST_TRIES: usize = 8;

#[derive(Clone)]
pub(crate) struct Watch {
    team: TeamId,
    /// How many entries the team had when the watch began.
    entries: i64,
    /// The watcher's first commit ends the watch, so that an operation's later commits don't trip over its own edit.
    has_ended: Arc<AtomicBool>,
}

impl Watch {
    pub async fn begin(database: &impl ConnectionTrait, team: TeamId) -> Result<Self> {
        let ledger = ledgers::Entity::find_by_id(team).one(database).await?;
        Ok(Self {
            team,
            entries: ledger.map_or(0, |ledger| ledger.entries),
            has_ended: Arc::default(),
        })
    }

    pub fn is_on(&self, team: TeamId) -> bool {
        self.team == team && !self.has_ended.load(Ordering::Relaxed)
    }

    /// The team's ledger must be locked.
    pub async fn check(&self, database: &impl ConnectionTrait) -> Result<()> {
        // Agents save memories all the time, and no write can undo one that it has not seen.
        let edits = EventKind::edits().filter(|action| *action != EventKind::MemorySaved.as_str());
        let edit = audit_entries::Entity::find()
            .filter(Column::TeamId.eq(self.team))
            .filter(Column::Position.gt(self.entries))
            .filter(Column::Action.is_in(edits))
            .select_only()
            .column(Column::Position)
            .into_tuple::<i64>()
            .one(database)
            .await?;
        match edit {
            None => Ok(()),
            Some(_) => Err(Error::conflict(
                EDITED_MEANWHILE,
                "Others are changing so much just now that this could not be checked. Send it again.",
            )),
        }
    }

    pub fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }
}
