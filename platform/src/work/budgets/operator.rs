//! The caps that an operator sets on a team, or on all teams together. No admin can lift them.

use sea_orm::{EntityTrait, QuerySelect};

use super::{Budget, cap_updated, read};
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::ids::TeamId;
use crate::model::money::{Caps, Payer};
use crate::model::tables::{ledgers, operator_budgets};
use crate::people::teams;
use crate::resources::caps::TeamCaps;
use crate::{Access, Caller, Result};

async fn authorize(caller: &Caller, team: Option<&str>) -> Result<(Grant, Payer)> {
    let grant = caller.on_installation(Action::ManageInstallation)?;
    Ok(match team {
        Some(name) => (
            grant.within(teams::named(grant.db(), name).await?.id),
            Payer::Operator,
        ),
        None => (grant, Payer::Installation),
    })
}

/// A team's, or else the installation's.
pub async fn get(caller: &Caller, team: Option<&str>) -> Result<Budget> {
    let (grant, payer) = authorize(caller, team).await?;
    read(&grant, payer).await
}

pub async fn put(caller: &Caller, team: Option<&str>, caps: Caps) -> Result<Budget> {
    let (grant, payer) = authorize(caller, team).await?;
    let bound: Vec<TeamId> = match payer {
        Payer::Installation => {
            let all = ledgers::Entity::find()
                .select_only()
                .column(ledgers::Column::TeamId);
            all.into_tuple().all(grant.db()).await?
        }
        _ => vec![grant.team()],
    };
    let mut commit = Commit::across(
        &grant.within(TeamId::INSTALLATION),
        bound.iter().copied().chain([TeamId::INSTALLATION]),
    )
    .await?;
    for team in bound {
        commit.revise(team)?;
    }
    commit
        .save(operator_budgets::Model {
            team_id: grant.team(),
            daily: caps.daily_usd,
            monthly: caps.monthly_usd,
        })
        .await?;
    let event = || cap_updated(payer.holder().0, None, team.map(str::trim), caps);
    if payer == Payer::Operator {
        commit.record(&grant, event());
    }
    commit
        .finish(&grant.within(TeamId::INSTALLATION), event())
        .await?;
    read(&grant, payer).await
}

/// Those that an operator has set for the caller's team.
pub async fn on_own_team(access: &Access) -> Result<Caps> {
    let grant = access.on_team(Action::InspectTeam)?;
    Ok(TeamCaps::load(grant.db(), grant.team())
        .await?
        .set_for(Payer::Operator))
}

/// A commit holds only its own team's lock. With this one too, two teams can't both reserve the installation's last dollar.
pub(crate) async fn lock_installations(commit: &Commit) -> Result<()> {
    operator_budgets::Entity::find_by_id(TeamId::INSTALLATION)
        .lock_exclusive()
        .one(commit)
        .await?;
    Ok(())
}
