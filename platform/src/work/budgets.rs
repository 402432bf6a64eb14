//! What a team or an agent may spend in a day and in a month, both counted in UTC.

use sea_orm::EntityTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{AgentId, TeamId};
use crate::model::money::Money;
use crate::model::tables::budgets;
use crate::work::spend::{self, Spent};
use crate::{Access, Result};

/// An absent or `null` amount means no cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Caps {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_usd: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub monthly_usd: Option<Money>,
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub caps: Caps,
    /// A parent's includes what its subagents spent on its tasks.
    pub today: Spent,
    pub this_month: Spent,
}

/// An agent's budget, or the team's.
pub async fn get(access: &Access, agent: Option<&str>) -> Result<Budget> {
    read(
        &access
            .on_agent_or_team(agent, Action::ReadAudit, Action::InspectTeam)
            .await?,
    )
    .await
}

pub async fn put(access: &Access, agent: Option<&str>, caps: Caps) -> Result<Budget> {
    let grant = access
        .on_agent_or_team(agent, Action::ConfigureAgent, Action::ManageTeam)
        .await?;
    let mut commit = Commit::begin(&grant).await?;
    set(&mut commit, &grant, caps).await?;
    commit.finish_if_recorded().await?;
    read(&grant).await
}

/// For the agent that the grant concerns, or else the team.
pub(crate) async fn set(commit: &mut Commit, grant: &Grant, caps: Caps) -> Result<()> {
    let daily = caps.daily_usd;
    let monthly = caps.monthly_usd;
    commit
        .save(budgets::Model {
            team_id: grant.team(),
            holder_id: grant.chain(),
            daily,
            monthly,
        })
        .await?;
    commit.revise(grant.team())?;
    let micros = |cap: Option<Money>| cap.map(|cap| cap.0);
    commit.record(
        grant,
        Event::BudgetUpdated {
            daily_micros: micros(daily),
            monthly_micros: micros(monthly),
        },
    );
    Ok(())
}

async fn read(grant: &Grant) -> Result<Budget> {
    let row = budgets::Entity::find_by_id((grant.team(), grant.chain()))
        .one(grant.db())
        .await?;
    let now = grant.platform().clock.now();
    let since = |start| spend::since(grant.db(), grant.team(), grant.agent().ok(), start);
    Ok(Budget {
        caps: row
            .map(|row| Caps {
                daily_usd: row.daily,
                monthly_usd: row.monthly,
            })
            .unwrap_or_default(),
        today: since(now.start_of_day()).await?,
        this_month: since(now.start_of_month()).await?,
    })
}

/// Names a budget of the team or the agent that has no room left for a call like those that it has paid for.
pub(crate) async fn spent(commit: &Commit, team: TeamId, agent: AgentId) -> Result<Option<String>> {
    for (holder, agent, whose) in [(team.0, None, "The team's"), (agent.0, Some(agent), "Its")] {
        let Some(row) = budgets::Entity::find_by_id((team, holder))
            .one(commit)
            .await?
        else {
            continue;
        };
        let periods = [
            ("daily", row.daily, commit.now.start_of_day()),
            ("monthly", row.monthly, commit.now.start_of_month()),
        ];
        for (period, cap, start) in periods
            .into_iter()
            .filter_map(|(period, cap, start)| Some((period, cap?, start)))
        {
            let Spent { cost, calls, .. } = spend::since(commit, team, agent, start).await?;
            if cost.0 + cost.0 / calls.max(1) >= cap.0 {
                return Ok(Some(format!("{whose} {period} budget is spent.")));
            }
        }
    }
    Ok(None)
}
