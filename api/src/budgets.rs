//! The budgets of teams, agents and people, an operator's above them, and the warnings when one is nearly spent.

use delegant_platform::automation::budget_warnings::{self, BudgetWarning};
use delegant_platform::model::money::{Caps, Money};
use delegant_platform::model::page::Paging;
use delegant_platform::work::budgets::{self, operator, people};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::path::{AgentOrTeam, Email, TeamName, Warning};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query, SignedIn};

/// A cap of `null` means that there is none.
#[derive(Serialize, ToSchema)]
pub struct Budget {
    daily_usd: Option<Money>,
    monthly_usd: Option<Money>,
    spent_today_usd: Money,
    spent_this_month_usd: Money,
    /// Calls of models that had no price. What was spent leaves them out.
    unpriced_calls_this_month: i64,
}

fn shown(budget: budgets::Budget) -> One<Budget> {
    One(Budget {
        daily_usd: budget.caps.daily_usd,
        monthly_usd: budget.caps.monthly_usd,
        spent_today_usd: budget.today.cost,
        spent_this_month_usd: budget.this_month.cost,
        unpriced_calls_this_month: budget.this_month.unpriced_calls,
    })
}

pub async fn get(InTeam(access): InTeam, of: AgentOrTeam) -> Answer<One<Budget>> {
    Ok(shown(budgets::get(&access, of.agent()).await?))
}

pub async fn put(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Body(caps): Body<Caps>,
) -> Answer<One<Budget>> {
    Ok(shown(budgets::put(&access, of.agent(), caps).await?))
}

pub async fn of_member(InTeam(access): InTeam, Email(email): Email) -> Answer<One<Budget>> {
    Ok(shown(people::get(&access, &email).await?))
}

pub async fn put_of_member(
    InTeam(access): InTeam,
    Email(email): Email,
    Body(caps): Body<Caps>,
) -> Answer<One<Budget>> {
    people::put(&access, Some(&email), caps).await?;
    Ok(shown(people::get(&access, &email).await?))
}

pub async fn of_each_member(InTeam(access): InTeam) -> Answer<One<Caps>> {
    Ok(One(people::for_each(&access).await?))
}

pub async fn put_of_each_member(
    InTeam(access): InTeam,
    Body(caps): Body<Caps>,
) -> Answer<One<Caps>> {
    people::put(&access, None, caps).await?;
    Ok(One(caps))
}

pub async fn operators_on_own_team(InTeam(access): InTeam) -> Answer<One<Caps>> {
    Ok(One(operator::on_own_team(&access).await?))
}

pub async fn operators(
    SignedIn(caller): SignedIn,
    TeamName(team): TeamName,
) -> Answer<One<Budget>> {
    Ok(shown(operator::get(&caller, Some(&team)).await?))
}

pub async fn put_operators(
    SignedIn(caller): SignedIn,
    TeamName(team): TeamName,
    Body(caps): Body<Caps>,
) -> Answer<One<Budget>> {
    Ok(shown(operator::put(&caller, Some(&team), caps).await?))
}

pub async fn of_installation(SignedIn(caller): SignedIn) -> Answer<One<Budget>> {
    Ok(shown(operator::get(&caller, None).await?))
}

pub async fn put_of_installation(
    SignedIn(caller): SignedIn,
    Body(caps): Body<Caps>,
) -> Answer<One<Budget>> {
    Ok(shown(operator::put(&caller, None, caps).await?))
}

pub async fn warnings(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<BudgetWarning>> {
    Ok(List(budget_warnings::list(&access, &paging).await?))
}

pub async fn dismiss_warning(InTeam(access): InTeam, Warning(id): Warning) -> Answer<Done> {
    budget_warnings::dismiss(&access, id).await?;
    Ok(Done)
}
