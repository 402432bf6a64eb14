//! What becomes of a person's schedules when they lose a role or their account.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use uuid::Uuid;

use super::change::{pause, save};
use crate::Result;
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::runs::TriggerKind;
use crate::model::tables::schedules::{self, Column};

/// For an owner who may no longer start the team's runs.
pub(crate) async fn pause_all_of(
    commit: &mut Commit,
    grant: &Grant,
    owner: Uuid,
    why: &str,
) -> Result<()> {
    for row in owned_by(commit, grant, owner).await? {
        if row.next_run_at.is_some() {
            pause(commit, &grant.about(row.agent_id), row, why).await?;
        }
    }
    Ok(())
}

/// Resumes those that were paused for this reason. One whose only time has passed stays paused.
#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub(crate) async fn resume_all_of(
    commit: &mut Commit,
    grant: &Grant,
    owner: Uuid,
    why: &str,
) -> Result<()> {
    for row in owned_by(commit, grant, owner).await? {
        let next_run_at = row.timing.0.next(commit.now, row.zone()?);
        if row.paused_because.as_deref() == Some(why) && next_run_at.is_some() {
            let grant = grant.about(row.agent_id);
            let row = schedules::Model {
                next_run_at,
                paused_because: None,
                ..row
            };
            save(commit, &grant, |detail| Event::ScheduleResumed(detail), row).await?;
        }
    }
    Ok(())
}

/// Takes from an owner's schedules what only an admin may set.
#[expect(
    clippy::redundant_closure,
    reason = "a variant by itself is tied to one lifetime"
)]
pub(crate) async fn withdraw_admin_powers(
    commit: &mut Commit,
    grant: &Grant,
    owner: Uuid,
) -> Result<()> {
    for row in owned_by(commit, grant, owner).await? {
        let grant = grant.about(row.agent_id);
        let delegated = row.may_delegate;
        let row = schedules::Model {
            may_delegate: false,
            ..row
        };
        let needs_admin = row.kind == TriggerKind::Heartbeat || row.timing.0.is_frantic();
        if needs_admin && row.next_run_at.is_some() {
            pause(
                commit,
                &grant,
                row,
                "The admin who set it is one no longer.",
            )
            .await?;
        } else if delegated {
            save(commit, &grant, |detail| Event::ScheduleUpdated(detail), row).await?;
        }
    }
    Ok(())
}

async fn owned_by(commit: &Commit, grant: &Grant, owner: Uuid) -> Result<Vec<schedules::Model>> {
    let theirs = schedules::Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::OwnerId.eq(owner));
    Ok(theirs.all(commit).await?)
}
