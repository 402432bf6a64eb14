//! What a team or an agent may spend in a day and in a month.

pub mod operator;
pub mod people;

use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{AgentId, TeamId, UserId};
use crate::model::money::{Caps, Holder, Payer, Period};
use crate::model::tables::budgets;
use crate::resources::caps::{TeamCaps, payers_above_agents};
use crate::work::spend::{self, Spent};
use crate::{Access, Result};

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub caps: Caps,
    /// A parent's includes what its subagents spent on its tasks.
    pub today: Spent,
    pub this_month: Spent,
}

/// An agent's budget, or the team's.
pub async fn get(access: &Access, agent: Option<&str>) -> Result<Budget> {
    let grant = access
        .on_agent_or_team(agent, Action::ReadAudit, Action::InspectTeam)
        .await?;
    read(&grant, grant.agent().map_or(Payer::Team, Payer::Agent)).await
}

pub async fn put(access: &Access, agent: Option<&str>, caps: Caps) -> Result<Budget> {
    let grant = access
        .on_agent_or_team(agent, Action::ConfigureAgent, Action::ManageTeam)
        .await?;
    let mut commit = Commit::begin(&grant).await?;
    set(&mut commit, &grant, caps).await?;
    commit.finish_if_recorded().await?;
    get(access, agent).await
}

/// For the agent that the grant concerns, or else the team.
pub(crate) async fn set(commit: &mut Commit, grant: &Grant, caps: Caps) -> Result<()> {
    save(commit, grant.team(), grant.chain(), caps).await?;
    let event = Event::BudgetUpdated {
        daily_micros: caps.daily_usd.map(|cap| cap.0),
        monthly_micros: caps.monthly_usd.map(|cap| cap.0),
    };
    commit.record(grant, event);
    Ok(())
}

async fn save(
    commit: &mut Commit,
    team_id: TeamId,
    holder_id: uuid::Uuid,
    caps: Caps,
) -> Result<()> {
    commit.revise(team_id)?;
    commit
        .save(budgets::Model {
            team_id,
            holder_id,
            daily: caps.daily_usd,
            monthly: caps.monthly_usd,
        })
        .await
}

fn cap_updated(
    holder: Holder,
    user_id: Option<UserId>,
    team: Option<&str>,
    caps: Caps,
) -> Event<'_> {
    Event::CapUpdated {
        holder,
        user_id,
        team,
        daily_micros: caps.daily_usd.map(|cap| cap.0),
        monthly_micros: caps.monthly_usd.map(|cap| cap.0),
    }
}

async fn read(grant: &Grant, payer: Payer) -> Result<Budget> {
    let caps = TeamCaps::load(grant.db(), grant.team()).await?;
    with_spend(grant, payer, caps.set_for(payer)).await
}

async fn with_spend(grant: &Grant, payer: Payer, caps: Caps) -> Result<Budget> {
    let now = grant.platform().clock.now();
    let spent = |period: Period| spend::since(grant.db(), grant.team(), payer, period.start(now));
    Ok(Budget {
        caps,
        today: spent(Period::Daily).await?,
        this_month: spent(Period::Monthly).await?,
    })
}

/// Names a budget that has no room left for a call like those that it has paid for.
pub(crate) async fn spent(
    commit: &Commit,
    team: TeamId,
    agent: AgentId,
    person: Option<UserId>,
) -> Result<Option<String>> {
    let caps = TeamCaps::load(commit, team).await?;
    for payer in payers_above_agents(person).chain([Payer::Agent(agent)]) {
        for (period, cap) in caps.binding(payer).each() {
            let Spent { cost, calls, .. } =
                spend::since(commit, team, payer, period.start(commit.now)).await?;
            if cost.0 + cost.0 / calls.max(1) >= cap.0 {
                let whose = match payer {
                    Payer::Installation => "The installation's",
                    Payer::Operator | Payer::Team => "The team's",
                    Payer::Agent(_) => "Its",
                    Payer::Person(_) => "Its owner's",
                };
                return Ok(Some(format!("{whose} {period} budget is spent.")));
            }
        }
    }
    Ok(None)
}
