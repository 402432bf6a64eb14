//! A worker's claim on a run, which each of its commits checks.

use std::collections::{BTreeSet, HashMap};

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::kernel::commit::Commit;
use crate::kernel::signals::Control;
use crate::model::ids::{RunId, TeamId};
use crate::model::tables::runs::{self, Column};
use crate::{Error, Platform, Result};

/// A worker's claim on a run. It is void once its holder's epoch has moved on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lease {
    pub team: TeamId,
    pub run: RunId,
    pub root: RunId,
    /// The run that is leased: the root, or a child that runs on another node.
    pub holder: RunId,
    pub epoch: i64,
}

impl Lease {
    /// Opens a commit of its own for the holder of this lease, for a change whose answer it needs at once.
    pub async fn begin(self, platform: &Platform) -> Result<Commit> {
        let commit = Commit::begin(&platform.on_own_account(self.team)?).await?;
        if LockedLeases::lock(&commit, vec![self]).await?.holds(&self) {
            Ok(commit)
        } else {
            Err(Self::lost())
        }
    }

    pub fn lost() -> Error {
        Error::new(
            crate::ErrorKind::Internal,
            "lease_lost",
            "another worker has taken over the run",
        )
    }
}

/// The epochs and controls of some runs, locked until the commit ends.
pub(crate) struct LockedLeases(HashMap<RunId, (i64, Control)>);

impl LockedLeases {
    pub async fn lock(commit: &Commit, leases: Vec<Lease>) -> Result<Self> {
        let ids: BTreeSet<RunId> = leases
            .iter()
            .flat_map(|lease| [lease.run, lease.holder])
            .collect();
        if ids.is_empty() {
            return Ok(Self(HashMap::new()));
        }
        let query = runs::Entity::find().select_only().columns([
            Column::Id,
            Column::Epoch,
            Column::Stop,
            Column::Inbox,
            Column::Decisions,
        ]);
        let locked = query
            .filter(Column::Id.is_in(ids))
            .order_by_asc(Column::Id)
            .lock_exclusive();
        let rows: Vec<(RunId, i64, Option<String>, i64, i64)> =
            locked.into_tuple().all(commit).await?;
        Ok(Self(
            rows.into_iter()
                .map(|(id, epoch, stop, steering, decisions)| {
                    (
                        id,
                        (
                            epoch,
                            Control {
                                stop,
                                steering,
                                decisions,
                            },
                        ),
                    )
                })
                .collect(),
        ))
    }

    pub fn holds(&self, lease: &Lease) -> bool {
        self.0
            .get(&lease.holder)
            .is_some_and(|(epoch, _)| *epoch == lease.epoch)
    }

    pub fn control(&self, lease: &Lease) -> Result<Control> {
        self.0
            .get(&lease.run)
            .map(|(_, control)| control.clone())
            .ok_or_else(|| Error::not_found("run", lease.run))
    }
}
