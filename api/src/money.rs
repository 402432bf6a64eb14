//! Prices, budgets and usage.

use delegant_platform::lifecycle;
use delegant_platform::lifecycle::price_offers::PriceOffer;
use delegant_platform::model::money::Money;
use delegant_platform::model::page::Paging;
use delegant_platform::resources::prices::{self, Price, Rates};
use delegant_platform::work::budgets::{self, Caps};
use delegant_platform::work::spend::{self, UsageLine, UsageQuery};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::path::{AgentOrTeam, Model};
use crate::http::{Answer, Body, Done, InTeam, List, One, Query};

pub async fn prices(InTeam(access): InTeam, Query(paging): Query<Paging>) -> Answer<List<Price>> {
    Ok(List(prices::list(&access, &paging).await?))
}

pub async fn price(InTeam(access): InTeam, Model(model): Model) -> Answer<One<Price>> {
    Ok(One(prices::get(&access, &model).await?))
}

pub async fn set_price(
    InTeam(access): InTeam,
    Model(model): Model,
    Body(rates): Body<Rates>,
) -> Answer<One<Price>> {
    Ok(One(prices::put(&access, &model, rates).await?))
}

pub async fn delete_price(InTeam(access): InTeam, Model(model): Model) -> Answer<Done> {
    prices::delete(&access, &model).await?;
    Ok(Done)
}

pub async fn offers(
    InTeam(access): InTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<PriceOffer>> {
    Ok(List(
        paging.slice(lifecycle::price_offers::offers(&access).await?)?,
    ))
}

pub async fn take_offer(InTeam(access): InTeam, Model(model): Model) -> Answer<One<Price>> {
    Ok(One(
        lifecycle::price_offers::take_offer(&access, &model).await?
    ))
}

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

impl From<budgets::Budget> for Budget {
    fn from(budget: budgets::Budget) -> Self {
        Self {
            daily_usd: budget.caps.daily_usd,
            monthly_usd: budget.caps.monthly_usd,
            spent_today_usd: budget.today.cost,
            spent_this_month_usd: budget.this_month.cost,
            unpriced_calls_this_month: budget.this_month.unpriced_calls,
        }
    }
}

pub async fn budget(InTeam(access): InTeam, of: AgentOrTeam) -> Answer<One<Budget>> {
    Ok(One(budgets::get(&access, of.agent()).await?.into()))
}

pub async fn set_budget(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Body(caps): Body<Caps>,
) -> Answer<One<Budget>> {
    Ok(One(budgets::put(&access, of.agent(), caps).await?.into()))
}

pub async fn usage(
    InTeam(access): InTeam,
    Query(query): Query<UsageQuery>,
    Query(paging): Query<Paging>,
) -> Answer<List<UsageLine>> {
    Ok(List(paging.slice(spend::usage(&access, &query).await?)?))
}
